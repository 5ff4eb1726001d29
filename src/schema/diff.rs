//! What `diff` adds to the JSON report.
