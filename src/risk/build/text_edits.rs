//! What sanitizers and edits of text make known about data.

use super::Builder;
use super::arguments::Actuals;
use super::joins::{landing, landings};
use crate::ir::*;
use crate::risk::code::{Operands, Spot};
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::{Editing, Expected, RegexKind, Role, Root, Rule, Syntax, TextEdit};
use crate::risk::text::{Characters, Edit, Facts, MatchExtent, Position};

/// What a replacement looks for.
struct Sought<'a> {
    /// What is known once it is gone.
    absence: Marks,
    /// The characters that it finds one by one.
    characters: Option<Characters>,
    text: Option<&'a str>,
}

impl<'a> Builder<'a, '_> {
    /// The current instruction's value, after the sanitizers that match it.
    pub(super) fn after_sanitizers(&mut self, mut value: Value<'a>) -> Value<'a> {
        for (_, found, role) in self.rules_at(self.at) {
            let Role::Sanitizer(sanitizer) = role else { continue };
            let (code, call) = (self.code, self.spot(self.at));
            let marks = match &sanitizer.matches {
                Some(place) => {
                    let regex = code.spots(place, call).first().and_then(|&spot| code.regex(spot));
                    regex.map(|regex| regex.of_match(code.rules)).unwrap_or_default()
                }
                None => self.within_pattern(&code.rules[found.rule], call, sanitizer.clears),
            };
            let copies = |(.., role): (_, _, &Role)| matches!(role, Role::Propagator(it) if !it.merges.is_empty());
            value = match marks {
                Marks::NONE => value,
                // A copy keeps its fields apart, and a stored record stays one.
                _ if self.rules_at(self.at).any(copies) => {
                    self.noted(self.heap.marked(value, marks), Note::Sanitized(marks))
                }
                _ => self.sanitized(&value, marks),
            };
        }
        value
    }

    pub(super) fn sanitized(&mut self, value: &Value<'a>, clears: Marks) -> Value<'a> {
        if !self.library.policy.follows(clears) {
            return Value::default();
        }
        let data = self.heap.derived(value, Extent::Opaque);
        self.noted(self.heap.marked(data, clears), Note::Sanitized(clears))
    }

    /// A rule that relies on a pattern clears only what the pattern keeps out.
    pub(super) fn within_pattern(&self, rule: &Rule, call: Spot, clears: Marks) -> Marks {
        let (code, rules) = (self.code, self.code.rules);
        let places = rule.when.iter().filter(|(_, expected)| matches!(expected, Expected::Regex { .. }));
        let patterns = places.flat_map(|(place, _)| code.spots(place, call)).filter_map(|spot| code.regex(spot));
        patterns.fold(clears, |clears, regex| {
            let known = if regex.is(RegexKind::Complement) {
                regex.if_not_matched(MatchExtent::Anywhere, rules)
            } else {
                regex.of_match(rules)
            };
            if clears.contains(Marks::ALL_CLEARED) { known } else { clears.without(rules.served_by(known)) }
        })
    }

    /// Carries out the edits of the current call on its operands, before anything is computed from them.
    pub(super) fn edit_operands(&mut self, actuals: &mut Actuals<'a>) {
        for (.., role) in self.rules_at(self.at) {
            let Role::Edit(rule) = role else { continue };
            if rule.does == Editing::Format {
                self.format_operands(rule, actuals);
            }
            self.place_replacement(rule, actuals);
            let Some((marks, edit)) = self.effect_of(rule) else { continue };
            let marks = marks | rule.makes_known;
            if matches!(rule.does, Editing::Append | Editing::Resolve) {
                self.note_folders(rule, actuals);
            }
            if rule.of == Root::Receiver {
                actuals.receiver = self.edited(&actuals.receiver, marks, edit);
            }
            let [first, later] = self.lacking_in_base(rule, actuals);
            for index in rule.of.select(&actuals.arguments, self.own.names) {
                let marks = marks.without(if index == 1 { first } else { later });
                actuals.values[index] = self.edited(&actuals.values[index], marks, edit);
            }
        }
    }

    /// What replaces a part of a constant URL cannot choose its host, if all that is replaced comes after that.
    fn place_replacement(&mut self, rule: &TextEdit, actuals: &mut Actuals<'a>) {
        let Some(with) = &rule.with else { return };
        let Some(position) = self.before_replacements().filter(|it| it.fixes_host()) else { return };
        let lands = Edit::Lands(landing(position.without_quotes(), None));
        for index in with.root.select(&actuals.arguments, self.own.names) {
            // A function that gives the replacement has yet to be called.
            if !self.is_function(self.spot(actuals.arguments[index].value)) {
                actuals.values[index] = self.edited(&actuals.values[index], Marks::NONE, Some(lands));
            }
        }
    }

    /// Where the part of a constant ends that neither the current replacement nor those that lead to it touch.
    fn before_replacements(&self) -> Option<Position> {
        let (mut call, mut sought) = (self.at, Vec::new());
        for _ in 0..MAX_LOOKUP_DEPTH {
            let rule = self.rules_at(call).find_map(|(.., role)| match role {
                Role::Edit(rule) if matches!(rule.does, Editing::Replace | Editing::ReplaceFirst) => Some(rule),
                _ => None,
            })?;
            sought.push(self.constant_text(*self.code.spots(rule.what.as_ref()?, self.spot(call)).first()?)?);
            let text = *Operands::of(self.own.body, call).select(&rule.of, self.own.names).first()?;
            if let Some(text) = self.constant_text(self.spot(text)) {
                let end = sought.iter().filter_map(|&part| text.find(part)).min().unwrap_or(text.len());
                return Some(Position::START.after(&text[..end]));
            }
            call = self.uncopied(text);
        }
        None
    }

    /// A part of a path that other data follows names a folder. So may any item of a list of parts.
    fn note_folders(&mut self, rule: &TextEdit, actuals: &mut Actuals<'a>) {
        let is_list = rule.does == Editing::Append && matches!(rule.of, Root::Receiver | Root::Argument { .. });
        if rule.of == Root::Receiver {
            actuals.receiver = self.after_edit(&actuals.receiver, Edit::Encloses);
        }
        let parts: Vec<usize> = rule.of.select(&actuals.arguments, self.own.names).collect();
        let last_with_data = parts.iter().rposition(|&index| !actuals.values[index].is_empty()).unwrap_or(0);
        for (position, index) in parts.into_iter().enumerate() {
            if is_list || position < last_with_data || actuals.arguments[index].kind == ArgumentKind::Spread {
                actuals.values[index] = self.after_edit(&actuals.values[index], Edit::Encloses);
            }
        }
    }

    pub(super) fn after_edit(&mut self, value: &Value<'a>, edit: Edit) -> Value<'a> {
        if value.is_empty() {
            return value.clone();
        }
        let mut node = None;
        self.heap.feeds(value).into_iter().for_each(|feed| self.heap.graph.edit(feed, Step::Copy, edit, &mut node));
        node.into()
    }

    fn format_operands(&mut self, rule: &TextEdit, actuals: &mut Actuals<'a>) {
        let Some(template) = rule.what.as_ref().and_then(|place| self.values_at(actuals, place).pop()) else { return };
        let indexes: Vec<usize> = rule.of.select(&actuals.arguments, self.own.names).collect();
        let parts: Vec<Value<'a>> = indexes.iter().map(|&index| actuals.values[index].clone()).collect();
        for ((index, part), landing) in indexes.into_iter().zip(&parts).zip(landings(template.known, &parts).0) {
            actuals.values[index] = self.edited(part, Marks::NONE, Some(Edit::Lands(landing)));
        }
    }

    pub(super) fn edited(&mut self, value: &Value<'a>, marks: Marks, edit: Option<Edit>) -> Value<'a> {
        // Collections have methods of the same names, which need the object itself.
        let is_collection = [Kind::List, Kind::Map].into_iter().any(|kind| self.heap.has_kind(value, kind));
        let value = edit.filter(|_| !is_collection).map_or_else(|| value.clone(), |edit| self.after_edit(value, edit));
        let value = self.heap.marked(value, marks);
        let helps = self.code.rules.helped_by(marks) & Marks::ALL_CLEARED != Marks::NONE;
        if helps { self.noted(value, Note::Sanitized(marks)) } else { value }
    }

    /// The marks come after the edit.
    fn effect_of(&self, rule: &TextEdit) -> Option<(Marks, Option<Edit>)> {
        let (code, call) = (self.code, self.spot(self.at));
        let at = |place: &Option<_>| place.as_ref().and_then(|place| code.spots(place, call).first().copied());
        match rule.does {
            Editing::Append => Some((Facts::PREFIXED.into(), None)),
            Editing::Resolve => Some((Marks::NONE, Some(Edit::Resolves))),
            Editing::Format => None,
            Editing::Write => Some((Marks::NONE, Some(Edit::Lands(landing(self.written_so_far(), None))))),
            Editing::Translate => {
                // In `table.get(letter, letter)`, what is not found is what was looked for.
                let arguments = Operands::of(self.own.body, self.at).arguments;
                let is_one_value =
                    arguments.iter().all(|it| self.uncopied(it.value) == self.uncopied(arguments[0].value));
                let keys = is_one_value.then(|| code.constant_keys(at(&rule.what)?)).flatten()?;
                let facts = Facts::lacking_if(|it| keys.iter().any(|key| key.chars().eq([it])));
                keys.iter().all(|key| key.len() <= 2).then_some((facts.into(), None))
            }
            Editing::Cut => Some((Marks::NONE, Some(Edit::Cuts))),
            Editing::TrimStart => {
                let trimmed = self.constant_text(at(&rule.what)?)?.split_inclusive(|_| true);
                let facts = trimmed.fold(Facts::NONE, |facts, first| facts | Facts::not_starting_with(first));
                Some((facts.into(), Some(Edit::Cuts)))
            }
            _ if at(&rule.count).is_some_and(|it| !matches!(self.values[it.value].known, Known::Integer(..=0))) => None,
            _ => {
                let sought = self.sought(at(&rule.what)?, rule.does)?;
                let Some(with) = at(&rule.with) else { return Some(sought.replaced_by("")) };
                match self.constant_text(with) {
                    Some(replacement) => {
                        let ((marks, edit), quotes) =
                            (sought.replaced_by(replacement), sought.quotes_pattern(replacement));
                        Some((marks | code.rules.with_syntax(Syntax::Regex).only_if(quotes), edit))
                    }
                    // A function that is run on each of a list of characters is there to escape them.
                    None => {
                        self.is_function(with).then_some((sought.absence, None)).filter(|_| sought.characters.is_some())
                    }
                }
            }
        }
    }

    fn sought(&self, spot: Spot, does: Editing) -> Option<Sought<'a>> {
        let code = self.code;
        // In `text.split("<").join("")`, it is what the receiver was split at.
        let origin = code.origin(spot);
        let is_receiver = Operands::of(self.own.body, self.at).receiver.map(|it| self.spot(it)) == Some(spot);
        let spot = match (is_receiver && does == Editing::Replace)
            .then(|| Operands::of(&code.program[origin.function], origin.value))
        {
            Some(split) => origin.with(split.arguments.first()?.value),
            None => spot,
        };
        let text = self.constant_text(spot).filter(|_| does != Editing::ReplacePattern);
        if let Some(text) = text {
            let characters = (text.chars().count() == 1).then(|| Characters::of(text));
            let absence = if characters.is_some() || text == ".." { Facts::without_part(text) } else { Facts::NONE };
            let absence = Marks::from(absence).only_if(does == Editing::Replace);
            return Some(Sought { absence, characters, text: Some(text) });
        }
        let regex = code.regex(spot)?;
        let absence = regex.if_not_matched(MatchExtent::Anywhere, code.rules);
        // Taking out one slash, or one pair, can leave another at the start.
        let absence =
            if regex.trims_start() { absence } else { absence.without(Facts::START.into()) | regex.lacked().into() };
        let is_all = regex.replaces_all || regex.trims_start();
        Some(Sought { absence: absence.only_if(is_all), characters: regex.single_characters(), text: None })
    }

    fn is_function(&self, spot: Spot) -> bool {
        matches!(self.code.op(self.code.origin(spot)), Op::Closure(_))
    }

    /// Also one that was joined from constants here.
    pub(super) fn constant_text(&self, spot: Spot) -> Option<&'a str> {
        match (spot.function == self.own.function).then(|| self.values[spot.value].known) {
            Some(Known::Text(text)) => Some(text),
            _ => self.code.constant_text(spot),
        }
    }
}

impl Sought<'_> {
    /// Whether a backslash is put before each character that makes a regular expression repeat.
    fn quotes_pattern(&self, replacement: &str) -> bool {
        replacement.starts_with('\\')
            && self.absence != Marks::NONE
            && self.characters.is_some_and(|set| "(*+".chars().all(|it| set.contains(it)))
    }

    fn replaced_by(&self, replacement: &str) -> (Marks, Option<Edit>) {
        let finds = |character| self.characters.is_some_and(|set| set.contains(character));
        let repeats_match = ["$&", "$0", "$1", "\\0", "\\1", "\\g<"].iter().any(|it| replacement.contains(it));
        let is_doubled = replacement.len() == 2 && replacement.chars().all(|it| finds(it) && "'\"`\\".contains(it));
        let is_shell_quote = finds('\'') && matches!(replacement, "'\\''" | "'\"'\"'" | "'\\\\''");
        match replacement.as_bytes() {
            _ if (is_doubled && replacement[..1] == replacement[1..]) || is_shell_quote => (self.absence, None),
            [b'\\', b'\\', b'\\', b'\\'] if finds('\\') => (self.absence, None),
            [b'\\', ..] if repeats_match && finds('\\') => (self.absence & Facts::lacking("'\"`$\\").into(), None),
            [b'\\', ..] if (repeats_match || replacement.ends_with(['\'', '"'])) && self.absence != Marks::NONE => {
                (Marks::NONE, Some(Edit::Backslashes { single: finds('\''), double: finds('"') }))
            }
            _ if repeats_match => (Marks::NONE, None),
            [] if self.text == Some("..") => (self.absence, None),
            [] => (self.absence, Some(Edit::Deletes)),
            &[byte] if Facts::lacking(replacement) != Facts::NONE => {
                (self.absence.without(Facts::lacking(replacement).into()), Some(Edit::Restores(byte)))
            }
            // An entity or a percent escape is no longer the character that it stands for.
            [b'&', .., b';'] => (self.absence, None),
            _ => (self.absence.without(Facts::lacking(replacement).into()), None),
        }
    }
}
