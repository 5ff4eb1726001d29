//! Reads logs, archives and stored reports into a [`Pool`], on all cores.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::pool::Pool;
use super::{Options, Record, files, stored};
use crate::diagnose::{Explainer, Gist};
use crate::input;
use crate::input::archive::{self, Container};

/// A short log is read in one call.
const BUFFER: usize = 32 << 10;
/// Files that a thread takes at once. More would leave one thread with a run of long logs at the end.
const RUN: usize = 4;
/// A member of a tarball up to this size can wait in memory for another thread.
const LONGEST_WAITING: u64 = 2 << 20;

struct Gatherer<'a> {
    explainer: &'a Explainer<'a>,
    progress: &'a ProgressBar,
    pool: Pool,
}

pub(super) fn gather(
    paths: &[PathBuf],
    options: &Options,
    explainer: &Explainer,
    progress: &ProgressBar,
) -> Pool {
    let gatherer = Gatherer { explainer, progress, pool: Pool::default() };
    let (files, problems) = files::find(paths, &options.excluded);
    for (path, error) in problems {
        gatherer.pool.fail(&path.to_string_lossy(), &error);
    }
    progress.inc_length(files.len() as u64);
    files.par_iter().with_max_len(RUN).for_each(|path| {
        let name = input::name(path);
        gatherer.conclude(&name, gatherer.file(path, &name));
    });
    gatherer.pool
}

impl Gatherer<'_> {
    fn file(&self, path: &Path, name: &str) -> io::Result<()> {
        if input::is_stdin(path) {
            return self.stream(name, io::stdin());
        }
        // Nearly every file is a log, so only one that is refused as such is opened again.
        let refusal = match input::text(BufReader::with_capacity(BUFFER, File::open(path)?)) {
            Ok(text) => return self.text(name, text),
            Err(refusal) if !path.is_file() => return Err(refusal),
            Err(refusal) => refusal,
        };
        let container = archive::recognise(path)?.ok_or(refusal)?;
        let waiting = &AtomicUsize::new(0);
        rayon::scope(|scope| {
            let visit = |member: &str, content: io::Result<&mut dyn Read>| {
                if member.split('/').any(files::is_beside_the_point) || files::is_source(member) {
                    return;
                }
                let name = format!("{name}/{}", member.trim_start_matches("./"));
                self.progress.inc_length(1);
                // A tarball can only be unpacked in order, so its short members are handed to other threads.
                let room = if container == Container::Tar { LONGEST_WAITING } else { 0 };
                let mut start = Vec::new();
                let rest =
                    content.and_then(|content| content.take(room).read_to_end(&mut start).map(|_| content));
                let is_whole = rest.is_ok() && (start.len() as u64) < room;
                if is_whole && waiting.load(Ordering::Relaxed) < 4 * rayon::current_num_threads() {
                    waiting.fetch_add(1, Ordering::Relaxed);
                    scope.spawn(move |_| {
                        self.conclude(&name, self.stream(&name, &start[..]));
                        waiting.fetch_sub(1, Ordering::Relaxed);
                    });
                } else {
                    self.conclude(&name, rest.and_then(|rest| self.stream(&name, start.chain(rest))));
                }
            };
            archive::files(path, container, visit).1
        })
    }

    fn stream(&self, name: &str, content: impl Read) -> io::Result<()> {
        self.text(name, input::text(content)?)
    }

    fn conclude(&self, name: &str, outcome: io::Result<()>) {
        outcome.unwrap_or_else(|error| self.pool.fail(name, &error));
        self.progress.inc(1);
    }

    fn text(&self, name: &str, mut text: impl Read) -> io::Result<()> {
        let mut head = Vec::with_capacity(stored::HEAD);
        text.by_ref().take(stored::HEAD as u64).read_to_end(&mut head)?;
        stored::refuse_other_formats(&head)?;
        let is_report = stored::is_report(name, &head);
        let text = Cursor::new(head).chain(text);
        if is_report {
            return stored::read(name, text, &self.pool);
        }

        let is_example = |gist: &Gist| self.pool.wants_example(gist, name);
        let brief = self.explainer.brief(name, text, is_example)?;
        brief.finding.into_iter().for_each(|finding| self.pool.offer_example(finding, None));
        let record = Record {
            file: name.to_owned(),
            lines: brief.lines,
            fails_job: brief.fails_job,
            gist: brief.gist,
        };
        // What a log lacks may be its failure, so a part of one is never taken for sound.
        if brief.damage.is_none() || record.error().is_some() {
            self.pool.add(record, None);
        }
        brief.damage.map_or(Ok(()), Err)
    }
}
