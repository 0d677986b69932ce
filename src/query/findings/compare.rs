//! The one comparison behind `--baseline` and `--since`: which ways into today's findings are new.
//!
//! Each known finding stands for at most one of today's. Sinks that differ only in their order are paired by their
//! origins first, so that inserting one above another does not swap them.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

/// Many findings share each of these.
pub(super) type Keys = BTreeSet<Rc<str>>;

/// What a finding is compared by.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Identity {
    pub fingerprint: String,
    /// A baseline may lack it.
    pub sink_key: Option<String>,
    /// A baseline without them accepts all.
    pub origins: Option<Keys>,
}

pub(super) struct Difference {
    /// For each of today's findings. Nothing for one that is known in full.
    pub new_origins: Vec<Option<Keys>>,
    /// The fingerprints of the known findings that stand for none.
    pub unpaired: Vec<String>,
}

pub(super) fn compare(known: &[Identity], today: &[Identity]) -> Difference {
    let by_fingerprint: FxHashMap<&String, usize> = today.iter().map(|it| &it.fingerprint).zip(0..).collect();
    let mut pairing = Pairing { partners: vec![None; today.len()], taken: FxHashSet::default() };
    for (old, finding) in known.iter().enumerate() {
        let same = by_fingerprint.get(&finding.fingerprint);
        if let Some(&new) = same.filter(|&&new| finding.origins.is_none() || finding.origins == today[new].origins) {
            pairing.offer(new, old);
        }
    }

    let mut groups = FxHashMap::<&String, Vec<usize>>::default();
    for (old, finding) in
        known.iter().enumerate().filter(|(old, it)| it.origins.is_some() && !pairing.taken.contains(old))
    {
        let of_namesake = || today[*by_fingerprint.get(&finding.fingerprint)?].sink_key.as_ref();
        of_namesake()
            .or(finding.sink_key.as_ref())
            .into_iter()
            .for_each(|key| groups.entry(key).or_default().push(old));
    }
    let mut offers = Vec::new();
    for (new, finding) in today.iter().enumerate().filter(|&(new, _)| pairing.partners[new].is_none()) {
        for &old in finding.sink_key.as_ref().and_then(|key| groups.get(key)).into_iter().flatten() {
            let (added, dropped) = (lacking(finding, &known[old]).count(), lacking(&known[old], finding).count());
            let is_unrelated = finding.origins.as_ref().is_some_and(|origins| origins.len() == added);
            offers.push((is_unrelated, added, dropped, finding.fingerprint != known[old].fingerprint, new, old));
        }
    }
    offers.sort_unstable();
    offers.into_iter().for_each(|(.., new, old)| pairing.offer(new, old));

    let new_origins = today.iter().zip(&pairing.partners).map(|(finding, partner)| match *partner {
        Some(old) => Some(lacking(finding, &known[old]).cloned().collect()).filter(|new: &BTreeSet<_>| !new.is_empty()),
        None => Some(finding.origins.clone().unwrap_or_default()),
    });
    let unpaired = known.iter().enumerate().filter(|(old, _)| !pairing.taken.contains(old));
    Difference {
        new_origins: new_origins.collect(),
        unpaired: unpaired.map(|(_, it)| it.fingerprint.clone()).collect(),
    }
}

struct Pairing {
    /// For each of today's findings, its place among the known ones.
    partners: Vec<Option<usize>>,
    taken: FxHashSet<usize>,
}

impl Pairing {
    fn offer(&mut self, new: usize, old: usize) {
        if self.partners[new].is_none() && self.taken.insert(old) {
            self.partners[new] = Some(old);
        }
    }
}

/// The origins of `finding` that `other` lacks.
fn lacking<'a>(finding: &'a Identity, other: &'a Identity) -> impl Iterator<Item = &'a Rc<str>> {
    finding.origins.iter().zip(&other.origins).flat_map(|(own, others)| own.difference(others))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a sink with the same text, and each letter an origin. A dash is a finding that is not new.
    fn new_origins(known: &str, today: &str) -> String {
        let identity = |(ordinal, origins): (usize, &str)| Identity {
            fingerprint: ordinal.to_string(),
            sink_key: Some("sink".to_owned()),
            origins: (origins != "*").then(|| origins.chars().map(|it| it.to_string().into()).collect()),
        };
        let [known, today] = [known, today].map(|all| all.split(' ').enumerate().map(identity).collect::<Vec<_>>());
        let word = |new: Option<Keys>| new.map_or("-".to_owned(), |new| Vec::from_iter(new).concat());
        compare(&known, &today).new_origins.into_iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn equal_sinks_are_paired_by_their_origins_before_their_order() {
        for (known, today, expected) in [
            ("ab", "a", "-"),
            ("a", "ab", "b"),
            ("a", "b a", "b -"),
            ("a b", "b a", "- -"),
            ("a b", "b", "-"),
            ("a", "a a", "- a"),
            ("a a", "b a a", "b - -"),
            ("ab a", "a b", "- -"),
            ("a b", "ab b", "b -"),
            ("abc", "d abce", "d e"),
            ("*", "ab c", "- c"),
        ] {
            assert_eq!(new_origins(known, today), expected, "{known}, then {today}");
        }
    }
}
