//! The candidates, oldest first: the user's own list, or the releases that their package client lists.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::conda;
use crate::process::{self, Ending};
use crate::text::{listing, shorten};

const CLIENT_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Order {
    /// As written, oldest first
    Given,
    /// PEP 440
    Pip,
    Conda,
    /// As cargo and npm
    Semver,
}

pub(crate) enum Source {
    List(Vec<String>),
    Pip { package: String, pre: bool },
    Conda { package: String, channels: Vec<String> },
}

pub(crate) struct Candidates {
    pub(crate) source: Source,
    /// The program to ask, instead of the first usual one on `PATH`.
    pub(crate) client: Option<String>,
    pub(crate) order: Option<Order>,
    pub(crate) oldest: Option<String>,
    pub(crate) newest: Option<String>,
}

impl Candidates {
    pub(crate) fn list(&self) -> Result<Vec<String>, String> {
        let (mut versions, order) = match &self.source {
            Source::List(versions) => {
                (versions.iter().map(|version| version.trim().to_owned()).collect(), None)
            }
            Source::Pip { package, pre } => (self.ask_pip(package, *pre)?, Some(Order::Pip)),
            Source::Conda { package, channels } => (self.ask_conda(package, channels)?, Some(Order::Conda)),
        };
        let mut seen = HashSet::new();
        versions.retain(|version: &String| !version.is_empty() && seen.insert(version.clone()));
        if let Some(order) = self.order
            && let Some(misfits) = listing(versions.iter().filter(|version| !fits(order, version)))
        {
            return Err(format!("that `--order` has no place for {misfits}"));
        }
        match self.order.or(order).unwrap_or_else(|| evident_order(&versions)) {
            Order::Given => {}
            Order::Pip => versions.sort_by_cached_key(|version| version.parse::<pep440_rs::Version>().ok()),
            Order::Conda => versions.sort_by(|a, b| conda::compare(a, b)),
            Order::Semver => versions.sort_by_cached_key(|version| semver(version)),
        }

        let place = |bound: &String| {
            versions.iter().position(|version| version == bound).ok_or_else(|| {
                format!(
                    "`{bound}` is not among the versions, which are {}",
                    shorten(&versions.join(", "), 400)
                )
            })
        };
        let start = self.oldest.as_ref().map_or(Ok(0), place)?;
        let end = self.newest.as_ref().map_or(Ok(versions.len()), |bound| place(bound).map(|at| at + 1))?;
        match versions.get(start..end) {
            Some(range @ [_, ..]) => Ok(range.to_vec()),
            _ => Err("there are no versions to try".into()),
        }
    }

    fn ask_pip(&self, package: &str, pre: bool) -> Result<Vec<String>, String> {
        let options = ["index", "versions"].into_iter().chain(pre.then_some("--pre"));
        let answer = self.ask(&["pip", "pip3"], options.collect(), package)?;
        let list = pattern!(r"^Available versions: (.+)").extract(&answer);
        let list = list.ok_or_else(|| format!("pip lists no versions of `{package}`"))?;
        Ok(list.split(',').rev().map(|version| version.trim().to_owned()).collect())
    }

    fn ask_conda(&self, package: &str, channels: &[String]) -> Result<Vec<String>, String> {
        let channels = channels.iter().flat_map(|channel| ["--channel", channel]);
        let options = ["search", "--json"].into_iter().chain(channels);
        let answer = self.ask(&["micromamba", "mamba", "conda"], options.collect(), package)?;
        let answer: Value = serde_json::from_str(&answer)
            .map_err(|error| format!("the conda client's answer is not JSON: {error}"))?;
        // mamba lists the builds under `result`, and conda under the package's name.
        let builds = answer["result"]["pkgs"].as_array().or(answer[package.to_lowercase()].as_array());
        let builds = builds.filter(|builds| !builds.is_empty());
        let builds = builds.ok_or_else(|| format!("the conda client lists no versions of `{package}`"))?;
        Ok(builds.iter().filter_map(|build| Some(build["version"].as_str()?.to_owned())).collect())
    }

    fn ask(&self, usual: &[&str], options: Vec<&str>, package: &str) -> Result<String, String> {
        if !pattern!(r"\A\w[\w.+-]*\z").is_match(package) {
            return Err(format!("`{package}` is not a package's name"));
        }
        let clients = self.client.as_deref().map_or(usual.to_vec(), |client| vec![client]);
        for client in &clients {
            let answer =
                match process::capture(Command::new(client).args(&options).arg(package), CLIENT_LIMIT) {
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    answer => answer.map_err(|error| format!("cannot run `{client}`: {error}"))?,
                };
            let last = answer.stderr.lines().rfind(|line| !line.trim().is_empty());
            let reason = match answer.ending {
                Ending::Exited(0) => return Ok(answer.stdout),
                Ending::TimedOut => "it gave no answer in time",
                _ => last.unwrap_or(answer.stdout.trim()),
            };
            return Err(format!("`{client}` could not list `{package}`: {}", shorten(reason, 400)));
        }
        Err(format!("cannot find {} to list the versions; name one with `--client`", clients.join(" or ")))
    }
}

/// The order that all the versions belong to. Commits and names stay as given, and so does OpenSSL's
/// `1.1.1a`, which PEP 440 would put before `1.1.1`.
fn evident_order(versions: &[String]) -> Order {
    let is_lettered = versions.iter().any(|version| pattern!(r"\d[a-z]\z").is_match(version));
    let all_fit = |order: &Order| !is_lettered && versions.iter().all(|version| fits(*order, version));
    [Order::Semver, Order::Pip].into_iter().find(all_fit).unwrap_or(Order::Given)
}

fn fits(order: Order, version: &str) -> bool {
    match order {
        Order::Given | Order::Conda => true,
        Order::Pip => version.parse::<pep440_rs::Version>().is_ok(),
        Order::Semver => semver(version).is_some(),
    }
}

fn semver(version: &str) -> Option<semver::Version> {
    version.trim_start_matches('v').parse().ok()
}
