//! Turns reports into text.
