//! From a name to the program that really runs.
