"""The tables and figures of the health-state builder."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import special

from preflab.core.figure import Axis, Figure, Series
from preflab.core.flow import FlowStep, flow_table
from preflab.core.problem import listing
from preflab.core.record import Floats
from preflab.core.table import Field, Table
from preflab.numerics.contingency import adjusted_rand, cross_counts, pearson
from preflab.rasch.fit_statistics.classical import ratio
from preflab.rasch.selection.item_faults import number, p_text
from preflab.rasch.states.cards import Deck
from preflab.rasch.states.spec import StatesSpec

_STATES, _CLUSTERS, _STABILITY, _COMPARISON = "States", "Clusters", "Stability", "Comparison"


def fit_table(deck: Deck) -> Table:
    solutions = deck.fit.solutions
    parts = [solution.partition for solution in solutions]
    within = np.array([part.within_ss for part in parts])
    return Table(
        "fit",
        "Solutions",
        [
            Field("model", "Solution", list(deck.switch.options.values()), "text"),
            Field("clusters", "Clusters", [s.clusters for s in solutions], "integer", hidden=True),
            Field("impaired", "Impaired states", [deck.impaired(s) for s in solutions], "integer"),
            Field("within_ss", "Within SS", within, digits=2),
            Field("total_ss", "Total SS", [part.total_ss for part in parts], hidden=True),
            Field("explained", "Explained", 1 - ratio(within, parts[0].total_ss), "percent"),
            Field("smallest", "Smallest cluster", [p.sizes_k.min() for p in parts], "integer"),
            Field(
                "rand", "Stability", [s.stability and s.stability.rand for s in solutions], digits=2
            ),
            Field(
                "reached_best", "Best", [p.reached_best for p in parts], "integer", span="Starts"
            ),
            Field("starts", "All", [part.starts for part in parts], "integer", span="Starts"),
        ],
        note="SS is the sum of squares about the centres. Stability is the mean adjusted Rand "
        "index between the clusters and those of a resample; 1 means that they always return. "
        "The number of clusters is your judgement.",
        section=_STATES,
        use="main",
        links={row: {"clusters": key} for row, key in enumerate(deck.switch.options)},
        current=list(deck.switch.options).index(deck.switch.value),
    )


def card_table(deck: Deck) -> Iterator[Table]:
    rows = [
        (card.name, deck.sentence(dimension, score), dimension.item.name, score != modal)
        for card in deck.states
        for dimension, score, modal in zip(deck.dimensions, card.scores, card.modal, strict=True)
    ]
    if rows:
        states, sentences, names, changed = zip(*rows, strict=True)
        edits = [f"{name} in {state}" for state, _, name, edited in rows if edited]
        yield Table(
            "cards",
            "Health state descriptions",
            [
                Field("state", "State", states, "text", grouping=True),
                Field("description", "Description", sentences, "text"),
                Field("dimension", "Dimension", names, "text"),
                Field("changed", "Level changed", changed, "text", hidden=not any(changed)),
            ],
            note="Each line is the cluster's commonest level"
            + (f", except {listing(edits, 12)}, changed by judgement." if edits else "."),
            section=_STATES,
            use="main",
            as_cards=True,
        )


def state_table(deck: Deck) -> Table:
    cards, stability = deck.cards, deck.solution.stability
    people = np.array([card.people for card in cards])
    none = [None] * len(cards)
    reasons = [
        card.reason or ("Full health" if card.full_health and not card.included else "")
        for card in cards
    ]
    return Table(
        "shares",
        "Patients in each cluster",
        [
            Field("class", "Cluster", [card.name for card in cards], "text"),
            Field("persons", "People", people, "integer"),
            Field("share", "Share", people / people.sum(), "percent"),
            Field(
                "jaccard",
                "Overlap",
                stability.jaccard_k if stability else none,
                digits=2,
                span="In resamples",
            ),
            Field(
                "recurrence",
                "Same levels",
                stability.recurrence_k if stability else none,
                "percent",
                digits=0,
                span="In resamples",
            ),
            Field("included", "Used as a state", [card.included for card in cards], "text"),
            Field("reason", "Reason", reasons, "text"),
        ],
        note="Overlap is the mean Jaccard similarity with the nearest cluster of a resample: above "
        "0.75 is stable, and below 0.6 is not. Same levels is the share of resamples in which a "
        "cluster had these modal levels.",
        section=_STATES,
        use="main",
    )


def _means_kd(deck: Deck) -> Floats:
    counts_kdx = deck.solution.counts_kdx
    return ratio(counts_kdx @ np.arange(counts_kdx.shape[2]), counts_kdx.sum(axis=2))


def profile_figure(deck: Deck) -> Figure:
    place = np.arange(len(deck.dimensions), dtype=float)
    turned = [deck.wording(d) for d in deck.dimensions if d.item.reversed != (d.scores[0] > 0)]
    return Figure(
        "profiles",
        "Mean level in each cluster",
        Axis(categories=[deck.wording(dimension) for dimension in deck.dimensions]),
        Axis("Mean level, counted from 0"),
        [
            Series(
                card.name if card.included else f"{card.name} (left out)", "points", place, means_d
            )
            for card, means_d in zip(deck.cards, _means_kd(deck), strict=True)
        ],
        note=f"Counted from the highest answer: {listing(turned, 20)}." if turned else "",
        section=_CLUSTERS,
        horizontal=True,
    )


def frequency_tables(deck: Deck) -> Iterator[Table]:
    """One for the clustered items, and one for the added dimensions."""
    for added, key, title in (
        (True, "added", "Added dimensions by cluster"),
        (False, "frequencies", "Levels by cluster"),
    ):
        rows = [
            (d, x, dimension)
            for d, dimension in enumerate(deck.dimensions)
            for x in range(dimension.size)
            if dimension.added == added
        ]
        if not rows:
            continue
        names = [dimension.item.name for *_, dimension in rows]
        fields = [
            Field("dimension", "Dimension", names, "text", grouping=True),
            Field("level", "Level", [deck.level(dimension, x) for _, x, dimension in rows], "text"),
        ]
        for k, card in enumerate(deck.cards):
            counts_dx = deck.solution.counts_kdx[k]
            counts, totals = np.array([(counts_dx[d, x], counts_dx[d].sum()) for d, x, _ in rows]).T
            bold = frozenset(row for row, (d, x, _) in enumerate(rows) if card.modal[d] == x)
            fields += [
                Field(f"n_{k + 1}", "n", counts, "integer", span=card.name, bold=bold),
                Field(
                    f"share_{k + 1}",
                    "%",
                    ratio(counts, totals),
                    "percent",
                    span=card.name,
                    bold=bold,
                ),
            ]
        note = "Bold marks the commonest level; on a tie, the lower."
        yield Table(key, title, fields, note=note, section=_CLUSTERS)


def modal_table(deck: Deck) -> Table:
    """A row for each item of each solution, and a column for each cluster."""
    items = [(d, dimension) for d, dimension in enumerate(deck.dimensions) if not dimension.added]
    rows = [(solution, *item) for solution in deck.fit.solutions for item in items]
    names = [deck.switch.options[str(solution.clusters)] for solution, _, _ in rows]
    return Table(
        "modal_levels",
        "Modal levels of the clusters",
        [
            Field("model", "Solution", names, "text", grouping=True),
            Field("item", "Item", [dimension.item.name for *_, dimension in rows], "text"),
            *(
                Field(
                    f"cluster_{k + 1}",
                    str(k + 1),
                    [
                        deck.level(own, s.modes_kd[k, d]) if k < s.clusters else ""
                        for s, d, own in rows
                    ],
                    "text",
                    span="Cluster",
                )
                for k in range(deck.fit.solutions[-1].clusters)
            ),
        ],
        note="The commonest level of each item. Clusters run from the mildest to the most severe.",
        section=_STABILITY,
    )


def solutions_table(deck: Deck) -> Table:
    """Every solution's states, and where each came from in the solution before."""
    solutions = deck.fit.solutions
    rows = [(solution, k) for solution in solutions for k in range(solution.clusters)]
    origin: list[tuple[int | None, float | None, bool | None, float | None]] = []
    origin += [(None, None, None, None)] * solutions[0].clusters
    for fewer, more in pairwise(solutions):
        shape = (len(more.partition.sizes_k), len(fewer.partition.sizes_k))
        table_kk = cross_counts(more.partition.cluster_n, fewer.partition.cluster_n, shape)
        rand = adjusted_rand(table_kk)
        origin += [
            (int(row.argmax()) + 1, row.max() / row.sum(), state in deck.item_modes(fewer), rand)
            for row, state in zip(table_kk, deck.item_modes(more), strict=True)
        ]
    parent, share, same, rand_index = zip(*origin, strict=True)
    span = "From the solution before"
    return Table(
        "clusters",
        "Modal levels as the clusters grow in number",
        [
            Field(
                "model",
                "Solution",
                [deck.switch.options[str(s.clusters)] for s, _ in rows],
                "text",
                grouping=True,
            ),
            Field("cluster", "Cluster", [k + 1 for _, k in rows], "integer"),
            Field("persons", "People", [s.partition.sizes_k[k] for s, k in rows], "integer"),
            Field("parent", "Cluster", parent, "integer", span=span),
            Field("parent_share", "Share", share, "percent", digits=0, span=span),
            Field("same_levels", "Same levels", same, "text", span=span),
            Field("rand", "Rand index", rand_index, digits=2, span=span),
            *(
                Field(
                    f"mode_{dimension.item.name}",
                    dimension.item.name,
                    [deck.level(dimension, s.modes_kd[k, d]) for s, k in rows],
                    "text",
                )
                for d, dimension in enumerate(deck.dimensions)
            ),
        ],
        note="In a stable structure, a further cluster divides one of the earlier ones and leaves "
        "the rest as they were. Share is the part of the cluster that came from the one named; "
        "the adjusted Rand index compares the two whole solutions.",
        section=_STABILITY,
    )


