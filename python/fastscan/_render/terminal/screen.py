"""A console that prints strings as they are, and the tables and bar charts built on it."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from fastscan._render.damage import damage_lines
from fastscan._results.files import File
from fastscan._words import printable, shortened

WIDEST = 120
_EIGHTHS = " ▏▎▍▌▋▊▉"


class Screen:
    def __init__(self) -> None:
        self._console = Console(markup=False, emoji=False, highlight=False)
        self.width = max(min(self._console.width, WIDEST), 40)
        self._console.width = self.width
        self.unicode = self._console.encoding.startswith("utf")

    def show(self, renderable: RenderableType = "", *, wrap: bool = True) -> None:
        """Print through a capture, so that a closed pipe raises here as it does for `print`."""
        sys.stdout.flush()  # Rich would do so itself, and exit with 1 on a closed pipe.
        with self._console.capture() as capture:
            self._console.print(renderable, soft_wrap=not wrap)
        sys.stdout.write(
            "".join(line.rstrip(" ") + "\n" for line in capture.get().split("\n")[:-1])
        )

    def line(self, text: str, style: str = "") -> None:
        self.show(Text(printable(text), style))

    def labelled(
        self, rows: Iterable[tuple[str, str]], style: str = "bold", indent: int = 0, width: int = 0
    ) -> None:
        """Print each row's text next to its label, wrapping long text."""
        grid = Table.grid(
            Column(no_wrap=True, min_width=width), Column(overflow="fold"), padding=(0, 2)
        )
        for label, text in rows:
            grid.add_row(Text(" " * indent + printable(label), style), Text(printable(text)))
        if grid.row_count:
            self.show(grid)

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        """Print a table.

        `align` has one letter for each column: `l` (left), `r` (right), `k` (key) or `w` (word).
        Key and word columns are the last to be wrapped.
        """
        rows = list(rows)
        columns = [
            Column(Text(heading), justify="right", no_wrap=True)
            if side == "r"
            else Column(Text(heading), overflow="fold")
            for heading, side in zip(headings, align, strict=True)
        ]
        widest = {"k": self.width * 2 // 5, "w": self.width // 4}
        for index, side in enumerate(align):
            if side in widest:
                longest = max(len(printable(row[index])) for row in [headings, *rows])
                columns[index].width = min(longest, widest[side])
        table = Table(*columns, box=None, pad_edge=False, header_style="bold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self.show(table)

    def bar(self, value: int, largest: int, width: int) -> str:
        """Return a bar for `value`. Any value above zero gets a visible bar."""
        eighths = max(round(8 * width * value / max(largest, 1)), min(value, 1))
        if not self.unicode:
            return "#" * -(-eighths // 8)
        return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip()

    def chart(
        self, title: str, unit: str, rows: Sequence[tuple[str, int]], width: int
    ) -> list[Text]:
        """Return a horizontal bar chart, as lines of exactly `width` cells."""
        numbers = max((len(f"{value:,}") for _, value in rows), default=0)
        labels = min(max((len(label) for label, _ in rows), default=0), width // 2 + 2)
        room = max(width - labels - numbers - 2, 1)
        largest = max((value for _, value in rows), default=0)
        lines = [Text.assemble((title.ljust(width - len(unit)), "bold"), (unit, "dim"))]
        for label, value in rows:
            name = Text(shortened(label, max(labels, 5)))
            name.truncate(labels, overflow="crop", pad=True)
            bar = self.bar(value, largest, room).ljust(room)
            lines.append(Text.assemble(name, " ", (bar, "cyan"), f" {value:{numbers},}"))
        return lines

    def charts(self, *charts: tuple[str, str, Sequence[tuple[str, int]]]) -> None:
        """Print the charts that have rows, two side by side if there is room."""
        abreast = 2 if self.width >= 72 else 1
        width = (self.width - 4 * (abreast - 1)) // abreast
        drawn = [self.chart(title, unit, rows, width) for title, unit, rows in charts if rows]
        for start in range(0, len(drawn), abreast):
            group = drawn[start : start + abreast]
            self.show()
            for index in range(max(map(len, group))):
                cells = (
                    chart[index] if index < len(chart) else Text(" " * width) for chart in group
                )
                self.show(Text("    ").join(cells), wrap=False)

    def damage(self, files: tuple[File, ...], most: int | None = 3) -> None:
        lines = damage_lines(files, most)
        if lines:
            self.show()
        self.labelled((("" if at else "Damage", line) for at, line in enumerate(lines)), "bold red")
