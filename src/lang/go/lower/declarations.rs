//! A file's top level, and `var` and `const` declarations wherever they stand.

use smallvec::SmallVec;

use super::scopes::{Binding, Kind};
use super::{Lowerer, is_name, items, names, operator, unwrapped};
use crate::ir::*;
use crate::lang::go::{is_exported, modules};
use crate::lang::syntax::Node;

/// The specs of a declaration, each with the text that is its own.
pub(super) fn specs<'a>(declaration: Node<'a>) -> impl Iterator<Item = (Node<'a>, Span)> {
    let list = declaration.children().find(|child| child.kind().ends_with("_spec_list")).unwrap_or(declaration);
    let is_group = list.child("(").is_some();
    let specs = list.children().filter(|spec| !spec.is_error());
    specs.map(move |spec| (spec, if is_group { spec.span() } else { declaration.span() }))
}

/// What an import is called when it has no alias, as far as its path shows. Go refuses an unused import, so of
/// several words, as in `git-module`, it is one that the file selects from.
fn default_name<'a>(path: &'a str, file: &str) -> &'a str {
    let mut parts = path.rsplit('/');
    let last = parts.find(|part| !modules::without_version(part).is_empty()).unwrap_or(path);
    let last = &last[..modules::without_version(last).len()];
    let last = last.trim_end_matches("-go").trim_end_matches(".go");
    let is_used = |word: &&str| {
        file.match_indices(word).any(|(at, _)| {
            let is_joined = file[..at].ends_with(|it: char| it.is_alphanumeric() || "_-./\"".contains(it));
            let member = file[at + word.len()..].strip_prefix('.');
            !is_joined && member.is_some_and(|it| it.starts_with(char::is_uppercase))
        })
    };
    let Some((_, last_word)) = last.rsplit_once(['-', '.']) else { return last };
    last.rsplit(['-', '.']).find(is_used).unwrap_or(last_word)
}

