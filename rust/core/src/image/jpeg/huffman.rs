//! Huffman tables, and reading one code at a time.

pub const LONGEST_CODE: usize = 16;
pub const WORD_BITS: usize = 57;
/// Codes up to this length are found by one look-up.
const SHORT: usize = 9;

/// At least `WORD_BITS` bits from a bit position on, and zeros beyond the data.
#[inline(always)]
pub fn word(data: &[u8], at: u32) -> u64 {
    let byte = (at / 8) as usize;
    let word = data.get(byte..byte + 8).and_then(|it| it.try_into().ok()).unwrap_or([0; 8]);
    u64::from_be_bytes(word) << (at % 8)
}

#[inline(always)]
pub fn peek(data: &[u8], at: u32) -> u32 {
    (word(data, at) >> 32) as u32
}

/// The number that `count` bits spell, for at most 32 of them.
pub fn number(data: &[u8], at: u32, count: u32) -> u32 {
    (u64::from(peek(data, at)) << count >> 32) as u32
}

/// A table as a file states it: how many codes there are of each length, and their symbols.
#[derive(Clone)]
pub struct Definition {
    pub counts: [u8; LONGEST_CODE],
    pub symbols: Vec<u8>,
}

impl Definition {
    /// The example tables of the standard, which libjpeg assumes for frames of Motion JPEG.
    pub fn standard_dc(index: usize) -> Option<Self> {
        let counts = match index {
            0 => [0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0],
            1 => [0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0],
            _ => return None,
        };
        Some(Self { counts, symbols: (0..12).collect() })
    }

    pub fn standard_ac(index: usize) -> Option<Self> {
        let (counts, frequent) = match index {
            0 => (
                [0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125],
                "01020300041105122131410613516107227114328191a1082342b1c11552d1f02433627282",
            ),
            1 => (
                [0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119],
                "000102031104052131061241510761711322328108144291a1b1c109233352f0156272d1\
                 0a162434e125f1",
            ),
            _ => return None,
        };
        let frequent = hex::decode(frequent).ok()?;
        let rare = (0..=u8::MAX).filter(|it| matches!(it & 15, 1..=10) && !frequent.contains(it));
        Some(Self { counts, symbols: frequent.iter().copied().chain(rare).collect() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Code {
    pub length: u8,
    pub symbol: u8,
}

pub struct Table {
    /// In ascending order, which is also by length.
    pub codes: Vec<Code>,
    /// Length and symbol, by the next bits. The length is 0 for a longer code.
    short: Box<[(u8, u8); 1 << SHORT]>,
    /// For each length, the least 16 bits that are beyond its codes, and how many codes lie below.
    ends: [(u32, usize); LONGEST_CODE + 1],
}

impl Table {
    /// `None` where libjpeg refuses the table: its codes do not fit, or one is all ones.
    pub fn new(definition: &Definition) -> Option<Self> {
        let mut table = Self {
            codes: Vec::with_capacity(definition.symbols.len()),
            short: Box::new([(0, 0); 1 << SHORT]),
            ends: Default::default(),
        };
        let (mut symbols, mut start) = (definition.symbols.iter(), 0);
        for (length, &count) in (1..).zip(&definition.counts) {
            for &symbol in symbols.by_ref().take(count.into()) {
                let end = start + (1 << (LONGEST_CODE - length));
                if end > usize::from(u16::MAX) {
                    return None;
                }
                if length <= SHORT {
                    let unused = LONGEST_CODE - SHORT;
                    table.short[start >> unused..end >> unused].fill((length as u8, symbol));
                }
                table.codes.push(Code { length: length as u8, symbol });
                start = end;
            }
            table.ends[length] = (start as u32, table.codes.len());
        }
        Some(table)
    }

    /// The length and the symbol of the code that `bits` start with.
    #[inline(always)]
    pub fn decode(&self, bits: u32) -> Option<(u32, u32)> {
        match self.short[(bits >> (32 - SHORT)) as usize] {
            (0, _) => self.decode_long(bits >> LONGEST_CODE),
            (length, symbol) => Some((length.into(), symbol.into())),
        }
    }

    #[cold]
    #[inline(never)]
    fn decode_long(&self, bits: u32) -> Option<(u32, u32)> {
        let length = SHORT + 1 + self.ends[SHORT + 1..].iter().filter(|it| it.0 <= bits).count();
        let (start, below) = self.ends[length - 1];
        let rank = (bits - start) >> LONGEST_CODE.checked_sub(length)?;
        Some((length as u32, self.codes[below + rank as usize].symbol.into()))
    }

    /// The difference that a block's first code states, and the position after it.
    #[inline(always)]
    pub fn difference(&self, data: &[u8], at: u32) -> Option<(i32, u32)> {
        let bits = peek(data, at);
        let (length, size) = self.decode(bits)?;
        // A number that starts with 0 is negative, and has its bits inverted.
        let sign = !(bits << length) as i32 >> 31;
        let magnitude = (u64::from(bits << length ^ sign as u32) << size >> 32) as i32;
        Some(((magnitude ^ sign) - sign, at + length + size))
    }
}
