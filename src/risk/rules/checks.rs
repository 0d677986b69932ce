//! Sanitizers, guards, views and edits, with what each makes known about data.

use super::load::{Problem, required};
use super::*;
use crate::risk::text::Facts;

#[derive(Debug)]
pub(crate) struct Sanitizer {
    pub reads: Vec<Pattern>,
    pub clears: Marks,
    pub matches: Option<Place>,
}

#[derive(Debug)]
pub(crate) struct Guard {
    pub checks: Root,
    pub safe_when: Outcome,
    pub clears: Marks,
    pub against: Option<Place>,
    pub needs_normalized: bool,
    pub is_by_callback: bool,
    pub tests: Option<TextTest>,
}

#[derive(Debug)]
pub(crate) struct View {
    pub reads: Vec<Pattern>,
    pub of: Root,
    pub counts_for: Marks,
}

#[derive(Debug)]
pub(crate) struct TextEdit {
    pub of: Root,
    pub does: Editing,
    pub what: Option<Place>,
    pub with: Option<Place>,
    pub count: Option<Place>,
    pub makes_known: Marks,
}

impl Rules {
    pub(super) fn sanitizer(&self, rule: SanitizerRule) -> Result<Role, Problem> {
        let clears = self.made_known(&rule.categories, &rule.lacks, rule.only.as_deref(), &rule.is)?;
        Ok(Role::Sanitizer(Sanitizer { reads: rule.read.0, clears, matches: rule.matches }))
    }

    pub(super) fn guard(&self, rule: GuardRule) -> Result<Role, Problem> {
        if rule.tests.is_some() && rule.against.is_none() {
            return Err(("against", "`tests` needs the place of the constant, such as `arg0`".to_owned()));
        }
        Ok(Role::Guard(Guard {
            checks: operand("checks", rule.checks)?,
            safe_when: rule.safe_when.unwrap_or(Outcome::Truthy),
            clears: self.made_known(&rule.categories, &rule.lacks, rule.only.as_deref(), &rule.is)?,
            against: rule.against,
            needs_normalized: rule.normalized,
            is_by_callback: rule.by_callback,
            tests: rule.tests,
        }))
    }

    pub(super) fn view(&self, rule: ViewRule) -> Result<Role, Problem> {
        let counts_for = if rule.normalized {
            Marks::PREFIX_CHECKED
        } else {
            self.made_known(&rule.categories, "", None, &rule.is)?
        };
        Ok(Role::View(View { reads: rule.read.0, of: operand("of", rule.of)?, counts_for }))
    }

    /// A rule that says nothing clears everything.
    fn made_known(&self, names: &[String], lacks: &str, only: Option<&str>, is: &[TextFact]) -> Result<Marks, Problem> {
        let confined = only.map(|only| self.made_of(only)).unwrap_or_default();
        let marks = self.clearing("categories", names)? | confined | of_text(lacks, is);
        Ok(if names.is_empty() && lacks.is_empty() && marks == Marks::NONE { Marks::ALL_CLEARED } else { marks })
    }

