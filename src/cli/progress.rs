//! The line that shows a long build going.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use crate::pipeline::Progress;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// Every query checks the index first, and a line that came and went at once would only flicker.
const QUIET_START: Duration = Duration::from_millis(300);

pub(super) struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub(super) fn on_terminal() -> Option<Self> {
        std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{line}").expect("the template is valid");
            Self(ProgressBar::no_length().with_style(style))
        })
    }
}

impl Progress for ProgressLine {
    fn start(&self, stage: &'static str, files: Option<usize>) {
        let line = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            if state.elapsed() >= QUIET_START {
                let count = files.map(|files| format!(" {} of {files} files", state.pos())).unwrap_or_default();
                write!(out, "{stage}{count} ({:.1} s)", state.elapsed().as_secs_f32()).ok();
            }
        };
        self.0.set_position(0);
        self.0.set_style(self.0.style().with_key("line", line));
        self.0.enable_steady_tick(REDRAW_INTERVAL);
    }

    fn advance(&self) {
        self.0.inc(1);
    }

    fn finish(&self) {
        self.0.finish_and_clear();
    }
}
