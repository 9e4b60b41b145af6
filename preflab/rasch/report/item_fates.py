"""What became of each item: Tables 1 and 2 of McTaggart-Cowan, Brazier and Tsuchiya (2010)."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from preflab.core.problem import listing
from preflab.core.table import Field, Table
from preflab.rasch.estimate import RaschFit, Snapshot
from preflab.rasch.fit_statistics.classical import ratio
from preflab.rasch.model.item_changes import score_labels, subtest_items

_SECTION = "Steps"
_SPREAD = (
    "Spread is the probability of passing the item's lowest threshold less that of passing its "
    "highest, for a person at logit zero"
)


def missing_share(fit: RaschFit, item: str) -> float:
    place = [one.name for one in fit.items].index(item)
    return float(fit.missing_i[place])


def merged_levels(fit: RaschFit, item: str) -> str:
    levels = fit.item(item).levels
    labels = score_labels(levels, fit.plan[item].scores)
    return "; ".join(label for label in labels if label not in levels)


def _line(snapshot: Snapshot | None, item: str) -> dict[str, float]:
    """NaN if the item was not in that model, whole."""
    keys = ("location", "spread", "fit_residual", "chi_square", "p")
    if snapshot is None or item not in snapshot.names:
        return dict.fromkeys(keys, np.nan)
    i = snapshot.names.index(item)
    thresholds_k = snapshot.thresholds_ik[i][~np.isnan(snapshot.thresholds_ik[i])]
    own = {key: values[i] for key, values in snapshot.statistics.items()}
    return own | {"location": thresholds_k.mean(), "spread": np.ptp(special.expit(-thresholds_k))}


def _outcome(fit: RaschFit, item: str) -> str:
    if fit.final and item in fit.final.items:
        return "Chosen, by override" if fit.plan[item].overridden else "Chosen"
    if item in fit.advice.candidates:
        return "Eligible"
    if fit.plan[item].members:
        return "Subtest, dropped" if fit.plan[item].removed else "Subtest, kept in the model"
    bars = tuple("local dependence" if bar == "dependent" else bar for bar in fit.bars[item])
    return "Set aside" if bars == ("set aside",) else f"Excluded: {listing(bars or ['misfit'])}"


def _naming(fit: RaschFit, names: Sequence[str], *, worded: bool) -> list[Field]:
    titles = [fit.item(name).title for name in names]
    domain = dict(zip((item.name for item in fit.items), fit.classical.domain_i, strict=True))
    domains = [domain.get(name, "") for name in names]
    final = fit.final.items if fit.final else ()
    chosen = frozenset(row for row, name in enumerate(names) if name in final)
    return [
        Field("item", "Item", names, "text", bold=chosen),
        Field("wording", "Question", titles, "text", hidden=not worded or titles == list(names)),
        Field("domain", "Domain", domains, "text", hidden=not any(domains)),
    ]


def _fate_table(fit: RaschFit) -> Table:
    names = [item.name for item in (*fit.items, *subtest_items(fit.plan))]
    partners = [listing(fit.depends_on(name), 6) for name in names]
    dropped = {step.item: step for step in fit.steps if step.action == "drop"}
    failed = [
        ("Failed" if dropped[n].reason.startswith("Misfit") else "Dropped") if n in dropped else ""
        for n in names
    ]
    spreads = [_line(fit.history[0].items, name)["spread"] for name in names]
    return Table(
        "item_fates",
        "What became of each item",
        [
            *_naming(fit, names, worded=True),
            Field("merged", "Levels merged", [merged_levels(fit, n) for n in names], "text"),
            Field("split", "Split for DIF", [listing(fit.plan[n].split_by) for n in names], "text"),
            Field("failed", "Item fit", failed, "text"),
            Field("dependent", "Depends on", partners, "text", hidden=not any(partners)),
            Field("spread", "Spread at logit zero", spreads, digits=2),
            Field("outcome", "Outcome", [_outcome(fit, name) for name in names], "text"),
        ],
        note=f"DIF is differential item functioning. {_SPREAD}, in the starting model. An item "
        "that was set aside met the rules, but was not needed. Bold marks the final set.",
        section=_SECTION,
    )


def _shortlist_table(fit: RaschFit) -> Iterator[Table]:
    actions = [step.action for step in fit.steps]
    before = fit.history[actions.index("trim") if "trim" in actions else -1]
    snapshot = before.items
    rows = [
        i
        for i, item in enumerate(fit.items)
        if fit.plan[item.name].overridden or set(fit.bars[item.name]) <= {"set aside"}
    ]
    if snapshot is None or not rows:
        return
    names, counts_ix = [fit.items[i].name for i in rows], fit.classical.counts_ix[rows]
    lines, answered_i = [_line(snapshot, name) for name in names], counts_ix.sum(axis=1)
    highest_i = counts_ix[range(len(rows)), [len(fit.items[i].levels) - 1 for i in rows]]
    whole = "domain" if any(fit.classical.domain_i) else "total"

    def rasch(key: str, title: str) -> Field:
        return Field(key, title, [line[key] for line in lines], digits=2, span="Rasch criteria")

    other = "Other criteria"
    yield Table(
        "shortlist",
        "The items that were not excluded",
        [
            *_naming(fit, names, worded=False),
            rasch("location", "Location"),
            rasch("fit_residual", "Fit residual"),
            rasch("chi_square", "χ²"),
            Field("p", "p", [line["p"] for line in lines], "p", span="Rasch criteria"),
            rasch("spread", "Spread at logit zero"),
            Field("floor", "Floor", ratio(counts_ix[:, 0], answered_i), "percent", span=other),
            Field("ceiling", "Ceiling", ratio(highest_i, answered_i), "percent", span=other),
            Field("missing", "Missing", fit.missing_i[rows], "percent", span=other),
            Field(
                "rho", f"Rho with {whole}", fit.classical.with_domain_i[rows], digits=2, span=other
            ),
        ],
        note=f"From the model of {before.after.items} items before any was set aside, not the "
        "final set fitted alone. Locations are in logits, and χ² is the item-trait chi-square. "
        f"{_SPREAD}. Floor and ceiling are the shares at the lowest "
        "and highest levels, and rho is Spearman's. Bold marks the final set.",
        section=_SECTION,
    )


def selection_tables(fit: RaschFit) -> Iterator[Table]:
    if fit.steps:
        yield _fate_table(fit)
    if fit.shortened:
        yield from _shortlist_table(fit)
