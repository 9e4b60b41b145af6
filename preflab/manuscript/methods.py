"""One methods section from the results' own paragraphs, with nothing said twice."""

import re
from collections.abc import Sequence

from preflab.core.problem import listing
from preflab.export.paper import Passage
from preflab.export.print_table import sentences
from preflab.manuscript.merging import merged
from preflab.manuscript.wording import Wording
from preflab.study.run import Run

_SOFTWARE = re.compile(r" ?The analysis was done in PrefLab (\S+)\.")
_EXCLUSIONS = re.compile(r"Of [\d,]+ (respondents|records), [\d,]+ were left out")
_OF_THE_SAMPLE = re.compile("The survey was left unfinished|Check tasks were left out")
_TOPICS = {
    "the utility function": "Utility included",
    "standard errors": "Standard errors|Intervals and tests|Simulated intervals",
    "relative importance": "Relative importance was",
    "trade-offs": "Willingness to|M(ax|in)imum acceptable|Its sample average",
}
_LONG = 9  # sentences
_MEASURE = re.compile("(.* the change in )(.+?)( that offset a change .*)")
_JOINT = re.compile("(A joint threshold with )(.+?)( followed .*)")
_PARAGRAPH_STARTS = (
    "Each mixture was|Predictions used|The covariances of the residuals",
    "Relative importance was",
)


def joined(paragraphs: Sequence[str]) -> str:
    """For one result that is shown in several ways, such as two trade-off measures."""
    said = (sentence for paragraph in paragraphs for sentence in sentences(paragraph))
    return " ".join(merged(merged(said, _MEASURE, "or in"), _JOINT, "or with"))


def of_comparison(text: str, runs: Sequence[Run], told: Sequence[Run], wording: Wording) -> str:
    """What was compared, and in brief each model that has no paragraph of its own."""
    lead = text.partition(f" {runs[0].name}: ")[0]
    briefs, said = [], " ".join(wording.applied_to(run.result()).methods for run in told)
    for run in (run for run in runs if run.id not in [own.id for own in told]):
        own = sentences(wording.applied_to(run.result()).methods)
        first = [s for s in own if not (_EXCLUSIONS.match(s) or _OF_THE_SAMPLE.match(s))][:2]
        briefs += [f"{run.name}:", *(first[:1]), *(s for s in first[1:] if s not in said)]
    return " ".join([lead, *briefs])


def without_trial_mixed_logit(text: str) -> str:
    """Beside a mixed logit that is reported, the BIC of a class search's own would confuse."""
    return " ".join(s for s in sentences(text) if "fitted for comparison" not in s)


def without_joint_threshold(text: str) -> str:
    return " ".join(s for s in sentences(text) if not _JOINT.match(s))


def without_uptake(text: str) -> str:
    return " ".join(s for s in sentences(text) if not s.startswith(("Uptake was", "Uptake by")))


def without_trade_offs(text: str) -> str:
    return " ".join(s for s in sentences(text) if not re.match(_TOPICS["trade-offs"], s))


def without_repeats(passages: Sequence[Passage]) -> list[Passage]:
    """A later paragraph points to one earlier paragraph, for the topics that are word for word
    the same there."""
    found, earlier = [], list[tuple[str, list[str]]]()
    first_told: dict[str, str] = {}  # by each account of exclusions, the heading above it
    accounts = {s for passage in passages for s in sentences(passage.text) if _EXCLUSIONS.match(s)}
    of_samples: dict[frozenset[str], set[str]] = {}  # by account of exclusions, what was said
    for passage in passages:
        own = sentences(_SOFTWARE.sub("", passage.text))
        name, said = max(earlier, key=lambda pair: len(set(pair[1]) & set(own)), default=("", []))
        same = [t for t in _TOPICS if _about(t, own) and _about(t, own) == _about(t, said)]
        repeated = set(first_told).union(*(_about(topic, own) for topic in same))
        of_sample = of_samples.setdefault(frozenset(accounts.intersection(own)), set())
        repeated |= of_sample
        of_sample.update(filter(_OF_THE_SAMPLE.match, own))
        kept = [sentence for sentence in own if sentence not in repeated]
        if len(accounts) > 1:
            kept[:0] = [
                f"Exclusions were as under '{first_told[s]}'." for s in own if s in first_told
            ]
        if same:
            kept.append(f"For {listing(same)}, see '{name}'.")
        # Only an account that holds for every analysis can stand under a heading of its own.
        if len(accounts) == 1 and kept and kept[0] in accounts:
            left_out = [kept.pop(0), *filter(_OF_THE_SAMPLE.match, kept)]
            kept = [sentence for sentence in kept if sentence not in left_out]
            found.append(passage._replace(heading="Exclusions", text=" ".join(left_out)))
        found.append(passage._replace(text=_in_paragraphs(kept)))
        earlier.append((passage.heading, kept))
        first_told = dict.fromkeys(accounts.intersection(own), passage.heading) | first_told
    return found


def _about(topic: str, said: Sequence[str]) -> list[str]:
    return [sentence for sentence in said if re.match(_TOPICS[topic], sentence)]


def _in_paragraphs(own: Sequence[str]) -> str:
    """A long account of a model breaks where its estimation, and what is derived, begin."""
    if len(own) < _LONG:
        return " ".join(own)
    starts = [next((s for s in own if re.match(words, s)), "") for words in _PARAGRAPH_STARTS]
    return "".join(f"\n{s}" if s in starts else f" {s}" for s in own).strip()


def software(passages: Sequence[Passage]) -> list[Passage]:
    versions = sorted({version for p in passages for version in _SOFTWARE.findall(p.text)})
    text = f"The analyses were done in PrefLab {listing(versions)}."
    return [Passage("Software", text)] if versions else []
