"""The core's summary, with its locations resolved. It has measurements, and no findings."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from fastscan import _core
from fastscan._files.store import Input
from fastscan._results.layout import Layout
from fastscan._scan.observations import Observation, OfKinds, OfNumbers
from fastscan._scan.tally import (
    NONE_SEEN,
    ClassTally,
    Near,
    Occurrence,
    Repeats,
    Tally,
    occurrence_in,
    tally_in,
    text,
)

if TYPE_CHECKING:
    from fastscan._scan import wire

Ranked = list[tuple[int, Occurrence]]


class Summary:
    """Only this package and the builders of `stats` and `schema` index the raw parts."""

    def __init__(
        self,
        outcome: _core.Outcome,
        inputs: list[Input],
        layouts: list[Layout],
        examples: int,
        hits: bool,
        threads: int = 1,
    ) -> None:
        self.outcome = outcome
        self.inputs = inputs
        self.layouts = layouts
        self._keep = examples, hits
        self._threads = threads
        self.files: list[wire.File]
        self.files, report = json.loads(outcome.report())
        self.statistics: wire.Statistics = report["statistics"]
        self.observations: wire.Observations = report["observations"]
        self.key_checks: wire.KeyChecks = report["key_checks"]
        self.coverage: list[wire.Coverage] = report["coverage"]
        self.schema: wire.Schema = report["schema"]
        self._splits: list[wire.Statistics] = report.get("splits", [])

    def of_split(self, number: int, split_of_file: list[int]) -> Summary:
        """Return one split's summary. Other splits' files stay as empty ones, to keep indexes."""
        part = object.__new__(Summary)
        vars(part).update(vars(self), statistics=self._splits[number])
        pairs = zip(self.files, split_of_file, strict=True)
        part.files = [file if own == number else {**file, "records": 0} for file, own in pairs]
        return part

    def reread(self) -> Summary:
        """Return a new summary of the same outcome, after the core has changed it."""
        return Summary(self.outcome, self.inputs, self.layouts, *self._keep, self._threads)

    @property
    def records(self) -> int:
        return sum(file["records"] for file in self.files)

    @property
    def images(self) -> int:
        """The number of records that have a known layout."""
        return sum(self.statistics["layouts"])

    @property
    def layout(self) -> Layout | None:
        """The layout of most records."""
        counts = self.statistics["layouts"]
        return self.layouts[counts.index(max(counts))] if counts else None

    def seen(self, observation: Observation) -> Tally:
        """Return the tally of an observation. The tally is false if nothing was seen."""
        return self._find(self._notes, observation)

    def seen_by_kind(self, observation: OfKinds) -> dict[str, Tally]:
        return self._varied(observation)

    def seen_by_number(self, observation: OfNumbers) -> dict[int, Tally]:
        return self._varied(observation)

    def beyond_repair(self, observation: Observation) -> Tally:
        """Return the invalid boxes that are in records which `fix` cannot change."""
        return self._find(self.observations["beyond_repair"], observation)

    @property
    def _notes(self) -> wire.Notes:
        return self.statistics["notes"] + (self.observations["notes"] if self.observations else [])

    def _find(self, notes: wire.Notes, observation: str) -> Tally:
        return next((self.tally(raw) for name, raw in notes if name == observation), NONE_SEEN)

    def _varied(self, observation: str) -> dict[Any, Tally]:
        found = {
            name[observation]: raw
            for name, raw in self._notes
            if isinstance(name, dict) and observation in name
        }
        return {variant: self.tally(found[variant]) for variant in sorted(found)}

    def tally(self, raw: wire.Tally) -> Tally:
        return tally_in(self.inputs, raw)

    def _ranked(self, raw: list[tuple[int, wire.Example]]) -> Ranked:
        return [(rank, occurrence_in(self.inputs, example)) for rank, example in raw]

    @property
    def largest_records(self) -> Ranked:
        return self._ranked(self.statistics["largest"])

    @property
    def most_crowded(self) -> Ranked:
        return self._ranked(self.statistics["boxes"]["most_crowded"])

    @property
    def samples(self) -> list[Occurrence]:
        """Images from all over the inputs."""
        return [at for _, at in self._ranked(self.statistics["samples"])]

    @property
    def first_images(self) -> list[Occurrence]:
        return [occurrence_in(self.inputs, raw) for raw in self.statistics["first_images"]]

    @property
    def compressed_paths(self) -> set[str]:
        pairs = zip(self.inputs, self.files, strict=True)
        return {found.path for found, file in pairs if file["compression"] != "none"}

    @property
    def mean_record_bytes(self) -> float:
        return self.statistics["payload_bytes"] / max(self.records, 1)

    @property
    def mean_pixels(self) -> float:
        images = self.statistics["images"]
        return images["pixels"] / max(images["sized"], 1)

    @property
    def commonest_image_size(self) -> tuple[int, int] | None:
        sizes = self.statistics["images"]["sizes"]["entries"]
        return max(sizes, key=lambda entry: entry[1])[0] if sizes else None

    @property
    def image_sizes(self) -> dict[tuple[int, int], int]:
        """How many images have each width and height."""
        entries = self.statistics["images"]["sizes"]["entries"]
        return {(width, height): images for (width, height), images in entries}

    @property
    def has_every_image_size(self) -> bool:
        return not self.statistics["images"]["sizes"]["overflowed"]

    def images_of_size(self, size: tuple[int, int]) -> int:
        return sum(
            n
            for other_size, n in self.statistics["images"]["sizes"]["entries"]
            if other_size == size
        )

    @property
    def coco_sizes(self) -> list[int]:
        """How many boxes are small, medium and large."""
        return self.statistics["boxes"]["coco_sizes"]

    @property
    def boxes_per_image(self) -> dict[int, int]:
        boxes = self.statistics["boxes"]
        common = {count: images for count, images in enumerate(boxes["per_image"]) if images}
        return common | {int(count): images for count, images in boxes["per_crowded_image"].items()}

    @property
    def boxes_of_a_class(self) -> dict[int, int]:
        """How often an image has so many boxes of one class, above `_core.FEW_OF_A_CLASS`."""
        return {int(size): n for size, n in self.statistics["crowding"]["groups"].items()}

    @property
    def most_of_a_class(self) -> Ranked:
        return self._ranked(self.statistics["crowding"]["largest"])

    @property
    def boxes(self) -> int:
        return sum(boxes * images for boxes, images in self.boxes_per_image.items())

    @property
    def has_masks(self) -> bool:
        masks = self.statistics["masks"]
        return bool(masks["encoded"] or masks["float"] or masks["shapeless_records"])

    @property
    def float_masks(self) -> int:
        return self.statistics["masks"]["float"]

    @property
    def mask_pixels(self) -> int:
        return self.statistics["masks"]["pixels"]

    @property
    def mask_foreground(self) -> int:
        return self.statistics["masks"]["foreground"]

    def classes(self) -> list[ClassTally]:
        return [self._class(*key, raw) for key, raw in self.statistics["classes"]["entries"]]

    def image_classes(self) -> list[ClassTally]:
        return [self._class(*key, raw) for key, raw in self.statistics["image_classes"]["entries"]]

    @property
    def background(self) -> ClassTally:
        """The images without boxes, taken as a class."""
        return self._class(None, None, self.statistics["boxes"]["background"])

    def _class(self, class_id: int | None, name: wire.Text | None, raw: wire.Class) -> ClassTally:
        last = raw["last"]
        return ClassTally(
            id=class_id,
            text=None if name is None else text(name),
            tally=self.tally(raw["tally"]),
            last=(last["file"], last["record"]) if last else None,
            masks=raw["masks"],
            mask_pixels=raw["mask_pixels"],
        )

    def repeats(self) -> Repeats:
        raw: wire.Repeats = json.loads(self.outcome.repeats(*self._keep, self._threads))
        return Repeats(
            images=self.tally(raw["images"]),
            images_annotated_otherwise=raw["images_annotated_otherwise"],
            ids=self.tally(raw["ids"]),
            ids_of_other_records=raw["ids_of_other_records"],
            ids_as_floats=self.tally(raw["ids_as_floats"]),
            records=self.tally(raw["records"]),
            records_compared=raw["records_compared"],
            overflowed=raw["overflowed"],
        )

    def unlisted_ids(self, path: str) -> tuple[Tally, Tally]:
        """The records whose id the COCO file at `path` lacks, and those that have no id."""
        unlisted, without_id = json.loads(self.outcome.unlisted_ids(path, *self._keep))
        return self.tally(unlisted), self.tally(without_id)

    def shared_with(self, other: Summary) -> Tally:
        """The records whose image also occurs in `other`, or that have none and occur whole."""
        return self.tally(json.loads(self.outcome.shared_with(other.outcome, *self._keep)))

    def near(self, other: Summary | None) -> Near:
        """Edited copies of the records of `other`, or else of earlier ones."""
        theirs = other.outcome if other else None
        raw: wire.Near = json.loads(self.outcome.near(theirs, *self._keep, self._threads))
        return Near(
            copies=self.tally(raw["copies"]),
            names=self.tally(raw["names"]),
            scenes=self.tally(raw["scenes"]),
            crowded=raw["crowded"],
            unseen=raw["unseen"],
            sampled=raw["sampled"],
        )

    @property
    def keys(self) -> list[str]:
        """The feature keys. This needs a scan that collected the schema."""
        return [text(key) for key, _ in self.schema["features"]["entries"]]

    @property
    def other_keys(self) -> dict[str, int]:
        """The keys of the records without box keys, commonest first."""
        entries = self.statistics["other_keys"]["entries"]
        entries = sorted(entries, key=lambda entry: -entry[1]["records"])
        return {text(key): raw["records"] for key, raw in entries}

    @property
    def has_every_class(self) -> bool:
        return not self.statistics["classes"]["overflowed"]

    @property
    def has_every_shape(self) -> bool:
        return not self.observations["shapes"]["overflowed"]
