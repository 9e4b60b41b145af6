"""From attributes and a plan to a finished design."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preflab.core.design import Design
from preflab.core.problem import (
    InputError,
    Note,
    counted,
    info,
    listing,
    raise_any,
    refuse,
    warning,
)
from preflab.core.progress import SILENT, Cancelled, Progress
from preflab.core.record import Floats, Ints
from preflab.design import aims, bibd, feasibility, size
from preflab.design.blocks import assign_blocks, block_counts
from preflab.design.check_tasks import reordered, with_planned_checks
from preflab.design.curvature import sought_curves
from preflab.design.diagnostics import measures, profile_text
from preflab.design.efficient.constraints import Limits
from preflab.design.efficient.search import Found, Search
from preflab.design.freshness import settings_of
from preflab.design.information import DesignModel, levels_of, tasks_of
from preflab.design.orthogonal import tasks as orthogonal
from preflab.design.plan import (
    CUT_SHORT,
    DesignProvenance,
    Dropped,
    Plan,
    can_dominate,
    goes_by_ordered,
    is_partial,
    rivals_of_status_quo,
    status_quo_levels,
)
from preflab.design.priors import prior_draws
from preflab.design.settings import MOST_TASKS
from preflab.design.trade_off_choice import serves_better
from preflab.design.verify import flaws

PAIRINGS = {"lma": "L^MA", "rotation": "rotation", "mix-and-match": "mix-and-match"}
_PRIORS = {"zero": "zero", "direction": "direction-only", "fixed": "fixed", "bayesian": "Bayesian"}
_DECIDING_DRAWS = 4000


@dataclass(frozen=True)
class Built:
    design: Design
    provenance: DesignProvenance
    block_t: Ints | None = None  # the blocks that its array suggests, until it is divided


def build(draft: Design, plan: Plan, progress: Progress = SILENT) -> Built:
    """New tasks for the draft. Asked to stop, a search returns its best so far."""
    feasibility.check_definition(draft, plan)
    settings = settings_of(draft, plan)
    if draft.status_quo is not None:  # an imported design has its levels only in its tasks
        usual = zip(draft.attributes, status_quo_levels(draft, plan), strict=True)
        plan = plan.replace(
            status_quo={a.name: a.levels[level] if level >= 0 else "" for a, level in usual}
        )
    draft = draft.replace(tasks=())
    raise_any(feasibility.question_problems(draft))
    model = DesignModel(draft, plan)
    if draft.kind == "best-worst-1":
        built = _item_sets(model, plan, progress)
    elif draft.kind == "best-worst-2":
        built = _profiles(model, plan, progress)
    elif plan.method == "orthogonal":
        built = _from_array(model, plan, progress)
    elif aims.aim_of(draft, plan) != "logit":
        built = _for_aim(model, plan, progress)
    else:
        built = _efficient(model, plan, progress)
    design = with_planned_checks(_blocked(built, plan), plan)
    return Built(design, built.provenance.replace(settings=settings))


def planned_tasks(model: DesignModel, plan: Plan) -> int | None:
    """The number of main tasks before any filter, or None if an exact array would be too large."""
    design = model.design
    if design.kind == "best-worst-1":
        return plan.tasks or bibd.usual_sets(
            len(design.attributes[0].levels), len(design.alternatives)
        )
    if design.kind == "best-worst-2":
        plan = _profile_plan(design, plan)
    elif plan.method == "efficient":
        return plan.tasks or size.usual_tasks(model, plan)
    if plan.array == "nearly":
        return plan.tasks or orthogonal.nearly_runs(design, plan)
    return orthogonal.exact_runs(design, plan)


def planned_blocks(design: Design, plan: Plan, tasks: int) -> int:
    """Item sets stay whole for their balance, and ratings because each person gets own weights."""
    whole = tasks <= {"best-worst-1": bibd.MOST_EXACT_SETS, "rating": 20}.get(design.kind, 0)
    return plan.blocks or (1 if whole else size.usual_blocks(tasks))


def _blocked(built: Built, plan: Plan) -> Design:
    design = built.design
    count, random = len(design.tasks), np.random.default_rng(plan.seed)
    blocks = planned_blocks(design, plan, count)
    _check_blocks(blocks, count)
    counts_tf = block_counts(Limits(design, plan), levels_of(design))
    block_t = assign_blocks(counts_tf, blocks, random, built.block_t)
    tasks = (
        task.replace(block=block + 1)
        for task, block in zip(design.tasks, block_t.tolist(), strict=True)
    )
    return reordered(design.replace(tasks=tuple(tasks)), random.permutation(count).tolist())


def _check_blocks(blocks: int, tasks: int) -> None:
    if blocks > tasks:
        cause = f"{counted(tasks, 'task')} cannot fill {blocks} blocks."
        raise refuse(cause, "Blocks", "Use fewer blocks or more tasks.")


def _efficient(model: DesignModel, plan: Plan, progress: Progress) -> Built:
    draft, tasks = model.design, plan.tasks or size.usual_tasks(model, plan)
    feasibility.check_request(model, plan, tasks)
    _check_blocks(plan.blocks or 1, tasks)
    draws_dk, notes = prior_draws(model, plan), []
    criterion = aims.criterion(model, plan, planned_blocks(draft, plan, tasks))

    def search(plan: Plan) -> tuple[Found, bool]:
        found = Search(model, Limits(draft, plan), tasks, draws_dk, progress, criterion).run()
        return found, not found.faults and math.isfinite(model.d_error(found.levels_tja, draws_dk))

    found, met = search(plan)
    if not met and plan.dominance == "auto" and _avoids_ordered(draft, plan):
        plan = plan.replace(dominance="strict")
        found, met = search(plan)
        notes.append(info("Too few tasks trade the ordered attributes off against each other."))
    design = draft.replace(tasks=tasks_of(found.levels_tja))
    if not met:
        raise _unmet(design, plan)
    if found.stopped:
        notes.append(info("The search was cut short. This is the best design that it had found."))
    notes += _prior_warnings(model, draws_dk)
    method = _search_text(model, plan) + (f" {CUT_SHORT}" if found.stopped else "")
    return Built(design, DesignProvenance(method=method, notes=tuple(notes)))


def _for_aim(model: DesignModel, plan: Plan, progress: Progress) -> Built:
    """The search's criterion is only approximate, and a design for the conditional logit is often
    nearly as good (Bliemer and Rose 2010). So both are made, and judged on people who differ."""
    built = _efficient(model, plan, progress.part(0, 0.65))
    if progress.stop_requested():
        return built
    try:
        plain = _efficient(model, plan.replace(aim="logit"), progress.part(0.65, 0.95))
    except Cancelled:
        return built
    return (_for_mixed_logit if plan.aim == "mixed" else _for_trade_offs)(built, plain, plan)


def _for_trade_offs(built: Built, plain: Built, plan: Plan) -> Built:
    if serves_better(_blocked(built, plan), _blocked(plain, plan), plan):
        return built
    why = (
        f"It was kept because a C-efficient design (Scarpa and Rose 2008) for trade-offs in "
        f"{plan.price} was not better all round once preferences varied between people."
    )
    note = info(
        "A design aimed at the trade-offs was not better all round once people differ, so the one "
        "for a conditional logit was kept."
    )
    made = plain.provenance
    return Built(
        plain.design, made.replace(method=f"{made.method} {why}", notes=(*made.notes, note))
    )


def _for_mixed_logit(built: Built, plain: Built, plan: Plan) -> Built:
    def error(own: Built) -> float:
        return aims.mixed_d_error(DesignModel(_blocked(own, plan), plan), plan, _DECIDING_DRAWS)

    best, other = (built, "a conditional logit")
    if error(plain) < error(built):
        best, other = plain, "a linearised panel mixed logit"
    method = (
        f"{best.provenance.method} It was kept because its simulated D-error for the panel mixed "
        f"logit (Bliemer and Rose 2010) was lower than that of a design found for {other}."
    )
    return Built(best.design, best.provenance.replace(method=method))


def _avoids_ordered(design: Design, plan: Plan) -> bool:
    return plan.forbid_dominated and can_dominate(design) and goes_by_ordered(design, plan)


def _search_text(model: DesignModel, plan: Plan) -> str:
    design = model.design
    rivals = plan.forbid_dominated and bool(rivals_of_status_quo(design, plan))
    partial, ordered = is_partial(design, plan), _avoids_ordered(design, plan)
    same = counted(plan.overlap, "attribute")
    demands = {
        f"level balance{' within each alternative' if design.labelled else ''}": plan.balance,
        "no dominated alternatives": plan.forbid_dominated and can_dominate(design) and not ordered,
        "no alternative dominated on the ordered attributes": ordered,
        "as few alternatives as possible that the status quo dominates": rivals,
        "estimable departures from linearity in numeric attributes": bool(
            sought_curves(model, plan)
        ),
        "no main task used twice": not plan.allow_repeats,
        f"{same} held the same in each task": plan.overlap > 0 and not partial,
        f"partial profiles with {same} left out of each task": partial,
        f"{counted(len(plan.all_rules), 'rule')} on combinations of levels": bool(plan.all_rules),
    }
    asked = listing([text for text, wanted in demands.items() if wanted], len(demands))
    name = {
        "logit": "A D-efficient design",
        "mixed": "A D-efficient design for a linearised panel mixed logit",
        "trade-offs": f"A C-efficient design (Scarpa and Rose 2008) for trade-offs in {plan.price} "
        "and for that attribute's own effect",
    }[aims.aim_of(design, plan)]
    correlated = "correlated " if plan.prior == "bayesian" and plan.correlations else ""
    prior = "" if design.kind == "rating" else f" with {correlated}{_PRIORS[plan.prior]} priors"
    return (
        f"{name}{prior} was found by coordinate exchange with simulated annealing"
        f"{f', aiming at {asked}' if asked else ''}."
    )


def _prior_warnings(model: DesignModel, draws_dk: Floats) -> list[Note]:
    sizes_k = np.abs(draws_dk.mean(axis=0)) * [term.span for term in model.terms]
    large = [term.label for term, own in zip(model.terms, sizes_k, strict=True) if own > 8]
    text = f"The prior for {listing(large)} would decide a choice on its own. Check its unit."
    return [warning(text)] if large else []


def _unmet(design: Design, plan: Plan) -> InputError:
    found = {flaw.kind for flaw in flaws(design, plan)}
    ways = {
        "remove a rule": "rule" in found,
        "allow dominated tasks": plan.forbid_dominated and can_dominate(design),
        "keep fewer attributes the same": plan.overlap > 0,
        "show fewer alternatives": "identical" in found,
        "allow repeated tasks": not plan.allow_repeats,
        "check the units of the priors": plan.prior in ("fixed", "bayesian"),
        "change the number of tasks": True,
    }
    return refuse(
        f"No {len(design.tasks)} tasks were found that meet every constraint and identify the "
        "model.",
        "Constraints",
        f"Try one of these: {'; '.join(way for way, open_ in ways.items() if open_)}.",
    )


def _array_name(plan: Plan, levels: Sequence[int], runs: int) -> str:
    name = {
        "orthogonal": "an orthogonal array",
        "nearly": "a nearly orthogonal array",
        "full": "the full factorial",
    }
    return f"{name[plan.array]} ({orthogonal.pattern(levels)} in {runs} runs)"


def _from_array(model: DesignModel, plan: Plan, progress: Progress) -> Built:
    draft = model.design
    feasibility.check_model(model, plan)
    orthogonal.check_array(draft, plan)
    array, block_t = orthogonal.base_array(draft, plan, progress.part(0, 0.7)), None
    blocks = planned_blocks(draft, plan, len(array))
    if (wider := orthogonal.with_block_column(draft, plan, len(array), blocks)) is not None:
        array, block_t = wider[:, :-1], wider[:, -1]
    arranging = SILENT if progress.stop_requested() else progress.part(0.7, 1)
    levels_tja = orthogonal.arranged_tasks(model, plan, array, prior_draws(model, plan), arranging)
    whole = draft.replace(tasks=tasks_of(levels_tja))
    reasons: dict[int, str] = {}
    tolerated = ("futile",) if goes_by_ordered(draft, plan) else ("futile", "obvious")
    for flaw in flaws(whole, plan):
        if flaw.kind == "rule" or (plan.drop_flawed and flaw.kind not in tolerated):
            reasons.setdefault(flaw.task, flaw.text)
    kept = whole.replace(tasks=tuple(t for i, t in enumerate(whole.tasks) if i not in reasons))
    if not kept.tasks:
        remedy = "Keep and flag such tasks, or use an efficient design."
        raise refuse("Every task is dominated or breaks a rule.", "The filter", remedy)
    name = _array_name(plan, orthogonal.column_levels(draft, plan), len(array))
    method = f"Tasks were formed from {name} by the {PAIRINGS[plan.pairing]} method."
    if not reasons:
        return Built(kept, DesignProvenance(method=method), block_t)
    provenance = DesignProvenance(
        method=f"{method} Removing {len(reasons)} that were dominated, identical, repeated or "
        f"prohibited left {len(kept.tasks)}.",
        notes=(
            info(
                f"The filter removed {counted(len(reasons), 'task')}, so the design is not "
                "exactly orthogonal."
            ),
        ),
        dropped=tuple(_dropped(whole, index, reason) for index, reason in reasons.items()),
        filtering=(measures(whole, plan), measures(kept, plan)),
    )
    return Built(kept, provenance)


def _dropped(design: Design, index: int, reason: str) -> Dropped:
    words = tuple(profile_text(design, profile) for profile in design.tasks[index].levels)
    return Dropped(number=index + 1, alternatives=words, reason=reason)


def _profile_plan(design: Design, plan: Plan) -> Plan:
    """Case 2 takes a small orthogonal array, if there is one and no rule or size is against it."""
    runs = orthogonal.exact_runs(design, plan.replace(array="orthogonal"))
    exact = (
        runs is not None
        and not plan.rules
        and (plan.tasks == runs or (not plan.tasks and runs <= 36))
    )
    return plan.replace(array="orthogonal" if exact else "nearly")


def _profiles(model: DesignModel, plan: Plan, progress: Progress) -> Built:
    draft, plan = model.design, _profile_plan(model.design, plan)
    feasibility.check_model(model, plan)
    array, notes = orthogonal.base_array(draft, plan, progress), []
    if plan.array == "orthogonal":
        # Otherwise the first profile would always have the first level of everything.
        random, sizes = np.random.default_rng(plan.seed), [len(a.levels) for a in draft.attributes]
        array = np.column_stack(
            [random.permutation(n)[own] for n, own in zip(sizes, array.T, strict=True)]
        )
    else:
        notes.append(info("The profiles are nearly, not exactly, orthogonal."))
    name = _array_name(plan, orthogonal.column_levels(draft, plan), len(array))
    provenance = DesignProvenance(method=f"Profiles were taken from {name}.", notes=tuple(notes))
    return Built(draft.replace(tasks=tasks_of(array[:, None])), provenance)


def _item_sets(model: DesignModel, plan: Plan, progress: Progress) -> Built:
    draft = model.design
    items, shown = len(draft.attributes[0].levels), len(draft.alternatives)
    sets = plan.tasks or bibd.usual_sets(items, shown)
    if not size.least_tasks(model) <= sets <= MOST_TASKS:
        cause = f"{counted(sets, 'set')} of {shown} cannot compare {items} items."
        raise refuse(
            cause,
            "Sets",
            f"Use at least {size.least_tasks(model)}; {bibd.usual_sets(items, shown)} is usual.",
        )
    sets_bk = bibd.item_sets(items, shown, sets, np.random.default_rng(plan.seed), progress)
    member_bv = np.eye(items)[sets_bk].sum(axis=1)
    exact = np.ptp((member_bv.T @ member_bv)[np.triu_indices(items, 1)]) == 0
    near = [f"{v} items in {b} sets of {k}" for v, k, b in bibd.nearest_exact(items, shown)]
    note = info(f"Exact balance is possible with {', or '.join(near)}.")
    provenance = DesignProvenance(
        method=f"The {items} items were shown in a {'' if exact else 'nearly '}balanced "
        f"incomplete block design of {sets} sets of {shown}.",
        notes=(note,) if near and not exact else (),
    )
    return Built(draft.replace(tasks=tasks_of(sets_bk[..., None])), provenance)
