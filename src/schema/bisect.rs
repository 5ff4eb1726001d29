//! What `bisect` adds to the JSON report.