    /// The marks of text that has only letters, digits and these characters.
    pub(in crate::risk) fn made_of(&self, punctuation: &str) -> Marks {
        self.confined_to(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
    }

    /// The marks of text that is made of a short list of characters. Without letters or punctuation it is a number.
    pub(in crate::risk) fn confined_to(&self, is_allowed: impl Fn(char) -> bool) -> Marks {
        let facts = Facts::lacking_if(|character| !is_allowed(character));
        if facts == Facts::lacking_if(|_| true) && !('A'..='z').any(|it| it.is_ascii_alphabetic() && is_allowed(it)) {
            return Marks::ALL_CLEARED;
        }
        let is_open = |category: &Category| {
            category.syntax.is_some() || category.attack_characters.iter().any(|it| it.chars().all(&is_allowed))
        };
        self.with(|category| !is_open(category)) | facts.into()
    }

    /// The categories that have an attack made of allowed characters.
    pub(in crate::risk) fn served_by(&self, known: Marks) -> Marks {
        let is_possible = |attack: &String| !attack.chars().any(|it| known.facts().lacks_character(it));
        let served = self.with(|category| category.attack_characters.iter().any(is_possible));
        served.without(known)
    }

    /// What data is safe for once a test against this text has failed. Two characters that start a word refuse it too.
    pub(in crate::risk) fn cleared_by_refusing(&self, text: &str) -> Marks {
        let is_refused = |word: &String| text.contains(word.as_str()) || (text.len() == 2 && word.starts_with(text));
        self.with(|category| category.attack_words.iter().any(is_refused))
    }

    pub(in crate::risk) fn with_syntax(&self, syntax: Syntax) -> Marks {
        self.with(|category| category.syntax == Some(syntax))
    }

    fn with(&self, is_wanted: impl Fn(&Category) -> bool) -> Marks {
        let wanted = self.categories.iter().filter(|(_, category)| is_wanted(category));
        wanted.fold(Marks::NONE, |marks, (id, _)| marks | Marks::cleared(id))
    }

    /// What a normalized path is safe for once its start has been checked.
    pub(in crate::risk) fn cleared_by_prefix_check(&self) -> Marks {
        self.rules.rows().iter().fold(Marks::NONE, |marks, rule| match &rule.role {
            Role::Guard(guard) if guard.needs_normalized => marks | guard.clears,
            _ => marks,
        })
    }

    /// The categories that the marks can clear, in most places at least.
    pub(in crate::risk) fn helped_by(&self, marks: Marks) -> Marks {
        let url = if marks.contains(Marks::AFTER_HOST) { self.with_syntax(Syntax::Url) } else { Marks::NONE };
        marks | url | self.with(|category| marks.facts().help_with(category))
    }

    pub(super) fn cleared_names(&self, marks: Marks) -> String {
        if marks.contains(Marks::ALL_CLEARED) {
            return "all".to_owned();
        }
        let helped = self.helped_by(marks);
        let cleared = self.categories.iter().filter(|&(id, _)| helped.contains(Marks::cleared(id)));
        cleared.map(|(_, category)| category.id.as_str()).collect::<Vec<_>>().join(",")
    }
}

pub(super) fn edit(rule: EditRule) -> Result<Role, Problem> {
    let does = required("does", rule.does)?;
    let what = if matches!(does, Editing::Cut | Editing::Append | Editing::Resolve | Editing::Write) {
        None
    } else {
        Some(required("what", rule.what)?)
    };
    let makes_known = of_text("", &rule.is);
    Ok(Role::Edit(TextEdit {
        of: operand("of", rule.of)?,
        does,
        what,
        with: rule.with,
        count: rule.count,
        makes_known,
    }))
}

pub(super) fn of_text(lacks: &str, is: &[TextFact]) -> Marks {
    let each = is.iter().map(|fact| match fact {
        TextFact::ShellWord => Facts::SHELL_WORD.into(),
        TextFact::SqlLiteral => Facts::SQL_LITERAL.into(),
        TextFact::CodeLiteral => Facts::CODE_LITERAL.into(),
        TextFact::NoParent => Facts::NO_PARENT.into(),
        TextFact::Relative => Facts::not_starting_with("/").into(),
        TextFact::StartsWithSlash => Marks::STARTS_WITH_SLASH,
        TextFact::FixedScheme => Facts::FIXED_SCHEME.into(),
        TextFact::ChosenPath => Facts::CHOSEN_PATH.into(),
        TextFact::UnderFolder => Facts::UNDER_FOLDER.into(),
        TextFact::FixedHost => Marks::AFTER_HOST,
    });
    each.fold(Facts::lacking(lacks).into(), |all, marks| all | marks)
}

fn operand(key: &'static str, place: Option<Place>) -> Result<Root, Problem> {
    match required(key, place)? {
        Place { root, callback: None, selectors }
            if selectors.is_empty() && !matches!(root, Root::Return | Root::Events | Root::Stored | Root::State) =>
        {
            Ok(root)
        }
        _ => Err((key, "name a whole argument or the receiver, such as `arg0`".to_owned())),
    }
}
