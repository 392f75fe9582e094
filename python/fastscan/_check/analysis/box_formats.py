"""Distinguishes systematic box errors from isolated ones. See ARCHITECTURE.md for the method."""

from __future__ import annotations

import math
from typing import Literal

from fastscan._check.analysis import thresholds
from fastscan._results.frozen import Frozen
from fastscan._results.layout import XYXY
from fastscan._scan.box_formats import BoxFormat, CopiedColumn, Fit, Fits
from fastscan._scan.observations import Observation
from fastscan._scan.summary import Summary

_X_FIRST = {"yxyx": "xyxy", "yxhw": "xywh", "cycxhw": "cxcywh", "yyxx": "xxyy"}
_SIZE_FORMS = ("xywh", "yxhw", "cxcywh", "cycxhw")
_REVERSED = ("x2y2x1y1", "x1y2x2y1", "x2y1x1y2")
_OUT_OF_RANGE: tuple[Observation, ...] = (
    "box-outside-above",
    "box-outside",
    "box-above",
    "box-below",
    "pixel-box-beyond-image",
)
_UNUSABLE: tuple[Observation, ...] = ("empty-box", "nan-box", "infinite-box")
_OTHER_FRAME: tuple[Observation, ...] = ("rotated", "rotated-with-size")
_OTHER_SIZE: tuple[Observation, ...] = ("size-wrong", "size-wrong-without-area")

Kind = Literal[
    "named", "tie", "copied", "truncated", "too-few", "suspected", "other-frame", "unnamed"
]


class SystematicError(Frozen):
    kind: Kind
    fits: Fits
    formats: tuple[BoxFormat, ...] = ()
    """The best format, or all candidates if none is clearly best."""
    swapped: BoxFormat | None = None
    """The same format with x and y swapped, if that fits equally well."""
    copied: CopiedColumn | None = None

    @property
    def is_certain(self) -> bool:
        """Whether the cause of the invalid boxes is known, and not only suspected."""
        return self.kind in ("named", "tie", "copied", "truncated")


def own_form(summary: Summary) -> str:
    """The form that the layout expects."""
    layout = summary.layout
    return "yxyx" if layout and "bbox" in layout.keys and layout.order != XYXY else "xyxy"


def find_systematic_error(
    summary: Summary, fits: Fits, hint: BoxFormat | None
) -> SystematicError | None:
    """Return the systematic error in the boxes of a split, or None.

    `hint` is the box format found in another split from the same converter.
    """
    if not fits.boxes:
        return None
    faults = _InvalidBoxes(summary)
    if fits.only_zeros_and_ones == fits.boxes and faults.empty >= max(
        faults.boxes / 2, thresholds.A_FEW
    ):
        return SystematicError(kind="truncated", fits=fits)
    plain = [BoxFormat(own_form(summary), unit) for unit in ("fractions", "pixels")]
    candidates = _candidates(fits, plain)
    if copied := _copied_column(fits, faults, candidates):
        return SystematicError(kind="copied", fits=fits, copied=copied)
    if _misfits(fits, fits.plain) - fits.empty <= (1 - thresholds.NEARLY) * fits.boxes:
        found = _despite_valid_boxes(fits, candidates, plain[1] if faults.in_pixels else None)
    else:
        found = _behind_faulty_boxes(fits, candidates, faults)
    if found is None and not _witnessed(fits, fits.plain):
        if faults.in_pixels and (scales := _scales_that_fill_an_axis(fits)):
            found = SystematicError(kind="tie", fits=fits, formats=(plain[1], *scales))
        elif summary.seen("box-overshoot") and (formats := _undoing_overshoot(fits, candidates)):
            found = SystematicError(kind="too-few", fits=fits, formats=formats)
    if found is None and faults.are_systematic(fits):
        found = SystematicError(kind="unnamed", fits=fits)
    if hint and hint not in plain and _fit_well(fits, hint) and _follows(fits, found, hint):
        found = SystematicError(kind="named", fits=fits, formats=(hint,))
    if found and found.kind == "named" and _in_another_frame(summary, found.formats[0]):
        return found._replace(kind="other-frame")
    return found


