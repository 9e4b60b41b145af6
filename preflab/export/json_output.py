"""A Result as the JSON that `preflab run --json` writes."""

import json
from collections.abc import Mapping

from preflab.core.result import Result


def result_json(result: Result, header: Mapping[str, object]) -> bytes:
    content = {
        **header,
        "verdict": {"level": result.verdict.level, "text": result.verdict.text},
        "notes": [note.model_dump() for note in result.all_notes],
        "tables": {table.key: table.records() for table in result.tables},
        "methods": result.methods,
        "references": list(result.references),
    }
    return json.dumps(content, allow_nan=False).encode()
