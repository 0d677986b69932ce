//! Whether the facts about data keep out what is dangerous at a sink.

use super::Facts;
use crate::risk::rules::{Category, Sink, SinkUse, Syntax};

pub(in crate::risk) fn is_safe(facts: Facts, sink: &Sink, category: &Category) -> bool {
    let facts = if sink.encodes.is_empty() { facts } else { facts | Facts::encoded(&sink.encodes) };
    match sink.uses_as {
        Some(SinkUse::Host) => false,
        Some(SinkUse::Link) => facts & (Facts::FIXED_SCHEME | Facts::PREFIXED) != Facts::NONE || facts.lacks(":"),
        Some(SinkUse::Address) => facts.choose_no_host(),
        Some(SinkUse::AddressOrPath) => facts.contains(Facts::UNDER_FOLDER) || facts.choose_no_host(),
        Some(SinkUse::Folder) => facts.as_folder().are_enough_for(category),
        Some(SinkUse::Mysql) => facts.without(Facts::QUOTED_IN_SQL).are_enough_for(category),
        None => facts.are_enough_for(category),
    }
}

impl Facts {
    /// Whether they are enough where the data follows other text.
    pub(in crate::risk) fn help_with(self, category: &Category) -> bool {
        let quoted = if self.lacks("'") { Self::QUOTED_IN_SQL } else { Self::NONE };
        (self | Self::PREFIXED | quoted).are_enough_for(category)
    }

    fn are_enough_for(self, category: &Category) -> bool {
        let has = |wanted: Self| self.contains(wanted);
        let keeps_out = |attack: &String| attack.chars().any(|character| self.lacks_character(character));
        let has_no_attack = !category.attack_characters.is_empty() && category.attack_characters.iter().all(keeps_out);
        match category.syntax {
            Some(Syntax::Url) => self.choose_no_host(),
            Some(Syntax::Path) if has(Self::CHOSEN_PATH) => true,
            Some(Syntax::Path) => {
                self.lacks("/") || (has(Self::NO_PARENT) && (has(Self::PREFIXED) || has(Self::not_starting_with("/"))))
            }
            // At the start it names the program, and with a slash any file.
            Some(Syntax::Shell) => (has(Self::PREFIXED) || self.lacks("/")) && (has(Self::SHELL_WORD) || has_no_attack),
            Some(Syntax::Html) => has(Self::FIT_FOR_HTML),
            Some(Syntax::Xpath) => has(Self::FIT_FOR_SQL),
            Some(Syntax::Sql) => {
                has(Self::QUOTED_IN_SQL) || has(Self::SQL_LITERAL) || (has(Self::FIT_FOR_SQL) && self.lacks(" (;"))
            }
            // Outside quotes, code needs none: a call is enough.
            Some(Syntax::Code) => has(Self::CODE_LITERAL) || (has_no_attack && self.lacks("(")),
            Some(Syntax::Regex) | None => has_no_attack,
        }
    }

    fn choose_no_host(self) -> bool {
        let follows_base = self.contains(Self::PREFIXED) && self.lacks("@");
        let is_relative = self.contains(Self::not_starting_with("/") | Self::not_starting_with("\\"));
        self.is_local_path()
            || (self.contains(Self::FIT_FOR_URL) && self.lacks(":") && (is_relative || self.lacks("/") || follows_base))
    }
}