def fits_badly(fits: Fits, box_format: BoxFormat) -> bool:
    """Return whether a format leaves more invalid boxes than isolated errors would explain."""
    fit = fits.formats.get(box_format)
    return fit is not None and fit.nearly < (1 - thresholds.MANY) * fits.boxes


class _InvalidBoxes:
    """Counts over all boxes, where `Fits` has only a sample of the distinct ones."""

    def __init__(self, summary: Summary) -> None:
        def count(*observations: Observation) -> int:
            return sum(summary.seen(observation).count for observation in observations)

        self.boxes = summary.boxes
        self.inverted, self.empty = count("inverted-box"), count("empty-box")
        self.out_of_range, self.unusable = count(*_OUT_OF_RANGE), count(*_UNUSABLE)
        self.in_pixels = count("pixel-box") > 0

    @property
    def misplaced(self) -> int:
        return max(self.inverted, self.out_of_range)

    def are_systematic(self, fits: Fits) -> bool:
        worst = max(self.misplaced, self.unusable)
        if worst > self.boxes / 2 or (
            worst >= thresholds.A_FEW and worst > thresholds.MANY * self.boxes
        ):
            return True
        # Cropped objects cross all four edges. A wrong divisor affects only the two far edges.
        near, far = fits.plain.overshooting
        if not near and far >= max(
            thresholds.BOXES_PAST_FAR_EDGES, thresholds.SHARE_PAST_FAR_EDGES * fits.boxes
        ):
            return True
        # One of several sources may use a wrong format. Isolated errors would not all fit it.
        faulty = fits.boxes - fits.plain.nearly - fits.empty
        candidates = (
            fit
            for box_format, fit in fits.formats.items()
            if box_format.form in ("xywh", "cxcywh", "xxyy")
        )
        return faulty >= thresholds.BOXES_OF_ONE_SOURCE and any(
            fit.rescued >= thresholds.NEARLY * faulty
            and min(fit.reach) > thresholds.LEAST_REACH_OF_ONE_SOURCE
            for fit in candidates
        )


def _misfits(fits: Fits, fit: Fit) -> int:
    return fits.boxes - fit.inside


def _far_more(misfits: int, other_misfits: int) -> bool:
    return misfits >= thresholds.MISFIT_FACTOR * other_misfits + thresholds.MISFIT_MARGIN


def _fit_well(fits: Fits, box_format: BoxFormat) -> bool:
    fit = fits.formats[box_format]
    return (
        fit.nearly >= thresholds.NEARLY * fits.boxes
        and fit.inside >= thresholds.INSIDE * fits.boxes
    )


def _candidates(fits: Fits, plain: list[BoxFormat]) -> dict[BoxFormat, Fit]:
    """The formats that fit, without those that give the same boxes as an earlier one."""
    found: dict[BoxFormat, Fit] = {}
    for box_format, fit in fits.formats.items():
        scaled = box_format.unit in ("percent", "permille")
        spans = (
            min(fit.reach) >= thresholds.LEAST_SCALED_REACH
            if scaled
            else max(fit.reach) >= thresholds.LEAST_REACH
        )
        # Prefer the layout's own axis order, unless the swapped order fits better.
        own = fits.formats.get(BoxFormat(plain[0].form, box_format.unit), fit)
        swaps_axes = box_format.form in ("xyxy", "yxyx") and box_format.unit in (
            "fractions",
            "pixels",
        )
        idle = swaps_axes and fit.inside <= own.inside and fit.confirmed <= own.confirmed
        known = [fits.plain.digest, *(earlier.digest for earlier in found.values())]
        if spans and _fit_well(fits, box_format) and not idle and fit.digest not in known:
            found[box_format] = fit
    return found


def _copied_column(
    fits: Fits, faults: _InvalidBoxes, candidates: dict[BoxFormat, Fit]
) -> CopiedColumn | None:
    faulty = max(faults.misplaced, faults.empty) > thresholds.MANY * faults.boxes
    for copied in fits.copied:
        # Equal width and height mean squares, unless most boxes are corners in a padded image.
        squares = (
            copied.columns == [2, 3]
            and any("w" in box_format.form for box_format in candidates)
            and faulty
            and not (
                fits.plain.inside > fits.boxes / 2 and _fits_by_padding(fits, BoxFormat("xywh"))
            )
        )
        needed = thresholds.VALUES_IF_MISPLACED if faults.misplaced else thresholds.VALUES_IF_VALID
        varied = copied.distinct_values >= (thresholds.A_FEW if faulty else needed)
        if copied.boxes >= thresholds.NEARLY * fits.boxes and varied and not squares:
            return copied
    return None


