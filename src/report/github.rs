//! GitHub Actions' workflow commands: one annotation for each finding, and nothing else.

use super::printable;
use super::source::{in_checkout, message, source};
use crate::finding::{Finding, Report, Severity};

/// `top` is the checkout's folder.
pub(crate) fn github(report: &Report, top: &str) -> String {
    report.findings.iter().map(|finding| annotation(finding, top)).collect()
}

fn annotation(finding: &Finding, top: &str) -> String {
    let level = if finding.severity == Severity::Error { "error" } else { "warning" };
    let (location, mut properties) = (&finding.location, Vec::new());
    let mut text = message(finding);
    match (source(finding, top), location.line) {
        (Some(source), _) => {
            properties.extend([("file", source.path), ("line", source.line.to_string())]);
            properties.extend(source.column.map(|column| ("col", column.to_string())));
        }
        (None, Some(line)) => text.push_str(&format!("\nat line {line} of the log")),
        (None, None) => properties.extend(
            in_checkout(&location.file, top).filter(|file| !file.is_empty()).map(|file| ("file", file)),
        ),
    }
    properties.push(("title", format!("buildwhy: {} ({})", finding.cause, finding.certainty)));
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", data(value).replace(':', "%3A").replace(',', "%2C"))
    };
    format!("::{level} {}::{}\n", properties.iter().map(property).collect::<Vec<_>>().join(","), data(&text))
}

/// One line, so that no text from a log can start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}
