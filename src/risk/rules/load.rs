//! Reads rule files, and checks what their syntax alone cannot.

use std::io;
use std::mem::take;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::*;
use crate::config::{Config, RiskRules, jsonc};
use crate::{Error, ErrorKind, Result};

/// The family, name and text of each built-in file. The family `all` stands for every language.
const BUILT_IN: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin_rules.rs"));
const INLINE_KEYS: [&str; 3] = ["indexing", "riskRules", "rules"];

/// Where some rules came from.
struct Origin {
    label: String,
    /// The keys that lead to the rules in that file, each with a dot after it.
    key_prefix: String,
    family: Option<&'static str>,
    is_built_in: bool,
}

/// A key of one rule, and what is wrong with it.
pub(super) type Problem = (&'static str, String);

impl Rules {
    /// `read` is given each path of the config's, joined to the config file's folder.
    pub(crate) fn load(config: &Config, read: &dyn Fn(&Path) -> io::Result<String>) -> Result<Self> {
        let settings = &config.indexing.risk_rules;
        let folder = config.source.as_ref().and_then(|source| source.path.parent()).unwrap_or(Path::new(""));
        let mut files = BUILT_IN.par_iter().map(parse_built_in).collect::<Result<Vec<_>>>()?;

        for path in &settings.paths {
            let text = read(&folder.join(path)).map_err(|error| {
                fault(format!("cannot read the rule file `{path}`: {error}; correct `indexing.riskRules.paths`"))
            })?;
            files.push(parse(Origin::user(path.clone(), String::new()), &text, &[])?);
        }
        if let Some(source) = &config.source {
            let name = source.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            files.push(parse(Origin::user(name, INLINE_KEYS.join(".") + "."), &source.text, &INLINE_KEYS)?);
        }
        let (mut rules, mut built_in_categories) = (Self::default(), 0);
        for (origin, file) in &mut files {
            origin.each("categories", take(&mut file.categories), |category| {
                rules.declare(category, built_in_categories)
            })?;
            built_in_categories = if origin.is_built_in { rules.categories.len() } else { built_in_categories };
            rules.key_iterators.extend(origin.family.filter(|_| file.map_iteration == Some(MapIteration::Keys)));
            rules.with_private_fields.extend(origin.family.filter(|_| file.lowercase_fields_are_private));
            rules.with_keys_apart.extend(origin.family.filter(|_| file.keys_are_no_attributes));
            let errors = Some(take(&mut file.built_in_errors)).filter(|errors| !errors.is_empty());
            rules.built_in_errors.extend(origin.family.zip(errors));
            let fields = take(&mut file.cause_fields);
            rules.cause_fields.extend(fields.into_iter().filter_map(|field| origin.family.zip(Some(field))));
        }
        let mut loader = Loader { rules, origins_by_id: FxHashMap::default(), former_ids: Vec::new() };
        files.retain(|(origin, _)| settings.include_defaults || !origin.is_built_in);
        for (origin, file) in &mut files {
            origin.each("schemas", take(&mut file.schemas), |rule| loader.add_schema(origin, rule))?;
        }
        for (origin, file) in files {
            loader.add_file(&origin, file)?;
        }
        loader.select(settings)
    }

    /// A user's category may become a built-in one in a later release. It is then one category, and never the milder.
    fn declare(&mut self, category: Category, built_in: usize) -> Result<(), Problem> {
        if let Some(known) = self.categories.rows_mut()[..built_in].iter_mut().find(|known| known.id == category.id) {
            known.severity = known.severity.max(category.severity);
            return Ok(());
        }
        if self.categories().iter().any(|known| known.id == category.id) {
            return Err(("id", format!("the category `{}` is already declared; choose another id", category.id)));
        }
        if self.categories.len() == Marks::MAX_CATEGORIES {
            return Err(("id", format!("there can be at most {} categories; merge some", Marks::MAX_CATEGORIES)));
        }
        self.categories.push(category);
        Ok(())
    }

    fn category(&self, key: &'static str, name: &str) -> Result<CategoryId, Problem> {
        self.categories.iter().find(|(_, category)| category.id == name).map(|(id, _)| id).ok_or_else(|| {
            let known = self.categories().iter().map(|category| category.id.as_str());
            (key, format!("unknown category `{name}`; {}", suggestion(name, known, "declare it under `categories`")))
        })
    }

    pub(super) fn clearing(&self, key: &'static str, names: &[String]) -> Result<Marks, Problem> {
        names.iter().try_fold(Marks::NONE, |marks, name| Ok(marks | Marks::cleared(self.category(key, name)?)))
    }
}

fn fault(message: String) -> Error {
    Error::new(ErrorKind::Rule, message)
}

fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    match jsonc::nearest(written, known) {
        Some((name, true)) => format!("did you mean `{name}`?"),
        _ => otherwise.to_owned(),
    }
}