impl<'a> Lowerer<'a> {
    /// The order of declarations means nothing, so all are declared before any is lowered.
    pub(super) fn file(&mut self, root: Node<'a>) {
        let inside_errors = |node: Node<'a>| node.children().filter(move |_| node.is_error());
        let declarations: Vec<Node<'a>> =
            root.children().flat_map(|node| std::iter::once(node).chain(inside_errors(node))).collect();
        let of_kind = |kind| declarations.iter().copied().filter(move |declaration| declaration.kind() == kind);
        let package = of_kind("package_clause").find_map(|clause| clause.children().next());
        self.builder.facts.package = package.map(|name| self.builder.name(self.text(name)));
        of_kind("import_declaration").flat_map(specs).for_each(|(spec, _)| self.import(spec));
        declarations.iter().for_each(|&declaration| self.declare_in_package(declaration));
        of_kind("type_declaration").for_each(|declaration| self.type_declaration(declaration));
        for declaration in of_kind("function_declaration").chain(of_kind("method_declaration")) {
            self.find_addressed(declaration);
            self.function_declaration(declaration);
        }
        for declaration in of_kind("const_declaration").chain(of_kind("var_declaration")) {
            self.find_addressed(declaration);
            self.value_declaration(declaration);
        }
        // The grammar accepts statements here, for the sake of snippets.
        let is_statement = |node: &&Node<'_>| {
            node.kind().ends_with("_statement") || matches!(node.kind(), "short_var_declaration" | "block")
        };
        let strays: Vec<Node<'a>> = declarations.iter().filter(is_statement).copied().collect();
        if let Some(first) = strays.first() {
            self.builder.facts.partial = Some(format!(
                "syntax error on line {}: a statement outside any function",
                LineIndex::new(self.text).line(first.span().start)
            ));
            self.scoped(|this| strays.iter().for_each(|&statement| this.statement(statement)));
            self.finish_frame(root.span());
        }
    }

    fn import(&mut self, spec: Node<'a>) {
        let path = spec.field("path").map_or("", |path| self.text(path).trim_matches(['"', '`']));
        if path.is_empty() {
            return;
        }
        let specifier = self.builder.name(path);
        let (item, variable) =
            match spec.field("name").map_or_else(|| default_name(path, self.text), |alias| self.text(alias)) {
                "." => (ImportItem::All, None),
                "_" => (ImportItem::Module, None),
                name => (ImportItem::Module, Some(self.declare(name, Kind::Package).variable)),
            };
        self.import_paths.extend(variable.map(|variable| (variable, specifier)));
        self.builder.facts.imports.push(Import { specifier, item, variable, span: spec.span() });
    }

    fn declare_in_package(&mut self, declaration: Node<'a>) {
        let (kind, declared): (Kind, SmallVec<[Node<'a>; 2]>) = match declaration.kind() {
            "function_declaration" => {
                (Kind::Function, names(declaration).filter(|&it| self.text(it) != "init").collect())
            }
            "type_declaration" => (Kind::Type, specs(declaration).flat_map(|(spec, _)| names(spec)).collect()),
            "var_declaration" | "const_declaration" => {
                (Kind::Value, specs(declaration).flat_map(|(spec, _)| names(spec)).collect())
            }
            _ => return,
        };
        for node in declared {
            let text = self.text(node);
            if text != "_" {
                let (variable, name) = (self.declare(text, kind).variable, self.builder.name(text));
                let visibility = if is_exported(text) { Visibility::Public } else { Visibility::Private };
                self.builder.facts.exports.push(Export { name, variable, visibility, span: node.span() });
            }
        }
    }

    fn find_addressed(&mut self, declaration: Node<'a>) {
        self.addressed.clear();
        self.modified.clear();
        for node in declaration.descendants() {
            match node.kind() {
                "unary_expression" if operator(node) == "&" => {
                    let name = node.field("operand").map(unwrapped).filter(|&operand| is_name(operand));
                    self.addressed.extend(name.map(|name| self.text(name)));
                }
                "assignment_statement" => {
                    for (object, _) in super::items(node, "left").filter_map(super::selection) {
                        self.modified.insert(self.text(object));
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn is_in_package_scope(&self) -> bool {
        self.scopes.depth() == 0
    }

    pub(super) fn value_declaration(&mut self, declaration: Node<'a>) {
        let is_constant = declaration.kind() == "const_declaration";
        // A constant without a value repeats the last one that has one.
        let mut repeated: Option<(Option<TypeId>, SmallVec<[ValueId; 2]>)> = None;
        // What the last value that was written adds to `iota`, where it does no more than that.
        let mut offset = None;
        // The constants since the last one whose value depends on its place, and that one.
        let mut earlier_constants = SmallVec::<[VariableId; 2]>::new();
        for (iota, (spec, extent)) in (0i32..).zip(specs(declaration)) {
            let declared: SmallVec<[Node<'a>; 2]> = names(spec).collect();
            let written: SmallVec<[Node<'a>; 2]> = items(spec, "value").collect();
            offset = match *written {
                [] => offset,
                [only] if is_constant => added_to_iota(self.text(only)),
                _ => None,
            };
            let mut ty = spec.field("type").map(|ty| self.ty(ty));
            if let ([name], [literal]) = (&*declared, &*written)
                && literal.kind() == "func_literal"
                && self.text(*name) != "_"
            {
                let definition = self.define(*name, DefinitionKind::Function, extent);
                let closure = self.closure(*literal, definition);
                self.declare_value(*name, (ty, closure), Some(definition), extent);
                continue;
            }
            let values = match &repeated {
                _ if let Some(number) = offset.and_then(|offset| iota.checked_add(offset)) => {
                    ty = repeated.as_ref().filter(|_| written.is_empty()).map_or(ty, |earlier| earlier.0);
                    SmallVec::from_slice(&[self.builder.constant(Constant::Integer(number), extent)])
                }
                _ if !written.is_empty() => self.values(&declared, &written),
                Some((earlier_type, earlier)) if is_constant => {
                    ty = *earlier_type;
                    // `iota` has moved on, so the value is another of the same type.
                    let (earlier, other) = (earlier.clone(), self.builder.constant(Constant::Number, extent));
                    earlier.iter().map(|&value| self.builder.binary(Binary::Either, value, other, extent)).collect()
                }
                _ => declared.iter().map(|_| self.zero_value(spec.field("type"), extent)).collect(),
            };
            if !written.is_empty() {
                repeated = Some((ty, values.clone()));
            }
            // Its value changes if one before it goes, so it uses those.
            if let Some(name) = declared.iter().find(|&&name| self.text(name) != "_")
                && (written.is_empty() || written.iter().any(|&value| self.text(value).contains("iota")))
            {
                earlier_constants.drain(..).for_each(|earlier| _ = self.builder.load(earlier, name.span()));
            }
            for (position, (&name, value)) in declared.iter().zip(values).enumerate() {
                // Chunks cannot overlap, so of several names the last owns the initializer.
                let own = match position + 1 == declared.len() {
                    true if position == 0 => extent,
                    true => Span::new(name.span().start, extent.end),
                    false => name.span(),
                };
                let is_chunk = self.is_in_package_scope() && self.text(name) != "_";
                let definition = is_chunk.then(|| self.define(name, DefinitionKind::Variable, own));
                self.declare_value(name, (ty, value), definition, own);
                earlier_constants
                    .extend(self.binding_of(name).filter(|_| is_constant && is_chunk).map(|it| it.variable));
            }
        }
    }

    fn declare_value(
        &mut self,
        name: Node<'a>,
        (ty, value): (Option<TypeId>, ValueId),
        definition: Option<DefinitionId>,
        span: Span,
    ) {
        let Binding { variable, .. } = match self.binding_of(name).filter(|_| self.is_in_package_scope()) {
            Some(binding) => {
                self.note_declaration(binding.variable, ty, value);
                self.builder.store(binding.variable, value, span);
                binding
            }
            None => self.initialize(name, ty, value, span),
        };
        let variable = &mut self.builder.facts.variables[variable];
        (variable.ty, variable.definition) = (ty, definition);
    }
}

fn added_to_iota(expression: &str) -> Option<i32> {
    match expression.strip_prefix("iota")?.trim() {
        "" => Some(0),
        rest => rest.strip_prefix('+')?.trim().parse().ok(),
    }
}
