"""The model of a pipeline.config and the image shapes that it receives, for the resizing rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fastscan._check.context import Context, ScannedSplit
from fastscan._check.trainers.od_api.augmentations import Augmented, augmented
from fastscan._check.trainers.od_api.resizers import KNOWN_RESIZERS, ImageResizer, Size
from fastscan._check.violation import Reactions, Unchecked, Violation, file_example
from fastscan._results.frozen import Frozen
from fastscan._words import printable

if TYPE_CHECKING:
    from fastscan._formats.proto.merge import Block, Entry


def spelt(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def _nested(blocks: str, fields: dict[str, object]) -> list[str]:
    names = blocks.split()
    return [
        " ".join(f"{name} {{" for name in names),
        *(f"  {name}: {value}" for name, value in fields.items()),
        " ".join("}" * len(names)),
    ]


class ModelInput(Frozen):
    context: Context
    path: str
    pipeline: Block
    model: Entry
    resizer: ImageResizer

    def violation(
        self,
        message: str,
        fix: str,
        reactions: Reactions,
        line: int | None = None,
        is_certain: bool = True,
    ) -> Violation:
        """Return a violation in the config, on the resizer's line unless `line` is given."""
        return Violation(
            message=message,
            fix=fix,
            count=1,
            unit="file",
            reactions=reactions,
            examples=[file_example(self.path, f"line {line or self.resizer.line}")],
            at_most="error" if is_certain else "warning",
        )

    def append(self, blocks: str, **fields: object) -> str:
        """Return the end of a fix: lines that set fields in nested blocks, such as "model ssd"."""
        return "\n  ".join(
            [f"Append these lines to {printable(self.path)}:", *_nested(blocks, fields)]
        )

    def append_to_model(self, blocks: str, **fields: object) -> str:
        return self.append(f"model {self.model.name} {blocks}", **fields)

    def resize_with(self, kind: str, **fields: object) -> str:
        """Return the end of a fix: the lines that give the model this resizer."""
        if kind == self.resizer.kind:
            return self.append_to_model(f"image_resizer {kind}", **fields)
        place = f"{self.resizer.kind} on line {self.resizer.line} of {printable(self.path)}"
        return "\n  ".join([f"Replace the {place} with:", *_nested(kind, fields)])

    def sizes(self, split: ScannedSplit) -> Augmented:
        """Return the image sizes that reach the resizer, after augmentation."""
        stored = Counter(
            {size: n for size, n in split.summary.image_sizes.items() if min(size) > 0}
        )
        if split.role == "eval":
            return Augmented(sizes=stored)
        return augmented(stored, self.pipeline.child("train_config"))

    def shapes(self, sizes: Counter[Size]) -> Counter[Size]:
        shapes: Counter[Size] = Counter()
        for size, images in sizes.items():
            shapes[self.resizer.shape(size)] += images
        return shapes

    def gaps(self, split: ScannedSplit, found: Augmented) -> Iterator[Unchecked]:
        """Yield the reasons why `found` may not include every image size."""
        summary = split.summary
        if found.sizes is None and found.step:
            step = f"{found.step.name} on line {found.step.line}"
            yield Unchecked(f"fastscan does not know which image sizes {step} produces")
        elif summary.records and not summary.image_sizes:
            yield Unchecked(f"the size of every image in the {split.role} split is unknown")
        elif not summary.has_every_image_size:
            yield Unchecked(
                f"the {split.role} split has too many different image sizes, so fastscan checked "
                f"only {len(summary.image_sizes):,} of them",
                partial=True,
            )


def model_input(context: Context) -> ModelInput | Unchecked | None:
    """Return the model's input, or why it is unknown. Return None without a pipeline.config."""
    config = context.config
    if config is None or config.pipeline is None or config.path is None:
        return None
    if (model := config.pipeline.child("model").chosen()) is None:
        return Unchecked("the config has no model")
    block = model.value.child("image_resizer")
    if (chosen := block.chosen()) is None:
        return Unchecked("the config has no image_resizer")
    if chosen.name not in KNOWN_RESIZERS:
        return Unchecked(f"fastscan does not know which image sizes {chosen.name} produces")
    resizer = ImageResizer(kind=chosen.name, line=chosen.line, fields=chosen.value)
    if block.in_doubt or not resizer.is_valid:
        return Unchecked("the config's image_resizer is not valid")
    return ModelInput(
        context=context, path=config.path, pipeline=config.pipeline, model=model, resizer=resizer
    )
