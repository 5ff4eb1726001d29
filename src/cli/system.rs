//! What the commands that examine a system share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{Common, Format, Status, output};
use crate::finding::Report;
use crate::process::is_interrupted;
use crate::toolchain::{Site, inherited_environment};

/// The system that `doctor` and `which` look at.
#[derive(Args)]
pub(super) struct System {
    /// Judge the system in DIR instead of this one; nothing is run
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Set a variable of the build, such as CC or PATH; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// How long a compiler may take over a tiny program [default: 20, more on a busy machine]

    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

impl System {
    pub(super) fn site(&self) -> Result<Site, String> {
        let place = self.root.clone().unwrap_or(".".into());
        let mut site = Site::new(self.root.as_deref(), inherited_environment(), &self.env)
            .map_err(|error| format!("cannot read {}: {error}", place.display()))?;
        site.limit = self.timeout.map_or(site.limit, |seconds| Duration::from_secs(seconds.into()));
        Ok(site)
    }
}

/// Writes an outcome as text, JSON or Markdown, unless the probes were cut short.
pub(super) fn deliver<T>(
    common: &Common,
    outcome: &T,
    [text, json, markdown]: [fn(&T) -> String; 3],
    report: &Report,
) -> Result<Status, String> {
    if is_interrupted() {
        return Ok(Status::Unable);
    }
    let render = match common.format {
        Format::Json => json,
        Format::Markdown => markdown,
        _ => text,
    };
    output::write(common, &output::render(common, report, || render(outcome)))?;
    Ok(Status::of(report))
}

/// Parses the value of `--env`.
pub(super) fn variable(setting: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        setting.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}
