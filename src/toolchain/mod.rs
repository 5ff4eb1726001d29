//! Which programs really run, their versions, and whether they fit.

pub(crate) mod which;
