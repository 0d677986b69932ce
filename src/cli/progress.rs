//! The line that shows a long build going.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::pipeline::Progress;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub(super) fn on_terminal() -> Option<Self> {
        std::io::stderr().is_terminal().then(|| Self(ProgressBar::new_spinner()))
    }
}

impl Progress for ProgressLine {
    fn start(&self, stage: &'static str, files: Option<usize>) {
        let template = if files.is_some() { "{spinner} {msg} {bar:30} {pos}/{len}" } else { "{spinner} {msg}" };
        self.0.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        self.0.set_length(files.unwrap_or(0) as u64);
        self.0.set_position(0);
        self.0.set_message(stage);
        self.0.enable_steady_tick(REDRAW_INTERVAL);
    }

    fn advance(&self) {
        self.0.inc(1);
    }

    fn finish(&self) {
        self.0.finish_and_clear();
    }
}
