"""Finds the known name that is most similar to a text. It stays fast with many names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

# Up to this many names, every name is compared. With more, only the likeliest few are.
_ALL_UP_TO = 100
_LIKELIEST = 20
_NAMES_COUNTED = 3000
_LONGEST = 100
_LONGEST_COMPARED = 255


def nearest_names(text: str, names: Iterable[str], likeness: float, most: int = 1) -> list[str]:
    """Return the names that are most similar to a text, best first. `likeness` is from 0 to 1."""
    from difflib import get_close_matches

    return get_close_matches(text[:_LONGEST_COMPARED], list(names), most, likeness)


def nearest_name(text: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    return next(iter(nearest_names(text, names, likeness)), None)


def nearest_key(text: str, keys: Collection[str]) -> str | None:
    """Like `nearest_name`, but prefer a key whose last part is `text`."""
    return next((key for key in keys if key.endswith(f"/{text}")), None) or nearest_name(text, keys)


class NearNames:
    """An index for many searches among many names."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(sorted(names))

    def nearest(self, text: str, likeness: float = 0.6) -> str | None:
        if text in self._names:
            return text
        names = self._names if len(self._names) <= _ALL_UP_TO else self._likeliest(text)
        return nearest_name(text, names, likeness)

    def _likeliest(self, text: str) -> list[str]:
        """Return the names that share the most rare fragments with the text, or else any names."""
        shared: Counter[str] = Counter()
        room = _NAMES_COUNTED
        for names in sorted(
            (self._by_fragment.get(fragment, []) for fragment in _fragments(text)), key=len
        ):
            if shared and len(names) > room:
                break
            shared.update(names[:room])
            room -= len(names)
        ranked = [name for name, _ in shared.most_common(5 * _LIKELIEST)]
        ranked.sort(key=lambda name: abs(len(name) - len(text)) - 2 * shared[name])
        return (ranked or list(self._names))[:_LIKELIEST]

    @cached_property
    def _by_fragment(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in self._names:
            for fragment in _fragments(name):
                index[fragment].append(name)
        return index


def _fragments(text: str) -> Iterable[str]:
    """Return each sequence of three characters, with the ends marked, in a fixed order."""
    padded = f"\0\0{text[:_LONGEST].casefold()}\0\0"
    return dict.fromkeys([padded[at : at + 3] for at in range(len(padded) - 2)])
