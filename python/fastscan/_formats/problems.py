"""Collects a file's problems, one for each cause however often it occurs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from fastscan._formats.setting import place_in_file
from fastscan._nearest import nearest_name
from fastscan._results.frozen import Frozen
from fastscan._words import redacted, valid

MAX_PROBLEMS = 50
_MAX_SHOWN = 60
# Comparing names is slow, and a real config needs a few hundred comparisons at most.
_MAX_HINTS = 2000
# Names that are at least this similar probably differ by a typo.
TYPO = 0.88


Effect = Literal["crash", "silent"]


class FileProblem(Frozen):
    """A problem in a config or label map.

    `effect` is "crash" if the trainer refuses the file, "silent" if it accepts but misreads it,
    and None if the file is merely odd or cannot be judged. `trainer_error` is what the user would
    see, if anything. `cause` and `fix` are clauses: lower case, with no full stop.
    """

    path: str
    line: int | None
    cause: str
    fix: str
    effect: Effect | None = None
    trainer_error: str = ""

    @property
    def where(self) -> str:
        return place_in_file(self.path, self.line)


class Unreadable(Exception):
    """Stops reading a file whose meaning is not clear. The reason is already in the log."""


class ProblemLog:
    """The problems of one file. Each kind and effect is reported once, with a count."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._first: dict[tuple[str, Effect | None], FileProblem] = {}
        self._counts: Counter[tuple[str, Effect | None]] = Counter()
        self._hints = 0

    def add(
        self,
        line: int | None,
        cause: str,
        fix: str,
        effect: Effect | None = "crash",
        error: str = "",
        *,
        kind: str = "",
    ) -> None:
        """Record a problem. Problems are grouped by `kind`, which defaults to the text of `fix`."""
        key = (kind or fix, effect)
        if key in self._first or len(self._first) < MAX_PROBLEMS:
            self._first.setdefault(
                key,
                FileProblem(
                    path=self.path,
                    line=line,
                    cause=cause,
                    fix=fix,
                    effect=effect,
                    trainer_error=error,
                ),
            )
            self._counts[key] += 1

    def refuse(
        self,
        line: int | None,
        cause: str,
        fix: str,
        effect: Effect | None = "crash",
        error: str = "",
    ) -> Unreadable:
        """Record a fatal problem, even if the log is full, and return the error to raise."""
        self._first["", effect] = FileProblem(
            path=self.path, line=line, cause=cause, fix=fix, effect=effect, trainer_error=error
        )
        return Unreadable()

    @property
    def gives_hints(self) -> bool:
        """Whether hints are still given. It is false after more than any real config needs."""
        return self._hints <= _MAX_HINTS

    def hint(self, name: str, known: Iterable[str], likeness: float = 0.7) -> str | None:
        """The known name that `name` is probably meant to be."""
        self._hints += 1
        if len(name) > _MAX_SHOWN or not self.gives_hints:
            return None
        return nearest_name(name.lower(), known, likeness)

    def gathered(self) -> tuple[FileProblem, ...]:
        """Every problem, in the order of the file."""
        problems = []
        for key, problem in self._first.items():
            # Only the trainer's error quotes the user's text as it is.
            problem = problem._replace(trainer_error=valid(problem.trainer_error))
            if (more := self._counts[key] - 1) > 0:
                problem = problem._replace(
                    cause=f"{problem.cause} (and {more:,} more of the same kind)"
                )
            problems.append(problem)
        return tuple(sorted(problems, key=lambda problem: problem.line or 0))


def shown(value: object) -> str:
    """The user's text for a message: quoted, short, and with what is invisible spelt out."""
    if isinstance(value, str):
        text = redacted(value)
        value = text[:_MAX_SHOWN] + "..." if len(text) > _MAX_SHOWN else text
    return repr(value)
