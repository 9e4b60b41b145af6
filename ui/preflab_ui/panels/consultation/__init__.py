"""The consultation screen, as a tab of a recommender's result."""

from preflab_ui.panels import Panel
from preflab_ui.panels.consultation.screen import ConsultationScreen

PANELS = (Panel("Consultation", lambda run: run.analysis == "recommender", ConsultationScreen),)
