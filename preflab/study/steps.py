"""Every kind of preparation step that a study or a recipe can hold."""

from typing import Annotated

from pydantic import Field

from preflab.data.steps.registry import DataStep
from preflab.data.steps.spreading import SpreadAnswers
from preflab.study.result_data import FromResult
from preflab.surveys.steps import SurveyStep

Step = Annotated[DataStep | SpreadAnswers | SurveyStep | FromResult, Field(discriminator="step")]
