"""Messages about a systematic box error, and the commands that fix or draw it."""

from __future__ import annotations

from fastscan._check.analysis.box_formats import SystematicError, own_form
from fastscan._check.context import ScannedSplit
from fastscan._check.violation import COUNT, HAVE, Violation, by_count
from fastscan._scan.box_formats import FORMS, BoxFormat
from fastscan._scan.tally import Occurrence
from fastscan._words import counted, listed, shell_word, undashed

# These rules add no information when all boxes of a split are in the wrong format.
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
_CONVERT_AGAIN = (
    "The correct values cannot be recovered from the records. Correct the converter and run it "
    "again."
)


def what_is_wrong(split: ScannedSplit, error: SystematicError) -> str:
    fits, whose = error.fits, f"The {COUNT} of the {split.label} split"
    if error.kind == "truncated":
        return (
            f"{whose} {HAVE} only the coordinates 0 and 1. The converter probably used integer "
            "division."
        )
    if error.copied:
        names = FORMS[own_form(split.summary)].split(", ")
        first, second = (names[at] for at in error.copied.columns)
        return (
            f"{whose} {HAVE} one column copied over another: {first} and {second} are equal in "
            f"{error.copied.boxes:,} of {counted(fits.boxes, 'distinct box')}."
        )
    if error.kind == "tie":
        return (
            f"{whose} {by_count('fits', 'fit')} several box formats equally well: {_named(error)}."
        )
    box_format = error.formats[0]
    verb = by_count("is", "are") if error.is_certain else "may be"
    return (
        f"{whose} {verb} stored as {box_format.words}. The expected format is "
        f"{FORMS[own_form(split.summary)]} with values from 0 to 1. {_evidence(error)}"
    )


def _evidence(error: SystematicError) -> str:
    fits = error.fits
    fit, plain = fits.formats[error.formats[0]], fits.plain
    said = (
        f"After conversion, {fit.inside:,} of {fits.boxes:,} distinct boxes lie inside their images"
    )
    if plain.inside < fit.inside:
        said += f", compared with {plain.inside:,} without conversion"
    else:
        wide, narrow = (
            " by ".join(f"{side:.0%}" for side in compared_fit.reach)
            for compared_fit in (fit, plain)
        )
        said += f" and together span {wide} of the image, compared with {narrow} without conversion"
    if fit.confirmed > plain.confirmed:
        said += (
            f". The conversion also makes {fit.confirmed:,} of {fits.witnessed:,} boxes match "
            f"their masks or keypoints, compared with {plain.confirmed:,} without it"
        )
    return f"{said}."


def _named(error: SystematicError) -> str:
    names = [f"{box_format} ({box_format.words})" for box_format in error.formats]
    return listed(names, _CANDIDATES_NAMED)


def with_fix(violation: Violation, split: ScannedSplit, error: SystematicError) -> Violation:
    """Replace the violation's usual fix, which would only hide the systematic error."""
    if error.kind != "named":
        return violation._replace(fix=_decline(split, error), repair=None)
    fix = "Correct the converter, or convert the stored values to normalised corners."
    fix += _x_first(split, error.swapped) if error.swapped else ""
    return violation._replace(fix=fix, repair=tuple(box_format_flags(split)))


def _x_first(split: ScannedSplit, swapped: BoxFormat) -> str:
    return (
        " This assumes that x comes first, but the values fit equally well with y first. The "
        "first command below draws the boxes with y first. If those boxes match the objects, run "
        f"`fastscan fix` with --boxes-as {swapped}.\n  {_show(split, swapped)}"
    )


def if_y_fits_first(split: ScannedSplit) -> str:
    """Return extra advice if pixel corners fit equally well with y first, or else ""."""
    fits, swapped = split.fits, BoxFormat("yxyx", "pixels")
    fit = fits.formats[swapped]
    ties = fit.inside >= fits.plain.inside > 0 and fit.digest != fits.plain.digest
    unknown = ties and fit.confirmed >= fits.plain.confirmed and own_form(split.summary) == "xyxy"
    return _x_first(split, swapped) if unknown else ""


def names_of(split: ScannedSplit) -> list[str]:
    """Return the names that `--boxes-as` accepts for a split. The first is unique to it."""
    others = [other.label for other in split.context.of_role(split.role) if other is not split]
    if not others:
        return [split.role, split.label]
    # `eval` always means every evaluation split, whereas `train` beside `trainval` means one.
    own = "eval-1" if split.label == "eval" else split.label
    return [own] if split.role == "train" and "train" in others else [own, split.role]


def box_format_flags(split: ScannedSplit) -> list[str]:
    """Return flags that fix all splits at once, because a partly fixed copy is useless."""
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
    """Return the note that explains why `fix` did not change the boxes of a split."""
    cause = (
        "The errors follow a pattern, so the converter is wrong."
        if error.is_certain
        else "The errors look systematic, so the converter may be wrong."
    )
    return (
        f"The boxes of the {split.label} split were not changed. {cause} Sorting corners, "
        "clipping or removing boxes would only hide that bug."
    )


def _decline(split: ScannedSplit, error: SystematicError) -> str:
    if error.kind in ("copied", "truncated"):
        return _CONVERT_AGAIN
    own = BoxFormat(own_form(split.summary))
    if_isolated = (
        f"If the format is correct and these are isolated errors, `fastscan fix --boxes-as {own}` "
        "repairs them."
    )
    if error.kind == "unnamed":
        return (
            "So many boxes are invalid that the converter is probably wrong, but no known box "
            "format explains all of them. Repairing them one by one would hide that bug. Correct "
            "the converter. If the records come from several sources, check each source "
            f"separately. {if_isolated}"
        )
    why = {
        "tie": "The values alone do not show which format is correct.",
        "suspected": "The boxes may be correct as stored, but they also fit the format "
        f"{_named(error)}.",
        "too-few": "The converter may have used the wrong box format, but with only "
        f"{counted(error.fits.boxes, 'distinct box')} this is not certain. The values fit "
        f"{_named(error)}. {if_isolated}",
        "other-frame": f"The boxes fit the format {_named(error)}. However, they may have been "
        "drawn on a rotated photo, or on a photo with the width and height stored in the records.",
    }[error.kind]
    # Skip plain pixels in a tie, because `show` draws that format by default.
    first = next(
        (box_format for box_format in error.formats if box_format != BoxFormat(own.form, "pixels")),
        own,
    )
    return (
        f"{why} Draw a record in each possible format. Then pass the format whose boxes match the "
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
