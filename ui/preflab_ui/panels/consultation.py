"""The consultation screen, as a tab of a recommender's result."""

from preflab_ui.consultation.screen import ConsultationScreen
from preflab_ui.panels import Panel

PANELS = (Panel("Consultation", lambda run: run.analysis == "recommender", ConsultationScreen),)
