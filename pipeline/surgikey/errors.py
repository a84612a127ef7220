"""The kinds of failure that are reported without a traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class InputError(ValueError):
    """A mistake in the user's input. The message names the file or setting."""


class RenderError(RuntimeError):
    """Blender cannot run here, or keeps failing."""


class JobError(RuntimeError):
    """Work that was given to a cluster failed there."""


def choices_hint(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the choice that it is nearest to, or else all of them."""
    names = list(choices)
    near = get_close_matches(word.lower(), names, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(names)}."
