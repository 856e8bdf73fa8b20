"""How the columns of a fit are found among those of a later table."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

_MOST_LISTED = 20


class Wanted(NamedTuple):
    """The columns of a fit."""

    #: Their names, if those were strings.
    names: list[str] | None
    #: Otherwise their labels as they print, if they had any: numbers, dates or tuples.
    labels: list[str] | None
    #: Gives the positions of those that must be present.
    needed: Callable[[], Iterable[int]]
    #: The positions of those whose numbers are codes too long for a float, and so are read as text.
    long_codes: frozenset[int] = frozenset()
    #: Whether nothing will be fitted on the rows, so that their dtypes do not matter.
    only_scored: bool = False

    @property
    def keys(self) -> list[str] | None:
        return self.labels if self.names is None else self.names

    def find(self, given: Sequence[Any]) -> list[int | None] | None:
        """Where each column is among a frame's labels, or None if they go by position."""
        if given == self.names:
            return list(range(len(given)))
        if self.names is not None:
            if not any(isinstance(label, str) for label in given):
                return None
        elif self.labels is None or _go_by_position(self.labels, given := list(map(str, given))):
            return None
        known = {label: at for at, label in enumerate(given)}
        positions = [known.get(key) for key in self.keys or ()]
        self.require([at is not None for at in positions], given)
        return positions

    def require(self, is_present: list[bool], given: Iterable[Any]) -> None:
        keys, needed = self.keys or [], () if all(is_present) else self.needed()
        if absent := [keys[at] for at in needed if not is_present[at]][:_MOST_LISTED]:
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                "Feature names seen at fit time, yet now missing:\n"
                + "".join(f"- {name}\n" for name in absent)
                + "".join(near_match(name, set(given).difference(keys)) for name in absent)
            )


def _go_by_position(fitted: list[str], given: list[str]) -> bool:
    """The labels 0, 1, 2 and so on say nothing, unless the other table has them too."""
    counted = list(map(str, range(len(given))))
    is_unrelated = len(fitted) == len(given) and set(fitted) != set(given)
    return fitted == given or (is_unrelated and counted in (fitted, given))


def near_match(name: str, given: Iterable[Any]) -> str:
    """A line that shows the label most like a name, if there is one."""
    plain = {str(label).strip().casefold(): label for label in sorted(given, key=str)}
    found = get_close_matches(name.strip().casefold(), plain, n=1, cutoff=0.75)
    return f"X has {plain[found[0]]!r}. Is that {name!r}?\n" if found else ""
