"""An edit as the undo list keeps it: only the items that it changed.

Undoing one therefore leaves alone whatever else has joined the study since, such as its log.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from PySide6.QtGui import QUndoCommand

from preflab.study.document import Study
from preflab.study.items import Item
from preflab_ui.widgets.overrides import called_by_qt


@dataclass(frozen=True)
class _Side:
    """The changed items before or after an edit, and the order of all."""

    items: Mapping[str, Item | None]  # None for one that was not there
    order: Sequence[str]

    def put_into(self, study: Study) -> Study:
        merged = {**study.items, **self.items}
        keys = dict.fromkeys([*self.order, *merged])
        items = {key: item for key in keys if (item := merged.get(key)) is not None}
        prepared = {key: done for key, done in study.prepared.items() if key in items}
        return replace(study, items=items, prepared=prepared)


def _sides(before: Study, after: Study) -> tuple[_Side, _Side]:
    every = {**before.items, **after.items}
    keys = [key for key in every if before.items.get(key) is not after.items.get(key)]
    was, now = (
        _Side({key: study.items.get(key) for key in keys}, list(study.items))
        for study in (before, after)
    )
    return was, now


def rebased(before: Study, after: Study, onto: Study) -> Study:
    """The same change, made to another study."""
    log = (*onto.log, *after.log[len(before.log) :])
    return replace(_sides(before, after)[1].put_into(onto), log=log)


def step_name(menu_text: str) -> str:
    """An edit's description, from the text that the undo list keeps for menus."""
    return menu_text.replace("&&", "&")


@called_by_qt
class Edit(QUndoCommand):
    """`change` is given a function from the study as it is to the study as it should be."""

    def __init__(
        self,
        description: str,
        before: Study,
        after: Study,
        change: Callable[[Callable[[Study], Study]], None],
        merge: str,
    ) -> None:
        super().__init__(description.replace("&", "&&"))
        self._change, self._merge = change, merge
        self._before, self._after = _sides(before, after)
        self._first: Study | None = after  # which may have been prepared already

    def id(self) -> int:
        return 1 if self._merge else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, Edit) or other._merge != self._merge:
            return False
        self._before = _Side({**other._before.items, **self._before.items}, self._before.order)
        self._after = _Side({**self._after.items, **other._after.items}, other._after.order)
        return True

    def redo(self) -> None:
        first, self._first = self._first, None
        self._change(self._after.put_into if first is None else lambda _study: first)

    def undo(self) -> None:
        self._change(self._before.put_into)
