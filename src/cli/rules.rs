//! `buildwhy rules`.

use clap::{Args, Subcommand};

use super::{Common, Format, Status, output};
use crate::diagnose::{Explainer, self_test};
use crate::report::rules as report;
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Rules {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List every rule with its cause (the default)
    List,
    /// Show one rule in full
    Show { id: String },
    /// Run every rule's examples and near misses
    Test,
}

impl Rules {
    pub(super) fn run(self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        let as_json = common.format == Format::Json;
        let mut status = Status::Sound;
        let text = match self.action.unwrap_or(Action::List) {
            Action::List if as_json => report::json(rules.entries().iter().map(|entry| (entry, None)), rules),
            Action::List => report::list(rules),
            Action::Show { id } => {
                let entry = rules
                    .get(&id)
                    .ok_or(format!("there is no rule `{id}`; `buildwhy rules list` names them"))?;
                if as_json {
                    report::json([(entry, None)].into_iter(), rules)
                } else {
                    report::show(entry, rules)
                }
            }
            Action::Test => {
                let explainer = Explainer::new(rules);
                let results: Vec<_> =
                    rules.entries().iter().map(|entry| (entry, self_test(&explainer, entry))).collect();
                if results.iter().any(|(_, faults)| !faults.is_empty()) {
                    status = Status::ErrorFound;
                }
                let rows = results.iter().map(|(entry, faults)| (*entry, Some(faults.as_slice())));
                if as_json { report::json(rows, rules) } else { report::test_results(&results) }
            }
        };
        output::write(common, &text)?;
        Ok(status)
    }
}
