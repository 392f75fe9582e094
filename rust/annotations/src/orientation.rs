//! EXIF orientation: how the stored pixels of an image relate to the upright picture.

/// To show the image upright, the axes are swapped first, and then mirrored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Orientation {
    exchanges: bool,
    mirrors: [bool; 2],
}

impl Orientation {
    /// The image is stored upright.
    pub const UPRIGHT: Self = Self { exchanges: false, mirrors: [false; 2] };

    pub fn from_exif(value: u8) -> Self {
        let mirrors = [matches!(value, 2 | 3 | 6 | 7), matches!(value, 3 | 4 | 7 | 8)];
        Self { exchanges: matches!(value, 5..=8), mirrors }
    }

    /// Converts the stored size to the upright size, or the reverse.
    pub fn size(self, size: (u32, u32)) -> (u32, u32) {
        self.exchanged(size.into()).into()
    }

    /// Takes and returns normalised coordinates.
    pub fn to_upright(self, stored: [f64; 2]) -> [f64; 2] {
        self.mirrored(self.exchanged(stored))
    }

    /// Takes and returns normalised coordinates.
    pub fn to_stored(self, upright: [f64; 2]) -> [f64; 2] {
        self.exchanged(self.mirrored(upright))
    }

    /// For an upright picture of this size, a function from a pixel's column and row to its index
    /// among the stored pixels, which go row by row.
    pub fn stored_index(self, upright: (u32, u32)) -> impl Fn(usize, usize) -> usize {
        let mut steps = self.exchanged([1, self.size(upright).0 as isize]);
        let mut first = 0;
        for (axis, side) in [upright.0, upright.1].into_iter().enumerate() {
            if self.mirrors[axis] {
                first += (side as isize - 1) * steps[axis];
                steps[axis] = -steps[axis];
            }
        }
        move |column, row| (first + column as isize * steps[0] + row as isize * steps[1]) as usize
    }

    fn exchanged<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.exchanges { [y, x] } else { [x, y] }
    }

    fn mirrored(self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| if self.mirrors[axis] { 1.0 - point[axis] } else { point[axis] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_and_points_follow_the_exif_standard() {
        // The stored image has the rows "abc" and "def". These are the rows of the upright one.
        let pictures = [
            "abc def", "cba fed", "fed cba", "def abc", "ad be cf", "da eb fc", "fc eb da",
            "cf be ad",
        ];
        for (value, picture) in (1..).zip(pictures) {
            let orientation = Orientation::from_exif(value);
            let size = orientation.size((3, 2));
            let stored_index = orientation.stored_index(size);
            for (row, letters) in picture.split(' ').enumerate() {
                for (column, letter) in letters.bytes().enumerate() {
                    let index = usize::from(letter - b'a');
                    assert_eq!(stored_index(column, row), index, "orientation {value}");
                    let centre = |pixel: usize, side: u32| (pixel as f64 + 0.5) / f64::from(side);
                    let upright = [centre(column, size.0), centre(row, size.1)];
                    let stored = [centre(index % 3, 3), centre(index / 3, 2)];
                    let narrow = |point: [f64; 2]| point.map(|value| value as f32);
                    assert_eq!(narrow(orientation.to_stored(upright)), narrow(stored));
                    assert_eq!(narrow(orientation.to_upright(stored)), narrow(upright));
                }
            }
        }
    }
}
