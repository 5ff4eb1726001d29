//! What `which` adds to the JSON report.
