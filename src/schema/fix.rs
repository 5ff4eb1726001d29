//! What `fix` adds to the JSON report.