def elbow_figure(deck: Deck) -> Figure:
    solutions = deck.fit.solutions
    sizes = np.array([solution.clusters for solution in solutions], dtype=float)
    within = np.array([solution.partition.within_ss for solution in solutions])
    links = {row: {"clusters": key} for row, key in enumerate(deck.switch.options)}
    return Figure(
        "elbow",
        "Within-cluster sum of squares",
        Axis("Clusters", integer=True),
        Axis("Sum of squares"),
        [Series("Within SS", "linked", sizes, within, links=links)],
        section=_STABILITY,
    )


def _anova(summary_k5: Floats) -> tuple[str, float, int, int | None, float]:
    """SciPy's needs each person's value. A fit keeps only each cluster's summary, from which the
    test is redone whenever a state is left out.
    """
    size_k, mean_k, squares_k = summary_k5[summary_k5[:, 0] > 0, :3].T
    df, rest_df = len(size_k) - 1, int(size_k.sum()) - len(size_k)
    between = size_k @ (mean_k - ratio(size_k @ mean_k, size_k.sum())) ** 2
    varies = (summary_k5[:, 4] > summary_k5[:, 3]).any()
    f = float(ratio(ratio(between, df), ratio(squares_k.sum() * varies, rest_df)))
    return "F", f, max(df, 0), rest_df, float(special.fdtrc(max(df, 1), max(rest_df, 1), f))


