"""What the methods say of the tasks that were asked only as checks."""

from preflab.choice.data.prepare import ChoiceSample
from preflab.choice.data.spec import CHECK_TASKS
from preflab.core.problem import counted, listing


def check_tasks_sentence(sample: ChoiceSample) -> str:
    """With a space after it, if there is one."""
    parts = [
        counted(-step.tasks, step.label.lower().removesuffix("s"))
        for step in sample.flow
        if step.label in CHECK_TASKS.values() and step.tasks
    ]
    return f"Check tasks were left out of the analysis ({listing(parts)}). " if parts else ""
