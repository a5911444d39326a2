"""The one error that a user's mistake raises."""

import difflib
import re
from collections.abc import Iterable


class InputError(Exception):
    """A file, setting or argument is wrong. The message names the place, cause and remedy."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback.
        return [f"InputError: {self}"]


def in_plain_words(message: str) -> str:
    """Reword a full disk, which Python, Arrow and DuckDB each report in their own way.

    >>> in_plain_words("OSError: [Errno 28] Error writing bytes to file.")
    'The disk is full. Free some space, then run again.'
    """
    signs = r"\[Errno 28\]|\[WinError 112\]|No space left on device|Disk quota exceeded"
    is_full = re.search(signs, message, re.IGNORECASE)
    return "The disk is full. Free some space, then run again." if is_full else message


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the choice nearest to a mistyped word, or lists them all.

    >>> did_you_mean("grian", ["air", "grain"])
    "Did you mean 'grain'?"
    """
    known = sorted(choices)
    nearest = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"The choices are: {', '.join(known)}." if known else "There are none yet."
