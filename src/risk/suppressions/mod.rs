//! The program's `pairofcleats-ignore` comments, by category, and what is wrong with them.

mod bypass;

use rustc_hash::FxHashSet;

use super::code::Code;
use super::rules::CategoryId;
use crate::config::jsonc;
use crate::ir::{FileId, InFile, LineIndex, Span, Suppression};
pub(super) use bypass::may_be_bypassed;

/// By its place among its file's.
pub(super) type SuppressionRef = InFile<usize>;

/// Those that name one category.
#[derive(Clone, Copy)]
pub(super) struct Comments<'a> {
    pub code: &'a Code<'a>,
    pub category: CategoryId,
}

impl<'a> Comments<'a> {
    pub(super) fn exist(self) -> bool {
        self.code.program.files.ids().any(|file| self.in_file(file).next().is_some())
    }

    pub(super) fn may_be_in(self, file: FileId) -> bool {
        !self.code.program.facts(file).suppressions.is_empty()
    }

    pub(super) fn on_step(self, file: FileId, span: Span) -> impl Iterator<Item = SuppressionRef> + use<'a> {
        self.in_file(file).filter(move |(_, comment)| comment.covers_step(span)).map(|(id, _)| id)
    }

    pub(super) fn on_sink(self, file: FileId, span: Span) -> impl Iterator<Item = SuppressionRef> + use<'a> {
        self.in_file(file).filter(move |(_, comment)| comment.covers_sink(span)).map(|(id, _)| id)
    }

    fn in_file(self, file: FileId) -> impl Iterator<Item = (SuppressionRef, &'a Suppression)> + use<'a> {
        let name = &self.code.rules.categories[self.category].id;
        let all = self.code.program.facts(file).suppressions.iter().enumerate();
        all.filter(move |(_, comment)| comment.categories.contains(name)).map(move |(index, it)| (file.with(index), it))
    }
}

/// `used` has each comment that some flow passes, with the flow's category. It is absent if flows may be missing.
pub(super) fn warnings(code: &Code<'_>, used: Option<&FxHashSet<(SuppressionRef, CategoryId)>>) -> Vec<String> {
    let mut warnings = Vec::new();
    for (id, file) in code.program.files.iter().filter(|(_, file)| !file.facts.suppressions.is_empty()) {
        let lines = LineIndex::new(&file.facts.text);
        for (index, comment) in file.facts.suppressions.iter().enumerate() {
            let is_unused = |category| used.is_some_and(|used| !used.contains(&(id.with(index), category)));
            let place = format!("{}:{}", file.path, lines.line(comment.comment.start));
            warnings.extend(faults(code, comment, is_unused).into_iter().map(|fault| format!("{place}: {fault}")));
        }
    }
    warnings
}

fn faults(code: &Code<'_>, comment: &Suppression, is_unused: impl Fn(CategoryId) -> bool) -> Vec<String> {
    let directive = Suppression::DIRECTIVE;
    if comment.categories.is_empty() {
        return vec![format!("this comment suppresses nothing; start it with `{directive} <category> <reason>`")];
    }
    let categories = || code.rules.categories.iter().map(|(id, category)| (id, category.id.as_str()));
    let fault = |name: &String| match categories().find(|known| known.1 == name) {
        Some((id, _)) => is_unused(id).then(|| {
            format!("`{directive} {name}` is unused, since no such flow passes its statement; move or remove it")
        }),
        None => {
            let remedy = match jsonc::nearest(name, categories().map(|known| known.1)) {
                Some((near, true)) => format!("did you mean `{near}`?"),
                _ => "`pairofcleats risk rules` lists them".to_owned(),
            };
            Some(format!("`{directive} {name}` names an unknown category, and suppresses nothing; {remedy}"))
        }
    };
    comment.categories.iter().filter_map(fault).collect()
}
