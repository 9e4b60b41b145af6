"""Fitting the latent class logit, of which the conditional logit is the one-class case."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preflab.choice.coding_view import CodingView
from preflab.choice.population import ChoiceFit, Population
from preflab.choice.prepare import ChoiceData
from preflab.choice.spread import Spread
from preflab.choice.tastes import Tastes
from preflab.core.problem import counted, warning
from preflab.core.progress import Progress
from preflab.core.record import Floats
from preflab.core.result import View
from preflab.numerics.multistart import MultiStart, Search
from preflab.numerics.optimise import Peak, newton
from preflab.segments.classes import Classes
from preflab.segments.comparison import Comparison
from preflab.segments.membership import CovariateTerm
from preflab.segments.mixture import Examined, Mixture
from preflab.segments.solution import Solution, solution_at

_FEW_CLUSTERS = 30


class LogitFit(ChoiceFit):
    covariates: tuple[CovariateTerm, ...]
    solutions: tuple[Solution, ...]  # by rising number of classes
    errors: str  # the kind of standard errors that were really computed
    tastes: tuple[Tastes, ...]  # one for each solution

    def population(self, view: View) -> Population:
        by_tasks = view.choices.get("criteria_n") == "tasks"
        size = self.sample.tasks if by_tasks else len(self.sample.ids)
        index = Comparison(self.solutions, view, size, "").current
        solution, tastes = self.solutions[index], self.tastes[index]
        coded = CodingView.of(self.sample, view)
        return Population(
            model=solution.name,
            coding=self.sample.coding,
            names=Classes(solution, self.covariates, view).names if solution.classes > 1 else [""],
            shares=solution.shares,
            means=tastes.means,
            distributions=tastes.spread.distributions,
            ids=self.sample.ids,
            posterior_nq=solution.posterior_nq,
            conditional_nk=tastes.conditional_nk,
            digest=self.sample.digest,
            log_likelihood=solution.log_likelihood,
            parameters=solution.parameters,
            converged=solution.converged,
            sampler=tastes.points,
        ).recoded(coded.coding, coded.map_kk)


def fit_logit(
    data: ChoiceData,
    classes: Sequence[int],
    starts: int | None,
    seed: int,
    errors: str,
    progress: Progress,
) -> LogitFit:
    size, people = len(data.to_natural_kk), len(data.weights_n)
    notes = list(data.notes)
    most_parameters = max(classes) * size + (max(classes) - 1) * (len(data.membership.terms) + 1)
    if errors == "clustered" and people <= size:
        # People's scores sum to zero, so the clustered covariance would be singular.
        errors = "hessian"
        notes.append(
            warning(
                f"With {counted(people, 'respondent')}, errors cannot be clustered. Those shown "
                "come from the Hessian and describe only these people."
            )
        )
    elif errors == "clustered" and people < max(_FEW_CLUSTERS, most_parameters):
        notes.append(warning(f"With only {people} respondents, clustered errors may be too small."))
    if errors == "hessian" and np.ptp(data.weights_n) > 1e-9:
        notes.append(warning("Hessian errors ignore the sampling weights. Use clustered errors."))

    def score_products(theta_p: Floats, found: Examined) -> Floats | None:
        if errors == "robust":
            return data.choices.task_score_products(theta_p, data.weights_n)
        return found.score_products_pp if errors == "clustered" else None

    single = Mixture(data.choices.blocks(), size, 1, data.membership, data.weights_n, progress)
    # The work grows with the classes, and so does the number of iterations.
    work = np.cumsum([0.0, 0.5, *(0.1 if count == 1 else count**2 for count in classes)])
    work /= work[-1]
    pooled = newton(single, np.zeros(size), progress.part(0, work[1], "Conditional logit"))
    # Small samples have the most local peaks, and can afford the most starts.
    usual = 200 if len(single.blocks) <= 4 else 100 if len(single.blocks) <= 16 else 50
    solutions = []
    for index, count in enumerate(classes):
        mixture = replace(single, classes=count)
        if count == 1:
            peak, best = pooled, pooled.log_likelihood
            search = Search(log_likelihoods=np.array([best]), best=best)
        else:
            part = progress.part(work[index + 1], work[index + 2], f"{count} classes")
            draw = ClassStarts(mixture, pooled, data.sample.tasks).draw
            peak, search = MultiStart(mixture, draw, usual_starts=usual).run(starts, seed, part)
        solutions.append(solution_at(mixture, peak, search, data.to_natural_kk, score_products))
    return LogitFit(
        notes=tuple(notes),
        sample=data.sample,
        covariates=data.membership.terms,
        solutions=tuple(solutions),
        errors=errors,
        tastes=tuple(map(_tastes, solutions)),
    )


def _tastes(solution: Solution) -> Tastes:
    assert solution.joint is not None
    beta_qk = solution.coefficients.point_p.reshape(solution.classes, -1)
    with_scale = np.insert(np.eye(len(solution.joint.point_p)), beta_qk.size, 0.0, axis=0)
    return Tastes(
        spread=Spread.none(beta_qk.shape[1]),
        classes=solution.classes,
        joint=solution.joint.linear(with_scale),
        conditional_nk=solution.posterior_nq @ beta_qk,
    )


class ClassStarts:
    """Random classes around the pooled estimates, spread as the respondents' own scores are."""

    def __init__(self, mixture: Mixture, pooled: Peak, tasks: int) -> None:
        self.mixture = mixture
        size, classes, people = mixture.coefficients, mixture.classes, len(mixture.weights_n)
        # A little of the information at zero keeps this invertible under perfect prediction.
        inverse_kk = np.linalg.inv(pooled.information_pp + 0.05 * tasks * np.eye(size))
        self.centre_k = np.clip(pooled.theta_p, -5, 5)
        products_kk = replace(mixture, classes=1).examine(pooled.theta_p).score_products_pp
        spread_kk = people * inverse_kk @ products_kk @ inverse_kk + 1e-4 * np.eye(size)
        self.root_kk = np.linalg.cholesky(spread_kk)
        columns = mixture.membership.scaled_nc.shape[1]
        split = classes * size
        # The inverse information if the classes were known and of equal size.
        self.inverse_pp = np.zeros((split + (classes - 1) * columns,) * 2)
        self.inverse_pp[:split, :split] = np.kron(np.eye(classes), classes * inverse_kk)
        self.inverse_pp[split:, split:] = np.kron(
            np.eye(classes - 1) + 1, np.eye(columns) * classes / people
        )

    def draw(self, generators: list[np.random.Generator]) -> tuple[Floats, Floats]:
        shape = (self.mixture.classes, self.mixture.coefficients)
        theta_sp = np.zeros((len(generators), len(self.inverse_pp)))
        for theta_p, random in zip(theta_sp, generators, strict=True):
            width = np.exp(random.uniform(np.log(0.3), np.log(1.5)))
            beta_qk = self.centre_k + width * random.standard_normal(shape) @ self.root_kk.T
            theta_p[: beta_qk.size] = beta_qk.ravel()
        return theta_sp, self.inverse_pp
