//! The part of SARIF 2.1.0 that we write.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::finding::{Cause, Certainty, Severity};

#[derive(Serialize)]
pub(crate) struct Log<'a> {
    #[serde(rename = "$schema")]
    pub(crate) schema: &'a str,
    pub(crate) version: &'a str,
    pub(crate) runs: [Run<'a>; 1],
}

#[derive(Serialize)]
pub(crate) struct Run<'a> {
    pub(crate) tool: Tool<'a>,
    pub(crate) results: Vec<Outcome<'a>>,
}

#[derive(Serialize)]
pub(crate) struct Tool<'a> {
    pub(crate) driver: Driver<'a>,
}

#[derive(Serialize)]
pub(crate) struct Driver<'a> {
    pub(crate) name: &'a str,
    pub(crate) version: &'a str,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rule {
    pub(crate) id: Cause,
    pub(crate) short_description: Message,
}

#[derive(Serialize)]
pub(crate) struct Message {
    pub(crate) text: String,
}

/// What SARIF calls a result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outcome<'a> {
    pub(crate) rule_id: Cause,
    pub(crate) level: Severity,
    pub(crate) message: Message,
    pub(crate) locations: Vec<Location>,
    pub(crate) related_locations: Vec<Location>,
    pub(crate) partial_fingerprints: BTreeMap<&'a str, String>,
    pub(crate) properties: Properties,
}

#[derive(Serialize)]
pub(crate) struct Properties {
    pub(crate) certainty: Certainty,
    pub(crate) subject: Option<String>,
    pub(crate) detail: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Location {
    pub(crate) physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PhysicalLocation {
    pub(crate) artifact_location: Artifact,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) region: Option<Region>,
}

#[derive(Serialize)]
pub(crate) struct Artifact {
    pub(crate) uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Region {
    pub(crate) start_line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) start_column: Option<u64>,
}
