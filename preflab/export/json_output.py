"""A Result as the JSON that `preflab run --json` writes."""

from collections.abc import Mapping

from preflab.core.result import Result


def result_fields(result: Result, header: Mapping[str, object]) -> dict[str, object]:
    return {
        **header,
        "verdict": {"level": result.verdict.level, "text": result.verdict.text},
        "notes": [note.model_dump() for note in result.all_notes],
        "tables": {table.key: table.records() for table in result.tables},
        "methods": result.methods,
        "references": list(result.references),
    }
