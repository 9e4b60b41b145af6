"""The answer key's files as the one table that the recommender reads."""

import json

import pandas as pd

from tests.support import shared_path

COVARIATES = ["age_z", "female", "comorbidity_z"]


def read_scenario(number):
    folder = shared_path("reference/recommender/data", f"scenario-{number}")
    truth = json.loads((folder / "true_parameters.json").read_text())
    files = {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}
    x = files["design"].pivot(index="task", columns="attribute", values="x").reset_index()
    study, new = (
        files[f"{prefix}ratings"]
        .merge(x, on="task")
        .merge(files[f"{prefix}patients"], on="patient")
        for prefix in ("", "new_")
    )
    roles = {
        "respondent": "patient",
        "rating": "rating",
        "differences": truth["attributes"],
        "covariates": COVARIATES,
    }
    return study, new, roles, truth, files
