//! The flags of the commands that can gate a release.

use std::path::PathBuf;

use clap::Args;

use super::complain;
use crate::accept::Accepted;
use crate::finding::Report;

#[derive(Args)]
pub(super) struct Gate {
    /// Report the errors listed in FILE as warnings, so that only new ones give status 1
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// First add every error found now to that file, making it if need be
    #[arg(long, requires = "accept")]
    accept_all: bool,
}

impl Gate {
    /// Reads the file before the work starts, and returns what applies it afterwards.
    pub(super) fn open(&self) -> Result<impl FnOnce(&mut Report) -> Result<(), String> + use<>, String> {
        let adds = self.accept_all;
        let accepted = self.accept.as_ref().map(|path| Accepted::read(path, adds)).transpose()?;
        Ok(move |report: &mut Report| {
            let Some(mut accepted) = accepted else { return Ok(()) };
            if adds {
                accepted.add(report)?;
            }
            accepted.apply(report).iter().for_each(|note| complain(note));
            Ok(())
        })
    }
}
