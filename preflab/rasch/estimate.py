"""Replaying the workbench's steps, and fitting all that the report shows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preflab.core.analysis import Fit, Inputs
from preflab.core.dataset import fold
from preflab.core.problem import InputError, Note, refuse, warning
from preflab.core.progress import SILENT, Progress
from preflab.core.record import Bools, Floats, Record
from preflab.data.occasions import Occasions
from preflab.rasch.data.answers import Item, ItemAnswers, read_answers
from preflab.rasch.fit_statistics.assessment import Assessment, assess
from preflab.rasch.fit_statistics.classical import Classical, alpha, classical
from preflab.rasch.fit_statistics.conditional_residuals import ConditionalResiduals
from preflab.rasch.fit_statistics.dependence import Dependence, dependent_items, pairs_of
from preflab.rasch.fit_statistics.dimensionality import (
    FEWEST_SAMPLES,
    USUAL_SAMPLES,
    Dimensionality,
    DimensionTest,
    dimensionality,
)
from preflab.rasch.fit_statistics.item_shifts import Shifts, group_shifts
from preflab.rasch.fit_statistics.likelihood_ratios import (
    RatioTest,
    against_partial_credit,
    andersen,
    by_score,
)
from preflab.rasch.fit_statistics.t_test import TTest, t_test
from preflab.rasch.model.calibration import ItemCalibration, calibrate
from preflab.rasch.model.conversions import conversions
from preflab.rasch.model.item_changes import (
    Plan,
    Treatment,
    after,
    replayed,
    subtest_items,
    untouched,
)
from preflab.rasch.model.persons import Measures
from preflab.rasch.model.scored_items import ScoredItems, build_scale
from preflab.rasch.selection.compromise import with_best_overrides
from preflab.rasch.selection.item_faults import Fault, find_faults, number
from preflab.rasch.selection.next_step import Advice, Guide
from preflab.rasch.selection.present_reasons import with_present_reason
from preflab.rasch.spec import RaschSpec, Step


class Summary(Record):
    """The fit of one model, in a line."""

    items: int
    candidates: int
    chi_square: float
    df: int
    p: float
    psi: float
    disordered: int
    misfitting: int
    differing: int
    span: float  # of the candidates' locations


class Snapshot(Record):
    """What the tables of items need of a model that later steps replaced."""

    names: tuple[str, ...]  # of the parts
    thresholds_ik: Floats
    statistics: dict[str, Floats]
    items: tuple[str, ...] = ()  # that each part belongs to; empty if saved by 0.1.0

    @staticmethod
    def of(assessment: Assessment) -> "Snapshot":
        model, keys = assessment.model, ("fit_residual", "chi_square", "p")
        statistics = {key: assessment.statistics[key] for key in keys}
        return Snapshot(
            items=tuple(part.item for part in model.parts),
            names=tuple(model.names),
            thresholds_ik=model.thresholds_ik,
            statistics=statistics,
        )


class Iteration(Record):
    step: Step | None  # none for the starting model
    after: Summary
    items: Snapshot | None = None
    dependent: tuple[Dependence, ...] | None = None  # none if saved by 0.1.0
    # These are kept for the starting model alone.
    dimension_test: DimensionTest | None = None
    t_test: TTest | None = None


def known_pairs(history: Sequence[Iteration]) -> list[Dependence]:
    """Dependent pairs, the strongest first. Each is judged by the last model that held both."""
    known: list[Dependence] = []
    for iteration in history:
        held = set(iteration.items.items if iteration.items else ())
        known = [pair for pair in known if not set(pair.items) <= held]
        known += iteration.dependent or ()
    return sorted(known, key=lambda pair: -pair.r)


class ShortForm(Record):
    """The final set as a questionnaire of its own."""

    assessment: Assessment
    faults: tuple[Fault, ...]
    conversions: dict[str, Measures]
    dimensionality: Dimensionality | None
    t_test: TTest | None


class Subscale(Record):
    """Some of the items, fitted alone: a domain, or the final set."""

    name: str
    items: tuple[str, ...]
    alpha: float
    summary: Summary | None = None  # none if it cannot be fitted
    model: ItemCalibration | None = None


class RaschFit(Fit):
    items: tuple[Item, ...]
    ids: tuple[str, ...]
    classical: Classical
    plan: dict[str, Treatment]
    bars: dict[str, tuple[str, ...]]  # by item: what keeps it from the final set
    history: tuple[Iteration, ...]
    current: Assessment
    faults: tuple[Fault, ...]
    advice: Advice
    conversions: dict[str, Measures]  # by raw score, for each group that has its own items
    tests: tuple[RatioTest, ...]
    domains: tuple[Subscale, ...]
    final: Subscale | None
    digest: str  # of the scored answers
    dimensionality: Dimensionality | None = None  # none if skipped, or saved by 0.1.0
    t_test: TTest | None = None
    dif_sizes: dict[str, Shifts] = {}  # by grouping  # noqa: RUF012
    short_form: ShortForm | None = None
    identified: bool = False  # whether `ids` name people, and not rows
    occasions: Occasions = Occasions()

    def drawn_rows(self) -> Bools | None:
        return self.occasions.kept_r

    def sample_digest(self) -> str:
        return self.digest

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(iteration.step for iteration in self.history if iteration.step)

    def item(self, name: str) -> Item:
        return next(item for item in (*self.items, *subtest_items(self.plan)) if item.name == name)

    @property
    def answering(self) -> int:
        return self.classical.answering or len(self.ids)

    @property
    def missing_i(self) -> Floats:
        """Each item's share of missing answers, among those who answered any."""
        return 1 - self.classical.counts_ix.sum(axis=1) / self.answering

    def depends_on(self, item: str) -> list[str]:
        return [pair.partner(item) for pair in known_pairs(self.history) if item in pair.items]

    @property
    def outcome(self) -> tuple[Assessment, str]:
        """The model that the steps ended with, and its name. It has none before any step."""
        if self.short_form and self.final:
            return self.short_form.assessment, f"final set of {len(self.final.items)} items"
        return self.current, f"model of {self.history[-1].after.items} items" * bool(self.steps)

    @property
    def shortened(self) -> bool:
        """Whether steps have led to a final set."""
        return bool(self.final and self.steps)


