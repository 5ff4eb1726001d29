//! SARIF 2.1.0, with each cause as a rule.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::mask::mask;
use super::source::{in_checkout, message, source};
use crate::finding::{Cause, Finding, Report};
use crate::schema::sarif::{
    Artifact, Driver, Location, Log, Message, Outcome, PhysicalLocation, Properties, Region, Rule, Run, Tool,
};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `top` is the checkout's folder.
pub(crate) fn sarif(report: &Report, top: &str) -> String {
    let is_found = |cause: &&Cause| report.findings.iter().any(|finding| finding.cause == **cause);
    let rule =
        |cause: &Cause| Rule { id: *cause, short_description: Message { text: cause.meaning().into() } };
    let rules = <Cause as strum::VariantArray>::VARIANTS.iter().filter(is_found).map(rule).collect();
    let driver = Driver { name: "buildwhy", version: env!("CARGO_PKG_VERSION"), rules };
    let results = report.findings.iter().map(|finding| outcome(finding, top)).collect();
    super::pretty(&Log { schema: SCHEMA, version: "2.1.0", runs: [Run { tool: Tool { driver }, results }] })
}

fn outcome(finding: &Finding, top: &str) -> Outcome<'static> {
    let file = Some(&finding.location.file).filter(|file| !file.is_empty());
    let own = file.map(|file| {
        location(&in_checkout(file, top).unwrap_or_else(|| mask(file)), finding.location.line, None)
    });
    let in_source =
        source(finding, top).map(|source| location(&source.path, Some(source.line), source.column));
    let mut places = in_source.into_iter().chain(own);
    // Brackets would make a link, and braces a placeholder.
    let text = pattern!(r"([\\\[\]])")
        .replace_all(&message(finding), r"\${1}")
        .replace('{', "{{")
        .replace('}', "}}");
    Outcome {
        rule_id: finding.cause,
        level: finding.severity,
        message: Message { text },
        locations: places.next().into_iter().collect(),
        related_locations: places.collect(),
        partial_fingerprints: [("buildwhySignature/v1", finding.signature())].into(),
        properties: Properties {
            certainty: finding.certainty,
            subject: finding.subject.as_deref().map(mask),
            detail: finding.detail.as_deref().map(mask),
        },
    }
}

fn location(path: &str, line: Option<u64>, start_column: Option<u64>) -> Location {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&path.replace('\\', "/"), NOT_IN_URI));
    let region = line.map(|start_line| Region { start_line, start_column });
    Location { physical_location: PhysicalLocation { artifact_location: Artifact { uri }, region } }
}
