"""Columns that identify people. They are left out on import, so they never reach a study file."""

import re

from preflab.core.dataset import Column, Dataset
from preflab.data.names import squeezed

_ALWAYS = re.compile(
    r"(sys)?ipaddr(ess)?|recipient(lastname|firstname|email)|external(data)?reference|refurl"
    r"|location(latitude|longitude|accuracy)|redcapsurveyidentifier|deviceid|subscriberid|simserial"
    r"|(gps|geo\w*)?(latitude|longitude)|(start)?geopoint\w*"
)
# Names that an attribute or a test item may have too, with what the values must then look like.
_BY_NAME = {
    r"\w*(first|last|full|sur|fore|family|given|patient|participant|respondent)name": r"\D{2,}",
    r"\w*(phone|mobile)(number|no)?\d*|nhs(number|no)|ssn|mrn": r"[-+(). ]*(\d[-(). ]*){7,}",
    r"(home|street|postal)?address\d*": r"(?=.*\d)(?=.*[^\W\d]{3}).{10,}",
    r"dob|dateofbirth|birth(date|day)": r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}.*",
    r"gps|geolocation|location|coordinates": r"-?\d+\.\d{3,}[ ,;]+-?\d+\.\d{3,}.*",
}
_BY_CONTENT = re.compile(r"[^@\s]+@[^@\s]+\.\w{2,}|(\d{1,3}\.){3}\d{1,3}")
_SAMPLE = 50


def identifying(data: Dataset) -> tuple[str, ...]:
    return tuple(column.name for column in data.columns if _identifies(column))


def _identifies(column: Column) -> bool:
    name = squeezed(column.name)
    if _ALWAYS.fullmatch(name):
        return True
    patterns = [value for key, value in _BY_NAME.items() if re.fullmatch(key, name)]
    if column.values is not None or (column.texts is None and not patterns):
        return False
    texts = (column.texts or column.coded()[1])[:_SAMPLE]
    matches = sum(
        len(text) < 300
        and bool(_BY_CONTENT.fullmatch(text) or any(re.fullmatch(p, text) for p in patterns))
        for text in texts
    )
    return matches > len(texts) / 2 and not column.is_binary