@dataclass(frozen=True)
class _State:
    scale: ScoredItems
    residuals: ConditionalResiduals
    guide: Guide
    dimensionality: Dimensionality | None = None  # if it has been needed yet

    @property
    def summary(self) -> Summary:
        guide = self.guide
        chi_square, df, p = guide.assessment.item_trait()
        places = [guide.locations[item] for item in guide.candidates]

        def having(kind: str) -> int:
            return len({fault.remedy.item for fault in guide.faults if fault.kind == kind})

        return Summary(
            items=len(guide.locations),
            candidates=len(places),
            chi_square=chi_square,
            df=df,
            p=p,
            psi=guide.assessment.persons.separation()[0],
            disordered=having("disordered"),
            misfitting=having("misfit"),
            differing=having("dif"),
            span=places[-1] - places[0] if places else np.nan,
        )


def prepare(inputs: Inputs, spec: RaschSpec) -> ItemAnswers:
    if spec.simulations and spec.simulations < FEWEST_SAMPLES:
        cause = f"A test at the 1% level needs {FEWEST_SAMPLES} simulated samples."
        raise refuse(cause, "The setting 'simulations'", "Ask for more, or for 0 to skip it.")
    answers = read_answers(inputs.data, spec, spec.groups, one_scale=spec.model == "rating-scale")
    build_scale(answers, untouched(answers.items), spec.model)
    return answers


