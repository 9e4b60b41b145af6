"""The words for severity in EQ-5D answers, in English and some other languages."""

import re

from preflab.core.dataset import level_key

# English comes first, and then German, Dutch, Swedish, French, Spanish, Portuguese, Italian and
# Chinese.
_SEVERITIES = {
    "none": (
        r"\b(no|without|not have)( any)? (problem|difficult|pain|discomfort|anxi|depress)"
        r"|\bnot (at all|anxious|depressed|worried)|^[\d\W]*(no|none)$",
        r"\bkeine\b|\bnicht ängstlich",
        r"\bgeen\b|\bniet angstig",
        r"\b(inga|varken)\b|\binte orolig",
        r"\b(aucune?|ni douleurs?|ni anxieu\w+)\b|\bpas de (problème|douleur)",
        r"\bno (tengo|estoy) (problemas|dolor|ansios)|^(sin problemas|ninguno)$",
        r"\bnão (tenho|estou) (problemas|dor|ansios)",
        r"\bnon (ho|sono) (difficoltà|ansios)|\b(nessun|alcun) dolore",
        r"没有",
    ),
    "slight": (
        r"\b(slight|mild)(ly)?\b",
        r"\b(leichte?|ein wenig)\b",
        r"\been beetje\b",
        r"\b(lite|lätta)\b",
        r"\blég[eè]r",
        r"\b(leves?|levemente|ligei?r[oa]s?|ligei?ramente)\b",
        r"\b(liev[ei]|lievemente)\b",
        r"有一点|轻微|轻度",
    ),
    "some": (r"\bsome\b", r"\b(einige|enige|algunos|alguns|qualche)\b", r"有些"),
    "moderate": (
        r"\bmoderate(ly)?\b",
        r"\b(mässige?|matige?|måttliga|ganska)\b",
        r"\bmodéré",
        r"\bmodera[dt]([oa]s?|amente)\b",
        r"中度",
    ),
    "severe": (
        r"(?<!very )\bsevere(ly)?\b",
        r"(?<!sehr )\b(grosse|starke)\b",
        r"(?<!zeer )\bernstige?\b",
        r"\b(stora|svåra)\b",
        r"\bsévère",
        r"(?<!muy )(?<!muito )\b(grav[ei]s?|gravemente|fuertes?|fortes?)\b",
        r"(?<!非常)严重",
    ),
    # The 5L's fourth level of anxiety has the words that some languages give the 3L's third.
    "very": (r"\b(sehr ängstlich|erg angstig|mycket orolig|(muy|muito) ansios|mucho dolor)",),
    "bedridden": (
        r"\b(confined|bed ?ridden|bed ?bound|ans bett|bedlegerig|sängliggande|alitée?)\b",
        r"\b(en la cama|na cama|a letto)\b",
    ),
    "extreme": (
        r"\b(extreme(ly)?|unable|cannot|not able)\b",
        r"\b(extrem|nicht in der lage)\b",
        r"\b(extreem|niet in staat|zeer ernstige)\b",
        r"\b(extrem[at]|kan inte)\b",
        r"\b(extrême|incapable)",
        r"\b(extrem[oa]s?|extrema(da)?mente|no puedo|incapaz)\b",
        r"\b(estrem(o|amente)|non sono in grado)\b",
        r"无法|非常严重",
    ),
    "a bit": (r"\ba bit\b",),
    "a lot": (r"\ba lot\b|\bvery (worried|sad|unhappy)",),
}
_ENGLISH = {name: re.compile(own[0]) for name, own in _SEVERITIES.items() if name != "very"}
_PATTERNS = {name: re.compile("|".join(own)) for name, own in _SEVERITIES.items()}


def severity(text: str, *, english_only: bool = False) -> str:
    """An empty string unless the answer has the words of just one."""
    key = level_key(text)
    patterns = _ENGLISH if english_only else _PATTERNS
    found = [name for name, pattern in patterns.items() if pattern.search(key)]
    return found[0] if len(found) == 1 else ""
