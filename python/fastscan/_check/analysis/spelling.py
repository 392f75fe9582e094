"""Decides which class names are different spellings of the same name."""

from __future__ import annotations

import re
import unicodedata

_SEPARATORS = r"[\s_\-\u2010-\u2015]+"
# Keep separators at either end, as in 'A-', and between digits, as in '1-12' and '11-2'.
_JOINT = rf"(?<=[^\W_]){_SEPARATORS}(?=[^\W\d_])|(?<=[^\W\d_]){_SEPARATORS}(?=\d)"
_BETWEEN_DIGITS = rf"(?<=\d){_SEPARATORS}(?=\d)"
# Shorter words that differ by a letter are other words: car and cat.
_SHORTEST = 4
_LONE_LETTER = rf"(?:^|{_SEPARATORS})([^\W\d_])$"


def as_seen(text: str) -> str:
    """Return the text without invisible differences, which are never intentional."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    if spaced.isprintable():
        return spaced
    return "".join(
        character for character in spaced if unicodedata.category(character) not in ("Cc", "Cf")
    ).strip()


def folded(text: str) -> str:
    """Return a key that is the same for every spelling of a name."""
    text = as_seen(text)
    if len(text) <= 1:
        return text
    if text.isascii() and text.isalnum():
        return text.lower()
    text = unicodedata.normalize("NFKC", text)
    # Case distinguishes single letters, as in 'letter_A' and 'letter_a'.
    capital = (lone := re.search(_LONE_LETTER, text)) is not None and lone[1].isupper()
    joined = re.sub(_BETWEEN_DIGITS, " ", re.sub(_JOINT, "", text)).casefold()
    return joined[:-1] + joined[-1].upper() if capital else joined


def is_near_spelling(one: str, other: str) -> bool:
    """Return whether two names differ only in spelling, a plural, one letter or a letter swap."""
    # Quotes, a comma or Python's b'' that a converter left around a name.
    bare = [re.sub(r"^(?:b(?=['\"]))?[-'\" ,;]+|[-'\" ,;.]+$", "", name) for name in (one, other)]
    if folded(one) == folded(other) or (bare[0] == bare[1] and len(bare[0]) >= _SHORTEST - 1):
        return True
    mine, theirs = (re.split(_SEPARATORS, as_seen(name[:200]).casefold()) for name in (one, other))
    differing = [pair for pair in zip(mine, theirs, strict=False) if pair[0] != pair[1]]
    if len(mine) != len(theirs) or len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if not (short.isalpha() and long.isalpha()):
        return False
    if long in (f"{short}s", f"{short}es") and len(short) >= _SHORTEST - 1:
        return True
    from difflib import SequenceMatcher

    same = sum(block.size for block in SequenceMatcher(None, short, long).get_matching_blocks())
    # A typo rarely changes the first letter: house and mouse are different words.
    return len(short) >= _SHORTEST and len(long) - same == 1 and short[0] == long[0]
