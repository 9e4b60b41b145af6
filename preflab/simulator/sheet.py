"""The simulator as a worksheet of live formulas, so that a co-author needs only Excel."""

from dataclasses import dataclass, field

import numpy as np

from preflab.core.sheet import CellStyle, Formula, Sheet, SheetCell, address
from preflab.simulator.nests import OptionNests
from preflab.simulator.report import split_note
from preflab.simulator.scenario import (
    NO_YES,
    OPT_OUT,
    Scenario,
    choices_of,
    is_opt_out,
    new_treatment,
    settable,
    setting,
    status_quo_instead,
)
from preflab.simulator.uptake import UptakeSimulator

_LEAST_TREATMENTS = 4
_NEST_ROWS = 5
_NAMES, _OFFERED, _FIRST_FACTOR = 4, 5, 6  # rows


def _fixed(top: int, left: int, bottom: int, right: int) -> str:
    return f"{address(top, left, fixed=True)}:{address(bottom, right, fixed=True)}"


def simulator_sheet(market: UptakeSimulator, scenario: Scenario) -> Sheet:
    return _Builder(market, scenario).build()


@dataclass
class _Builder:
    """From the top: inputs and uptake, the lists, the coded options, and a row for each point."""

    market: UptakeSimulator
    scenario: Scenario
    cells: dict[tuple[int, int], SheetCell] = field(default_factory=dict)

    def __post_init__(self) -> None:
        coding, own = self.market.coding, self.scenario.treatments
        self.factors = settable(coding)
        spare = (new_treatment(coding, n) for n in range(len(own), _LEAST_TREATMENTS))
        self.treatments = [*own, *spare]
        self.options = len(self.treatments) + self.market.has_opt_out
        self.check_row = _FIRST_FACTOR + len(self.factors)
        self.uptake_row = self.check_row + 2
        self.lists_row = self.uptake_row + len(self.market.groups) + 5
        self.coded_row = self.lists_row + len(self.factors) + 3
        self.nests_row = self.coded_row + self.options + 1
        self.points_row = self.nests_row + (_NEST_ROWS if self.market.nests else 1)

    def put(
        self,
        row: int,
        column: int,
        value: str | float | Formula,
        style: CellStyle = "plain",
        **more: str,
    ) -> None:
        self.cells[row, column] = SheetCell(value, style, **more)

    def build(self) -> Sheet:
        self.put(1, 1, "Choice simulator", "title")
        self.put(
            2, 1, "Change the yellow cells; uptake follows. Intervals are in PrefLab only.", "note"
        )
        if self.market.is_conditional:
            self.put(3, 1, split_note(self.market), "note")
        self._inputs()
        self._coded_options()
        if self.market.nests:
            self._nests(self.market.nests)
        self._points()
        widths = {1: 34.0, **dict.fromkeys(range(2, self.options + 2), 20.0)}
        area = f"A1:{address(self.lists_row - 4, self.options + 1)}"
        return Sheet("Simulator", self.cells, widths=widths, print_area=area)

    def _list(self, row: int, title: str, choices: tuple[str, ...]) -> str:
        self.put(row, 1, title)
        for column, choice in enumerate(choices, start=2):
            self.put(row, column, choice, format="@")
        return _fixed(row, 2, row, len(choices) + 1)

    def _inputs(self) -> None:
        self.put(self.lists_row - 2, 1, "Working: leave what is below as it is", "heading")
        no_yes = self._list(self.lists_row - 1, "Offered", NO_YES)
        self.put(_NAMES, 1, "Option", "heading")
        self.put(_OFFERED, 1, "Offered")
        offered = [n < len(self.scenario.treatments) for n in range(len(self.treatments))]
        for j, yes in enumerate([*offered, self.scenario.opt_out][: self.options]):
            name = self.treatments[j].name if j < len(offered) else OPT_OUT
            self.put(_NAMES, j + 2, name, "input" if j < len(offered) else "heading", format="@")
            self.put(_OFFERED, j + 2, NO_YES[yes], "input", choices=no_yes)
        beyond: list[list[str]] = [[] for _ in self.treatments]
        for place, factor in enumerate(self.factors):
            row, choices = _FIRST_FACTOR + place, choices_of(factor)
            title = f"{factor.title} ({factor.unit})" if factor.unit else factor.title
            self.put(row, 1, title)
            # As text, or Excel would read a level such as "1-2" as a date when it is picked.
            listed = (
                {"choices": self._list(self.lists_row + place, title, choices), "format": "@"}
                if choices
                else {}
            )
            for j, treatment in enumerate(self.treatments):
                self.put(row, j + 2, setting(treatment, factor), "input", **listed)
                if not choices:
                    cell = address(row, j + 2)
                    beyond[j].append(f"{cell}<{factor.values[0]!r},{cell}>{factor.values[-1]!r}")
        for j, tests in enumerate(beyond):
            if tests:
                warning = Formula(f'IF(OR({",".join(tests)}),"Outside the range shown","")')
                self.put(self.check_row, j + 2, warning, "note")

    def _part(self, j: int, index: int, level: int) -> str:
        """One factor's part of a full column. An empty or unknown entry gives #N/A, not a share."""
        factor = self.market.coding.factors[index]
        if factor.role == "person":
            return "1"
        if is_opt_out(factor) or j == len(self.treatments):
            return str(int(is_opt_out(factor) and j == len(self.treatments)))
        place, choices = self.factors.index(factor), choices_of(factor)
        cell, row = address(_FIRST_FACTOR + place, j + 2), self.lists_row + place
        if not choices:
            return f"IF(ISNUMBER({cell}),{cell},NA())"
        known = f"SUMPRODUCT(--EXACT({cell},{_fixed(row, 2, row, len(choices) + 1)}))=1"
        wanted = address(row, 2 + (level if factor.levels else 1), fixed=True)
        instead = status_quo_instead(self.market.coding, factor)
        one = "1" if instead is None else f"1-{self._part(j, instead, 0)}"
        return f"IF({known},IF(EXACT({cell},{wanted}),{one},0),NA())"

    def _coded_options(self) -> None:
        self.put(self.coded_row - 1, 1, "Coded options", "heading")
        for f, column in enumerate(self.market.coding.columns()):
            self.put(self.coded_row - 1, f + 2, column.label, "heading")
            self.put(self.points_row - 1, f + 2, column.label, "heading")
        for j in range(self.options):
            self.put(self.coded_row + j, 1, Formula(address(_NAMES, j + 2)))
            for f, parts in enumerate(self.market.parts):
                formula = "*".join(self._part(j, index, level) for index, level in parts)
                self.put(self.coded_row + j, f + 2, Formula(formula))

    def _nests(self, nests: OptionNests) -> None:
        """Each nest's parameter; then each option's nest, counted from 1, and that parameter."""
        top, lambda_bg = self.nests_row, self.market.estimate.lambda_bg
        assert lambda_bg is not None
        lambdas = [*lambda_bg[0].tolist(), 1.0]
        titles = (
            "Nest parameters, then 1 for options on their own",
            "Option's nest",
            "Its parameter",
        )
        for row, title in enumerate(titles, start=top):
            self.put(row, 1, title)
        for column, value in enumerate(lambdas, start=2):
            self.put(top, column, value)
        for j in range(self.options):
            nest = str(nests.nests.opt_out + 1)
            if j < len(self.treatments):
                nest = self._nest_of_treatment(nests, j)
            self.put(top + 1, j + 2, Formula(nest))
            own = address(top + 1, j + 2)
            parts = (f"IF({own}={g + 1},{address(top, g + 2)},0)" for g in range(len(lambdas)))
            self.put(top + 2, j + 2, Formula("+".join(parts)))

    def _nest_of_treatment(self, nests: OptionNests, j: int) -> str:
        numbers = [nest + 1 for nest in nests.nests.of_treatments]
        if nests.factor is None:
            return str(numbers[0])
        place = self.factors.index(nests.factor)
        cell = address(_FIRST_FACTOR + place, j + 2)
        tests = [
            f"EXACT({cell},{address(self.lists_row + place, column, fixed=True)})"
            for column in range(2, len(numbers) + 2)
        ]
        total = "+".join(f"IF({test},{n},0)" for test, n in zip(tests, numbers, strict=True))
        return f"IF(OR({','.join(tests)}),{total},NA())"

    def _nested_utility(self, row: int, first: int, j: int, offered: list[str]) -> str:
        """V_j / lambda + (lambda - 1) I, whose logit probabilities are the nested logit's.

        The options' own utilities start in the column `first`.
        """
        nests = [address(self.nests_row + 1, i + 2, fixed=True) for i in range(self.options)]
        own = address(self.nests_row + 2, j + 2, fixed=True)
        scaled = [
            f"IF(AND({offered[i]},{nest}={nests[j]}),{address(row, first + i)}/{own},-1E+99)"
            for i, nest in enumerate(nests)
        ]
        top = address(row, first + self.options + j)
        self.put(row, first + self.options + j, Formula(f"MAX({','.join(scaled)})"))
        inclusive = f"{top}+LN({'+'.join(f'EXP({one}-{top})' for one in scaled)})"
        return f"{address(row, first + j)}/{own}+({own}-1)*({inclusive})"

    def _utility_in_turn(self, row: int, first: int, j: int, offered: list[str]) -> str:
        """Utilities whose logit probabilities are those of picking, and then taking or declining.

        The options' own utilities start in the column `first`, and the last is the opt-out's.
        """
        *own, none = (address(row, first + i) for i in range(self.options))

        def less_log_sum(utility: str) -> str:
            return f"-MAX({utility},{none})-LN(1+EXP(-ABS({utility}-{none})))"

        if j < len(own):
            return f"{own[j]}+IF({offered[-1]},{own[j]}{less_log_sum(own[j])},0)"
        declined = (f"IF({offered[i]},EXP({v}{less_log_sum(v)}),0)" for i, v in enumerate(own))
        return f"{none}+LN(1E-300+{'+'.join(declined)})"

    def _points(self) -> None:
        market, width = self.market, len(self.market.parts)
        weights_mf = market.points.beta_mk @ market.coding.contrasts().T
        weights_xf = (market.person_gf[:, None] * weights_mf).reshape(-1, width)
        shares_xr = market.estimate.weights_brx[0].T
        first_share = width + 2
        first_utility = first_share + len(market.groups)
        total = first_utility + self.options
        headings = [
            *(f"Share of {g}" for g in market.groups),
            *(f"Utility {j + 1}" for j in range(self.options)),
        ]
        self.put(self.points_row - 1, 1, "Preference weights, a row per type", "heading")
        headings.append("Log of the sum")
        if market.nests:
            for title in ("Utility before nesting", "Largest in the nest of"):
                headings += [f"{title} {j + 1}" for j in range(self.options)]
        elif market.sample.none_against_pick:
            headings += [f"Own utility {j + 1}" for j in range(self.options)]
        for column, heading in enumerate(headings, start=first_share):
            self.put(self.points_row - 1, column, heading, "heading")
        offered = [f'{address(_OFFERED, j + 2, fixed=True)}="Yes"' for j in range(self.options)]
        for row, values in enumerate(
            np.hstack([weights_xf, shares_xr]).tolist(), start=self.points_row
        ):
            for column, value in enumerate(values, start=2):
                self.put(row, column, value)
            for j in range(self.options):
                coded = _fixed(self.coded_row + j, 2, self.coded_row + j, width + 1)
                utility = f"SUMPRODUCT({_fixed(row, 2, row, width + 1)},{coded})"
                if market.nests or market.sample.none_against_pick:
                    self.put(row, total + 1 + j, Formula(f"IF({offered[j]},{utility},0)"))
                    adjusted = self._nested_utility if market.nests else self._utility_in_turn
                    utility = adjusted(row, total + 1, j, offered)
                self.put(row, first_utility + j, Formula(f"IF({offered[j]},{utility},-1E+9)"))
            span = _fixed(row, first_utility, row, total - 1)
            self.put(row, total, Formula(f"MAX({span})+LN(SUMPRODUCT(EXP({span}-MAX({span}))))"))

        def whole(column: int) -> str:
            return _fixed(self.points_row, column, self.points_row + len(weights_xf) - 1, column)

        self.put(self.uptake_row - 1, 1, "Predicted uptake", "heading")
        for j in range(self.options):
            self.put(self.uptake_row - 1, j + 2, Formula(address(_NAMES, j + 2)), "heading")
            for r, group in enumerate(market.groups):
                self.put(self.uptake_row + r, 1, group)
                chance = f"EXP({whole(first_utility + j)}-{whole(total)})"
                share = f"SUMPRODUCT({whole(first_share + r)},{chance})"
                formula = Formula(f'IF({offered[j]},{share},"")')
                self.put(self.uptake_row + r, j + 2, formula, "output", format="0.0%")
