//! What joining and replacing do to the facts about data.

use super::position::{Quote, Sql, Url};
use super::{Facts, Position};
use crate::markup::{Attribute, Element, Html};
use crate::risk::marks::Marks;
use crate::risk::rules::Syntax;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Edit {
    Lands(Landing),
    /// It is resolved against a base, which it replaces if it is absolute.
    Resolves,
    /// It names a folder in a path, and more data follows.
    Encloses,
    /// Its start is cut off.
    Cuts,
    /// Something is taken out of it, which brings together what stood around that.
    Deletes,
    /// Something in it becomes this character.
    Restores(u8),
    /// It is thrown, in an error of one of the language's own classes or in anything else.
    Thrown {
        is_built_in: bool,
    },
    /// A backslash is put before these quotes, which helps only if backslashes were dealt with before.
    Backslashes {
        single: bool,
        double: bool,
    },
}

/// Where data is put in a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) struct Landing {
    pub position: Position,
    /// A fixed domain follows, as in `name + ".example.com"`.
    pub is_subdomain: bool,
    /// Slashes and more data follow, as in `folder + "/" + name`.
    pub is_folder: bool,
    /// More of a file's name follows, as in `name + ".git"`, so that it is no lone `..`.
    pub is_stem: bool,
}

/// What a place makes of data, for one syntax.
enum Fate {
    Enclosed,
    Exposed,
    Undecided,
}

impl Edit {
    /// `cleared` gives the categories that have a syntax.
    pub(in crate::risk) fn apply(self, marks: Marks, cleared: impl Fn(Syntax) -> Marks) -> Marks {
        let facts = marks.facts();
        match self {
            Self::Lands(landing) => landing.apply(marks, cleared),
            Self::Resolves => marks.without(Facts::CHOSEN_PATH.into()),
            Self::Encloses => marks.with_facts(facts.as_folder()),
            Self::Cuts => marks.with_facts(facts.with_any_start()),
            Self::Deletes if facts.lacks(".") => marks,
            Self::Deletes => marks.without(Facts::NO_PARENT.into()),
            Self::Restores(character) => marks.without(Facts::lacking_if(|it| it == char::from(character)).into()),
            Self::Backslashes { single, double } if facts.lacks("\\") => {
                marks | Facts::lacking_if(|it| (single && it == '\'') || (double && it == '"')).into()
            }
            Self::Backslashes { .. } => marks,
            Self::Thrown { is_built_in: true } => marks | Facts::BUILT_IN_ERROR.into(),
            Self::Thrown { is_built_in: false } => marks.without(Facts::BUILT_IN_ERROR.into()),
        }
    }
}

impl Landing {
    fn apply(self, mut marks: Marks, cleared: impl Fn(Syntax) -> Marks) -> Marks {
        let facts = marks.facts();
        let fates = [
            (Syntax::Html, Facts::FIT_FOR_HTML, self.in_html(marks)),
            (Syntax::Sql, Facts::FIT_FOR_SQL | Facts::SQL_LITERAL, self.in_sql(facts)),
            (Syntax::Xpath, Facts::NONE, Fate::unless_kept_out(self.stays_in_quotes(facts))),
            (Syntax::Shell, Facts::SHELL_WORD, self.in_shell(facts)),
            (Syntax::Code, Facts::CODE_LITERAL, self.in_code(facts)),
        ];
        for (syntax, fitness, fate) in fates {
            marks = match fate {
                // Only the sink knows whether its database reads backslashes.
                Fate::Enclosed if syntax == Syntax::Sql && !facts.lacks("\\") => marks | Facts::QUOTED_IN_SQL.into(),
                Fate::Enclosed => marks | cleared(syntax),
                Fate::Exposed => marks.without(fitness.into()),
                Fate::Undecided => marks,
            };
        }
        marks = match self.in_url(facts) {
            Fate::Enclosed => marks | Marks::AFTER_HOST,
            Fate::Exposed => marks.without(Facts::FIT_FOR_URL.into()),
            Fate::Undecided => marks,
        };
        if self.is_stem && facts.lacks("/") {
            marks = marks | Facts::NO_PARENT.into();
        }
        if self.is_folder {
            marks = marks.with_facts(marks.facts().as_folder());
        }
        marks.with_facts(match self.position.url {
            Url::Start => marks.facts(),
            Url::Script => marks.facts().without(Facts::START | Facts::PREFIXED | Facts::lacking(":")),
            Url::Slash => marks.facts().after_slash().without(Facts::CHOSEN_PATH),
            _ => marks.facts().with_any_start().without(Facts::CHOSEN_PATH) | Facts::PREFIXED,
        })
    }

