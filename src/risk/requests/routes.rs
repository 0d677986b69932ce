//! Picks the routes that serve a URL.

use std::cmp::Reverse;

use super::url::{Segment, Start, Url, segments};
use crate::risk::state::{EntryKind, EntryPoint};

/// A proxy often strips this from the start of a path.
const PROXIED: &str = "api";
/// A segment needs this much constant text to speak for a route by itself.
const LEAST_TELLING_BYTES: usize = 3;

struct Route<'a> {
    entry: &'a EntryPoint,
    segments: Vec<Segment>,
    /// Its last segment is a wildcard, which takes any number.
    takes_rest: bool,
}

pub(super) struct Routes<'a>(Vec<Route<'a>>);

/// How a route serves a URL. The greatest is the best, and guesses are not told apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    /// No computed part of the URL has to be a constant one of the route.
    pub is_shown: bool,
    /// The segments whose constant text agrees.
    pub constants: usize,
    /// The segments that only one of the two starts with.
    pub shift: Reverse<usize>,
    is_bounded: bool,
    names_method: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    Constant,
    /// A variable of the route takes the segment.
    Variable,
    /// A computed part of the URL may be what the route has.
    Guess,
}

impl<'a> Routes<'a> {
    pub(super) fn new(entry_points: &'a [EntryPoint]) -> Self {
        let route = |entry: &'a EntryPoint| {
            let path = entry.path.as_deref().filter(|_| entry.kind == EntryKind::Http)?;
            Some(Route { entry, segments: segments(path), takes_rest: path.ends_with("/{*}") })
        };
        Self(entry_points.iter().filter_map(route).collect())
    }

    /// Those that fit best. Any method will do where none is given.
    pub(super) fn serving(&self, url: &Url, method: Option<&str>) -> Option<(Fit, Vec<&'a EntryPoint>)> {
        let fits: Vec<_> = self.0.iter().filter_map(|route| Some((route.fit(url, method)?, route.entry))).collect();
        let best = fits.iter().map(|it| it.0).max()?;
        Some((best, fits.into_iter().filter(|it| it.0 == best).map(|it| it.1).collect()))
    }
}

impl Route<'_> {
    fn fit(&self, url: &Url, method: Option<&str>) -> Option<Fit> {
        let served = self.entry.method.as_deref().filter(|&it| it != "ANY");
        if method.zip(served).is_some_and(|(sent, served)| sent != served && (sent, served) != ("HEAD", "GET")) {
            return None;
        }
        let (route, path) = (&self.segments[..], &url.segments[..]);
        let (shift, route, path) = match route.len().checked_sub(path.len()) {
            Some(0) => (0, route, path),
            Some(spare) if url.start == Start::Based && route[..spare].iter().all(|it| it.end.is_none()) => {
                (spare, &route[spare..], path)
            }
            None if self.takes_rest => (0, route, path),
            None if path.len() == route.len() + 1 && path[0].start == PROXIED => (1, route, &path[1..]),
            _ => return None,
        };
        let (mut constants, mut guesses, mut is_guess_telling) = (0, 0, false);
        for (at, (served, sent)) in route.iter().zip(path).enumerate() {
            match agreement(served, sent, at + 1 == path.len())? {
                Agreement::Variable if at == 0 && shift > 0 => return None,
                Agreement::Variable => {}
                Agreement::Constant => {
                    constants += 1;
                    is_guess_telling |= guesses > 0;
                }
                Agreement::Guess => {
                    guesses += 1;
                    is_guess_telling |= constants > 1 || sent.known_bytes() >= LEAST_TELLING_BYTES;
                }
            }
        }
        let (is_bounded, names_method) = (!self.takes_rest, method.and(served).is_some());
        if guesses > 0 {
            let fit = Fit { is_shown: false, constants: 0, shift: Reverse(0), is_bounded, names_method };
            return (guesses == 1 && is_guess_telling).then_some(fit);
        }
        // What only a wildcard under one prefix takes is mostly answered with "not found".
        let is_evident = constants > usize::from(self.takes_rest && route[0].start == PROXIED);
        is_evident.then_some(Fit { is_shown: true, constants, shift: Reverse(shift), is_bounded, names_method })
    }
}

fn agreement(served: &Segment, sent: &Segment, is_last: bool) -> Option<Agreement> {
    let holds = |pattern: &Segment, end: &str, text: &str| {
        text.len() > pattern.known_bytes() && text.starts_with(&pattern.start) && text.ends_with(end)
    };
    match (&served.end, &sent.end) {
        (None, None) => (served.start == sent.start).then_some(Agreement::Constant),
        (Some(_), _) if served.known_bytes() == 0 => Some(Agreement::Variable),
        (Some(end), None) => holds(served, end, &sent.start).then_some(Agreement::Constant),
        (Some(_), Some(_)) if served == sent => Some(Agreement::Constant),
        (Some(_), Some(_)) => (sent.known_bytes() == 0).then_some(Agreement::Guess),
        // What is appended to a whole path is its query.
        (None, Some(end)) if is_last && end.is_empty() && served.start == sent.start => Some(Agreement::Constant),
        (None, Some(end)) => holds(sent, end, &served.start).then_some(Agreement::Guess),
    }
}
