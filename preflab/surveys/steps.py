"""The preparation steps that turn survey answers into a table for analysis."""

from preflab.surveys.join import JoinDesign
from preflab.surveys.merge import MergePeople
from preflab.surveys.reshape import MarkChosen, ReshapeTasks
from preflab.surveys.sets import BestWorstSets

SurveyStep = JoinDesign | ReshapeTasks | MarkChosen | BestWorstSets | MergePeople