fn parse_built_in(&(family, name, text): &(&'static str, &str, &str)) -> Result<(Origin, RuleFile)> {
    let label = format!("builtin/{family}/{name}");
    let family = (family != "all").then_some(family);
    parse(Origin { label, key_prefix: String::new(), family, is_built_in: true }, text, &[])
}

fn parse(origin: Origin, text: &str, keys: &[&str]) -> Result<(Origin, RuleFile)> {
    let file = jsonc::parse_at(text, keys).map_err(|problem| fault(format!("{}, {problem}", origin.label)))?;
    Ok((origin, file))
}

impl Origin {
    fn user(label: String, key_prefix: String) -> Self {
        Self { label, key_prefix, family: None, is_built_in: false }
    }

    /// Runs `add` on each item of the list under `key`, and says where a problem lies.
    fn each<T>(&self, key: &str, items: Vec<T>, mut add: impl FnMut(T) -> Result<(), Problem>) -> Result<()> {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            add(item).map_err(|(field, problem)| {
                fault(format!("{}: `{}{key}[{index}].{field}`: {problem}", self.label, self.key_prefix))
            })
        })
    }
}

struct Loader {
    rules: Rules,
    origins_by_id: FxHashMap<String, String>,
    /// Each with the id that its rule has now.
    former_ids: Vec<(String, String)>,
}

impl Loader {
    fn add_file(&mut self, origin: &Origin, file: RuleFile) -> Result<()> {
        self.rules.programs.extend(file.programs);
        origin.each("types", file.types, |rule| self.add_type(origin, rule))?;
        origin.each("sources", file.sources, |mut rule| self.add(origin, rule.take_head(), self.source(rule)?))?;
        origin.each("sinks", file.sinks, |mut rule| self.add(origin, rule.take_head(), self.sink(rule)?))?;
        origin.each("sanitizers", file.sanitizers, |mut rule| {
            self.add(origin, rule.take_head(), self.rules.sanitizer(rule)?)
        })?;
        origin.each("edits", file.edits, |mut rule| self.add(origin, rule.take_head(), checks::edit(rule)?))?;
        origin.each("guards", file.guards, |mut rule| self.add(origin, rule.take_head(), self.rules.guard(rule)?))?;
        origin.each("views", file.views, |mut rule| self.add(origin, rule.take_head(), self.rules.view(rule)?))?;
        origin.each("propagators", file.propagators, |mut rule| {
            self.rules.clearing("onlyFor", &rule.only_for)?;
            if let Some(id) = &rule.model_of {
                rule.model = Some(self.model_of(id)?);
            }
            self.add(origin, rule.take_head(), propagator(rule)?)
        })?;
        origin.each("producers", file.producers, |mut rule| {
            self.add(origin, rule.take_head(), messages::producer(rule)?)
        })?;
        origin.each("consumers", file.consumers, |mut rule| {
            self.add(origin, rule.take_head(), messages::consumer(rule)?)
        })?;
        origin.each("stores", file.stores, |mut rule| self.add(origin, rule.take_head(), messages::store(rule)?))?;
        origin.each("validators", file.validators, |mut rule| {
            self.check_schema_ids("schema", std::slice::from_ref(&rule.schema))?;
            self.add(origin, rule.take_head(), Convention::Validator(rule).into())
        })?;
        origin.each("frameworks", file.frameworks, |mut rule| {
            let head = Head { id: rule.id.clone(), languages: take(&mut rule.languages).0, ..Head::default() };
            self.add(origin, head, Convention::Framework(rule).into())
        })?;
        origin.each("entryPoints", file.entry_points, |mut rule| {
            self.add(origin, rule.take_head(), conventions::entry_point(rule)?)
        })?;
        origin
            .each("routers", file.routers, |mut rule| self.add(origin, rule.take_head(), conventions::router(rule)?))?;
        origin.each("mounts", file.mounts, |mut rule| {
            self.add(origin, rule.take_head(), Convention::Mount(rule).into())
        })?;
        origin.each("requests", file.requests, |mut rule| {
            let head = Head { id: rule.id.clone(), languages: take(&mut rule.languages).0, ..Head::default() };
            self.add(origin, head, Convention::Request(rule).into())
        })?;
        origin.each("routes", file.routes, |mut rule| self.add(origin, rule.take_head(), conventions::route(rule)?))?;
        origin.each("converters", file.converters, |mut rule| {
            self.add(origin, rule.take_head(), Convention::Converter(rule).into())
        })?;
        origin.each("urlParts", file.url_parts, |mut rule| {
            self.add(origin, rule.take_head(), Convention::UrlPart(rule).into())
        })?;
        origin.each("runtimes", file.runtimes, |mut rule| {
            let head = Head { languages: take(&mut rule.languages).0, ..Head::default() };
            self.add_nameless(origin, head, self.rules.runtime(rule)?)
        })
    }

