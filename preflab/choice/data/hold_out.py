"""Tasks that were kept out of estimation, and how well a model predicts them."""

from dataclasses import dataclass

import numpy as np

from preflab.choice.logit.likelihood import Choices
from preflab.core.problem import counted
from preflab.core.record import Floats, Ints


@dataclass(frozen=True)
class HeldOut:
    choices: Choices  # with its columns in the user's units; some people may have no task
    tasks_t: Ints  # their places among the Tasks that were encoded

    def note(self, weights_n: Floats) -> str:
        chance = self.hit_rate(np.zeros((len(weights_n), self.choices.x_djk.shape[2])), weights_n)
        choices = counted(len(self.choices.person_t), "hold-out choice")
        return (
            f"The hit rate is the share of {choices} predicted by each person's expected weights, "
            f"given their other choices. Guessing would give {chance:.1%}."
        )

    def hit_rate(self, beta_nk: Floats, weights_n: Floats) -> float:
        """Options that tie for the highest utility share the prediction."""
        choices = self.choices
        utility_tj = np.einsum(
            "tjk,tk->tj", choices.x_djk[choices.task_t], beta_nk[choices.person_t]
        )
        utility_tj = np.where(choices.offered_dj[choices.task_t], utility_tj, -np.inf)
        utility_tj = np.pad(utility_tj, ((0, 0), (1, 0)))
        top_tj = utility_tj >= utility_tj.max(axis=1, keepdims=True) - 1e-9
        hit_t = top_tj[np.arange(len(top_tj)), choices.chosen_t] / top_tj.sum(axis=1)
        return float(np.average(hit_t, weights=weights_n[choices.person_t]))
