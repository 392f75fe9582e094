"""Complete pipeline configs, and every way to misspell one of their fields."""

import re
from pathlib import Path

WHOLE_CONFIGS = sorted(Path(__file__).parent.glob("check/trainers/configs/*.config"))
# Comments and strings are matched only to be passed over.
_FIELD = re.compile(r"""#.*|".*?"|'.*?'|\b([a-z]\w*)(?=\s*[:{])""")


def misspellings(text):
    """For each field in turn, with a letter doubled: the text, the line, the typo and the name."""
    for found in _FIELD.finditer(text):
        if name := found[1]:
            middle = len(name) // 2
            typo = name[: middle + 1] + name[middle:]
            line = text.count("\n", 0, found.start()) + 1
            yield text[: found.start()] + typo + text[found.end() :], line, typo, name
