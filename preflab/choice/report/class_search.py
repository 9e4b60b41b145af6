"""What a search for classes adds to a report: habits, the weak prior, and the mixed logit."""

from collections.abc import Sequence

from preflab.choice.logit.mixing.fitted import FittedMixing
from preflab.choice.logit.search import MixedLogitFit
from preflab.core.problem import Note, info, listing
from preflab.core.table import Field, Table
from preflab.mixture.fit_statistics import SECTION, Comparison
from preflab.mixture.fit_warnings import SMALL_CLASS, Fault, terms_text
from preflab.mixture.solution import Solution
from preflab.numerics.inference import Estimates


def habits_text(mixing: FittedMixing, names: Sequence[str]) -> str:
    """Such as 'Class 2 never opted out.' Straight-liners get a warning instead."""
    sentences = []
    for q, name in enumerate(names):
        own = [h.text for h in mixing.habits if h.group == q and h.kind != "straight-lining"]
        if own:
            sentences.append(f"{name if len(names) > 1 else 'Respondents'} {listing(own)}.")
    return " ".join(sentences)


def habit_faults(
    solution: Solution,
    mixing: FittedMixing,
    names: Sequence[str],
    labels: Sequence[str],
    plain: Estimates,
) -> list[Fault]:
    found = []
    for habit in mixing.habits:
        if habit.kind == "straight-lining":
            text = (
                f"{names[habit.group] or 'The sample'} is made of straight-liners: its members "
                f"{habit.text}, whatever was offered. Look at them under Response quality, and "
                "consider refitting without them."
            )
            found.append(Fault("straight-liners", text))
    on_prior_qk = plain.on_prior.reshape(len(names), -1)
    if solution.classes == 1 and on_prior_qk.any():
        text = (
            f"Perfect prediction: everyone always, or never, picked "
            f"{terms_text(on_prior_qk, names, labels)}, so the size rests on the weak prior. "
            "Check that the data are coded as you meant."
        )
        return [*found, Fault("perfect prediction", text)]
    if solution.membership.on_prior.any():
        text = (
            "A class holds nobody from one group of a membership covariate, so some odds ratios "
            "rest on the weak prior. Merge that group with another, or remove the covariate."
        )
        found.append(Fault("odds rest on the prior", text))
    described = {habit.group for habit in mixing.habits}
    for q, name in enumerate(names):
        large = solution.posterior_nq[:, q].sum() >= SMALL_CLASS  # a small one has its warning
        if large and on_prior_qk[q].mean() > 0.5 and q not in described:
            text = (
                f"The choices of {name} are predicted almost perfectly, though they follow no "
                "simple rule, so most of its weights rest on the weak prior. It may only fit "
                "chance patterns. Consider fewer classes."
            )
            found.append(Fault("a class rests on the prior", text))
    return found


def prior_notes(
    solution: Solution, names: Sequence[str], labels: Sequence[str], plain: Estimates
) -> list[Note]:
    if solution.prior_cost is None:
        return []
    text = (
        "This solution is a posterior mode under a weak prior, which keeps every estimate finite "
        f"at a cost of {solution.prior_cost:.2f} in log-likelihood."
    )
    if resting := terms_text(plain.on_prior, names, labels):
        text += f" The answers do not give the size of {resting}. The tables mark these."
    return [info(text)]


def prior_methods(solutions: Sequence[Solution]) -> str:
    counts = [solution.classes for solution in solutions if solution.has_prior]
    if not counts:
        return ""
    which = "the model was"
    if len(solutions) > 1:
        which = f"the solution with {listing(counts)} {'class' if counts == [1] else 'classes'} was"
    if len(counts) > 1:
        which = f"the solutions with {listing(counts, 99)} classes were"
    return (
        f"To keep every estimate finite, {which} fitted by the posterior mode under a weak prior: "
        "one imaginary choice spread evenly over classes, tasks and options, and one imaginary "
        "respondent spread over classes (Vermunt and Magidson 2005). Log-likelihoods and criteria "
        "exclude the prior. Estimates that only the prior keeps finite take their standard errors "
        "from the posterior's curvature."
    )


def non_trader_methods(mixing: FittedMixing, names: Sequence[str]) -> str:
    if not mixing.non_traders or len(names) == 1:
        return ""
    left_out = listing([names[q] for q in sorted(mixing.non_traders)])
    return f"No importance or trade-offs were computed for {left_out}, who did not trade."


def _bic_gap(comparison: Comparison, mixed: MixedLogitFit) -> tuple[float, float]:
    """The mixed logit's BIC, and how far it lies below that of the suggested classes."""
    own, classes = (
        comparison.criteria_of(fit.log_likelihood, fit.parameters)["bic"]
        for fit in (mixed, comparison.suggested)
    )
    return own, classes - own


def mixed_logit_advice(comparison: Comparison, mixed: MixedLogitFit | None) -> str:
    if mixed is None or (gap := _bic_gap(comparison, mixed)[1]) <= 0:
        return ""
    return (
        f"A mixed logit has a lower BIC still (by {gap:,.1f}), so people may differ by degree "
        "rather than fall into groups. Before calling the classes types of people, try the "
        "random-effects latent class logit."
    )


def mixed_logit_methods(comparison: Comparison, mixed: MixedLogitFit | None) -> str:
    if mixed is None:
        return ""
    bic, gap = _bic_gap(comparison, mixed)
    return (
        f"A mixed logit with {mixed.weights}, fitted for comparison, had a BIC of "
        f"{bic:,.1f}, {abs(gap):,.1f} {'below' if gap > 0 else 'above'} that of "
        f"{comparison.suggested.name}."
    )


def mixed_logit_table(comparison: Comparison, mixed: MixedLogitFit) -> Table:
    (bic, gap), classes = _bic_gap(comparison, mixed), comparison.suggested
    fits = (classes, mixed)
    return Table(
        "mixed_logit",
        "Classes, or one population that varies continuously",
        [
            Field("model", "Model", [classes.name, "Mixed logit"], "text"),
            Field("log_likelihood", "Log-likelihood", [f.log_likelihood for f in fits], digits=1),
            Field("parameters", "Parameters", [fit.parameters for fit in fits], "integer"),
            Field("bic", "BIC", [bic + gap, bic], digits=1, bold=frozenset({int(gap > 0)})),
        ],
        note="The classes are those with the lowest BIC. In the mixed logit, every attribute and "
        f"constant varies, with {mixed.weights}. Its log-likelihood is "
        "simulated, so a gap of a few points in BIC means little.",
        section=SECTION,
        use="main",
    )
