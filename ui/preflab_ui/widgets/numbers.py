"""Reading a number that the user has typed."""

import math
import re


def typed_number(text: str) -> float:
    """Raises ValueError. '1,000' must not become 1, so a comma that could group is refused."""
    text = text.strip().replace("−", "-")
    value = float(re.sub(r"(?<=^0),|(?<=^-0),|,(?!\d{3}$)", ".", text))
    if not math.isfinite(value):
        raise ValueError(text)
    return value
