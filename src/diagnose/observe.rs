//! Gives each line of interest its rule, and its place in the course of the build.

use crate::finding::Cause;
use crate::log::{Form, Kind, Level, Log};
use crate::rules::{Match, Matcher, Role, RuleSet};

/// Distance that stands for lines that were not kept.
const GAP: usize = 150;
/// A log of no more messages than this is an excerpt that someone chose for its failure.
const EXCERPT: usize = 12;
const EXCERPT_WITHOUT_WORK: usize = 25;
/// Messages after a heading that are taken for the failed step's output.
const HEADING_REACH: usize = 20;

pub(super) struct Seen<'r> {
    /// An index into the transcript.
    pub(super) line: usize,
    pub(super) found: Match<'r>,
    pub(super) kind: Option<Kind>,
    /// The rule's role, lessened where the tool only warned.
    pub(super) role: Role,
    /// Whether the line also reports a failed step or command.
    pub(super) ending: Option<Role>,
    pub(super) in_prose: bool,
    pub(super) place: Place,
    pub(super) fate: Fate,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// Messages before this one. Quoted source and stack frames put no distance between two errors.
    pub(super) position: usize,
    /// Goes up after each summary, and with each attempt.
    pub(super) step: usize,
    /// Goes up with each prompt, and with each log pasted into a thread.
    pub(super) attempt: usize,
    /// Goes up with each log pasted into a thread.
    pub(super) paste: usize,
    /// Goes up with each step of a GitHub Actions job.
    pub(super) job_step: usize,
    /// Messages between this one and the end of its attempt.
    pub(super) to_end: usize,
    /// Commands run, files compiled and tests passed before this message, and after it in its attempt.
    work: usize,
    pub(super) work_after: usize,
    /// The step that a heading last announced as failed, and that heading's position.
    heading: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// The build, or its log, ended soon after.
    Fatal,
    /// Nothing shows that the build stopped, or that it got past.
    Open,
    Survived,
}

impl Place {
    pub(super) fn is_under_heading(self) -> bool {
        self.heading
            .is_some_and(|(step, position)| step == self.step && self.position - position <= HEADING_REACH)
    }

    pub(super) fn is_in_excerpt(self) -> bool {
        let limit = if self.work + self.work_after == 0 { EXCERPT_WITHOUT_WORK } else { EXCERPT };
        self.position + self.to_end <= limit
    }
}

impl Seen<'_> {
    /// Whether the line reports trouble by itself.
    pub(super) fn is_failure(&self) -> bool {
        !matches!(self.role, Role::Clue | Role::Warning | Role::Success | Role::FinalSuccess | Role::Noise)
    }

    pub(super) fn is_live(&self) -> bool {
        self.is_failure() && self.fate != Fate::Survived
    }
}

pub(super) fn observe<'r>(rules: &'r RuleSet, log: &'r Log) -> Vec<Seen<'r>> {
    let matcher = Matcher::new(rules, log);
    let mut candidates = log.candidates.iter().peekable();
    let mut seen: Vec<Seen> = Vec::with_capacity(log.candidates.len());
    let mut place = Place::default();
    let mut attempt_start = 0;
    let close_attempt = |seen: &mut [Seen], end: Place| {
        for Seen { place, .. } in seen {
            (place.to_end, place.work_after) = (end.position - place.position, end.work - place.work);
        }
    };

    for (index, line) in log.transcript.iter().enumerate() {
        place.job_step += usize::from(line.form == Form::JobStep);
        if matches!(line.form, Form::Prompt | Form::JobStep | Form::Fence | Form::Prose) {
            close_attempt(&mut seen[attempt_start..], place);
            attempt_start = seen.len();
            place.attempt += 1;
            place.step += 1;
            place.paste += usize::from(matches!(line.form, Form::Fence | Form::Prose));
        }
        place.position += GAP * usize::from(line.after_gap);
        let is_work = matches!(line.form, Form::Command | Form::Work);
        place.position += usize::from(is_work || line.form == Form::Message);
        place.work += usize::from(is_work);

        let Some(candidate) = candidates.next_if(|candidate| candidate.line == index) else { continue };
        let (Some(found), ending) = matcher.best(candidate) else { continue };
        let kind = candidate.event.as_ref().map(|event| event.kind);
        let role = role(&found, kind);
        let ending = match kind {
            Some(Kind::ErrorLine) if line.level == Some(Level::Fatal) => Some(Role::FinalFailure),
            Some(Kind::Remark) => ending.filter(|_| !found.role().diagnoses()),
            Some(Kind::ConfigureError | Kind::MesonError) => Some(Role::Verdict),
            _ => ending,
        };
        seen.push(Seen {
            line: index,
            found,
            kind,
            role,
            ending,
            in_prose: line.form == Form::Prose,
            place,
            fate: Fate::Open,
        });
        if ending == Some(Role::Heading) {
            place.heading = Some((place.step, place.position));
        }
        place.step += usize::from(ending.is_some_and(|ending| ending != Role::Heading));
    }
    close_attempt(&mut seen[attempt_start..], place);
    seen
}

/// What a tool calls a warning did not stop it. A library that fails to load is the exception:
/// programs warn of that and fall back, and the fallback is what gets reported.
fn role(found: &Match, kind: Option<Kind>) -> Role {
    match found.role() {
        Role::Error if kind == Some(Kind::Remark) && found.cause().is_at_run_time() => Role::Weak,
        Role::Error | Role::Weak | Role::Vague if kind == Some(Kind::Remark) => Role::Clue,
        // Sound builds are full of "cannot" and "failed", so a guess from such words stays an aside.
        Role::Weak if found.is("complaint") => Role::Aside,
        Role::Weak if found.cause() == Cause::Unknown => Role::Vague,
        role => role,
    }
}
