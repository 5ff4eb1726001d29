//! The format of a rule. `docs/rules.md` is its manual.

use serde::{Deserialize, Deserializer};

use super::lookup::Lookup;
use super::pattern::LazyPattern;
use crate::finding::{Cause, Certainty, FixKind};
use crate::log::{Platform, Tool};

/// The format version that this release reads.
pub(super) const FORMAT: i64 = 1;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub(crate) id: String,

    // When it applies.
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) refines: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) literal: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) pattern: Vec<LazyPattern>,
    pub(crate) subject_is: Option<LazyPattern>,
    pub(crate) near: Option<LazyPattern>,
    pub(crate) anywhere: Option<LazyPattern>,
    pub(crate) unless: Option<LazyPattern>,
    pub(crate) unless_near: Option<LazyPattern>,
    pub(crate) platform: Option<Platform>,
    pub(crate) lookup: Option<Lookup>,
    #[serde(default)]
    pub(crate) priority: i8,

    // What it means.
    pub(crate) role: Option<Role>,
    pub(crate) cause: Option<Cause>,
    #[serde(default)]
    pub(crate) certainty: Certainty,
    pub(crate) subject: Option<String>,
    pub(crate) detail: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) explains: Vec<String>,
    #[serde(default)]
    pub(crate) same_subject: bool,
    pub(crate) within: Option<usize>,

    // What to say.
    pub(crate) summary: Option<String>,
    pub(crate) why: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) notes: Vec<String>,
    /// An empty list is kept apart from none: it drops the parent's keys.
    #[serde(default, deserialize_with = "some_one_or_many")]
    pub(crate) install: Option<Vec<String>>,
    #[serde(default)]
    pub(crate) fix: Vec<Remedy>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) wont_help: Vec<String>,

    // Its tests.
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) example: Vec<String>,
    pub(crate) finds: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) near_miss: Vec<String>,
}

impl Rule {
    /// Every pattern, with its key.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = (&'static str, &LazyPattern)> {
        let conditions = [
            ("subject_is", &self.subject_is),
            ("near", &self.near),
            ("anywhere", &self.anywhere),
            ("unless", &self.unless),
            ("unless_near", &self.unless_near),
        ];
        let conditions = conditions.into_iter().filter_map(|(key, pattern)| Some((key, pattern.as_ref()?)));
        self.pattern.iter().map(|pattern| ("pattern", pattern)).chain(conditions)
    }
}

/// What a line does to the build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Role {
    /// Ruins the result even if the build carries on.
    Dooms,
    #[default]
    Error,
    /// Wording that sound builds print too; it counts only next to a failure.
    Weak,
    /// A failure whose reason is better told by another line, if there is one.
    Vague,
    /// Counts only as the last words before a summary.
    Aside,
    /// Harmless alone, but the cause of a failure that it explains.
    Clue,
    /// A clue that deserves a warning when it explains nothing.
    Warning,
    /// Reports that a step failed, and points backwards.
    Summary,
    /// Reports that a step failed, before that step's output.
    Heading,
    /// Reports that a whole command failed.
    Verdict,
    /// Reports that a CI job, or a step of one, failed.
    FinalFailure,
    /// Reports that a command succeeded, whatever it printed on the way.
    Success,
    /// Reports that the whole job succeeded.
    FinalSuccess,
    /// Looks like an error and means nothing.
    Noise,
}

impl Role {
    /// Whether a rule in this role can become a finding, and so needs a cause and prose.
    pub(crate) fn diagnoses(self) -> bool {
        !matches!(
            self,
            Self::Summary
                | Self::Heading
                | Self::Verdict
                | Self::FinalFailure
                | Self::Success
                | Self::FinalSuccess
                | Self::Noise
        )
    }
}

/// A fix. Its text stands under the key that names its kind.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Remedy {
    install: Option<String>,
    environment: Option<String>,
    flag: Option<String>,
    version: Option<String>,
    edit: Option<String>,
    other: Option<String>,
    pub(crate) run: Option<String>,
    pub(crate) on: Option<Platform>,
    pub(crate) with: Option<Tool>,
}

impl Remedy {
    /// A valid remedy has exactly one.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (FixKind, &str)> {
        [
            (FixKind::Install, &self.install),
            (FixKind::Environment, &self.environment),
            (FixKind::Flag, &self.flag),
            (FixKind::Version, &self.version),
            (FixKind::Edit, &self.edit),
            (FixKind::Other, &self.other),
        ]
        .into_iter()
        .filter_map(|(kind, text)| Some((kind, text.as_deref()?)))
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Either<T> {
        Many(Vec<T>),
        One(T),
    }
    Ok(match Either::deserialize(deserializer)? {
        Either::Many(items) => items,
        Either::One(item) => vec![item],
    })
}

fn some_one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    one_or_many(deserializer).map(Some)
}