class _Bench:
    def __init__(self, answers: ItemAnswers, spec: RaschSpec) -> None:
        self.answers, self.spec = answers, spec
        named = {fold(item): domain.strip() for item, domain in spec.domains.items()}
        self.domains = {item.name: named.get(fold(item.name), "") for item in answers.items}
        missing_ni = answers.level_ni < 0
        missing_i = missing_ni[~missing_ni.all(axis=1)].mean(axis=0)
        most = np.median(missing_i) + spec.most_missing / 100
        shares = zip(answers.items, missing_i.tolist(), strict=True)
        self.often_missing = {item.name: share for item, share in shares if share > most}
        self._advised: tuple[Guide, Advice] | None = None  # the latest, which may cost many fits

    def state(self, plan: Plan, taken: Sequence[Step], progress: Progress) -> _State:
        answers, spec = self.answers, self.spec
        scale = build_scale(answers, plan, spec.model)
        model = calibrate(scale, progress.part(0, 0.7))
        residuals = ConditionalResiduals.of(model.thresholds_ik, scale.x_ni, progress)
        assessment = assess(scale, model, residuals, answers, spec, progress.part(0.8, 1))
        faults = find_faults(assessment, [*answers.items, *subtest_items(plan)], spec)
        guide = Guide(assessment, faults, plan, taken, spec.keep, self.domains, self.often_missing)
        return _State(scale, residuals, guide)

    def advance(
        self, plan: Plan, step: Step | None, history: list[Iteration], progress: Progress
    ) -> _State:
        """Fits the model after this step, or the starting model, and adds it to the history."""
        taken = [own for own in (*(iteration.step for iteration in history), step) if own]
        state = self.state(plan, taken, progress.part(0, 0.7))
        own, tested = state.guide.assessment, None
        # A pair within the margin is not dependent, whatever the simulated samples would say.
        if step is None or any(pair.dependent for pair in pairs_of(own, None)[1]):
            tested = self.dimensionality(state, progress.part(0.7, 1))
        iteration = Iteration(
            step=step,
            after=state.summary,
            items=Snapshot.of(own),
            dependent=dependent_items(own, tested),
            dimension_test=tested.test if tested and not step else None,
            t_test=None if step else t_test(own, state.scale.x_ni),
        )
        history.append(iteration)
        chi_squares = {
            name: float(value)
            for past in history
            if past.items
            for name, value in zip(
                past.items.names, past.items.statistics["chi_square"], strict=True
            )
        }
        guide = replace(state.guide, dependent=known_pairs(history), chi_squares=chi_squares)
        return replace(state, guide=guide, dimensionality=tested)

    def replay(
        self, known: Sequence[Iteration], progress: Progress
    ) -> tuple[_State, list[Iteration], list[Note]]:
        plans, steps, notes = replayed(self.spec.steps, self.answers.items, self.spec.groups)
        history: list[Iteration] = []
        for iteration, last in zip(known, [None, *steps][:-1], strict=False):
            if iteration.step != last or iteration.dependent is None:
                break
            history.append(iteration)
        first = len(history)
        before: Guide | None = None  # a step that follows a known model was taken on these data
        for n in range(first, len(plans)):
            share = 1 / (len(plans) - first)
            part = progress.part((n - first) * share, (n - first + 1) * share, "Fitting the model")
            step = steps[n - 1] if n else None
            if step and before:
                step = with_present_reason(step, before, self.answers.items, self.spec)
            state = self.advance(plans[n], step, history, part)
            before = state.guide
        return state, history, notes

    def advice(self, guide: Guide, progress: Progress) -> Advice:
        def fit_alone(items: Sequence[str]) -> tuple[Assessment, Sequence[Fault]] | None:
            progress.check()
            plan = {item: guide.plan[item].replace(removed="") for item in items}
            state = self.alone(plan, SILENT)
            if state is None or len(state.guide.locations) < len(items):
                return None
            return state.guide.assessment, state.guide.faults

        if self._advised is None or self._advised[0] is not guide:
            advice = guide.advice()
            best = with_best_overrides(advice, guide, fit_alone) if advice.overrides else advice
            self._advised = guide, best
        return self._advised[1]

    def _next_steps(self, guide: Guide, progress: Progress) -> list[Step]:
        advice = self.advice(guide, progress)
        if advice.step:
            return [advice.step]
        offered = advice.overrides if self.spec.compromise else ()
        return [step for step in offered if step.guided and not guide.plan[step.item].overridden]

    def follow_guide(self, state: _State, history: list[Iteration], progress: Progress) -> _State:
        """Each step removes an item, level or subtest, or splits or admits once, so this ends."""
        done, usual, waiting = 0, len(self.answers.items), list[Step]()
        while waiting := waiting or self._next_steps(state.guide, progress):
            step = waiting.pop(0)
            part = progress.part(done / (done + usual), (done + 1) / (done + 1 + usual), step.text)
            plan = after(step, state.guide.plan, self.answers.items, self.spec.groups)
            try:
                state = self.advance(plan, step, history, part)
            except InputError:
                break
            done += 1
        return state

    def alone(self, plan: Plan, progress: Progress) -> _State | None:
        """Some of the items as a model of their own, if one can be fitted."""
        try:
            return self.state(plan, (), progress)
        except InputError:
            return None

    def subscale(self, name: str, plan: Plan, state: _State | None) -> Subscale:
        level_ni = self.answers.level_ni[:, [item.name in plan for item in self.answers.items]]
        internal = alpha(np.where(level_ni < 0, np.nan, level_ni * 1.0))[0]
        found = Subscale(name=name, items=tuple(plan), alpha=internal)
        if state is None:
            return found
        return found.replace(summary=state.summary, model=state.guide.assessment.model)

    def dimensionality(self, state: _State, progress: Progress) -> Dimensionality | None:
        own, spec = state.guide.assessment, self.spec
        if not (samples := USUAL_SAMPLES if spec.simulations is None else spec.simulations):
            return None
        return dimensionality(own.model, state.residuals, own.persons, spec.seed, progress, samples)

    def short_form(self, state: _State, progress: Progress) -> ShortForm:
        own = state.guide.assessment
        return ShortForm(
            assessment=own,
            faults=tuple(state.guide.faults),
            conversions=conversions(own.model, self.answers),
            dimensionality=self.dimensionality(state, progress),
            t_test=t_test(own, state.scale.x_ni),
        )

    def tests(self, state: _State, progress: Progress) -> list[RatioTest]:
        scale, current, spec = state.scale, state.guide.assessment, self.spec
        groupings = [by_score(scale, current.persons, spec.score_cut), *self.answers.groupings]
        share = 1 / (len(groupings) + 1)
        found = [
            andersen(scale, current.model, grouping, progress.part(n * share, (n + 1) * share))
            for n, grouping in enumerate(groupings if spec.andersen else ())
        ]
        if spec.model == "rating-scale" and scale.top_i.max() > 1:
            found.append(against_partial_credit(scale, current.model, progress.part(1 - share, 1)))
        return found


