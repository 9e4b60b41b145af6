"""The one multi-start driver behind every mixture model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from preflab.core.progress import SILENT, Progress
from preflab.core.record import Floats, Record
from preflab.numerics.optimise import Likelihood, Optimum, Units, bfgs, newton

SAME_OPTIMUM = 0.01  # in log-likelihood
_BATCH = 50
_ENOUGH_REPEATS = 3
_MOST_FINISHED = 4
_REACH = 6.0  # in log-likelihood: a weak prior cannot put an end that is further down on top

# Starting points (s, p) for one generator each, and a guess at their inverse information.
Draw = Callable[[list[np.random.Generator]], tuple[Floats, Floats]]


class Search(Record):
    """Where the starts ended."""

    log_likelihoods: Floats  # one per start; NaN where that is not known
    best: float  # of the reported maximum

    @property
    def starts(self) -> int:
        return len(self.log_likelihoods)

    @property
    def reached_best(self) -> int:
        return int((np.abs(self.log_likelihoods - self.best) < SAME_OPTIMUM).sum())

    def measured_from(self, best: float) -> "Search":
        """With every height moved alike, so that the reported maximum's is `best`."""
        return Search(log_likelihoods=self.log_likelihoods + (best - self.best), best=best)

    @property
    def rejected(self) -> int:
        """Starts that ended higher than the reported maximum, at points that were not regular."""
        return int((self.log_likelihoods >= self.best + SAME_OPTIMUM).sum())


@dataclass(frozen=True)
class MultiStart:
    likelihood: Likelihood
    draw: Draw
    # Whether a maximum may be reported. If none may, the highest is returned all the same.
    regular: Callable[[Optimum], bool] = lambda _peak: True
    # An automatic search makes at least this many starts, and at most twice as many.
    usual_starts: int = 200
    most_newton_steps: int = 200
    # The same likelihood in single precision, which BFGS runs on two or three times as fast.
    quick: Likelihood | None = None
    # The height of a simpler model. A maximum below it is a local one, however regular.
    floor: float = -np.inf
    most_evaluations: int = 1000  # in each start's search
    units: Units | None = None
    ends: list[Floats] = field(default_factory=list, init=False)  # (p) of each start, once run

    def reportable(self, optimum: Optimum) -> bool:
        return optimum.log_likelihood > self.floor - SAME_OPTIMUM and self.regular(optimum)

    def run(
        self, starts: int | None, seed: int, progress: Progress = SILENT
    ) -> tuple[Optimum, Search]:
        """With `starts` left to it, the search goes on while the best maximum has few repeats."""
        limit = starts or 2 * self.usual_starts
        planned = starts or self.usual_starts
        values_s = np.empty(0)
        optima: list[Optimum] = []
        done = 0.0
        while True:
            stop = planned if len(values_s) < planned else limit
            numbers = range(len(values_s), min(len(values_s) + _BATCH, stop))
            # An automatic search usually ends as planned, so further starts get little of the bar.
            end = min(0.9 * numbers.stop / planned, 0.8 + 0.2 * numbers.stop / limit)
            end = numbers.stop / limit if starts else end
            stage = progress.part(done, end)
            theta_sp, inverse = self.draw([np.random.default_rng([seed, n]) for n in numbers])
            evaluate, most = (self.quick or self.likelihood).evaluate, self.most_evaluations
            ends_sp, new_s = bfgs(
                evaluate,
                theta_sp,
                inverse,
                stage.part(0, 0.9),
                most_evaluations=most,
                units=self.units,
            )
            if self.quick:
                exact_s = self.likelihood.evaluate(ends_sp)[0]
                new_s = np.where(np.isfinite(exact_s), exact_s, -np.inf)
            self.finish(ends_sp, new_s, optima, stage.part(0.9, 1))
            self.ends.extend(ends_sp)
            values_s, done = np.concatenate([values_s, new_s]), end
            best = max(
                optima, key=lambda optimum: (self.reportable(optimum), optimum.log_likelihood)
            )
            search = Search(log_likelihoods=values_s, best=best.log_likelihood)
            settled = len(values_s) >= planned and search.reached_best >= _ENOUGH_REPEATS
            if settled or len(values_s) >= limit:
                return best, search

    def carry_on(
        self, earlier: "MultiStart", search: Search, most: int, progress: Progress = SILENT
    ) -> tuple[Optimum, Search]:
        """Search this likelihood from the leading ends of a search of a very similar one.

        Each start is credited with where its end led, or with nothing if that was not followed.
        """
        values_s, leaders = search.log_likelihoods, list[int]()
        leader_s = np.full(len(values_s), -1)
        for start in np.argsort(-values_s):
            if not leaders or values_s[leaders[-1]] - values_s[start] >= SAME_OPTIMUM:
                if len(leaders) == most or values_s[start] < np.nanmax(values_s) - _REACH:
                    break
                leaders.append(int(start))
            if np.isfinite(values_s[start]):
                leader_s[start] = len(leaders) - 1
        theta_sp = np.array([earlier.ends[start] for start in leaders])
        inverse = self.draw([np.random.default_rng(0)])[1]
        optimum, found = replace(self, draw=lambda _: (theta_sp, inverse)).run(
            len(leaders), 0, progress
        )
        led_s = np.append(found.log_likelihoods, np.nan)[leader_s]
        return optimum, found.replace(log_likelihoods=led_s)

    def finish(
        self, ends_sp: Floats, values_s: Floats, optima: list[Optimum], progress: Progress
    ) -> None:
        """Take the leading end points to full precision, adding to `optima` and `values_s`.

        Maxima can lie closer together than BFGS's tolerance, so the order is known only then.
        """
        finished = 0
        for start in np.argsort(-values_s):
            value = values_s[start]
            if any(abs(optimum.log_likelihood - value) < SAME_OPTIMUM / 5 for optimum in optima):
                continue
            regular = [optimum.log_likelihood for optimum in optima if self.reportable(optimum)]
            if regular and (value < max(regular) - 1 or finished >= _MOST_FINISHED):
                return
            if optima and not value > self.floor - 1:
                return
            part = progress.part(finished / (finished + 1), (finished + 1) / (finished + 2))
            optima.append(newton(self.likelihood, ends_sp[start], part, self.most_newton_steps))
            values_s[start] = optima[-1].log_likelihood
            finished += 1
