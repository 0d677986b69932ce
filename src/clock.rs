//! The time in reports, which can be fixed to make them reproducible.

use std::str::FromStr;
use std::time::Instant;

use jiff::Timestamp;

use crate::{Error, ErrorKind, Result};

/// The system's clock by default. Parse an ISO 8601 time for a fixed one, under which every timing
/// is 0. It never affects freshness.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    fixed: Option<Timestamp>,
}

impl Clock {
    pub(crate) fn from_environment() -> Result<Self> {
        let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
            return Ok(Self::default());
        };
        let seconds = text.to_str().and_then(|text| text.parse().ok()).filter(|&seconds| seconds >= 0);
        let fixed = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()).ok_or_else(|| {
            let message = format!("SOURCE_DATE_EPOCH is {text:?}; set it to whole seconds since 1970, or unset it");
            Error::new(ErrorKind::Usage, message)
        })?;
        Ok(Self { fixed: Some(fixed) })
    }

    pub(crate) fn timestamp(self) -> String {
        format!("{:.0}", self.fixed.unwrap_or_else(Timestamp::now))
    }

    pub(crate) fn elapsed_ms(self, since: Instant) -> u64 {
        if self.fixed.is_some() { 0 } else { since.elapsed().as_millis() as u64 }
    }
}

/// A time without an offset is in UTC, and a date alone stands for its start.
impl FromStr for Clock {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spellings = [text.to_owned(), format!("{text}Z"), format!("{text}T00:00:00Z")];
        let fixed = spellings.iter().find_map(|spelling| spelling.parse().ok()).ok_or_else(|| {
            Error::new(ErrorKind::Usage, format!("`{text}` is not a time; write it as 2026-02-01T09:30:00Z"))
        })?;
        Ok(Self { fixed: Some(fixed) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixed_time_is_written_in_utc() {
        for text in ["2026-02-01", "2026-02-01T00:00:00", "2026-02-01T00:00:00.000Z", "2026-02-01T01:00:00+01:00"] {
            assert_eq!(text.parse::<Clock>().unwrap().timestamp(), "2026-02-01T00:00:00Z");
        }
        assert!("01/02/2026".parse::<Clock>().is_err());
    }
}
