//! The rules that apply to one language, arranged once for all of its files.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{FunctionId, Program, SCRIPT_FAMILY, SourceFile, Table};
use crate::risk::rules::{FunctionSelector, Role, Rule, RuleId, Rules, glob_matches};

pub(super) struct Dialect<'a> {
    pub applies: Table<RuleId, bool>,
    /// The type rules that go by a variable's name.
    pub variable_rules: FxHashMap<&'a str, SmallVec<[RuleId; 1]>>,
    /// The rules that pick functions, each with its file globs.
    selectors: Vec<(RuleId, &'a FunctionSelector, Option<Gitignore>)>,
}

impl<'a> Dialect<'a> {
    /// One for each language id that the program has files of.
    pub(super) fn all(program: &Program, rules: &'a Rules) -> FxHashMap<&'static str, Self> {
        let mut dialects = FxHashMap::default();
        for file in program.files.rows() {
            dialects.entry(file.language_id).or_insert_with(|| Self::new(program, rules, file));
            if file.facts.is_page_script(FunctionId::TOP_LEVEL) {
                dialects.entry(SCRIPT_FAMILY).or_insert_with(|| {
                    let (path, facts) = Default::default();
                    let script =
                        SourceFile { path, language_id: SCRIPT_FAMILY, family: SCRIPT_FAMILY, is_test: false, facts };
                    Self::new(program, rules, &script)
                });
            }
        }
        dialects
    }

    fn new(program: &Program, rules: &'a Rules, example: &SourceFile) -> Self {
        let is_on = |rule: &Rule| rule.applies_to(example) && !gives_way(program, rule);
        let applies: Table<RuleId, bool> = rules.rules.rows().iter().map(is_on).collect();
        let (mut variable_rules, mut selectors) = (FxHashMap::<&str, SmallVec<_>>::default(), Vec::new());
        for (id, rule) in rules.rules.iter().filter(|&(id, _)| applies[id]) {
            if let Role::Type(given) = &rule.role {
                given.variable.iter().for_each(|name| variable_rules.entry(name).or_default().push(id));
            }
            selectors.extend(rule.selector().map(|selector| (id, selector, file_globs(selector))));
        }
        Self { applies, variable_rules, selectors }
    }

    pub(super) fn selectors_for(&self, path: &str) -> Vec<(RuleId, &'a FunctionSelector)> {
        let chosen = self.selectors.iter().filter(|it| !it.1.exported_as.is_empty() || covers(it.2.as_ref(), path));
        chosen.map(|&(rule, selector, _)| (rule, selector)).collect()
    }

    /// Those that go by what this file exports.
    pub(super) fn export_selectors_for(&self, path: &str) -> Vec<(RuleId, &'a FunctionSelector)> {
        let chosen = self.selectors.iter().filter(|it| !it.1.exported_as.is_empty() && covers(it.2.as_ref(), path));
        chosen.map(|&(rule, selector, _)| (rule, selector)).collect()
    }
}

fn gives_way(program: &Program, rule: &Rule) -> bool {
    let Role::Sink(sink) = &rule.role else { return false };
    let imports = |globs: &[String]| {
        program.files.rows().iter().any(|SourceFile { facts, .. }| {
            let mut modules = facts.imports.rows().iter().map(|import| &facts.names[import.specifier]);
            modules.any(|module| globs.iter().any(|glob| glob_matches(glob, module)))
        })
    };
    sink.gives_way.as_ref().is_some_and(|it| imports(&it.to) && !imports(&it.unless))
}

fn covers(globs: Option<&Gitignore>, path: &str) -> bool {
    globs.is_none_or(|globs| globs.matched_path_or_any_parents(path, false).is_ignore())
}

fn file_globs(selector: &FunctionSelector) -> Option<Gitignore> {
    if selector.file.is_empty() {
        return None;
    }
    let mut builder = GitignoreBuilder::new(".");
    for glob in selector.file.iter() {
        builder.add_line(None, glob.as_str()).expect("globs are checked when they are read");
    }
    builder.build().ok()
}