def _chi_square(counts_kx: Floats) -> tuple[str, float, int, int | None, float]:
    statistic, df, _ = pearson(counts_kx)
    expected_kx = ratio(np.outer(counts_kx.sum(axis=1), counts_kx.sum(axis=0)), counts_kx.sum())
    sparse = df and (expected_kx[expected_kx > 0] < 5).mean() > 0.2
    return "χ², sparse" if sparse else "χ²", statistic, df, None, special.chdtrc(df, statistic)


def comparison_tables(deck: Deck) -> Iterator[Table]:
    used = [k for k, card in enumerate(deck.cards) if card.included]
    if not (used and deck.fit.variables):
        return
    rows: list[tuple[object, ...]] = []
    tests = []
    for variable, values in zip(deck.fit.variables, deck.solution.compared, strict=True):
        tests.append((_chi_square if variable.levels else _anova)(values[used]))
        for x, level in enumerate(variable.levels):
            title, shares = f"{variable.title}: {level}", ratio(values[:, x], values.sum(axis=1))
            rows += [
                (title, deck.cards[k].name, values[k, x], shares[k], *[None] * 4) for k in used
            ]
        for k in () if variable.levels else used:
            size, mean, squares, least, most = values[k]
            sd = float(np.sqrt(ratio(squares, size - 1)))
            rows.append((variable.title, deck.cards[k].name, size, None, mean, sd, least, most))
    found = [
        f"{variable.title}, {name.partition(',')[0]} = {number(statistic)}, {p_text(p)}"
        for variable, (name, statistic, _, _, p) in zip(deck.fit.variables, tests, strict=True)
        if np.isfinite(p)
    ]
    titles, states, sizes, parts, *numbers = zip(*rows, strict=True)
    yield Table(
        "characteristics",
        "Characteristics of the states",
        [
            Field("variable", "Variable", titles, "text", grouping=True),
            Field("state", "State", states, "text"),
            Field("n", "n", sizes, "integer"),
            Field(
                "share", "%", parts, "percent", hidden=not any(v.levels for v in deck.fit.variables)
            ),
            *(
                Field(title.lower(), title, values, digits=2)
                for title, values in zip(("Mean", "SD", "Minimum", "Maximum"), numbers, strict=True)
            ),
        ],
        note=f"Differences between the states: {'; '.join(found)}." if found else "",
        section=_COMPARISON,
    )
    names, statistics, df, rest_df, p = zip(*tests, strict=True)
    yield Table(
        "comparison",
        "Do the states differ?",
        [
            Field("variable", "Variable", [v.title for v in deck.fit.variables], "text"),
            Field("test", "Test", names, "text"),
            Field("statistic", "Statistic", statistics, digits=2),
            Field("df", "df", df, "integer"),
            Field("residual_df", "Residual df", rest_df, "integer"),
            Field("p", "p", p, "p"),
        ],
        note="Among the clusters used as states. F is from one-way analysis of variance. A "
        "sparse table has many expected counts below 5, so its p is rough. A score built from "
        "the clustered items differs by construction.",
        section=_COMPARISON,
    )


def people_tables(deck: Deck, spec: StatesSpec) -> Iterator[Table]:
    fit = deck.fit
    used = int(fit.used_n.sum())
    lacking = "An item" if spec.scale == "levels" else "More than half the items"
    steps = [
        ("In the data", len(fit.ids)),
        (f"{lacking} not answered", used - len(fit.ids)),
        ("Clustered", used),
        *((f"In '{c.name}', which is not used", -c.people) for c in deck.cards if not c.included),
        ("In the health states", sum(card.people for card in deck.states)),
    ]
    flow = [FlowStep(label=text, respondents=n) for text, n in steps]
    yield flow_table(fit.occasions.before(flow), "People")
    cluster_n = np.full(len(fit.ids), -1)
    cluster_n[fit.used_n] = deck.solution.partition.cluster_n
    names = np.array([*(card.name for card in deck.cards), ""], dtype=object)
    yield Table(
        "persons",
        "Each person's cluster",
        [
            Field("respondent", "Respondent" if spec.respondent else "Row", fit.ids, "text"),
            Field("class", "Cluster", names[cluster_n], "text"),
        ],
        section="People",
        identifier=spec.respondent,
    )
