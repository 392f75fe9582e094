//! The log of a conversion. A problem is something that could not be converted as it is, and a
//! note is a decision that was made on the user's behalf.

use std::collections::BTreeMap;

use fastscan_core::limits::PROBLEMS_LISTED;
use serde::Serialize;

const EXAMPLES: usize = 3;

/// How often a note applies, and the first few things that it applies to.
#[derive(Default, Serialize)]
pub struct Occurrences {
    pub count: u64,
    examples: Vec<String>,
}

/// Counts all problems, and lists those with the lowest positions, however the work was split.
pub struct Log<Position, Problem, Note> {
    problems: Vec<(Position, Problem)>,
    pub problem_count: u64,
    pub notes: BTreeMap<Note, Occurrences>,
}

impl<Position, Problem, Note> Default for Log<Position, Problem, Note> {
    fn default() -> Self {
        Self { problems: Vec::new(), problem_count: 0, notes: BTreeMap::new() }
    }
}

impl<Position: Ord, Problem, Note: Ord> Log<Position, Problem, Note> {
    pub fn add_problem(&mut self, position: Position, problem: Problem) {
        self.problem_count += 1;
        self.problems.push((position, problem));
        self.bound_memory();
    }

    /// Counts one occurrence, with an example.
    pub fn note(&mut self, note: Note, example: impl FnOnce() -> String) {
        let occurrences = self.notes.entry(note).or_default();
        occurrences.count += 1;
        if occurrences.examples.len() < EXAMPLES {
            occurrences.examples.push(example());
        }
    }

    /// Counts any number of occurrences, without an example.
    pub fn count_note(&mut self, note: Note, count: usize) {
        if count > 0 {
            self.notes.entry(note).or_default().count += count as u64;
        }
    }

    pub fn append(&mut self, later: Self) {
        self.problem_count += later.problem_count;
        self.problems.extend(later.problems);
        self.bound_memory();
        for (note, Occurrences { count, examples }) in later.notes {
            let own = self.notes.entry(note).or_default();
            own.count += count;
            own.examples.extend(examples);
            own.examples.truncate(EXAMPLES);
        }
    }

    /// Returns the problems sorted by position. Problems at the same position stay in the order in
    /// which they were found.
    pub fn listed_problems(&mut self) -> &mut Vec<(Position, Problem)> {
        self.problems.sort_by(|one, other| one.0.cmp(&other.0));
        self.problems.truncate(PROBLEMS_LISTED);
        &mut self.problems
    }

    fn bound_memory(&mut self) {
        if self.problems.len() >= 2 * PROBLEMS_LISTED {
            self.listed_problems();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_first_problems_are_listed_and_all_are_counted() {
        let total = 3 * PROBLEMS_LISTED;
        let mut logs: [Log<usize, (), ()>; 2] = Default::default();
        for position in (0..total).rev() {
            logs[usize::from(position % 7 == 0)].add_problem(position, ());
        }
        let [mut whole, part] = logs;
        whole.append(part);
        assert_eq!(whole.problem_count, total as u64);
        assert!(whole.listed_problems().iter().map(|problem| problem.0).eq(0..PROBLEMS_LISTED));
    }
}
