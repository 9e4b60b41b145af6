"""Where a mapping errs: by severity, across the distribution, and along each predictor."""

import numpy as np

from preflab.core.figure import Axis, Figure, Series
from preflab.core.record import Floats, Ints
from preflab.core.result import View
from preflab.core.table import Field, Table
from preflab.mapping.data.terms import Variable, bands
from preflab.mapping.estimate import Fitted, MappingFit
from preflab.mapping.report import predicted_distribution as simulation
from preflab.numerics.inference import Z95

SECTION = "Calibration"
_OBSERVED = "#7F7F7F"
_BANDS = 10


class MappingCalibration:
    def __init__(self, fit: MappingFit, opened: Fitted, view: View) -> None:
        self.fit, self.opened = fit, opened
        options = {
            "all": "All the predictors",
            **{f"predictor:{one.name}": one.name for one in fit.terms.variables},
            "observed": "The observed index",
        }
        self.switch = view.switch("severity", "Severity by", options, group=SECTION)

    def _capped(self, model: Fitted) -> Floats:
        return np.minimum(model.predicted_n, self.fit.scale.ceiling)

    def _severity(self) -> tuple[Ints, list[str], str, str]:
        """Each row's band, the bands' names, their label and a note."""
        fit, chosen = self.fit, list(self.switch.options).index(self.switch.value)
        count = int(np.clip(len(fit.y_n) // 20, 3, _BANDS))
        if 0 < chosen <= len(fit.terms.variables):
            variable = fit.terms.variables[chosen - 1]
            return *bands(variable, fit.values_nv[:, chosen - 1], count), variable.name, ""
        index = Variable(name="", least=0, most=0)
        if chosen:
            note = (
                "Grouped by the observed index, even a perfect model of the mean predicts too high "
                "at the bottom and too low at the top. Judge bias by the predictors instead."
            )
            return *bands(index, fit.y_n, count), "Observed index", note
        mean_n = np.mean([self._capped(model) for model in fit.models], axis=0)
        band_n, names = bands(index, (mean_n / fit.scale.unit).round(9), count)
        names = [str(band + 1) for band in range(len(names))]
        names[0], names[-1] = "1 (worst)", f"{len(names)} (best)" if names[1:] else "All"
        note = "Groups of like size, by the models' average prediction."
        return band_n, names, "Severity group", note

    def items(self) -> list[Table | Figure]:
        return [*self._by_severity(), self._distribution(), self._residuals()]

    def _by_severity(self) -> tuple[Figure, Table]:
        fit, (band_n, names, label, note) = self.fit, self._severity()
        count_b = np.bincount(band_n)

        def means(values_n: Floats) -> Floats:
            return np.bincount(band_n, values_n) / count_b

        observed_b, x_b = means(fit.y_n), np.arange(len(names), dtype=float)
        variance_b = means((fit.y_n - observed_b[band_n]) ** 2)
        half_b = Z95 * np.sqrt(variance_b / np.where(count_b > 1, count_b - 1, np.nan))
        edges = (observed_b - half_b, observed_b + half_b)
        figure = Figure(
            "severity",
            f"Means by severity, {self.opened.name}",
            Axis(label, categories=names),
            Axis("Mean index"),
            [
                Series(
                    "Observed",
                    "linked",
                    x_b,
                    observed_b,
                    low=edges[0],
                    high=edges[1],
                    colour=_OBSERVED,
                ),
                Series("Predicted", "linked", x_b, means(self._capped(self.opened)), colour=0),
            ],
            note=f"Lines are 95% intervals of the mean, taking rows as independent. {note}",
            section=SECTION,
        )
        span = "Mean error (predicted − observed)"
        fields = [
            Field("band", label, names, "text"),
            Field("rows", "Rows", count_b, "integer"),
            Field("observed", "Observed", observed_b, digits=3),
            *(
                Field(m.key, m.short_name, means(self._capped(m)) - observed_b, digits=3, span=span)
                for m in fit.models
            ),
        ]
        return figure, Table("severity", "Bias by severity", fields, note=note, section=SECTION)

    def _distribution(self) -> Figure:
        scale, model = self.fit.scale, self.opened
        x_g, observed_g = simulation.grid(scale), simulation.cumulative(self.fit.y_n, scale)
        name, note = (
            "Simulated",
            (
                f"{simulation.DRAWS:,} indices were drawn from the model, for these patients. "
                "This matters when an economic model simulates individual patients."
            ),
        )
        if (model_g := model.simulated_g) is None:
            name, note = "Predicted medians", "CLAD describes only a median, so it cannot simulate."
            model_g = simulation.cumulative(self._capped(model), scale)
        return Figure(
            "distribution",
            f"Cumulative distribution, {model.name}",
            Axis("Index"),
            Axis("Rows at or below", percent=True, limits=(0, 1.02)),
            [
                Series("Observed", "line", x_g, observed_g, colour=_OBSERVED),
                Series(name, "line", x_g, model_g, colour=0, dashed=True),
            ],
            note=note,
            section=SECTION,
        )

    def _residuals(self) -> Figure:
        fit, names, groups, found = self.fit, list[str](), list[str](), []
        residuals_n = fit.y_n - self._capped(self.opened)
        order_n = np.argsort(residuals_n)
        for variable, values_n in zip(fit.terms.variables, fit.values_nv.T, strict=True):
            band_n, own = bands(
                variable, values_n[order_n], 5 if len(fit.values_nv.T) > 3 else _BANDS
            )
            # Sorted by band and then by residual, so that quantiles can be read off.
            sorted_n, count_b = (
                residuals_n[order_n][np.argsort(band_n, kind="stable")],
                np.bincount(band_n),
            )
            places_5b = (
                count_b.cumsum() - count_b + np.outer([0.05, 0.25, 0.5, 0.75, 0.95], count_b - 1)
            )
            found.append(np.interp(places_5b, np.arange(len(sorted_n)), sorted_n))
            names, groups = names + own, groups + [variable.name] * len(own)
        low, first, median, third, high = np.hstack(found)
        x_b = np.arange(len(names), dtype=float)
        return Figure(
            "residuals",
            f"Residuals against each predictor, {self.opened.name}",
            Axis(categories=names, groups=groups),
            Axis("Observed − predicted", guides=[0]),
            [Series("", "box", x_b, median, low=low, high=high, box=(first, third))],
            note="Boxes are the median and quartiles, and whiskers the 5th and 95th percentiles. A "
            "trend calls for a squared term; unequal spread speaks against the Tobit model.",
            section="Residuals",
            horizontal=True,
        )
