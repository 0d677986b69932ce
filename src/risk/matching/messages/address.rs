//! Where a message is sent, or what a handler listens to.

use crate::link::Meaning;
use crate::risk::code::{Code, Identity, Label, Spot};

/// A part that is absent puts no bound on the other side's.
#[derive(Default)]
pub(super) struct Address<'a> {
    pub queue: Option<Identity<'a>>,
    pub topic: Option<Identity<'a>>,
    pub class: Option<Identity<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Agreement {
    None,
    Unknown,
    Shown,
}

/// Nothing, where the call leaves the part out.
pub(super) fn identity<'a>(code: &Code<'a>, spots: &[Spot]) -> Option<Identity<'a>> {
    let is_function = |spot: &&Spot| {
        code.links[spot.function].meanings(spot.value).any(|meaning| matches!(meaning, Meaning::Function(_)))
    };
    let found = code.identity(spots.iter().filter(|spot| !is_function(spot)).copied());
    // A number in a name's place is another argument, such as how many jobs run at once.
    let is_named = found.labels.iter().any(|label| !matches!(label, Label::Number(None, _)));
    (is_named || found.is_open).then_some(found)
}

/// The types that a value is known to have.
pub(super) fn class_of<'a>(code: &Code<'a>, spots: &[Spot]) -> Identity<'a> {
    let meanings = spots.iter().flat_map(|spot| code.links[spot.function].meanings(spot.value));
    let is_root = |name| code.links.external.text(name).rsplit('.').next() == Some("Object()");
    let labels = meanings.filter_map(|meaning| match meaning {
        Meaning::Instance(class) => Some(Label::Class(class)),
        Meaning::External(name) if !is_root(name) => Some(Label::Outside(name)),
        _ => None,
    });
    Identity { labels: labels.collect(), is_open: false }
}

impl<'a> Address<'a> {
    pub(super) fn agreement(&self, code: &Code<'_>, listener: &Self) -> Agreement {
        // A topic may be given as a class on one side, and be the message's class on the other.
        let listened_class = listener.class.as_ref().or(listener.topic.as_ref().filter(|_| self.topic.is_none()));
        let parts = [
            (self.queue.as_ref(), listener.queue.as_ref()),
            (self.topic.as_ref(), listener.topic.as_ref()),
            (self.class.as_ref(), listened_class),
        ];
        let each = parts.into_iter().filter_map(|(sent, listened)| Some(compare(code, sent?, listened?)));
        each.min().unwrap_or(Agreement::Shown)
    }

    /// All the topics that it stands for, if each is a plain name.
    pub(super) fn topic_names(&self) -> Option<Vec<&'a str>> {
        let topic = self.topic.as_ref().filter(|topic| !topic.is_open)?;
        let name = |label: &Label<'a>| match *label {
            Label::Text(name) if !name.contains(WILDCARDS) => Some(name),
            _ => None,
        };
        topic.labels.iter().map(name).collect()
    }
}

const WILDCARDS: [char; 3] = ['*', '#', '>'];

fn compare<'a>(code: &Code<'_>, sent: &Identity<'a>, listened: &Identity<'a>) -> Agreement {
    let is_open = [sent, listened].iter().any(|side| side.is_open || side.labels.is_empty());
    let pairs = sent.labels.iter().flat_map(|&sent| listened.labels.iter().map(move |&listened| (sent, listened)));
    let best = pairs.map(|(sent, listened)| compare_labels(code, sent, listened)).max().unwrap_or(Agreement::None);
    if is_open { best.max(Agreement::Unknown) } else { best }
}

fn compare_labels<'a>(code: &Code<'_>, sent: Label<'a>, listened: Label<'a>) -> Agreement {
    let is_shown = match (sent, listened) {
        (Label::Text(name), Label::Text(pattern)) => match pattern.split_once(WILDCARDS) {
            Some((start, rest)) => {
                name.starts_with(start) && name.ends_with(rest.rsplit(WILDCARDS).next().unwrap_or(""))
            }
            None => name == pattern,
        },
        (Label::Class(one), Label::Class(other)) => code.are_related(one, other),
        (Label::Class(class), Label::Outside(instance)) => {
            let (names, wanted) = (&code.links.external, code.links.external.text(instance));
            code.links[class].external_bases.iter().any(|&base| names.text(base) == wanted.trim_end_matches("()"))
        }
        // A name that is computed, or comes from the environment, may be any.
        (Label::Text(_), Label::Made(_) | Label::Outside(_)) | (Label::Made(_) | Label::Outside(_), Label::Text(_)) => {
            return Agreement::Unknown;
        }
        _ => sent == listened,
    };
    if is_shown { Agreement::Shown } else { Agreement::None }
}
