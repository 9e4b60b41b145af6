"""Which analyses check.R covers. A new model needs a line here, in one table or the other.

To cover one, describe it in a module of `models/` and write its likelihood in a file of `r/`.
"""

from collections.abc import Callable
from typing import Any

from preflab.choice.bayes.run_chains import BayesFit
from preflab.core.analysis import Inputs
from preflab.core.dataset import Dataset
from preflab.pack.models import (
    answer_classes,
    dirichlet,
    logit,
    logit_extensions,
    mapping,
    rasch,
    ratings,
    thresholds,
    valuation,
)
from preflab.pack.models.description import Description
from preflab.study.document import Study
from preflab.study.run import Run

# By analysis: from the data, the Spec and the Fit to what R is told.
CHECKED: dict[str, Callable[[Dataset, Any, Any], Description]] = {
    "conditional-logit": logit.describe_logit,
    "latent-class-logit": logit.describe_logit,
    "scale-adjusted-logit": logit.describe_logit,
    "random-effects-logit": logit.describe_logit,
    "mixed-logit": logit.describe_mixed,
    "best-worst": logit.describe_logit,
    "nested-logit": logit_extensions.describe_nested,
    "non-attendance": logit_extensions.describe_attendance,
    "check-shape": logit_extensions.describe_shape,
    "subgroup-logit": logit.describe_subgroups,
    "latent-class-analysis": answer_classes.describe_items,
    "best-worst-classes": answer_classes.describe_best_worst,
    "rated-profiles": ratings.describe,
    "dirichlet": dirichlet.describe,
    "thresholds": thresholds.describe,
    "mapping": mapping.describe,
    "rasch": rasch.describe,
}

# The same for analyses that have inputs of their own.
CHECKED_FROM_INPUTS: dict[str, Callable[[Inputs, Any, Any], Description]] = {
    "valuation": valuation.describe,
}

_BAYESIAN = "a Bayesian model has no maximised likelihood to compare."
UNCHECKED = {
    "hierarchical-bayes": _BAYESIAN,
    "recommender": _BAYESIAN,
    "k-means": "k-means has no likelihood.",
}
_OTHER = "the script has no likelihood for this analysis."


def describe(study: Study, run: Run) -> Description:
    if isinstance(run.fit, BayesFit):
        return Description(unchecked=(_BAYESIAN,))
    if run.analysis in CHECKED_FROM_INPUTS:
        return CHECKED_FROM_INPUTS[run.analysis](study.inputs(run.sources), run.spec, run.fit)
    if run.analysis not in CHECKED:
        return Description(unchecked=(UNCHECKED.get(run.analysis, _OTHER),))
    return CHECKED[run.analysis](study.data(run.sources["data"]), run.spec, run.fit)
