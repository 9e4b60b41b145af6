"""The one patient whose answers are on the screen."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass
class Patient:
    """Answers are kept by what was asked, so that none passes to another question after a refit."""

    name: str = ""
    began: datetime | None = None  # with their first answer
    leans: dict[object, float | None] = field(default_factory=dict)
    covariates: dict[str, str] = field(default_factory=dict)
    advised: bool = False
    on_paper: bool = False  # printed or saved, as the answers now stand

    @property
    def caption(self) -> str:
        if self.began is None:
            return ""
        return f"Answers of {self.name or 'the patient seen'} on {self.began:%d %B %Y at %H:%M}"

    @property
    def at_stake(self) -> str:
        if self.on_paper or not self.advised:
            return ""
        return f"{self.caption} have not been printed or saved."
