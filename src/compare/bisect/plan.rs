//! Chooses the next version to try, from the outcomes so far alone.
//!
//! A history may break, recover and break again, so a boundary ends nothing: the versions past it
//! are sampled, densely near it and more thinly further on, and a good one starts another search.

use std::cmp::Reverse;
use std::ops::Range;

/// Skipped versions in one stretch, after which only its edges are searched.
const MOST_SKIPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Outcome {
    Good,
    Bad,
    Skipped,
}

/// An outcome for each version that was tried, oldest first.
type History = [Option<Outcome>];

pub(super) fn next(history: &History, all: bool) -> Option<usize> {
    let newest_untried = history.iter().rposition(Option::is_none)?;
    if all {
        return Some(newest_untried);
    }
    let newest = |outcome| history.iter().rposition(|one| *one == Some(outcome));
    let (good, bad) = (newest(Outcome::Good), newest(Outcome::Bad));
    if good.max(bad) < Some(newest_untried) && history.len() - newest_untried <= MOST_SKIPS {
        return Some(newest_untried);
    }
    // With nothing but skips above the newest good version, a newer one may lie among them.
    if let Some(above) = good.filter(|_| good > bad).and_then(|good| narrow(history, good + 1..history.len()))
    {
        return Some(above);
    }
    let (Some(good), Some(bad)) = (good, bad) else { return survey(history) };

    let breaks = changes(history, Outcome::Good);
    let narrowed = |(older, newer): &(usize, usize)| narrow(history, older + 1..*newer);
    // Where the newest version is good, the question is which one mended it.
    let cure = changes(history, Outcome::Bad).pop().filter(|_| good > bad);
    cure.iter().chain(breaks.iter().rev()).find_map(narrowed).or_else(|| {
        let &(good, bad) = breaks.last()?;
        look_past(history, bad).or_else(|| good.checked_sub(1).filter(|before| history[*before].is_none()))
    })
}

/// The neighbours among the verdicts where `from` gives way to its opposite, oldest first.
pub(super) fn changes(history: &History, from: Outcome) -> Vec<(usize, usize)> {
    let verdicts: Vec<usize> = (0..history.len()).filter(|at| is_verdict(history[*at])).collect();
    let pairs = verdicts.windows(2).map(|pair| (pair[0], pair[1]));
    pairs.filter(|(older, newer)| history[*older] == Some(from) && history[*newer] != Some(from)).collect()
}

fn is_verdict(outcome: Option<Outcome>) -> bool {
    matches!(outcome, Some(Outcome::Good | Outcome::Bad))
}

/// Looks for the outcome that has not been seen yet, and gives up after a few searches' worth of trials.
fn survey(history: &History) -> Option<usize> {
    if history[0].is_none() {
        return Some(0);
    }
    // The oldest releases often fail for reasons of their own, and the good ones lie just above them.
    let oldest_bad = history.iter().position(|one| *one == Some(Outcome::Bad));
    let budget = MOST_SKIPS + 2 * history.len().ilog2() as usize;
    oldest_bad.and_then(|bad| narrow(history, 0..bad)).or_else(|| {
        let has_budget = history.iter().flatten().count() < budget;
        middle_of_widest(gaps(history, 0..history.len())).filter(|_| has_budget)
    })
}

fn narrow(history: &History, span: Range<usize>) -> Option<usize> {
    let skips = history[span.clone()].iter().flatten().count();
    let at_edge = |gap: &Range<usize>| gap.start == span.start || gap.end == span.end;
    middle_of_widest(gaps(history, span.clone()).filter(|gap| skips < MOST_SKIPS || at_edge(gap)))
}

