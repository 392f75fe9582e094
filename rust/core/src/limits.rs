//! A bound for each thing that input can inflate. `docs/performance.md` says what happens past each.

/// The longest payload that is read.
pub const RECORD_BYTES: u64 = tfrecord::MAX_PAYLOAD_BYTES;
/// The most pixels in a mask that is measured, or in an image that is decoded.
pub const PIXELS: u64 = 1 << 28;
/// Distinct (id, text) pairs.
pub const CLASSES: usize = 100_000;
/// Distinct feature keys.
pub const KEYS: usize = 10_000;
/// Distinct values that are counted exactly, over all keys.
pub const DISTINCT: usize = 1 << 17;
/// The least and the most that one key gets of those.
pub const DISTINCT_PER_KEY: (usize, usize) = (16, 1024);
/// Distinct image or mask dimensions.
pub const SIZES: usize = 50_000;
/// Distinct combinations of list types and lengths.
pub const SHAPES: usize = 10_000;
/// Records that are compared with each other to find duplicates.
pub const FINGERPRINTS: usize = 10_000_000;
/// Memory for the hashes, boxes and names by which a split's edited copies are found.
pub const APPEARANCE_BYTES: usize = 1 << 30;
/// Images whose decoding `fix` remembers from one pass to the next.
pub const DECODED_IMAGES: usize = 7_000_000;
/// Boxes of one record that are compared with those of a possible copy.
pub const BOXES_PER_APPEARANCE: usize = 4096;
/// Damaged spans listed for one file. All are counted.
pub const DAMAGE_LISTED: usize = 100;
/// Bytes kept of a key, a class text or an image name.
pub const TEXT_BYTES: usize = 1024;
/// Masks measured in one record.
pub const MASKS_PER_RECORD: usize = 100_000;
/// Boxes from which a wrong box format is recognised, and on which other anchors are tried.
pub const SAMPLED_BOXES: usize = 2048;
/// Up to this many boxes of one class in one image are not counted as a group.
pub const FEW_OF_A_CLASS: usize = 10;
/// The largest annotation file. It is held in memory while it is read.
pub const ANNOTATION_BYTES: u64 = 2 << 30;
/// Problems of a conversion that are listed. All are counted.
pub const PROBLEMS_LISTED: usize = 100_000;
/// Distinct keypoints, for each of which every object has a place.
pub const KEYPOINTS: usize = 1024;
