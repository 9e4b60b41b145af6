"""A stored step's reason, worked out again, since the data or the settings may have changed.

A reason is known by its wording, as older studies and recipes hold nothing else. One that the user
typed has none of these forms, and is left alone.
"""

import re
from collections.abc import Iterator, Sequence

from preflab.core.dataset import fold
from preflab.rasch.data.answers import Item
from preflab.rasch.data.levels import answer_key
from preflab.rasch.fit_statistics.dependence import pairs_of
from preflab.rasch.model.item_changes import subtest_items
from preflab.rasch.selection.item_faults import level_faults, subtest_reason
from preflab.rasch.selection.next_step import Guide
from preflab.rasch.spec import RaschSpec, Step

_LAPSED = "No longer holds: it was taken for {}, which the present analysis does not find."
_LEVELS, _MISFIT, _DIF = "a poorly working level", "misfit", "differential functioning"
_DEPENDENCE, _SUBTEST, _CROWDING = "local dependence", "a subtest's misfit", "a spare item"
_FORMS = {
    _LEVELS: r"Disordered thresholds \(.+ is never the likeliest answer\."
    r"|Poorly spread thresholds: level .+ logits\.|Rare level: [\d,]+ \w+ chose '.*'\.",
    _MISFIT: r"Misfit(: it discriminates too \w+| by the item-trait chi-square)"
    r" \(.*p [<=] [^)]+\)\.",
    _DIF: r"Differential functioning by .+ logits, p [<=] [^)]+\)\.",
    _DEPENDENCE: r"Local dependence \(residual correlation \S+\)\."
    r"|Local dependence: the residuals of .+ may hold only one\..*",
    _SUBTEST: r".+ does not fit as a subtest\. .+ can return on its own\.",
    _CROWDING: r"It lies \S+ logits from .+ logits of this model\.",
}
_KINDS = {
    _LEVELS: ("disordered", "narrow", "rare"),
    _MISFIT: ("misfit", "chi-square"),
    _DIF: ("dif",),
}


def has_lapsed(step: Step) -> bool:
    return step.reason in map(_LAPSED.format, _FORMS)


def with_present_reason(step: Step, before: Guide, items: Sequence[Item], spec: RaschSpec) -> Step:
    """`before` is for the model that the step was applied to."""
    for ground, form in _FORMS.items():
        if re.fullmatch(form, step.reason, re.DOTALL) or step.reason == _LAPSED.format(ground):
            found = list(_reasons(ground, step, before, items, spec))
            # The very reason if it stands, or else one for the same fault.
            found.sort(key=lambda text: (text != step.reason, text[:8] != step.reason[:8]))
            return step.replace(reason=found[0] if found else _LAPSED.format(ground))
    return step


def _reasons(
    ground: str, step: Step, guide: Guide, items: Sequence[Item], spec: RaschSpec
) -> Iterator[str]:
    spelled = {fold(name): name for name in guide.plan}
    named = (step.item, *step.others)
    name, *others = (n if n in guide.plan else spelled.get(fold(n), n) for n in named)
    if ground == _LEVELS and step.action == "merge" and step.guided:
        item = next(own for own in (*items, *subtest_items(guide.plan)) if own.name == name)
        yield from _of_merged_levels(step, guide, item, spec)
    elif ground in _KINDS:
        for fault in guide.faults:
            same_group = not step.group or fold(step.group) == fold(fault.remedy.group)
            if fault.kind in _KINDS[ground] and fault.remedy.item == name and same_group:
                yield fault.remedy.reason
    elif ground == _DEPENDENCE:
        yield from _of_dependence(step, guide, [name, *others], spec)
    elif ground == _SUBTEST:
        for fault in guide.faults:
            if fault.kind in _KINDS[_MISFIT] and name in guide.plan[fault.remedy.item].members:
                yield guide.keeping(name, fault.remedy).reason
    elif name in guide.candidates and len(guide.candidates) > 1:
        yield guide.thinning(name).reason


def _of_merged_levels(step: Step, guide: Guide, item: Item, spec: RaschSpec) -> Iterator[str]:
    """A fault in another of the item's levels is no reason for this merge."""
    merged = set(map(answer_key, step.levels))
    for i, part in enumerate(guide.assessment.model.parts):
        if part.item == item.name:
            pairs = zip(item.levels, part.scores, strict=True)
            among = {score for level, score in pairs if answer_key(level) in merged}
            for fault in level_faults(guide.assessment, i, item, spec, among):
                yield fault.remedy.reason


def _of_dependence(step: Step, guide: Guide, names: list[str], spec: RaschSpec) -> Iterator[str]:
    for pair in guide.pairs_among(names):
        is_trim = step.action == "trim"
        yield guide.parting(names[0], pair).reason if is_trim else subtest_reason(pair.r)
    if step.action == "subtest" and spec.simulations == 0:  # the workbench then goes by the margin
        for own in pairs_of(guide.assessment, None)[1]:
            if own.dependent and {own.first, own.second} <= set(names):
                yield subtest_reason(own.r)