def _span_evidence(fits: Fits, wide: list[float], narrow: list[float]) -> float:
    """Return the log-likelihood ratio of boxes spanning `wide` rather than only `narrow`."""
    ratio = math.prod(wide) / max(math.prod(narrow), thresholds.LEAST_AREA)
    # Boxes that leave much of the image empty under both formats favour neither.
    against_span = fits.boxes * -math.log(min(max(math.prod(wide), thresholds.LEAST_AREA), 1))
    confined = (
        against_span > thresholds.CONFINED_EVIDENCE + fits.boxes / thresholds.BOXES_PER_ALLOWANCE
    )
    if ratio < (thresholds.LARGE_RATIO if confined else thresholds.SLIGHT_RATIO):
        return 0
    evidence = fits.boxes * math.log(ratio)
    # A scale is confirmed if some boxes reach its end and none exceed it.
    needed = thresholds.FULL_REACH if ratio < thresholds.LARGE_RATIO else thresholds.WIDE_REACH
    confirmed = min(wide) >= needed or ratio >= thresholds.DECISIVE_RATIO
    return evidence if confirmed else min(evidence, thresholds.CLEAR_EVIDENCE - 1)


def _witnessed(fits: Fits, fit: Fit) -> bool:
    return (
        fits.witnessed >= thresholds.ENOUGH_WITNESSES
        and fit.confirmed >= thresholds.CONFIRMED_SHARE * fits.witnessed
    )


def _follows(fits: Fits, found: SystematicError | None, hint: BoxFormat) -> bool:
    """Return whether a split that fits another split's wrong format has that error too."""
    if found:
        return found.kind != "named" or found.swapped is not None
    # Valid boxes rarely fit by chance, unless the error only swaps x and y.
    swaps_only = hint == BoxFormat("yxyx") or hint == BoxFormat("xyxy")
    return (
        fits.boxes >= thresholds.BOXES_TO_FOLLOW_HINT
        and not swaps_only
        and not _witnessed(fits, fits.plain)
    )


def _despite_valid_boxes(
    fits: Fits, candidates: dict[BoxFormat, Fit], in_pixels: BoxFormat | None
) -> SystematicError | None:
    """Return an error for boxes that are valid as stored only if other evidence shows one."""
    if _witnessed(fits, fits.plain):
        return None
    denied = fits.firmly_witnessed == fits.witnessed and fits.plain.confirmed < fits.witnessed / 2
    confirmed = {box_format: fit for box_format, fit in candidates.items() if _witnessed(fits, fit)}
    if denied and confirmed:
        return _choose(fits, confirmed)
    scaled = {
        box_format: fit
        for box_format, fit in candidates.items()
        if box_format.unit not in ("fractions", "crossed", "positional")
    }
    evidence = {
        box_format: _span_evidence(fits, fit.reach, fits.plain.reach)
        for box_format, fit in scaled.items()
    }
    wider = {
        box_format: fit
        for box_format, fit in scaled.items()
        if evidence[box_format] >= thresholds.SOME_EVIDENCE
    }
    if fits.boxes > 1 and any(
        box_format.unit != "pixels" and box_format.form in ("xyxy", "yxyx") for box_format in wider
    ):
        found = _choose(fits, wider)
        if found.kind == "named" and evidence[found.formats[0]] >= thresholds.CLEAR_EVIDENCE:
            return found
        if in_pixels:
            return SystematicError(kind="tie", fits=fits, formats=(in_pixels, *found.formats))
        return found if found.kind != "named" else found._replace(kind="too-few")
    return _sizes_of_large_objects(fits, candidates, in_pixels)


def _fits_by_padding(fits: Fits, box_format: BoxFormat) -> bool:
    """Return whether the format fits only because the boxes stay in the top left of the image.

    In padded images, the minimum and maximum of a box add up to 1 or less by coincidence.
    """
    joint_reach = map(sum, zip(fits.plain.reach, fits.plain.reach_of_minima, strict=True))
    return (
        box_format.form in _SIZE_FORMS
        and fits.boxes >= thresholds.BOXES_TO_ASSUME_ISOLATED
        and max(joint_reach) < thresholds.LEAST_JOINT_REACH
    )


