"""The base of everything that a study stores: frozen, typed, plain data."""

import hashlib
import json
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema

_ARRAY = GetPydanticSchema(lambda _type, _handler: core_schema.is_instance_schema(np.ndarray))

Floats = Annotated[NDArray[np.floating[Any]], _ARRAY]
Ints = Annotated[NDArray[np.integer[Any]], _ARRAY]
Bools = Annotated[NDArray[np.bool_], _ARRAY]


class Record(BaseModel):
    """Fields may be numbers, text, tuples, dicts with text keys, NumPy arrays or other records."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**(fields | changes))

    def digest_of_fields(self) -> str:
        """For telling whether two records are equal. It is never saved, since fields may change."""
        digest = hashlib.sha256()

        def absorb(array: NDArray[Any]) -> tuple[int, ...]:
            digest.update(np.ascontiguousarray(array).data)
            return array.shape

        digest.update(json.dumps(self.model_dump(), default=absorb).encode())
        return digest.hexdigest()[:24]
