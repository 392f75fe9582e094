"""Records and damage, one after another."""

from __future__ import annotations

from rich.text import Text

from fastscan._render.features import feature_rows
from fastscan._render.messages import payload_lines
from fastscan._render.terminal.screen import Screen
from fastscan._results.show import Field, Message, ShownBox, ShownDamage, ShownRecord
from fastscan._words import byte_size, counted, printable, shortened

MOST_KEYS = 200
MOST_PATHS = 5
MOST_BOXES = 1_000
# With --rule, the table lists the boxes that the rule found and this many of the first boxes.
BOXES_WITH_A_HIT = 10


def print_record(screen: Screen, record: ShownRecord) -> None:
    name = f": {shortened(record.name, 60)}" if record.name else ""
    title = printable(f"{record.path} record {record.record}{name}")
    place = f" (offset {record.offset}, {byte_size(record.bytes)})"
    screen.show(Text.assemble((title, "bold"), (place, "dim")), wrap=False)
    for hit in record.hits:
        what = [] if hit.object is None else [f"box {hit.object}"]
        if hit.detail:
            what.append(hit.detail)
        screen.line(f"{hit.rule}: {', '.join(what)}" if what else hit.rule, "red")
    if record.payload:
        _print_payload(screen, record.payload)
    elif record.boxes is None:
        _print_features(screen, record)
    else:
        _print_boxes(screen, record, record.boxes)
    paths = list(
        dict.fromkeys(filter(None, [record.written, *(image.path for image in record.images)]))
    )
    for path in paths[:MOST_PATHS]:
        screen.show(Text(printable(f"Wrote {path}"), "green"), wrap=False)
    if rest := len(paths[MOST_PATHS:]):
        screen.line(
            f"... and {counted(rest, 'more image')}. Add --json to list every path.", "green"
        )
    for note in record._notes:
        screen.line(f"Note: {note}.", "yellow")
    screen.show()


def _print_payload(screen: Screen, payload: Field) -> None:
    if isinstance(payload.value, Message):
        screen.line(
            "This record is a protobuf message, but not an Example. Its numbered fields are:"
        )
    else:
        screen.line("This record is not a protobuf message. Its bytes are:")
    is_cut = False
    for text, comment in payload_lines(payload):
        is_cut |= not text.strip() or text.endswith("{ ... }")
        remark = f"  # {comment}" if text.strip() and comment else comment
        screen.show(Text.assemble(text, (remark, "dim")), wrap=False)
    if is_cut:
        screen.line("Some fields are not shown. Add --json to list more fields.", "dim")


def _print_features(screen: Screen, record: ShownRecord) -> None:
    lines = [(shortened(key, 100), *rest) for key, *rest in feature_rows(record)]
    if lines:
        screen.table(["key", "type", "values"], lines[:MOST_KEYS], "krl")
    else:
        screen.line("This record has no features.")
    if rest := len(lines[MOST_KEYS:]):
        screen.line(f"... and {counted(rest, 'more key')}. Add --json to list every key.", "dim")


def _print_boxes(screen: Screen, record: ShownRecord, boxes: tuple[ShownBox, ...]) -> None:
    faulty = {hit.object for hit in record.hits}
    most = MOST_BOXES if record._every_box else BOXES_WITH_A_HIT
    rows = [
        (
            f"{'> ' if box.object in faulty else ''}{box.object}",
            "" if box.class_id is None else str(box.class_id),
            shortened(box.class_text or "", 40),
            *(
                coordinate if isinstance(coordinate, str) else f"{coordinate:.6g}"
                for coordinate in (box.xmin, box.ymin, box.xmax, box.ymax)
            ),
        )
        for box in boxes
        if box.object < most or box.object in faulty
    ]
    if rows:
        screen.table(["box", "id", "class", "xmin", "ymin", "xmax", "ymax"], rows, "rrlrrrr")
    elif not record._box_count:
        screen.line("This record has no boxes.")
    if rest := len(boxes) - len(rows):
        flag = "--json" if record._every_box else "--boxes"
        screen.line(f"... and {counted(rest, 'more box')}. Add {flag} to list more.", "dim")
    if rest := record._box_count - len(boxes):
        screen.line(
            f"{counted(rest, 'box')} cannot be listed, because coordinates are missing or "
            "are not floats, or because the record has too many boxes.",
            "dim",
        )


def print_damage(screen: Screen, damage: ShownDamage) -> None:
    title = printable(f"{damage.path} record {damage.record}: {damage.kind}")
    place = f" (offset {damage.offset}, {byte_size(damage.bytes)})"
    screen.show(Text.assemble((title, "bold red"), (place, "dim")), wrap=False)
    error = damage.tensorflow_error
    reaction = f'fails with "{error}"' if error else "stops here without an error"
    label = "Problem" if damage.kind == "not-example" else "Damage"
    screen.labelled([(label, damage.message), ("TensorFlow", reaction)])
    screen.show()
