"""What a researcher would do after a result, given what the study already holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from preflab import catalog
from preflab.choice.data.guess import guess_random
from preflab.choice.data.spec import ChoiceSpec
from preflab.core.analysis import Slot
from preflab.core.result import Result
from preflab.core.spec import Role, Spec
from preflab.mapping.eq5d.scoring import ScoringFit
from preflab.mapping.eq5d.spec import ScoringSpec
from preflab.rasch.anchoring.answers import holds_items
from preflab.rasch.estimate import RaschFit
from preflab.rasch.spec import RaschSpec
from preflab.rasch.states.analysis import from_rasch
from preflab.rasch.states.spec import SELECTION, StatesSpec
from preflab.study.document import Study
from preflab.study.graph import ancestors
from preflab.study.items import DataItem
from preflab.study.run import Run
from preflab_ui.panels import shape
from preflab_ui.results.members import data_of
from preflab_ui.results.utility_steps import ROUTES
from preflab_ui.session import Session
from preflab_ui.workers.preloading import IMPORTING

# Other analyses of the same data, likeliest first. Those that take a result say so in their slots.
_OF_THE_SAME_DATA = {
    "response-quality": ("conditional-logit",),
    "conditional-logit": (
        "latent-class-logit",
        "mixed-logit",
        "subgroup-logit",
        "response-quality",
        "nested-logit",
        "non-attendance",
    ),
    "latent-class-logit": ("scale-adjusted-logit", "mixed-logit", "random-effects-logit"),
    "scale-adjusted-logit": ("latent-class-logit", "random-effects-logit"),
    "random-effects-logit": ("latent-class-logit", "mixed-logit"),
    "mixed-logit": ("latent-class-logit", "hierarchical-bayes"),
    "hierarchical-bayes": ("latent-class-logit", "mixed-logit"),
    "nested-logit": ("mixed-logit", "latent-class-logit"),
    "non-attendance": ("mixed-logit", "latent-class-logit"),
    "subgroup-logit": ("latent-class-logit", "mixed-logit"),
    "best-worst": ("best-worst-classes", "response-quality"),
    "best-worst-classes": ("best-worst",),
    "eq5d": ("mapping",),
}
_SIDELINES = ("k-means",)  # it can take a result, but a model of classes is the better next step
_AIDS = ("pilot", "target", SELECTION)  # inputs that refine an analysis, but do not call for it
_PURPOSES = {
    "Workbench": "Choose the items",
    "apply-mapping": "Predict in other data",
    "best-worst": "Weigh the items",
    "best-worst-classes": "Group by answers alone",
    "check-shape": "Test the straight lines",
    "class-profiles": "See who is in each class",
    "compare-segmentations": "Cross with other classes",
    "conditional-logit": "Fit a first model",
    "health-states": "Build health states",
    "hierarchical-bayes": "Get each person's weights",
    "k-means": "Cluster the respondents",
    "latent-class-logit": "Look for groups",
    "mapping": "Map from a questionnaire",
    "mixed-logit": "Let preferences vary",
    "nested-logit": "Group similar options",
    "non-attendance": "See what was ignored",
    "qalys": "Compare QALYs by arm",
    "random-effects-logit": "Allow variety in a class",
    "recommender-new-patients": "Use it for new patients",
    "response-quality": "Check the answers",
    "sample-characteristics": "Describe the sample",
    "scale-adjusted-logit": "Allow for consistency",
    "score-states": "Give patients utilities",
    "simulated-valuations": "Rehearse on made-up answers",
    "simulated-choices": "Simulate their choices",
    "rasch-anchored": "Score a later visit",
    "subgroup-logit": "Compare known groups",
    "valuation": "Estimate the value set",
    "valuation-design": "Plan their valuation",
    "weights-comparison": "Set against choices",
    "weights-sample-size": "Plan the next study",
}
# These describe a model or its search, and not the data, so they do not pass to another model.
_OF_THE_MODEL = ("random", "draws", "starts", "scale_classes", "scale_covariates")


@dataclass(frozen=True)
class NextStep:
    analysis: str
    sources: Mapping[str, str]
    after: Run | None = None  # whose settings it takes over
    routed: Run | None = None  # the result from which one of ROUTES makes the form ready
    section: str = ""  # the tab of the result itself, if the step is taken there

    @property
    def name(self) -> str:
        return self.section or catalog.entry(self.analysis).name

    @property
    def purpose(self) -> str:
        return _PURPOSES.get(self.section or self.analysis, self.name)

    def open(self, session: Session) -> None:
        if self.analysis == shape.KEY and self.after is not None:
            shape.start_check(session, self.after)  # the result leaves it nothing to ask
            return
        if self.routed is not None:
            with IMPORTING:
                catalog.analysis(self.analysis)
            if form := ROUTES[self.routed.analysis][self.analysis](session, self.routed):
                session.form_wanted.emit(self.analysis, *form)
            return
        with IMPORTING:
            spec = catalog.analysis(self.analysis).guess(session.study.inputs(self.sources))
        if self.after is not None:
            spec = _taken_over(self.after, spec)
        session.form_wanted.emit(self.analysis, self.sources, spec)


def on_the_same_data(study: Study, run: Run, key: str) -> NextStep | None:
    data_id = data_of(study, run)
    return NextStep(key, {"data": data_id}, run) if data_id else None


def on_the_result(study: Study, run: Run, key: str) -> NextStep | None:
    """The analysis with this run as an input, if the study has all else that it needs."""
    with IMPORTING:
        slots = catalog.analysis(key).slots
    own = next((slot for slot in slots if _fills(run, slot)), None)
    if own is None or (key == "weights-sample-size" and own is not slots[0]):
        return None  # that one plans a study of weights, to which a logit is only an aid
    sources = {own.name: run.id}
    for slot in slots:
        if slot.required and slot is not own:
            others = (r.id for r in study.all(Run)[::-1] if r.id != run.id and _fills(r, slot))
            sources[slot.name] = data_of(study, run) if slot.kind == "data" else next(others, "")
    if key == "rasch-anchored":
        sources["data"] = _later_visit(study, run) or sources["data"]
    return NextStep(key, sources) if all(sources.values()) else None


def to_health_states(run: Run) -> NextStep:
    return NextStep("health-states", {**run.sources, SELECTION: run.id}, run)


def _later_visit(study: Study, run: Run) -> str:
    """The newest data set with a Rasch analysis's items, other than its own and their origins."""
    assert isinstance(run.fit, RaschFit)
    own = {item.id for item in ancestors(study, run.id)}
    others = (item.id for item in study.all(DataItem)[::-1] if item.id not in own)
    return next((key for key in others if holds_items(study.data(key), run.fit)), "")


