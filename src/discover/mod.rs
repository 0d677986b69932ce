//! Decides which files count, and reads them.