    fn in_url(self, facts: Facts) -> Fate {
        let starts_path = facts.contains(Facts::STARTS_WITH_SLASH);
        match self.position.url {
            Url::Located => Fate::Enclosed,
            _ if (self.is_subdomain || facts.contains(Facts::UNDER_DOMAIN)) && facts.lacks("/\\?#") => Fate::Enclosed,
            Url::Host | Url::Port | Url::Unknown if starts_path => Fate::Enclosed,
            Url::Port if facts.lacks("@") => Fate::Enclosed,
            Url::Authority | Url::Host | Url::Port => Fate::Exposed,
            Url::Start | Url::Slash | Url::Script | Url::Unknown => Fate::Undecided,
        }
    }

    fn in_html(self, marks: Marks) -> Fate {
        let facts = marks.facts();
        let has_scheme =
            marks.contains(Marks::AFTER_HOST) || facts & (Facts::FIXED_SCHEME | Facts::PREFIXED) != Facts::NONE;
        let stays_in = |quote: Option<u8>| quote.map_or(facts.lacks(" \t\n>"), |it| facts.lacks_character(it.into()));
        let is_inert = facts.lacks("(`=<");
        let is_kept_out = match self.position.html {
            Html::Unseen | Html::Unknown => return Fate::Undecided,
            html if html.is_in_template() && !facts.lacks("<") => false,
            Html::Text | Html::Template => facts.lacks("<"),
            Html::Tag(_) => facts.lacks("=>"),
            Html::Value(_, Attribute::Plain, quote) => stays_in(quote),
            Html::Value(_, Attribute::Link, quote) => stays_in(quote) && (has_scheme || facts.lacks(":")),
            Html::Value(_, Attribute::Code, quote) => stays_in(quote) && is_inert,
            Html::Script(Some(b'`')) => facts.lacks("`$\\<"),
            Html::Script(quote @ Some(_)) => stays_in(quote) && facts.lacks("\\<"),
            Html::Script(None) => is_inert || (facts.contains(Facts::CODE_LITERAL) && facts.lacks("<")),
        };
        // Text such as `name='` may well be SQL, and data that is not fit for HTML gains nothing there.
        let may_be_other = matches!(self.position.html, Html::Value(Element::Unseen, ..));
        match (is_kept_out, may_be_other && !facts.contains(Facts::FIT_FOR_HTML)) {
            (true, false) => Fate::Enclosed,
            (false, _) if self.position.sql == Sql::Unseen || !may_be_other => Fate::Exposed,
            _ => Fate::Undecided,
        }
    }

    fn in_sql(self, facts: Facts) -> Fate {
        match (self.position.quote, self.position.sql) {
            (Quote::Inside(b'\''), _) | (Quote::Inside(_), Sql::Seen | Sql::Operand) => {
                Fate::unless_kept_out(self.stays_in_quotes(facts))
            }
            (Quote::Outside, Sql::Operand) if !facts.contains(Facts::SQL_LITERAL) => {
                Fate::unless_kept_out(facts.lacks(" (;'"))
            }
            _ => Fate::Undecided,
        }
    }

    fn in_shell(self, facts: Facts) -> Fate {
        match self.position.quote {
            Quote::Inside(b'\'') => Fate::unless_kept_out(facts.lacks("'")),
            Quote::Inside(b'"') => Fate::unless_kept_out(facts.lacks("\"$`")),
            _ => Fate::Undecided,
        }
    }

    fn in_code(self, facts: Facts) -> Fate {
        match self.position.quote {
            Quote::Inside(b'`') => Fate::unless_kept_out(facts.lacks("`$")),
            Quote::Inside(_) => Fate::unless_kept_out(self.stays_in_quotes(facts)),
            _ => Fate::Undecided,
        }
    }

    fn stays_in_quotes(self, facts: Facts) -> bool {
        matches!(self.position.quote, Quote::Inside(quote) if facts.lacks_character(quote.into()))
    }
}

impl Fate {
    fn unless_kept_out(is_kept_out: bool) -> Self {
        if is_kept_out { Self::Enclosed } else { Self::Exposed }
    }
}
