"""Names, numbers and lists as people and their spreadsheets type them."""

import re
from contextlib import suppress

THOUSANDS = re.compile(r"(?<=\d)([\s']|,(?=\d+\.)|\.(?=\d+,))(?=\d{3}\b)")
"""A mark that cannot be the decimal one."""
DOUBTFUL = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.000)")
"""Its mark may be a decimal one, or for thousands."""


def as_name(words: object) -> str:
    """A choice such as `Shi-Tomasi` or `artery clamp` in the spelling of the code."""
    return str(words).strip().lower().replace(" ", "_").replace("-", "_")


def as_number(text: str) -> float:
    """With a decimal point or comma."""
    try:
        return float(text)
    except ValueError:
        return float(THOUSANDS.sub("", text).replace(",", "."))


def at_semicolons(items: list) -> list:
    """YAML splits `[0; 92,5; 0]` at its decimal comma. This splits it where it was meant to be."""
    if all(isinstance(each, str) for each in items) and ";" in (text := ",".join(items)):
        return [word.strip() for word in text.split(";") if word.strip()]
    return items


def tidied(value: object) -> object:
    """A value from YAML with its numbers as numbers, and its other words in the spelling of the code."""
    if isinstance(value, dict):
        return {key: tidied(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(tidied, at_semicolons(value)))
    if not isinstance(value, str) or ("," in value and DOUBTFUL.fullmatch(value)):
        return value
    if len(words := re.split(r";|(?<=\d) ?[xX\xd7] ?(?=\d)", value)) > 1:
        return tidied(words)
    with suppress(ValueError):
        return as_number(value)
    return as_name(value)
