//! What `triage` adds to the JSON report.