    fn add_schema(&mut self, origin: &Origin, mut rule: SchemaRule) -> Result<(), Problem> {
        let (id, languages, constraints) = (rule.id.clone(), take(&mut rule.languages).0, take(&mut rule.constraints));
        let head = || Head { languages: languages.clone(), ..Head::default() };
        let when = take(&mut rule.enabled_when);
        self.add(origin, Head { id: id.clone(), when, ..head() }, Convention::Schema(rule).into())?;
        constraints.into_iter().try_for_each(|mut constraint| {
            let head = Head { when: take(&mut constraint.when), unless: take(&mut constraint.unless), ..head() };
            self.add_nameless(origin, head, conventions::constraint(&id, constraint)?)
        })
    }

    fn model_of(&self, id: &str) -> Result<Model, Problem> {
        let rule = self.rules.rules.rows().iter().find(|rule| rule.id == id);
        let model = rule.and_then(|rule| rule.propagator()?.model.clone());
        model.ok_or_else(|| ("modelOf", format!("no earlier rule has the id `{id}` and a `model`; name one that does")))
    }

    fn check_schema_ids(&self, key: &'static str, ids: &[String]) -> Result<(), Problem> {
        let known = || {
            self.rules.conventions().filter_map(|(_, convention)| match convention {
                Convention::Schema(schema) => Some(schema.id.as_str()),
                _ => None,
            })
        };
        let Some(unknown) = ids.iter().find(|id| !known().any(|known| known == *id)) else { return Ok(()) };
        Err((
            key,
            format!("unknown schema `{unknown}`; {}", suggestion(unknown, known(), "declare it under `schemas`")),
        ))
    }

    fn add_nameless(&mut self, origin: &Origin, head: Head, role: Role) -> Result<(), Problem> {
        self.rules.rules.push(new_rule(origin, head, role)?);
        Ok(())
    }

    fn add(&mut self, origin: &Origin, head: Head, role: Role) -> Result<(), Problem> {
        if head.id.is_empty() {
            return Err(("id", "an id cannot be empty".to_owned()));
        }
        if !origin.is_built_in {
            self.give_way(&head.id);
        }
        if let Some(other) = self.origins_by_id.insert(head.id.clone(), origin.label.clone()) {
            return Err(("id", format!("`{}` is already the id of a rule in {other}; choose another", head.id)));
        }
        self.former_ids.extend(head.formerly.iter().map(|former| (former.clone(), head.id.clone())));
        let rule = new_rule(origin, head, role)?;
        let has_names = !(rule.calls.is_empty() && rule.reads().is_empty() && rule.writes().is_empty())
            || matches!(&rule.role, Role::Source(source, _) if !source.annotated_field.is_empty());
        if !has_names && rule.selector().is_none() && !rule.convention().is_some_and(Convention::needs_no_call) {
            let keys = match rule.role {
                Role::Source(..) => "`call`, `read` or `parameter`",
                Role::Sink(_) => "`call`, `write` or `returns`",
                Role::Sanitizer(_) | Role::View(_) => "`call` or `read`",
                _ => "`call`",
            };
            return Err(("call", format!("the rule can match nothing; give it {keys}")));
        }
        self.rules.rules.push(rule);
        Ok(())
    }

    /// A later release may give a built-in rule the id that a user's has. Both stay in force.
    fn give_way(&mut self, id: &str) {
        let Some(rule) = self.rules.rules.rows_mut().iter_mut().find(|rule| rule.is_built_in && rule.id == id) else {
            return;
        };
        rule.id = format!("{id}.built-in");
        self.origins_by_id.remove(id);
        self.origins_by_id.insert(rule.id.clone(), rule.origin.clone());
    }

    fn add_type(&mut self, origin: &Origin, mut rule: TypeRule) -> Result<(), Problem> {
        if !rule.is.as_ref().is_some_and(Pattern::is_exact) {
            return Err(("is", "give one name, without wildcards or choices".to_owned()));
        }
        if rule.name.is_empty() && rule.variable.is_empty() && rule.field.is_empty() && rule.parameter.is_none() {
            let problem = "the rule can match nothing; give it `name`, `parameter`, `variable` or `field`";
            return Err(("name", problem.to_owned()));
        }
        let head = Head { languages: take(&mut rule.languages).0, confidence: rule.confidence, ..Head::default() };
        self.add_nameless(origin, head, Role::Type(Box::new(rule)))
    }

