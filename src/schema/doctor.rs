//! What `doctor` adds to the JSON report.
