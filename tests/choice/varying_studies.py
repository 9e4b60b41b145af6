"""Choice studies in which people's weights follow a stated distribution."""

import numpy as np

from preflab.core.dataset import Dataset

ROLES = {"respondent": "id", "task": "task", "chosen": "chosen"}
ROLES |= {"numeric": ["cost", "risk"], "categorical": ["route"]}
MEANS = np.array([-0.03, -0.12, 0.5, 1.0])  # cost, risk, and routes B and C against A


def normal_weights(sds, seed, people=200):
    return MEANS + sds * np.random.default_rng([seed, 1]).standard_normal((people, 4))


def answers(beta_nk, seed, tasks=10, opt_out_n=None):
    """Two treatments in each task, and a row with no attributes if the opt-out has weights."""
    random, shape = np.random.default_rng(seed), (len(beta_nk), tasks, 2 + (opt_out_n is not None))
    cost, risk, route = random.integers(3, size=(3, *shape)) * np.reshape([30, 5, 1], (3, 1, 1, 1))
    x_ntjk = np.stack([cost, risk, route == 1, route == 2], axis=-1)
    utility = np.einsum("ntjk,nk->ntj", x_ntjk, beta_nk)
    if opt_out_n is not None:
        utility[:, :, 2] = opt_out_n[:, None]
    person, task, option = np.indices(shape).reshape(3, -1)
    picked = (utility + random.gumbel(size=shape)).argmax(axis=2)[person, task] == option
    real = option < 2
    columns = {"id": person, "task": task, "chosen": picked}
    columns |= {"cost": np.where(real, cost.ravel(), np.nan)}
    columns |= {"risk": np.where(real, risk.ravel(), np.nan)}
    return Dataset.of(columns | {"route": np.where(real, np.array(list("ABC"))[route.ravel()], "")})


def log_normal_cost(seed, people=300):
    """The median willingness to pay for route C is 1 / 0.03, and the mean exp(0.32) times that."""
    beta_nk = normal_weights(0, seed, people)
    beta_nk[:, 0] *= np.exp(0.8 * np.random.default_rng([seed, 2]).standard_normal(people))
    return answers(beta_nk, seed)


# In units of cost: one more point of risk, and routes B and C against A.
WTP, WTP_SDS, SCALE = np.array([-4.0, 15, 35]), np.array([2.5, 20, 25]), 0.03


def wtp_answers(seed, people=300, scale_sd=0.0):
    """Independent normal values, and a log-normal scale whose median is SCALE."""
    z_nk = np.random.default_rng([seed, people, 3]).standard_normal((people, 4))
    values_nk = np.column_stack([-np.ones(people), WTP + WTP_SDS * z_nk[:, 1:]])
    return answers(SCALE * np.exp(scale_sd * z_nk[:, :1]) * values_nk, seed)


def two_groups(seed, people=200, scale=1.0, shift=0.0, sds=(0.015, 0.08, 0, 0)):
    """Every other person is in group 1, whose weights are shifted and then scaled."""
    beta_nk = normal_weights(np.array(sds), seed, people)
    beta_nk[1::2] = scale * (beta_nk[1::2] + shift)
    data = answers(beta_nk, seed)
    columns = {name: data.numbers(name) for name in ("id", "task", "chosen", "cost", "risk")}
    codes_r, levels = data.categories("route")
    return Dataset.of(columns | {"route": np.array(levels)[codes_r], "arm": columns["id"] % 2})


def ordinary_study(seed, people=300, levels=(3, 4, 3, 2, 4), tasks=12):
    """Pairs and an opt-out. People differ mostly in how much each attribute matters.

    Gives the data, their roles, and the true means and standard deviations of the coefficients.
    """
    random, shape = np.random.default_rng([seed, people]), (people, tasks, 3)
    person, task, option = np.indices(shape)
    utility = random.gumbel(size=shape) + (option == 2) * random.normal(-1, 2, (people, 1, 1))
    columns, means, sds = {"id": person, "task": task}, [], []
    for number, count in enumerate(levels):
        steps_l, level = np.linspace(0, (-1) ** number, count), random.integers(count, size=shape)
        weights_nl = steps_l * random.normal(1, 0.8, (people, 1))
        weights_nl[:, 1:] += random.normal(0, 0.3, (people, count - 1))
        utility += (option < 2) * weights_nl[person, level]
        columns[f"a{number}"] = np.where(option < 2, np.array(list("pqrs"))[level], "")
        means, sds = [*means, *steps_l[1:]], [*sds, *np.hypot(0.8 * steps_l[1:], 0.3)]
    columns["chosen"] = utility.argmax(axis=2)[..., None] == option
    roles = ROLES | {"numeric": [], "categorical": [f"a{n}" for n in range(len(levels))]}
    data = Dataset.of({name: cells.ravel() for name, cells in columns.items()})
    return data, roles, np.append(means, -1), np.append(sds, 2)
