"""What the simulator adds to a choice model's result."""

from typing import TypeGuard

from preflab.choice.population import ChoiceFit
from preflab.core.analysis import Fit
from preflab.core.problem import warning
from preflab.core.references import KRINSKY_ROBB
from preflab.core.result import Addition, View
from preflab.core.sheet import Sheet
from preflab.simulator import report
from preflab.simulator.scenario import VIEW_KEY, first_simulation, saved_simulation
from preflab.simulator.sheet import simulator_sheet
from preflab.simulator.uptake import PARAMETER_DRAWS, UptakeSimulator


def can_simulate(fit: Fit) -> TypeGuard[ChoiceFit]:
    """A single list of items, as in best-worst case 1, describes no treatment."""
    if not isinstance(fit, ChoiceFit):
        return False
    attributes = [fit.sample.coding.factors[index] for index in fit.sample.coding.attributes]
    return len(attributes) > 1 or any(not factor.levels for factor in attributes)


def simulator(fit: Fit, view: View) -> Addition | None:
    """The worksheet always; tables and figures once the user has set up a scenario."""
    if not can_simulate(fit):
        return None
    saved = saved_simulation(view)

    def sheet() -> Sheet:
        market = UptakeSimulator(fit, view, saved.by if saved else "")
        return simulator_sheet(market, (saved or first_simulation(market.coding)).scenario)

    if saved is None:
        lost = warning("The saved scenarios could not be read. Set them up again.")
        return Addition(sheets=[sheet], notes=[lost] if view.choices.get(VIEW_KEY) else [])
    market = UptakeSimulator(fit, view, saved.by)
    uptakes = [market.uptake([scenario]) for scenario in saved.scenarios]
    is_posterior = market.population.log_likelihood is None
    draws = "posterior draws" if is_posterior else "draws of the parameters (Krinsky and Robb 1986)"
    notes = report.cautions(market, saved.scenarios)
    if saved.by and not market.by:
        text = f"Uptake is not split by '{saved.by}', which this result does not keep (split_by)."
        notes.append(warning(text))
    kind, split = f"{'nested ' if market.nests else ''}logit probability of", ""
    if market.sample.none_against_pick:
        kind = "probability of picking and then taking"
    if market.is_conditional and market.people_differ:
        split = (
            f" Uptake by {market.by}, which was not in the model, was averaged over each group's "
            "respondents' distributions of weights, conditional on their choices and on their "
            "group, whose relation to the weights was estimated in a second step."
        )
    return Addition(
        [
            report.scenarios_table(market.coding, saved.scenarios),
            report.uptake_table(market, saved.scenarios, uptakes),
            report.uptake_figure(market, saved.scenario, uptakes[saved.current]),
            report.sensitivity_figure(market, saved),
        ],
        notes=notes,
        methods=f"Uptake was the {kind} each option, averaged over the fitted "
        f"population, with intervals from {PARAMETER_DRAWS} {draws}.{split}",
        references=[] if is_posterior else [KRINSKY_ROBB],
        sheets=[sheet],
    )
