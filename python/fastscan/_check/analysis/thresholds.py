"""The thresholds that `box_formats` uses. See ARCHITECTURE.md for the method."""

# Real annotations contain isolated errors, so a format does not need to fit every box.
NEARLY, INSIDE = 0.98, 0.9
# Errors are systematic if they exceed this proportion and there are at least a few.
MANY, A_FEW = 0.15, 5
ENOUGH_BOXES, ENOUGH_WITNESSES = 12, 3
# Logarithms of how much likelier one format makes the boxes' span than another.
SOME_EVIDENCE, CLEAR_EVIDENCE = 3, 12
# The share of masks or keypoints that must agree with their boxes to confirm a format.
CONFIRMED_SHARE = 0.8
# A format wins by its misfits if the other has this many times as many, and this many more.
MISFIT_FACTOR, MISFIT_MARGIN = 4, 3
# With at least this many boxes, a small proportion of invalid ones counts as isolated errors.
BOXES_TO_ASSUME_ISOLATED = 20
# Valid boxes take another split's format only if they are too many to fit it by chance.
BOXES_TO_FOLLOW_HINT = 8
# No object is smaller than a pixel, so dividing twice shows in very few boxes.
BOXES_TO_SHOW_TWICE = 2
# One source has a wrong format if a single format explains this many invalid boxes.
BOXES_OF_ONE_SOURCE = 10
# Boxes were divided by too small a size if this many, and this share, pass only the far edges.
BOXES_PAST_FAR_EDGES, SHARE_PAST_FAR_EDGES = 8, 0.05
# Columns can be equal by chance. The less else is wrong, the more distinct values they need.
VALUES_IF_MISPLACED, VALUES_IF_VALID = 10, 20

# Reach is how far the boxes extend along an axis, in normalised coordinates.
# Any large numbers fit a large enough scale, and any small ones fit pixels, but reach little.
LEAST_REACH, LEAST_SCALED_REACH, LEAST_REACH_OF_ONE_SOURCE = 0.1, 0.4, 0.5
# Boxes that reach this far come up to the image's edge, or most of the way to it.
FULL_REACH, WIDE_REACH = 0.95, 0.8
# Pixels fall short of a scale that fills an axis if they reach less than this share of its reach.
SHORTER_REACH = 0.9
# An unconfirmed format is still suggested if it reaches this on both axes, and widely on one.
PLAUSIBLE_REACH = 0.6

# Valid boxes may store width and height if they then reach this far and few end at the edge.
REACH_AS_SIZES, MOST_AT_EDGE = 0.85, 0.75
# That is confirmed with this many boxes, of which this many end at the edge on each axis.
BOXES_TO_CONFIRM_SIZES, AT_EDGE_TO_CONFIRM_SIZES = 40, 8
# If the reach of the minima plus that of the maxima is below this, any corners also fit as sizes.
LEAST_JOINT_REACH = 1.1
# They may be centres if the stored minima stay below the first, and the maxima reach the second.
MOST_REACH_OF_CENTRES, LEAST_REACH_OF_SIZES = 0.8, 0.75

# Ratios of the areas that the boxes span under two formats. Below the first, a ratio says nothing.
# Below the second, it needs full reach. From the third on, it is decisive at any reach.
SLIGHT_RATIO, LARGE_RATIO, DECISIVE_RATIO = 1.5, 4, 100
# The same for the minima: a reversed format loses if it crowds them into a third of each axis.
CROWDED_MINIMA_RATIO = 9
# Boxes keep to a part of the image if the logarithm of the odds against their span passes this
# base, and one more for each so many boxes, since real boxes seldom fill the image exactly.
CONFINED_EVIDENCE, BOXES_PER_ALLOWANCE = 6, 20
# Keeps an area of zero out of divisions and logarithms.
LEAST_AREA = 1e-12
