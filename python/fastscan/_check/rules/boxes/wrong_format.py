"""What is said about a converter's mistake, and the commands that undo or show it."""

from __future__ import annotations

from fastscan._check.analysis.box_formats import SystematicError, own_form
from fastscan._check.context import ScannedSplit
from fastscan._check.violation import COUNT, Violation
from fastscan._scan.box_formats import FORMS, BoxFormat
from fastscan._scan.tally import Occurrence
from fastscan._words import counted, listed, shell_word, undashed

# Rules whose findings say nothing new in a split whose boxes are all wrong.
SYMPTOMS = (
    "pixel-coordinates",
    "box-out-of-range",
    "inverted-box",
    "empty-box",
    "duplicate-box",
    "mask-outside-box",
    "whole-image-box",
    "box-class-conflict",
    "swapped-keypoints",
)
_CANDIDATES_NAMED = 3
_CONVERT_AGAIN = "The true values are not in the records. Correct the converter, and run it again."


def what_is_wrong(split: ScannedSplit, error: SystematicError) -> str:
    fits, whose = error.fits, f"The {COUNT} of the {split.label} split"
    if error.kind == "truncated":
        return (
            f"{whose} have no coordinate but 0 or 1, as if the converter divided whole numbers "
            "and lost the fractions."
        )
    if error.copied:
        names = FORMS[own_form(split.summary)].split(", ")
        first, second = (names[at] for at in error.copied.columns)
        return (
            f"{whose} have one column copied over another: {first} and {second} are the same "
            f"number in {error.copied.boxes:,} of {fits.boxes:,} distinct boxes."
        )
    if error.kind == "tie":
        return f"{whose} can be read in several ways that fit equally well: {_named(error)}."
    box_format, verb = (
        error.formats[0],
        "hold" if error.is_certain else "may hold",
    )
    return (
        f"{whose} {verb} {box_format.words}, where {FORMS[own_form(split.summary)]} from 0 to 1 "
        f"belong. {_evidence(error)}"
    )


def _evidence(error: SystematicError) -> str:
    fits = error.fits
    fit, plain = fits.formats[error.formats[0]], fits.plain
    said = f"Read so, {fit.inside:,} of {fits.boxes:,} distinct boxes lie in their images"
    if plain.inside < fit.inside:
        said += f"; as stored, {plain.inside:,} do"
    else:
        wide, narrow = (
            " by ".join(f"{side:.0%}" for side in compared_fit.reach)
            for compared_fit in (fit, plain)
        )
        said += f" and span {wide} of them; as stored, they span {narrow}"
    if fit.confirmed > plain.confirmed:
        said += (
            f". {fit.confirmed:,} of {fits.witnessed:,} agree with their masks or keypoints, "
            f"against {plain.confirmed:,}"
        )
    return f"{said}."


def _named(error: SystematicError) -> str:
    names = [f"{box_format} ({box_format.words})" for box_format in error.formats]
    return listed(names, _CANDIDATES_NAMED)


def with_fix(violation: Violation, split: ScannedSplit, error: SystematicError) -> Violation:
    """Replaces a problem's cure, which would only hide the mistake."""
    if error.kind != "named":
        return violation._replace(fix=_decline(split, error), repair=None)
    fix = "Correct the converter, or turn the values into corners."
    fix += _x_first(split, error.twin) if error.twin else ""
    return violation._replace(fix=fix, repair=tuple(box_format_flags(split)))


def _x_first(split: ScannedSplit, twin: BoxFormat) -> str:
    return (
        " This takes x to come first, though y first fits as well. The first command draws that; "
        f"if its boxes are on their objects, give `fix` the flag --boxes-as {twin}."
        f"\n  {_show(split, twin)}"
    )


def if_y_fits_first(split: ScannedSplit) -> str:
    """For corners in pixels, which nothing shows to be in the layout's order."""
    fits, twin = split.fits, BoxFormat("yxyx", "pixels")
    fit = fits.formats[twin]
    ties = fit.inside >= fits.plain.inside > 0 and fit.digest != fits.plain.digest
    unknown = ties and fit.confirmed >= fits.plain.confirmed and own_form(split.summary) == "xyxy"
    return _x_first(split, twin) if unknown else ""


def names_of(split: ScannedSplit) -> list[str]:
    """What `--boxes-as` can call it. The first name is no other split's."""
    others = [other.label for other in split.context.of_role(split.role) if other is not split]
    if not others:
        return [split.role, split.label]
    # `eval` always means every evaluation split, whereas `train` beside `trainval` means one.
    own = "eval-1" if split.label == "eval" else split.label
    return [own] if split.role == "train" and "train" in others else [own, split.role]


def box_format_flags(split: ScannedSplit) -> list[str]:
    """One command cures every split, since a copy with one of them wrong is of no use."""
    named = {
        names_of(other)[0]: other.systematic_error.formats[0]
        for other in split.context.splits
        if other.systematic_error and other.systematic_error.kind == "named"
    }
    alike = {
        other.systematic_error.formats[:1] if other.systematic_error else ()
        for other in split.context.splits
        if other.boxes
    }
    if len(alike) == 1 and all(
        names_of(other)[0] in named for other in split.context.splits if other.boxes
    ):
        return ["--boxes-as", str(named[names_of(split)[0]])]
    return [
        word
        for name, box_format in named.items()
        for word in ("--boxes-as", f"{name}={box_format}")
    ]


def why_held(split: ScannedSplit, error: SystematicError) -> str:
    """For `fix`, which then leaves the boxes."""
    cause = "a converter's mistake" if error.is_certain else "more than slips"
    return (
        f"The boxes of the {split.label} split were left as they are. Their faults look like "
        f"{cause}, and ordering, clipping or removing boxes would only hide that."
    )


def _decline(split: ScannedSplit, error: SystematicError) -> str:
    if error.kind in ("copied", "truncated"):
        return _CONVERT_AGAIN
    own = BoxFormat(own_form(split.summary))
    if_slips = f"If they are true corners with slips, `fastscan fix --boxes-as {own}` repairs them."
    if error.kind == "unnamed":
        return (
            "So many faults point to the converter, yet no known mistake explains every box, and "
            "a repair would only hide the cause. Correct the converter; if the records have "
            f"several sources, check each by itself. {if_slips}"
        )
    why = {
        "tie": "The numbers cannot tell which is right.",
        "suspected": f"These may be true corners, but {_named(error)} fits as well.",
        "too-few": "This may be a converter's mistake, but "
        f"{counted(error.fits.boxes, 'distinct box')} cannot prove it. "
        f"What fits is {_named(error)}. {if_slips}",
        "other-frame": f"The boxes fit {_named(error)}, but they may have been drawn on a turned "
        "photo, or on one of the size that the records state.",
    }[error.kind]
    # Of a tie with plain pixels, `show` draws those unasked.
    first = next(
        (box_format for box_format in error.formats if box_format != BoxFormat(own.form, "pixels")),
        own,
    )
    return (
        f"{why} Draw a record under each reading, and give the one whose boxes are on their "
        f"objects to `fastscan fix --boxes-as`:\n  {_show(split, first)}"
    )


def first_occurrences(split: ScannedSplit) -> list[Occurrence]:
    return [at for _, at in split.summary.most_crowded]


def _show(split: ScannedSplit, box_format: BoxFormat) -> str:
    at = first_occurrences(split)[0]
    words = [
        "fastscan",
        "show",
        undashed(at.input.path),
        "--record",
        str(at.record),
        *split.context.layout_flags,
    ]
    return " ".join(map(shell_word, [*words, "--boxes-as", str(box_format), "--out", "look"]))
