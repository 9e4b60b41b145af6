"""The choice simulator, as a tab of every choice model's result."""

from preflab.simulator.scenario import SECTION
from preflab.simulator.section import can_simulate
from preflab_ui.panels import Panel
from preflab_ui.panels.simulator.screen import SimulatorScreen

PANELS = (Panel(SECTION, lambda run: can_simulate(run.fit), SimulatorScreen, replaces=True),)
