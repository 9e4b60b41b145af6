"""Asking before a deletion takes away what results rest on."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from preflab.core.problem import quoted
from preflab.study import graph
from preflab.study.document import Study
from preflab_ui import dialogs
from preflab_ui.session import Session


def may_strand(parent: QWidget, before: Study, after: Study, what: str) -> bool:
    """Whether to go on with a change. It asks only if something would lose an input."""
    names = [item.name for item in graph.stranded(before, after)]
    if not names:
        return True
    question = (
        f"{quoted(names, 4)} {'rests' if len(names) == 1 else 'rest'} on {what}. Without that, "
        "results are marked out of date and cannot be run again.\n\nDelete it all the same?"
    )
    return bool(dialogs.ask(parent, question, "Delete"))


def delete_items(session: Session, parent: QWidget, item_ids: Sequence[str]) -> None:
    names = [session.study.items[item_id].name for item_id in item_ids]
    if names and may_strand(parent, session.study, session.study.remove(*item_ids), quoted(names)):
        described = names[0] if len(names) == 1 else "results"
        # A fit may have finished while the question was open.
        session.edit(f"Delete {described}", session.study.remove(*item_ids))