def _scales_that_fill_an_axis(fits: Fits) -> tuple[BoxFormat, ...]:
    """Return the scaled formats in which the boxes fill one axis, as they do in padded images."""
    return tuple(
        box_format
        for box_format, fit in fits.formats.items()
        if box_format.form == "xyxy" and box_format.unit in ("percent", "permille")
        if fit.inside == fits.boxes
        and any(
            fit.near_the_start[axis]
            and fits.plain.near_the_start[axis]
            and fit.near_the_edge[axis]
            and fits.plain.reach[axis] < thresholds.SHORTER_REACH * fit.reach[axis]
            for axis in (0, 1)
        )
    )


def _undoing_overshoot(fits: Fits, candidates: dict[BoxFormat, Fit]) -> tuple[BoxFormat, ...]:
    """Return formats that explain an overshoot in a small split as division by the wrong side."""
    if fits.boxes >= thresholds.BOXES_TO_ASSUME_ISOLATED:
        return ()
    return tuple(
        box_format
        for box_format, fit in candidates.items()
        if box_format.unit == "positional" and fit.inside == fits.boxes >= thresholds.A_FEW
    )


def _sizes_of_large_objects(
    fits: Fits, candidates: dict[BoxFormat, Fit], in_pixels: BoxFormat | None
) -> SystematicError | None:
    """Detect widths and heights of large objects, which also look like valid corners.

    The evidence is that position plus size reaches the image edge but never exceeds it.
    """
    spanning = {
        box_format: fit
        for box_format, fit in candidates.items()
        if box_format.form in _SIZE_FORMS
        and not _fits_by_padding(fits, box_format)
        and fit.inside == fits.boxes >= thresholds.A_FEW
        and min(fit.reach) >= thresholds.REACH_AS_SIZES
        # Objects that are centred exactly add up to the edge as well.
        if min(fit.near_the_edge) <= max(thresholds.MOST_AT_EDGE * fits.boxes, thresholds.A_FEW)
        or "c" in box_format.form
        if box_format.unit in (("pixels", "percent") if in_pixels else ("fractions",))
    }
    touching_edges = {
        box_format: fit
        for box_format, fit in spanning.items()
        if min(fit.near_the_edge) >= thresholds.AT_EDGE_TO_CONFIRM_SIZES
    }
    if fits.boxes >= thresholds.BOXES_TO_CONFIRM_SIZES and any(
        box_format.form == "xywh" for box_format in touching_edges
    ):
        return _choose(fits, touching_edges)
    # Small objects in the middle of the image also fit as centres, but do not pass its middle.
    centred = (
        max(fits.plain.reach_of_minima) <= thresholds.MOST_REACH_OF_CENTRES
        and min(fits.plain.reach) >= thresholds.LEAST_REACH_OF_SIZES
    )
    formats = tuple(
        box_format
        for box_format in spanning
        if box_format.form == "xywh" or (box_format.form == "cxcywh" and centred)
    )
    if formats and in_pixels:
        return SystematicError(kind="tie", fits=fits, formats=(in_pixels, *formats))
    return SystematicError(kind="suspected", fits=fits, formats=formats) if formats else None


def _behind_faulty_boxes(
    fits: Fits, candidates: dict[BoxFormat, Fit], faults: _InvalidBoxes
) -> SystematicError | None:
    stored = _misfits(fits, fits.plain) - fits.empty
    if _witnessed(fits, fits.plain) and stored <= thresholds.MANY * fits.boxes:
        return None
    if faults.misplaced <= thresholds.MANY * faults.boxes and (
        fits.boxes >= thresholds.BOXES_TO_ASSUME_ISOLATED or not faults.misplaced
    ):
        # Boxes in one part of the image fit many formats, so isolated errors could pick the winner.
        candidates = {
            box_format: fit
            for box_format, fit in candidates.items()
            if _witnessed(fits, fit) or not _fits_by_padding(fits, box_format)
        }
        confirmed = {
            box_format: fit
            for box_format, fit in candidates.items()
            if _witnessed(fits, fit)
            or (min(fit.reach) >= thresholds.FULL_REACH and _far_more(stored, _misfits(fits, fit)))
        }
        possible = tuple(
            box_format
            for box_format, fit in candidates.items()
            if fit.inside == fits.boxes >= thresholds.A_FEW
            and min(fit.reach) >= thresholds.PLAUSIBLE_REACH
            and max(fit.reach) >= thresholds.WIDE_REACH
            if box_format.unit == "crossed" or not faults.in_pixels
        )
        if possible and not confirmed:
            return SystematicError(kind="too-few", fits=fits, formats=possible)
        candidates = confirmed
    return _choose(fits, candidates) if candidates else None


