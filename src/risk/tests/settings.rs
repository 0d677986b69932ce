//! The settings, the caps and what the analysis reports about itself.
