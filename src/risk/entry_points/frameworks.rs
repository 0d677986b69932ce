//! The web frameworks that the repo's packages depend on, and whether their entry points were found.

use crate::ir::{Dependency, FileId, Parameter};
use crate::risk::code::Code;
use crate::risk::rules::{Convention, FrameworkRule, Rule, RuleId, glob_matches};
use crate::risk::state::EntryPoint;
use crate::vocabulary::{EntryKind, FrameworkUse};

fn frameworks<'a>(code: &Code<'a>) -> impl Iterator<Item = (&'a Rule, &'a FrameworkRule)> {
    code.rules.rules.rows().iter().filter_map(|rule| match rule.convention()? {
        Convention::Framework(framework) => Some((rule, framework)),
        _ => None,
    })
}

fn dependents<'a>(
    code: &Code<'a>,
    (rule, framework): (&'a Rule, &'a FrameworkRule),
) -> impl Iterator<Item = &'a Dependency> {
    code.program.dependencies.iter().filter(move |dependency| {
        let name = dependency.name.to_lowercase();
        (rule.languages.is_empty() || rule.languages.iter().any(|it| it == dependency.family))
            && framework.packages.iter().any(|glob| glob_matches(&glob.to_lowercase(), &name))
    })
}

/// Any file may, if the framework does not name its handlers' parameters.
fn has_handler(code: &Code<'_>, file: FileId, framework: &FrameworkRule) -> bool {
    let (facts, names) = (code.program.facts(file), &framework.handler_parameters);
    let is_named = |it: &Parameter| it.name.is_some_and(|name| names.iter().any(|it| facts.names[name] == **it));
    let mut signatures = facts.functions.rows().iter().map(|it| &it.signature.parameters);
    names.is_empty() || signatures.any(|parameters| parameters.len() > 1 && parameters.iter().any(is_named))
}

/// The folders of the packages that have one of the frameworks in a rule's file, even as a tool. Absent if it lists none.
pub(super) fn users_of_frameworks<'a>(code: &Code<'a>, rule: RuleId) -> Option<Vec<&'a str>> {
    let mut listed = frameworks(code).filter(|it| it.0.origin == code.rules[rule].origin).peekable();
    listed.peek()?;
    Some(listed.flat_map(|it| dependents(code, it)).map(|it| it.folder.as_str()).collect())
}

/// In order of manifest. A package with no product code of the framework's language has none.
pub(in crate::risk) fn frameworks_in_use(code: &Code<'_>, entry_points: &[EntryPoint]) -> Vec<FrameworkUse> {
    let is_web = |it: &&EntryPoint| matches!(it.kind, EntryKind::Http | EntryKind::Rpc);
    let rule_of = |it: &EntryPoint| code.rules.rules.rows().iter().find(|rule| rule.id == it.rule_id);
    let web: Vec<(FileId, &Rule)> =
        entry_points.iter().filter(is_web).filter_map(|it| Some((it.place.file, rule_of(it)?))).collect();
    let mut uses = Vec::new();
    for (rule, framework) in frameworks(code) {
        let describes =
            |it: &Rule| it.origin == rule.origin && matches!(it.convention(), Some(Convention::EntryPoint(_)));
        let is_described = code.rules.rules.rows().iter().any(describes);
        for dependency in dependents(code, (rule, framework)) {
            let is_inside = |path: &str| {
                dependency.folder.is_empty()
                    || path.strip_prefix(&dependency.folder).is_some_and(|it| it.starts_with('/'))
            };
            let files = code.program.files.iter();
            let files = files.filter(|(_, it)| !it.is_test && it.family == dependency.family && is_inside(&it.path));
            let files: Vec<FileId> = files.map(|it| it.0).collect();
            let mut services: Vec<_> = files.iter().map(|&file| code.service_of(file)).collect();
            services.dedup();
            let near = || web.iter().filter(|it| services.contains(&code.service_of(it.0))).map(|it| it.1);
            let is_outside = |it: &Rule| matches!(it.convention(), Some(Convention::EntryPoint(rule)) if rule.outside);
            let may_hide_routes = near().all(is_outside) && files.iter().any(|&it| has_handler(code, it, framework));
            let near = || near().filter(|_| !may_hide_routes);
            let entry_points = near().filter(|it| it.origin == rule.origin).count();
            // One framework is often built on another, whose own rules then find nothing.
            let is_seen = near().any(|it| is_described || !it.is_built_in);
            if !services.is_empty() && (entry_points > 0 || !dependency.is_for_development) {
                uses.push(FrameworkUse {
                    manifest: dependency.manifest.clone(),
                    framework: framework.title.clone(),
                    rule_id: rule.id.clone(),
                    entry_points,
                    is_gap: !is_seen && !framework.optional,
                });
            }
        }
    }
    uses.sort();
    uses.dedup();
    uses
}
