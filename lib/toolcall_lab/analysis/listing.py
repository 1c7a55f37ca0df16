"""Shorten a long list of names for a message."""

from collections.abc import Sequence


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """Join the first names and count the rest, as in "a, b, and 3 more"."""
    shown = list(names[:most])
    if len(names) > most:
        shown.append(f"and {len(names) - most} more")
    return separator.join(shown)
