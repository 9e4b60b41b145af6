"""The latent class logit, starting with weights that vary inside each class."""

from dataclasses import replace
from typing import Annotated, ClassVar

from preflab.choice.analyses import latent_class_logit as base
from preflab.choice.data.guess import guess_random, guess_roles
from preflab.choice.example import EXAMPLE_ROLES, simulated_answers, two_varied_classes
from preflab.choice.logit.heterogeneity_spec import PAIRS_AS_LEVELS, Distributions, random_control
from preflab.choice.logit.mixing.distribution import Form
from preflab.core.analysis import Example
from preflab.mixture.spec import ClassCounts


class RandomEffectsSpec(base.LatentClassLogitSpec):
    always_random: ClassVar[bool] = True
    classes: ClassCounts = (1, 2, 3)
    bootstrap_test: base.NoBootstrap = False
    random: Annotated[Distributions, random_control()] = {}  # noqa: RUF012 (pydantic copies it)
    random_form: Annotated[Form, replace(base.RANDOM_FORM, section="")] = "one-factor"


ANALYSIS = replace(
    base.ANALYSIS,
    spec_type=RandomEffectsSpec,
    guess=lambda inputs: RandomEffectsSpec.parse(
        guess_random(guess_roles(inputs.data)) | PAIRS_AS_LEVELS
    ),
    example=lambda: Example(
        "Diabetes treatment choices, two varied classes (simulated)",
        {"data": simulated_answers(weights=two_varied_classes)},
        RandomEffectsSpec.parse(guess_random(EXAMPLE_ROLES) | {"classes": (1, 2, 3), "starts": 12}),
    ),
)
