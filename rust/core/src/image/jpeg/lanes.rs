//! Walks several stretches of a sequential scan in turn, several symbols a step.
//!
//! One walk waits for each look-up before it can start the next, so independent walks cost little
//! more than one. A lane may start in the middle of a code: Huffman codes fall into step.

use super::huffman::{Code, Table, word};
use super::sequential::{COEFFICIENTS, Codes, advance};

pub const LANES: usize = 4;
/// A step passes every symbol whose code lies within this many bits.
const WINDOW: usize = 12;
const WINDOWS: usize = 1 << WINDOW;
/// A turn is two steps of a lane, which share one word.
const MOST_BITS_A_TURN: u32 = 64;
/// A byte then counts the blocks of a round.
const MOST_TURNS_A_ROUND: u32 = 127;
/// Two for each component: from a block's start, and from within it.
const TABLES: usize = 8;

/// A leap holds its bits in the low byte, and the coefficients that it covers in the high one.
type Leap = u16;
/// Added to the coefficients by the end of a block, which also counts as one of them.
const ENDS: u32 = 128;

/// A state holds the coefficient in its lowest byte, the block of the cycle in the next, and the
/// offset of its table of leaps in the high half.
type State = u32;
/// For a leap over the block's end or a long code, which are taken one symbol at a time.
const NO_STATE: State = State::MAX;
const STATES: usize = 16 << 8;

#[derive(Default)]
pub struct Lane {
    /// Where the lane set out.
    pub from: u32,
    /// The first block after the last impossible code.
    pub sound_from: usize,
    /// Where it took blocks to start, the first being the first of the cycle.
    pub starts: Vec<u32>,
}

struct Tables {
    leaps: [Leap; TABLES * WINDOWS],
    /// By the low half of a state plus the coefficients of a leap.
    states: [State; STATES],
    /// The leaps within a block for each narrower window, those of `n` bits from `1 << n` on.
    narrower: [Leap; 2 * WINDOWS],
    first: State,
}

pub struct Lanes {
    tables: Box<Tables>,
    /// The DC and AC codes that each pair of leap tables was built from. Most files repeat them.
    built_from: [(Vec<Code>, Vec<Code>); TABLES / 2],
    lanes: [Lane; LANES],
}

impl Default for Lanes {
    fn default() -> Self {
        let (leaps, narrower) = ([0; TABLES * WINDOWS], [0; 2 * WINDOWS]);
        let tables = Box::new(Tables { leaps, states: [NO_STATE; STATES], narrower, first: 0 });
        Self { tables, built_from: Default::default(), lanes: Default::default() }
    }
}

impl Lanes {
    pub fn prepare(&mut self, cycle: &[Codes]) {
        let (mut selectors, mut offsets) = (Vec::new(), Vec::new());
        for codes in cycle {
            let pair =
                selectors.iter().position(|&it| it == codes.selectors).unwrap_or_else(|| {
                    selectors.push(codes.selectors);
                    selectors.len() - 1
                });
            let (offset, (dc, ac)) = (2 * WINDOWS * pair, &mut self.built_from[pair]);
            if dc.is_empty() || *dc != codes.dc.codes || *ac != codes.ac.codes {
                self.tables.build_leaps(codes.dc, codes.ac, offset);
                dc.clone_from(&codes.dc.codes);
                ac.clone_from(&codes.ac.codes);
            }
            offsets.push(offset);
        }
        self.tables.build_states(&offsets);
    }

    /// Walks each stretch almost to its end, or until it has more than `most` blocks.
    pub fn run(
        &mut self,
        data: &[u8],
        cycle: &[Codes],
        stretches: [(u32, u32); LANES],
        most: usize,
    ) -> &[Lane] {
        let course = Course { tables: &self.tables, data, cycle, most };
        let mut stretches = stretches.into_iter();
        let mut runners = self.lanes.each_mut().map(|lane| {
            let (at, end) = stretches.next().unwrap_or_default();
            (lane.from, lane.sound_from) = (at, 0);
            lane.starts.clear();
            lane.starts.push(at);
            Runner { lane, at, end, state: course.tables.first }
        });
        course.run(runners.each_mut());
        runners.sort_unstable_by_key(|it| it.end - it.at);
        let [a, b, c, d] = &mut runners;
        course.run([b, c, d]);
        course.run([c, d]);
        for runner in [a, b, c, d] {
            course.run([runner]);
        }
        &self.lanes
    }
}

struct Runner<'a> {
    lane: &'a mut Lane,
    at: u32,
    end: u32,
    state: State,
}

/// What a step changes, kept small enough for registers.
struct Pace {
    at: u32,
    state: State,
    /// Blocks found in this round.
    count: u8,
}

/// What a lane finds in one round.
#[derive(Clone, Copy)]
struct Found {
    starts: [u32; 256],
    sound_from: Option<u8>,
}

struct Course<'a> {
    tables: &'a Tables,
    data: &'a [u8],
    cycle: &'a [Codes<'a>],
    most: usize,
}

