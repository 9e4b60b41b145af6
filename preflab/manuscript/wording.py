"""Text fit for print: labels in place of column codes, and no respondent's identifier."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from preflab.core.figure import Axis, Figure
from preflab.core.problem import Note
from preflab.core.result import Result
from preflab.core.table import Field, Table
from preflab.data.column_names import in_words
from preflab.data.steps.rows import INDIVIDUALLY
from preflab.study import graph
from preflab.study.document import Study
from preflab.study.identifiers import identifier_columns, names_people
from preflab.study.items import DataItem
from preflab.study.run import Run

_ABOUT_IDENTIFIERS = "A warning concerns particular respondents. See the result in PrefLab."
_NAMING_FIELDS = ("attribute", "term", "variable", "characteristic", "item", "predictor", "weight")


@dataclass(frozen=True)
class Wording:
    titles: Mapping[str, str]  # by column name
    identifiers: Sequence[str]  # the names of the columns that say who is who
    reasons: Sequence[str] = ()  # for leaving people out; those saved by 0.1.0 may name them

    @staticmethod
    def of(study: Study, runs: Sequence[Run]) -> "Wording":
        titles, identifiers = dict[str, str](), set[str]()
        for run in runs:
            used = set(run.spec.used_columns())
            said = " ".join(
                text
                for own in run.accounts
                for text in (*(step.label for step in own.flow), *(n.text for n in own.notes))
            )
            identifiers |= identifier_columns(study, run, said)
            for item in graph.ancestors(study, run.id)[::-1]:
                if isinstance(item, DataItem):
                    data = study.data(item.id)
                    titles |= {
                        c.name: c.label or in_words(c.name) for c in data.columns if c.name in used
                    }
        reasons = [step.label for run in runs for own in run.accounts for step in own.flow]
        return Wording(titles, sorted(identifiers), reasons)

    def applied_to(self, result: Result) -> Result:
        reasons = [text for text in self.reasons if names_people(text, self.identifiers)]
        methods = result.methods
        for reason in reasons:
            methods = methods.replace(reason, INDIVIDUALLY)
        private = dict.fromkeys(reasons, INDIVIDUALLY)
        items = [
            self._table(item, private) if isinstance(item, Table) else self._figure(item)
            for item in result.items
            if getattr(item, "identifier", None) is None
        ]
        notes = list(map(self._note, result.notes))
        return replace(result, items=items, methods=self.prose(methods), notes=notes)

    def _note(self, note: Note) -> Note:
        return note.replace(
            text=_ABOUT_IDENTIFIERS
            if names_people(note.text, self.identifiers)
            else self.prose(note.text)
        )

    @cached_property
    def _codes(self) -> re.Pattern[str]:
        """Names that cannot be ordinary words. 'cost' in a sentence may mean just that."""
        codes = sorted((n for n in self.titles if re.search(r"[_.]\w|[a-z]\d", n)), key=len)
        return re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, codes[::-1])) or '(?!)'})(?!\w)")

    def prose(self, text: str) -> str:
        def title(found: re.Match[str]) -> str:
            own, spaced = self.titles[found[1]], found[1].replace("_", " ")
            return spaced if found.start() and own == in_words(found[1]) else own

        return self._codes.sub(title, text)

    def _name(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        name = re.split(r" [(*]|: ", value)[0]  # as in 'route (injection)'
        rest = value.removeprefix(name)
        return self.titles.get(value) or self.prose(self.titles.get(name, name) + rest)

    def _table(self, table: Table, private: Mapping[str, str]) -> Table:
        def worded(field: Field) -> Field:
            values = field.values
            if field.key == "step":
                values = [private.get(text) or self.prose(str(text)) for text in values]
            elif field.key in _NAMING_FIELDS and field.style == "text" and not has_wording:
                values = list(map(self._name, values))
            return replace(
                field, values=values, title=self._name(field.title), span=self._name(field.span)
            )

        has_wording = any(field.key == "wording" for field in table.shown)
        fields = list(map(worded, table.fields))
        return replace(
            table, fields=fields, title=self.prose(table.title), note=self.prose(table.note)
        )

    def _figure(self, figure: Figure) -> Figure:
        def worded(axis: Axis) -> Axis:
            categories, groups = (
                list(map(self._name, own)) for own in (axis.categories, axis.groups)
            )
            return replace(axis, label=self._name(axis.label), categories=categories, groups=groups)

        title, note = self.prose(figure.title), self.prose(figure.note)
        return replace(figure, x=worded(figure.x), y=worded(figure.y), title=title, note=note)
