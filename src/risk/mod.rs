//! Rules, per-function summaries and source-to-sink flows.
