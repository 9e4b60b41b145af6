"""The steps that change one table. Those that join or reshape tables are in `preflab.surveys`."""

from preflab.data.steps.answer_key import MarkByKey
from preflab.data.steps.editing import AddValues, DeleteRows, EditCells
from preflab.data.steps.filling import FillRows
from preflab.data.steps.missing import MissingCodes
from preflab.data.steps.rows import ExcludeValues, FilterRows, StartFrom, Subsample
from preflab.data.steps.transforms import Bin, Compute, Recode, ReverseScore, ScoreScale
from preflab.data.steps.variables import DropColumns, RenameColumn, SetVariable
from preflab.data.steps.versions import JoinVersions

__all__ = [
    "AddValues",
    "Bin",
    "Compute",
    "DataStep",
    "DeleteRows",
    "DropColumns",
    "EditCells",
    "ExcludeValues",
    "FillRows",
    "FilterRows",
    "JoinVersions",
    "MarkByKey",
    "MissingCodes",
    "Recode",
    "RenameColumn",
    "ReverseScore",
    "ScoreScale",
    "SetVariable",
    "StartFrom",
    "Subsample",
]

DataStep = (
    SetVariable
    | RenameColumn
    | DropColumns
    | MissingCodes
    | Recode
    | Bin
    | ReverseScore
    | ScoreScale
    | Compute
    | FillRows
    | FilterRows
    | ExcludeValues
    | Subsample
    | StartFrom
    | EditCells
    | DeleteRows
    | AddValues
    | JoinVersions
    | MarkByKey
)