def next_steps(study: Study, run: Run, result: Result) -> list[NextStep]:
    """Those that the verdict points to come first. Of the others, what is done is left out."""
    advised = (on_the_same_data(study, run, key) for key in result.follow_up)
    usual = [step for step in _usual(study, run) if step and not _is_done(study, step)]
    if shape.can_check(run) and not shape.is_checked(study, run) and data_of(study, run):
        # Third, so that it is among those in view.
        usual.insert(max(2 - len(result.follow_up), 0), NextStep(shape.KEY, run.sources, run))
    steps: dict[str, NextStep] = {}
    for step in filter(None, (*advised, *usual)):
        steps.setdefault(step.analysis, step)
    return list(steps.values())


def _usual(study: Study, run: Run) -> Iterator[NextStep | None]:
    keys, states = _OF_THE_SAME_DATA.get(run.analysis, ()), None
    if isinstance(run.fit, RaschFit):
        if run.fit.advice.stage == "done":
            states = to_health_states(run) if data_of(study, run) else None
        else:
            yield NextStep(run.analysis, run.sources, section="Workbench")
    routes = [key for key in ROUTES.get(run.analysis, ()) if key in catalog.entries()]
    if isinstance(run.fit, ScoringFit) and run.fit.visits is None:
        routes = []  # QALYs need several visits
    building = sorted(catalog.entries(), key=lambda key: key != "class-profiles")
    later = (*_SIDELINES, *routes)
    yield from (on_the_result(study, run, key) for key in building if key not in later)
    yield from (NextStep(key, {}, routed=run) for key in routes)
    yield states
    yield from (on_the_same_data(study, run, key) for key in keys)
    yield from (on_the_result(study, run, key) for key in _SIDELINES)
    if data_id := data_of(study, run):
        yield NextStep("sample-characteristics", {"data": data_id})


def _fills(run: Run, slot: Slot) -> bool:
    if slot.kind != "fit" or slot.name in _AIDS or run.analysis not in slot.analyses:
        return False
    return not slot.takes_classes or len(run.fit.class_names(run.view)) > 1


def _is_done(study: Study, step: NextStep) -> bool:
    if step.section or step.routed:
        return False
    if step.analysis in ("apply-mapping", "rasch-anchored", "recommender-new-patients"):
        return False  # each new data set calls for it again
    wanted = set(step.sources.values())
    runs = [run for run in study.all(Run) if run.analysis == step.analysis]
    if step.after and isinstance(fit := step.after.fit, RaschFit):
        # States of other items are not those of this result, unless they will follow it.
        return any(
            (run.sources.get(SELECTION) == step.after.id and not run.spec.by_hand)
            or set(run.spec.items) == set(fit.advice.candidates)
            for run in runs
            if isinstance(run.spec, StatesSpec) and run.sources["data"] in wanted
        )
    return any(wanted <= set(run.sources.values()) for run in runs)


def _taken_over(run: Run, guessed: Spec) -> Spec:
    """The roles that the two analyses share, and the shared settings that the user changed."""
    spec, controls = run.spec, guessed.controls()
    if isinstance(run.fit, RaschFit) and isinstance(spec, RaschSpec):
        return from_rasch(run.fit, spec)
    changes: dict[str, object] = {}
    for name, control in spec.controls().items():
        value, default = getattr(spec, name), type(spec).model_fields[name].default
        is_role = isinstance(control, Role) and isinstance(controls.get(name), Role)
        is_changed = control == controls.get(name) and value != default
        if (is_role or is_changed) and name not in _OF_THE_MODEL:
            changes[name] = value
    if isinstance(spec, ScoringSpec) and "value_set" in controls and not spec.crosswalk:
        changes["value_set"] = spec.value_set
    if "random" in controls:  # they were guessed for other roles
        all_vary = bool(getattr(guessed, "random", None)) and isinstance(spec, ChoiceSpec)
        changes["random"] = guess_random(dict(guessed) | changes)["random"] if all_vary else {}
    if "attributes" in controls and "numeric" in spec.controls():
        changes["attributes"] = (*spec.columns("numeric"), *spec.columns("categorical"))
        if not changes["attributes"]:
            del changes["attributes"]
    return guessed.replace(**changes)
