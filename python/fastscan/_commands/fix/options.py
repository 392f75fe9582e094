"""The options of `fix` beyond those of `check`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from fastscan._check.options import rule_names
from fastscan._check.registry import RULES
from fastscan._errors import UsageError, require_number
from fastscan._files.urls import is_url
from fastscan._results.frozen import Frozen
from fastscan._scan.box_formats import BoxFormat
from fastscan._words import quoted

if TYPE_CHECKING:
    from fastscan._files.find import Path

MOST_SHARDS = 99_999


class FixOptions(Frozen):
    out: Path
    rename: Mapping[str, str] | None = None
    relabel: bool = False
    renumber: bool = False
    drop: str | Iterable[str] = ()
    decompress: bool = False
    shards: int | None = None
    shuffle: bool = False
    seed: int = 0
    write_label_map: bool = False
    dry_run: bool = False
    boxes_as: str | Mapping[str, str] | None = None
    compact_ids: bool = False
    drop_class: Iterable[str | int] | str | int = ()
    merge_duplicates: bool = False
    val_split: float | None = None
    sample: int | None = None
    repair: bool = True
    only: Path | None = None
    without: Path | None = None

    @property
    def selects(self) -> bool:
        return self.only is not None or self.without is not None

    @property
    def chooses(self) -> bool:
        return self.val_split is not None or self.sample is not None

    @property
    def writes_label_map(self) -> bool:
        return self.write_label_map or self.compact_ids

    @property
    def changes_records(self) -> bool:
        asked = (self.rename, self.relabel, self.renumber, self.boxes_as, self.compact_ids)
        return any(asked) or bool(self.dropped_classes) or self.selects

    @property
    def dropped_classes(self) -> list[str]:
        given = self.drop_class
        return [str(name) for name in ([given] if isinstance(given, (str, int)) else given)]

    def box_format_of(self, *names: str) -> BoxFormat | None:
        """Return the `--boxes-as` format of the first of a split's names that has one."""
        given = self.boxes_as
        if isinstance(given, Mapping):
            given = next((given[name] for name in names if name in given), None)
        return None if given is None else BoxFormat.parse(str(given))

    def checked(self) -> FixOptions:
        """Validate the options that can be checked before a scan, and read iterators once."""
        drop = rule_names(self.drop)
        for name in drop:
            if not RULES[name].droppable:
                raise UsageError(
                    f"--drop cannot be used with {name}, because that rule does not report "
                    "individual records"
                )
        require_number("shards", self.shards, 1, MOST_SHARDS)
        require_number("seed", self.seed, 0, 2**64 - 1)
        require_number("sample", self.sample, 1, 2**32 - 1)
        share = self.val_split
        if share is not None and not (isinstance(share, float) and 0 < share < 1):
            raise UsageError(f"val_split must be between 0 and 1, such as 0.2, not {share!r}")
        rename = self.rename or {}
        if not isinstance(rename, Mapping) or not all(
            isinstance(class_name, str) for class_name in [*rename, *rename.values()]
        ):
            raise UsageError(f"rename must map old class names to new ones, not {self.rename!r}")
        if emptied := [old for old, new in rename.items() if not new.strip()]:
            raise UsageError(
                f"{quoted(emptied[0])} cannot be renamed to an empty name. To remove a class, "
                "use --drop-class"
            )
        for split in self.boxes_as if isinstance(self.boxes_as, Mapping) else [""]:
            self.box_format_of(split)
        if is_url(str(self.out)) or not str(self.out):
            raise UsageError("out must be a folder on this machine")
        return self._replace(drop=drop, seed=self.seed or 0, drop_class=self.dropped_classes)
