//! The JSON of `triage`: the groups for scripts, and all that merging it with other shards takes.

use std::borrow::Cow;

use crate::compare::triage::{Group, Record, Triage};
use crate::report::pretty;
use crate::schema::{FORMAT, triage as schema};

pub(crate) fn json(triage: &Triage) -> String {
    let cured = |cured| schema::Group { status: Some("cured"), ..group(cured) };
    let unreadable = triage
        .unreadable
        .iter()
        .map(|entry| schema::Unreadable { file: (&entry.file).into(), reason: (&entry.reason).into() });
    pretty(&schema::Report {
        schema: FORMAT,
        version: env!("CARGO_PKG_VERSION"),
        totals: triage.totals,
        groups: triage.groups.iter().map(group).collect(),
        cured: triage.cured.as_ref().map(|groups| groups.iter().map(cured).collect()),
        unreadable: unreadable.collect(),
        findings: triage.groups.iter().map(|group| (&group.example).into()).collect(),
        other_findings: triage.other_examples.iter().map(Into::into).collect(),
        logs: triage.logs.iter().map(|record| log(record)).collect(),
    })
}

fn group(group: &Group) -> schema::Group<'_> {
    let example = &group.example;
    schema::Group {
        signature: &group.signature,
        cause: example.cause,
        subject: example.subject.as_deref(),
        detail: example.detail.as_deref(),
        summary: &example.summary,
        count: group.logs.len(),
        status: group.before.map(|_| if group.is_new() { "new" } else { "unchanged" }),
        baseline_count: group.before,
        logs: group.logs.iter().map(|log| log.file.as_str()).collect(),
    }
}

fn log(record: &Record) -> schema::Log<'_> {
    let failure = record.gist.as_ref().map(|gist| schema::Failure {
        severity: gist.severity,
        cause: Cow::Borrowed(gist.cause.into()),
        certainty: gist.certainty,
        subject: gist.subject.as_ref().map(Cow::from),
        detail: gist.detail.as_ref().map(Cow::from),
        line: gist.line,
        text: (&gist.text).into(),
    });
    let Record { file, lines, fails_job, .. } = record;
    schema::Log {
        file: file.into(),
        lines: *lines,
        complete: None,
        notes: Vec::new(),
        fails_job: *fails_job,
        failure,
    }
}
