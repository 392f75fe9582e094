"""What `show` prints."""

from __future__ import annotations

from fastscan._results.files import Damage, Location
from fastscan._results.frozen import Document, Frozen


class Blob(Frozen):
    """Describes a value that is not printed: an image, a mask, binary data or a long text."""

    format: str
    width: int | None
    height: int | None
    bytes: int


class Values(Frozen):
    """The type, the length and the first values of one feature."""

    type: str
    length: int
    values: tuple[int | float | str | Blob, ...]


class ClassIds(Values):
    """A feature of class ids, with the name of each id if it is known."""

    names: tuple[str | None, ...]


class Steps(Frozen):
    """The length and the first steps of one feature list."""

    length: int
    steps: tuple[Values, ...]


class Field(Frozen):
    """A field of a protobuf message of unknown type. The payload itself has the number 0."""

    number: int
    type: str
    value: int | str | Blob | Message
    more: int
    """How many later fields with this number are left out."""


class Message(Frozen):
    """A protobuf message of unknown type, with its number of fields and its first fields."""

    length: int
    fields: tuple[Field, ...]


class WrittenImage(Frozen):
    """An image file that was written, and the image's position in its record."""

    path: str
    key: str | None
    step: int | None
    index: int | None
    fields: tuple[int, ...]


class Hit(Frozen):
    """What a rule found in a record."""

    rule: str
    object: int | None
    detail: str
    _twin: Location | None = None


class ShownBox(Frozen):
    """A box with its class, and its coordinates in the stored unit."""

    object: int
    class_id: int | None
    class_text: str | None
    xmin: float | str
    ymin: float | str
    xmax: float | str
    ymax: float | str


class ShownRecord(Location):
    """A record as `show` prints it."""

    bytes: int
    features: dict[str, Values]
    feature_lists: dict[str, Steps]
    written: str | None
    hits: tuple[Hit, ...] = ()
    boxes: tuple[ShownBox, ...] | None = None
    payload: Field | None = None
    images: tuple[WrittenImage, ...] = ()
    _every_box: bool = False
    """Whether the user asked for the boxes, instead of seeing them because of a hit."""
    _box_count: int = 0
    """The number of boxes, including those that are incomplete or not listed."""
    _notes: tuple[str, ...] = ()
    """Notes about the picture."""
    _malformed: bool = False
    """Whether TensorFlow would reject one of its lists, or it is not an Example but others are."""


class ShownDamage(Damage):
    """A damaged range of bytes, with the path of its file."""

    path: str


class Shown(Document):
    """The result of `show`: the selected records, and any damage among them."""

    records: tuple[ShownRecord, ...]
    damage: tuple[ShownDamage, ...]