impl Course<'_> {
    /// Steps the runners in turn until one of them is near its end.
    fn run<const N: usize>(&self, mut runners: [&mut Runner; N]) {
        let mut found = [Found { starts: [0; 256], sound_from: None }; N];
        loop {
            let room = |it: &&mut Runner| {
                if it.lane.starts.len() > self.most { 0 } else { it.end - it.at }
            };
            let bits = runners.iter().map(room).min().unwrap_or(0);
            match (bits / MOST_BITS_A_TURN).min(MOST_TURNS_A_ROUND) {
                0 => return,
                turns => self.round(&mut runners, turns, &mut found),
            }
        }
    }

    #[inline(never)]
    fn round<const N: usize>(
        &self,
        runners: &mut [&mut Runner; N],
        turns: u32,
        found: &mut [Found; N],
    ) {
        let mut paces = runners.each_ref().map(|it| Pace { at: it.at, state: it.state, count: 0 });
        for _ in 0..turns {
            let mut bits = [0; N];
            for lane in 0..N {
                let word = word(self.data, paces[lane].at);
                bits[lane] = self.step(word, &mut paces[lane], &mut found[lane]);
            }
            for lane in 0..N {
                self.step(bits[lane], &mut paces[lane], &mut found[lane]);
            }
        }
        for ((runner, pace), found) in runners.iter_mut().zip(paces).zip(found) {
            (runner.at, runner.state) = (pace.at, pace.state);
            if let Some(index) = found.sound_from.take() {
                runner.lane.sound_from = runner.lane.starts.len() + usize::from(index);
            }
            runner.lane.starts.extend(&found.starts[..pace.count.into()]);
        }
    }

    /// Returns the bits that are left.
    #[inline(always)]
    fn step(&self, mut bits: u64, pace: &mut Pace, found: &mut Found) -> u64 {
        let leap = self.tables.leap(pace.state, bits);
        let next = self.tables.after(pace.state, u32::from(leap >> 8));
        if next == NO_STATE {
            (pace.at, pace.state) = self.pass_symbol(pace.at, pace.state, pace.count, found);
            bits = word(self.data, pace.at);
        } else {
            (pace.at, pace.state) = (pace.at + u32::from(leap & 0xff), next);
            bits = bits.wrapping_shl(leap.into());
        }
        // Written at every step, and kept only at a block's start, to spare a branch.
        found.starts[usize::from(pace.count)] = pace.at;
        pace.count += u8::from(pace.state & 0xff == 0);
        bits
    }

    /// An impossible code ends its block, so that a lane that is out of step goes on.
    #[cold]
    fn pass_symbol(&self, at: u32, state: State, count: u8, found: &mut Found) -> (u32, State) {
        let (block, coefficient) = (state >> 8 & 0xff, state & 0xff);
        let passed = self.cycle[block as usize].pass_symbol(self.data, at, coefficient);
        if passed.is_none() {
            found.sound_from = Some(count);
        }
        let (at, next) = passed.unwrap_or((at + 1, COEFFICIENTS));
        (at, self.tables.after(state, next - coefficient))
    }
}

impl Tables {
    #[inline(always)]
    fn leap(&self, state: State, bits: u64) -> Leap {
        let window = (bits >> (64 - WINDOW)) as usize;
        self.leaps[((state >> 16) as usize + window) % (TABLES * WINDOWS)]
    }

    #[inline(always)]
    fn after(&self, state: State, coefficients: u32) -> State {
        self.states[(state + coefficients) as usize % STATES]
    }

    fn build_states(&mut self, offsets: &[usize]) {
        let start_of = |block: usize| (offsets[block] << 16 | block << 8) as State;
        for (block, states) in self.states.chunks_exact_mut(256).take(offsets.len()).enumerate() {
            let within = start_of(block) + ((WINDOWS as State) << 16);
            let next = start_of((block + 1) % offsets.len());
            for (sum, state) in (0..).zip(states) {
                *state = match sum {
                    _ if sum % ENDS > COEFFICIENTS => NO_STATE,
                    ..COEFFICIENTS => within + sum,
                    _ => next,
                };
            }
        }
        self.first = start_of(0);
    }

    fn build_leaps(&mut self, dc: &Table, ac: &Table, offset: usize) {
        let of_ac = |symbol| (symbol % 16, advance(symbol).unwrap_or(ENDS + 1));
        for width in 1..=WINDOW {
            let (narrower, leaps) = self.narrower.split_at_mut(1 << width);
            let long = if width == WINDOW { COEFFICIENTS } else { 0 };
            fill(&mut leaps[..1 << width], ac, of_ac, narrower, long);
        }
        let (from_start, from_within) = self.leaps[offset..][..2 * WINDOWS].split_at_mut(WINDOWS);
        fill(from_start, dc, |size| (size, 1), &self.narrower, COEFFICIENTS + 1);
        from_within.copy_from_slice(&self.narrower[WINDOWS..]);
    }
}

/// Each leap is a first symbol, which `meaning` turns into further bits and coefficients, plus the
/// leap for what is left of the window. A code longer than the window covers `long` coefficients.
fn fill(
    leaps: &mut [Leap],
    table: &Table,
    meaning: impl Fn(u32) -> (u32, u32),
    narrower: &[Leap],
    long: u32,
) {
    let (width, mut filled) = (leaps.len().ilog2(), 0);
    for &Code { length, symbol } in
        table.codes.iter().take_while(|it| u32::from(it.length) <= width)
    {
        let (size, coefficients) = meaning(symbol.into());
        let bits = u32::from(length) + size;
        let first = (coefficients << 8 | bits) as Leap;
        let windows = &mut leaps[filled..][..1 << (width - u32::from(length))];
        filled += windows.len();
        if bits >= width || coefficients > ENDS {
            windows.fill(first);
            continue;
        }
        let rests = &narrower[1 << (width - bits)..][..1 << (width - bits)];
        for windows in windows.chunks_exact_mut(rests.len()) {
            for (leap, &rest) in windows.iter_mut().zip(rests) {
                let fits = (first + rest) >> 8 & (ENDS as Leap - 1) <= COEFFICIENTS as Leap;
                *leap = if fits { first + rest } else { first };
            }
        }
    }
    leaps[filled..].fill((long << 8) as Leap);
}
