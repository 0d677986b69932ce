//! Answers questions from what a build wrote.
