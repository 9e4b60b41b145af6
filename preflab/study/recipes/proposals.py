"""What the window would propose for an analysis, given the settings that are already decided."""

from collections.abc import Mapping
from typing import Any

from preflab import catalog
from preflab.bestworst.guess import propose_marks
from preflab.bestworst.shared_spec import MarksSpec
from preflab.bestworst.understanding import understand_marks
from preflab.choice.data.guess import guess_random, propose_roles
from preflab.choice.data.spec import ChoiceSpec
from preflab.choice.data.understanding import Understanding, understand_choices
from preflab.choice.logit.heterogeneity_spec import PAIRS_AS_LEVELS
from preflab.core.analysis import Inputs
from preflab.core.problem import refuse
from preflab.core.proposal import Proposal
from preflab.core.spec import PerColumn, Role, Spec
from preflab.data.sample_account import require_prepared
from preflab.segments.lca.analysis import LatentClassAnalysisSpec, as_unordered
from preflab.study.run import resolve
from preflab.trial.data.patients import guess_control
from preflab.trial.spec import QalySpec

_RANDOM_BY_DEFAULT = ("mixed-logit", "random-effects-logit")


def reads_choices(spec_type: type[Spec]) -> bool:
    return issubclass(spec_type, ChoiceSpec | MarksSpec)


def understood(inputs: Inputs, spec: Spec) -> Understanding:
    require_prepared(inputs.data, "Data")
    if not inputs.data.size:
        raise refuse("The data have no rows.", "Data", "Undo the filter that removed them.")
    spec = resolve(spec, inputs)
    spec.check()
    if isinstance(spec, MarksSpec):
        return understand_marks(inputs.data, spec)
    assert isinstance(spec, ChoiceSpec)
    return understand_choices(inputs.data, spec)


def propose(key: str, inputs: Inputs, given: Mapping[str, Any]) -> Proposal:
    """The `given` settings hold. Their columns must be spelled as in the data."""
    analysis = catalog.analysis(key)
    spec_type, fields = analysis.spec_type, analysis.spec_type.model_fields
    stated = spec_type.parse(given)
    if issubclass(spec_type, MarksSpec):
        found = propose_marks(inputs.data, given)
    elif issubclass(spec_type, ChoiceSpec):
        found = propose_roles(inputs.data, given, _unshared_columns(stated, "data"))
    elif isinstance(stated, QalySpec):
        settings = _beside(analysis.guess(inputs), stated, given)
        control = guess_control(inputs.data, settings.get("arm", ""))
        return Proposal(settings | {"reference": given.get("reference", control)})
    elif isinstance(stated, LatentClassAnalysisSpec) and given.keys() & {"items", "ordinal"}:
        guessed = analysis.guess(inputs)  # whoever lists items has said which are ordered
        assert isinstance(guessed, LatentClassAnalysisSpec)
        return Proposal(_beside(as_unordered(guessed, inputs.data), stated, given))
    else:
        return Proposal(_beside(analysis.guess(inputs), stated, given))
    settings = dict(found.settings)
    if reads_choices(type(stated)) and "numeric" not in given:
        settings |= PAIRS_AS_LEVELS
    settings = {name: value for name, value in settings.items() if name in fields}
    if key in _RANDOM_BY_DEFAULT:
        settings = guess_random(settings)
    return Proposal(settings | dict(given), found.questions, found.left_out)


def _unshared_columns(spec: Spec, input_name: str) -> set[str]:
    return {
        column
        for name, control in spec.controls().items()
        if isinstance(control, Role) and control.input == input_name and not control.shared
        for column in spec.columns(name)
    }


def _beside(guessed: Spec, stated: Spec, given: Mapping[str, Any]) -> dict[str, Any]:
    """The guessed settings, less the columns that the user has given another role."""
    settings: dict[str, Any] = {}
    for name, control in guessed.controls().items():
        value = getattr(guessed, name)
        if isinstance(control, Role) and not control.shared:
            taken = _unshared_columns(stated, control.input)
            left = tuple(column for column in guessed.columns(name) if column not in taken)
            value = left if isinstance(value, tuple) else next(iter(left), "")
        if value != type(guessed).model_fields[name].default:
            settings[name] = value
    settings |= given
    merged = type(guessed).parse(settings)
    for name, control in guessed.controls().items():
        if isinstance(control, PerColumn) and name in settings and name not in given:
            kept = {column for role in control.roles for column in merged.columns(role)}
            settings[name] = {c: own for c, own in settings[name].items() if c in kept}
    return settings
