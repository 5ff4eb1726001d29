//! `buildwhy bisect`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};

use super::{Common, Format, Status, complain, output};
use crate::compare::bisect::{Candidates, Order, Outcome, Progress, Search, Source};
use crate::report::bisect as report;
use crate::rules::RuleSet;

#[derive(Args)]
#[command(group(ArgGroup::new("candidates").required(true)))]
pub(super) struct Bisect {
    /// The versions to search
    #[arg(long, group = "candidates", value_name = "A,B,C", value_delimiter = ',')]
    versions: Vec<String>,
    /// Search the releases of PACKAGE that pip lists
    #[arg(long, group = "candidates", value_name = "PACKAGE")]
    pip: Option<String>,
    /// Search the releases of PACKAGE that micromamba, mamba or conda lists
    #[arg(long, group = "candidates", value_name = "PACKAGE")]
    conda: Option<String>,
    /// With --pip, include pre-releases
    #[arg(long, conflicts_with_all = ["versions", "conda"])]
    pre: bool,
    /// With --conda, search this channel too; repeatable
    #[arg(long, conflicts_with_all = ["versions", "pip"])]
    channel: Vec<String>,
    /// The pip or conda program to ask
    #[arg(long, conflicts_with = "versions", value_name = "PROGRAM")]
    client: Option<String>,
    /// How to sort the versions [default: their ecosystem's order, else as given]
    #[arg(long, value_enum)]
    order: Option<Order>,
    /// Leave out the versions before this one
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// Leave out the versions after this one
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    /// Try every version
    #[arg(long)]
    all: bool,
    /// End and skip a trial after this long: 90, 90s, 20m, 2h
    #[arg(long, value_name = "TIME", default_value = "2h", value_parser = duration)]
    timeout: Duration,
    /// Keep the trials in FILE, and their logs in FILE.logs [default: in the user's cache folder]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Discard the trials of an earlier search instead of resuming it
    #[arg(long)]
    fresh: bool,
    /// What to run for each version, with `{}` standing for it. Exit status 0 is good; 125 skips
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

fn duration(text: &str) -> Result<Duration, String> {
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    Some(time.map_err(|error| error.to_string())?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "no trial could finish in that time".to_owned())
}

impl Bisect {
    pub(super) fn run(self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        let source = match (self.pip, self.conda) {
            (Some(package), _) => Source::Pip { package, pre: self.pre },
            (_, Some(package)) => Source::Conda { package, channels: self.channel },
            _ => Source::List(self.versions),
        };
        let candidates =
            Candidates { source, client: self.client, order: self.order, oldest: self.from, newest: self.to };
        let Self { command, all, fresh, timeout, state, .. } = self;
        let search = Search { command, versions: candidates.list()?, all, fresh, limit: timeout, state };
        let tell = |progress: Progress| {
            if io::stderr().is_terminal() {
                // A closed terminal is no reason to stop searching.
                let _ = io::stderr().write_all(report::progress(&progress).as_bytes());
            }
        };
        let render = match common.format {
            Format::Json => report::json,
            Format::Markdown => report::markdown,
            _ => report::text,
        };
        let searched = search.run(rules, tell, |bisection| output::write(common, &render(bisection)));
        // After an interruption `main` ends by the signal, before it would print an error.
        let Ok(bisection) = searched.inspect_err(|reason| complain(reason)) else {
            return Ok(Status::Unable);
        };
        Ok(match (bisection.has(Outcome::Good), bisection.has(Outcome::Bad)) {
            (true, _) => Status::Sound,
            (false, true) => Status::ErrorFound,
            (false, false) => Status::Unable,
        })
    }
}