/// Wants a verdict on each of the next three versions, then on one of the next 2, 4, 8 and so on.
fn look_past(history: &History, bad: usize) -> Option<usize> {
    let mut widths = [1, 1, 1].into_iter().chain((1..).map(|power| 1 << power));
    let mut start = bad + 1;
    while start < history.len() {
        let window = start..history.len().min(start + widths.next()?);
        start = window.end;
        let seen = &history[window.clone()];
        let is_open = !seen.iter().copied().any(is_verdict) && seen.iter().flatten().count() < 2;
        if let Some(untried) = middle_of_widest(gaps(history, window)).filter(|_| is_open) {
            return Some(untried);
        }
    }
    None
}

/// The runs of untried versions in `span`.
fn gaps(history: &History, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = span.start;
    history[span].split(Option::is_some).filter_map(move |run| {
        let gap = start..start + run.len();
        start = gap.end + 1;
        (!gap.is_empty()).then_some(gap)
    })
}

fn middle_of_widest(gaps: impl Iterator<Item = Range<usize>>) -> Option<usize> {
    let widest = gaps.min_by_key(|gap| (Reverse(gap.len()), Reverse(gap.start)))?;
    Some((widest.start + widest.end - 1) / 2)
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    /// The newest good version that a search finds, and its number of trials.
    fn search(truth: &[Outcome]) -> (Option<usize>, usize) {
        let mut history = vec![None; truth.len()];
        while let Some(index) = next(&history, false) {
            assert_eq!(history[index].replace(truth[index]), None, "{truth:?}");
        }
        (history.iter().rposition(|one| *one == Some(Good)), history.iter().flatten().count())
    }

    fn runs(runs: &[(Outcome, usize)]) -> Vec<Outcome> {
        runs.iter().flat_map(|(outcome, length)| vec![*outcome; *length]).collect()
    }

    #[test]
    fn thirty_versions_with_a_false_boundary_and_a_skip_take_twenty_trials_wherever_those_lie() {
        let (mut histories, mut most) = (0, 0);
        for (good, false_run) in (1..26).flat_map(|good| (1..=3).map(move |length| (good, length))) {
            for (before, recovered) in (0..=2).flat_map(|before| (1..26).map(move |length| (before, length)))
            {
                let Some(bad) = 27_usize.checked_sub(good + false_run + recovered) else { continue };
                let mut truth = runs(&[(Good, good), (Bad, false_run), (Good, recovered), (Bad, bad + 2)]);
                // The skip lies before the last good version, after it, or after the first bad one.
                truth.insert(good + false_run + recovered + 1 - before, Skipped);
                let (found, trials) = search(&truth);
                // Three bad versions, a skip and a lone good one are past what sampling promises.
                if (false_run, recovered, before) != (3, 1, 2) {
                    assert_eq!(found, truth.iter().rposition(|one| *one == Good), "{truth:?}");
                }
                assert!(trials <= 20, "{trials}: {truth:?}");
                (histories, most) = (histories + 1, most.max(trials));
            }
        }
        println!("{histories} histories, at most {most} trials");
    }

    #[test]
    fn every_short_history_ends_on_a_good_version_if_it_has_one() {
        for code in 0..3_usize.pow(7) {
            let truth: Vec<_> = (0..7).map(|at| [Good, Bad, Skipped][code / 3_usize.pow(at) % 3]).collect();
            assert_eq!(search(&truth).0.is_some(), truth.contains(&Good), "{truth:?}");
        }
    }

    #[test]
    fn long_stretches_that_fail_otherwise_are_not_walked_through() {
        for (truth, newest_good) in [
            (runs(&[(Skipped, 150), (Good, 5), (Bad, 45)]), Some(154)),
            (runs(&[(Good, 20), (Skipped, 170), (Bad, 10)]), Some(19)),
            (runs(&[(Good, 90), (Bad, 60), (Skipped, 50)]), Some(89)),
            (runs(&[(Good, 133), (Skipped, 67)]), Some(132)),
            (runs(&[(Skipped, 200)]), None),
            (runs(&[(Bad, 200)]), None),
        ] {
            let (found, trials) = search(&truth);
            assert!(found == newest_good && trials <= 36, "{found:?} in {trials}: {truth:?}");
        }
    }
}