def fit(
    answers: ItemAnswers, spec: RaschSpec, progress: Progress, earlier: RaschFit | None = None
) -> RaschFit:
    """An `earlier` fit that differs only in its steps, `keep` or `domains` saves refitting."""
    known = earlier.history if earlier else ()
    bench = _Bench(answers, spec)
    state, history, notes = bench.replay(known, progress.part(0, 0.1 if spec.guided else 0.6))
    if spec.guided:
        state = bench.follow_guide(state, history, progress.part(0.1, 0.8))
    guide = state.guide
    advice = bench.advice(guide, progress)
    if spec.guided and advice.step is not None:
        text = f"The guided steps stopped: no model can be fitted after '{advice.step.text}'."
        notes.append(warning(text))
    tests = bench.tests(state, progress.part(0.8 if spec.guided else 0.6, 0.9, "Testing the fit"))
    simulating = progress.part(0.9, 0.95, "Testing for one dimension")
    current = guide.assessment
    dimensions = state.dimensionality or bench.dimensionality(state, simulating)
    closing, start = progress.part(0.95, 1), untouched(answers.items)
    fitted = {(one.name, one.items): one for one in earlier.domains} if earlier else {}
    domains = []
    for name in dict.fromkeys(filter(None, bench.domains.values())):
        own = {item: start[item] for item in start if bench.domains[item] == name}
        known_domain = fitted.get((name, tuple(own)))
        domains.append(known_domain or bench.subscale(name, own, bench.alone(own, closing)))
    chosen = {item: guide.plan[item] for item in advice.candidates}
    alone = bench.alone(chosen, closing) if advice.stage == "done" else None
    final = bench.subscale("Final set", chosen, alone) if advice.stage == "done" else None
    if final and final.summary:
        span = f"Fitted alone, it spans {number(final.summary.span)} logits."
        advice = advice.replace(text=f"{advice.text} {span}")
    most_levels = max(len(item.levels) for item in answers.items)
    return RaschFit(
        notes=(*notes, *answers.notes),
        items=answers.items,
        ids=answers.ids,
        occasions=answers.occasions,
        classical=classical(answers.level_ni, most_levels, list(bench.domains.values())),
        plan=dict(guide.plan),
        bars={item: tuple(reasons) for item, reasons in guide.bars.items()},
        history=tuple(history),
        current=current,
        faults=tuple(guide.faults),
        advice=advice,
        conversions=conversions(current.model, answers),
        tests=tuple(tests),
        domains=tuple(domains),
        final=final,
        digest=hashlib.sha256(np.ascontiguousarray(state.scale.x_ni, np.int8).data).hexdigest(),
        dimensionality=dimensions,
        t_test=t_test(current, state.scale.x_ni),
        dif_sizes={g.name: group_shifts(state.residuals, g) for g in answers.groupings},
        short_form=bench.short_form(alone, closing) if alone and len(history) > 1 else None,
        identified=bool(spec.respondent),
    )
