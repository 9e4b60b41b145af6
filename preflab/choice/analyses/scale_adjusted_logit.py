"""The latent class logit, starting with two scale classes."""

from dataclasses import replace
from typing import Annotated

from preflab.choice.analyses import latent_class_logit as base
from preflab.choice.data.guess import guess_roles
from preflab.choice.example import EXAMPLE_ROLES, scaled_weights, simulated_answers
from preflab.choice.logit.heterogeneity_spec import PAIRS_AS_LEVELS
from preflab.core.analysis import Example
from preflab.mixture.spec import ClassCounts


class ScaleAdjustedSpec(base.LatentClassLogitSpec):
    classes: ClassCounts = (1, 2, 3, 4)
    bootstrap_test: base.NoBootstrap = False
    scale_classes: Annotated[base.Single, replace(base.SCALE_CLASSES, section="")] = 2


ANALYSIS = replace(
    base.ANALYSIS,
    spec_type=ScaleAdjustedSpec,
    guess=lambda inputs: ScaleAdjustedSpec.parse(guess_roles(inputs.data) | PAIRS_AS_LEVELS),
    example=lambda: Example(
        "Diabetes treatment choices, unequal consistency (simulated)",
        {"data": simulated_answers(weights=scaled_weights)},
        ScaleAdjustedSpec.parse(
            EXAMPLE_ROLES | {"scale_covariates": ("age",), "classes": (1, 2, 3), "starts": 30}
        ),
    ),
)