def _choose(fits: Fits, candidates: dict[BoxFormat, Fit]) -> SystematicError:
    left = {
        box_format: fit
        for box_format, fit in candidates.items()
        if not any(_beats(fits, other, box_format, candidates) for other in candidates)
    } or candidates
    y_first = {
        BoxFormat(_X_FIRST.get(box_format.form, ""), box_format.unit): box_format
        for box_format in left
    }
    formats = tuple(
        box_format
        for box_format in left
        if BoxFormat(_X_FIRST.get(box_format.form, ""), box_format.unit) not in left
    )
    enough = (
        thresholds.BOXES_TO_SHOW_TWICE if formats[0].unit == "twice" else thresholds.ENOUGH_BOXES
    )
    if fits.boxes < enough and not _witnessed(fits, left[formats[0]]):
        return SystematicError(kind="too-few", fits=fits, formats=formats)
    if fits.firmly_witnessed >= thresholds.ENOUGH_WITNESSES and all(
        fit.confirmed < fits.witnessed / 2 for fit in left.values()
    ):
        return SystematicError(kind="unnamed", fits=fits)
    # A format that misses by one box may be the correct one, with an isolated error.
    close = [
        box_format
        for box_format, fit in fits.formats.items()
        if box_format not in candidates
        and box_format.unit == formats[0].unit
        and box_format.form not in _X_FIRST
        if fit.nearly < thresholds.NEARLY * fits.boxes and _misfits(fits, fit) == 1
        if not _beats(fits, formats[0], box_format, fits.formats)
    ]
    if len(formats) > 1 or close:
        return SystematicError(kind="tie", fits=fits, formats=(*formats, *close))
    return SystematicError(
        kind="named", fits=fits, formats=formats, swapped=y_first.get(formats[0])
    )


def _beats(fits: Fits, one: BoxFormat, other: BoxFormat, all_fits: dict[BoxFormat, Fit]) -> bool:
    mine, theirs = all_fits[one], all_fits[other]
    if _witnessed(fits, mine) and theirs.confirmed <= mine.confirmed / 2:
        return True
    if _witnessed(fits, theirs) and mine.confirmed <= theirs.confirmed / 2:
        return False
    if _far_more(_misfits(fits, theirs), _misfits(fits, mine)):
        return True
    # Small widths and heights, read as minima, put the start of every box in one corner.
    if other.form in _REVERSED and one.form not in _REVERSED:
        ratio = math.prod(mine.reach_of_minima) / max(
            math.prod(theirs.reach_of_minima), thresholds.LEAST_AREA
        )
        return ratio >= thresholds.CROWDED_MINIMA_RATIO
    # A different form only shifts the span a little, which is no evidence. A unit scales it.
    wider = _span_evidence(fits, mine.reach, theirs.reach) >= thresholds.CLEAR_EVIDENCE
    return wider and one.unit != other.unit


def _in_another_frame(summary: Summary, box_format: BoxFormat) -> bool:
    """Return whether the boxes may have been drawn on a rotated or resized photo."""
    swaps_axes = box_format.form in _X_FIRST or box_format.unit == "crossed"
    sized = box_format.unit in ("pixels", "twice", "crossed", "positional")
    signs: list[Observation] = []
    if swaps_axes or sized:
        signs += _OTHER_FRAME
    if sized:
        signs += _OTHER_SIZE
    affected = sum(summary.seen(observation).records for observation in signs)
    return affected > (1 - thresholds.NEARLY) * summary.images