    fn source(&self, rule: SourceRule) -> Result<Role, Problem> {
        self.check_schema_ids("validatedBy", &rule.validated_by)?;
        if let Some(only_in) = &rule.only_in {
            self.rules.clearing("onlyIn", &only_in.categories)?;
        }
        let marks = self.rules.clearing("safeFor", &rule.safe_for)? | if rule.text { Marks::TEXT } else { Marks::NONE };
        let marks = marks | checks::of_text(&rule.lacks, &rule.is);
        Ok(Role::Source(Box::new(rule), marks))
    }

    fn sink(&self, rule: SinkRule) -> Result<Role, Problem> {
        let category = self.rules.category("category", &required("category", rule.category)?)?;
        let by_keyword =
            rule.keywords.0.into_iter().map(|it| Root::Argument { position: None, keyword: Some(it.into()) });
        let roots = rule.args.into_iter().map(Root::position).chain(by_keyword);
        let mut inputs: Vec<Place> = roots.map(Place::from).chain(rule.inputs.0).collect();
        if inputs.is_empty() && rule.command_line.is_empty() && rule.formats.is_none() {
            inputs.push(Root::Arguments.into());
        }
        Ok(Role::Sink(Box::new(Sink {
            category,
            severity: rule.severity.unwrap_or(self.rules.categories[category].severity),
            accepts: rule.accepts.unwrap_or(Accepts::Anything),
            except_fields: rule.except_fields.0,
            uses_as: rule.uses_as.or((rule.accepts == Some(Accepts::Start)).then_some(SinkUse::Address)),
            encodes: rule.encodes,
            note: rule.note,
            fix: rule.fix,
            inputs,
            command_line: rule.command_line.0,
            formats: rule.formats,
            looked_up: rule.looked_up,
            passes_on: rule.passes_on,
            names_itself: rule.names_itself,
            gives_way: rule.gives_way,
            writes: rule.write.0,
            returns: rule.returns,
        })))
    }

    /// Keeps the rules that the settings turn on.
    fn select(self, settings: &RiskRules) -> Result<Rules> {
        let mut all = self.rules;
        let (rules, categories) = (take(&mut all.rules), &all.categories);
        let ids = self.origins_by_id.keys().chain(categories.rows().iter().map(|category| &category.id));
        let ids = ids.chain(self.former_ids.iter().map(|(former, _)| former));
        let mut known: Vec<&str> = ids.map(String::as_str).collect();
        if let Some(unknown) = settings.disable.iter().find(|glob| !known.iter().any(|id| glob_matches(glob, id))) {
            known.sort_unstable();
            let remedy = suggestion(unknown, known, "`risk rules` lists them");
            return Err(fault(format!("`indexing.riskRules.disable`: `{unknown}` is no rule or category; {remedy}")));
        }
        let is_named = |id: &str| !id.is_empty() && settings.disable.iter().any(|glob| glob_matches(glob, id));
        let is_disabled =
            |id: &str| is_named(id) || self.former_ids.iter().any(|(former, now)| now == id && is_named(former));
        let is_on = |rule: &Rule| match &rule.role {
            _ if is_disabled(&rule.id) => false,
            Role::Source(source, _) => source.threat_model.is_none_or(|model| settings.threat_models.contains(&model)),
            Role::Sink(sink) => !is_disabled(&categories[sink.category].id),
            _ => true,
        };
        let rules = rules.into_rows().into_iter().filter(is_on).collect();
        Ok(Rules { rules, ..all })
    }
}

fn new_rule(origin: &Origin, head: Head, role: Role) -> Result<Rule, Problem> {
    let confidence = head.confidence.unwrap_or(1.0);
    if !(0.0..=1.0).contains(&confidence) {
        return Err(("confidence", format!("expected a number from 0 to 1, found {confidence}")));
    }
    Ok(Rule {
        id: head.id,
        origin: origin.label.clone(),
        is_built_in: origin.is_built_in,
        languages: head.languages.into_iter().chain(origin.family.map(str::to_owned)).collect(),
        confidence,
        calls: head.call,
        when: head.when,
        unless: head.unless,
        role,
    })
}

pub(super) fn required<T>(key: &'static str, value: Option<T>) -> Result<T, Problem> {
    value.ok_or((key, "this key is required".to_owned()))
}

fn propagator(rule: PropagatorRule) -> Result<Role, Problem> {
    match (rule.from.is_empty(), rule.to.is_empty()) {
        (true, false) => Err(("from", "`to` needs a `from`".to_owned())),
        (false, true) => Err(("to", "`from` needs a `to`".to_owned())),
        _ => Ok(Role::Propagator(Box::new(rule))),
    }
}
