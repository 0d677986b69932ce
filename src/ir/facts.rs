//! Everything that is known about one file.

use rkyv::{Archive, Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct FileFacts {
    /// Kept so that positions, evidence and ids never depend on reading the tree a second time.
    pub text: String,
    pub names: Names,
    pub definitions: Table<DefinitionId, Definition>,
    /// Every definition, outer before inner and earlier before later.
    pub definitions_in_order: Vec<DefinitionId>,
    /// In order of position.
    pub fields: Vec<FieldDefinition>,
    /// The reads of constant fields that were lowered as their values: the span of the value, and that of the read.
    pub inlined_reads: Vec<(Span, Span)>,
    /// The elements in a component's markup that its scripts do not declare.
    pub free_elements: Vec<(Name, Span)>,
    pub variables: Table<VariableId, Variable>,
    pub functions: Table<FunctionId, Function>,
    pub classes: Table<ClassId, Class>,
    pub types: Table<TypeId, Type>,
    /// The types that list their values, as `Literal["a", "b"]` does.
    pub literal_types: Vec<TypeId>,
    pub type_declarations: Vec<TypeDeclaration>,
    pub imports: Table<ImportId, Import>,
    pub import_roles: Vec<(ImportId, ImportRole)>,
    pub exports: Vec<Export>,
    /// What importing the whole module yields, where the file can replace that (`module.exports`).
    pub module_value: Option<VariableId>,
    /// What the file's package clause says.
    pub package: Option<Name>,
    pub decorations: Vec<Decoration>,
    /// The code that only a build for tests has.
    pub test_only: Vec<Span>,
    /// In order of position.
    pub suppressions: Vec<Suppression>,
    pub template: Option<TemplateFacts>,
    /// Why part of the file is missing from these facts, if any is.
    pub partial: Option<String>,
}

impl FileFacts {
    /// The definition that runs the code at `span`. A decorator is run by the code around what it decorates.
    pub(crate) fn definition_at(&self, span: Span) -> DefinitionId {
        let around = self.definition_around(span);
        let Definition { kind, name_span, parent, .. } = self.definitions[around];
        let can_be_decorated =
            matches!(kind, DefinitionKind::Function | DefinitionKind::Method | DefinitionKind::Class);
        parent.filter(|_| can_be_decorated && span.end <= name_span.start).unwrap_or(around)
    }

    /// The innermost definition that holds all of `span`.
    pub(crate) fn definition_around(&self, span: Span) -> DefinitionId {
        let order = &self.definitions_in_order;
        let started = order.partition_point(|&id| self.definitions[id].span.start <= span.start);
        let mut found = order[started.saturating_sub(1)];
        while let Some(parent) = self.definitions[found].parent {
            if self.definitions[found].span.contains(span) {
                break;
            }
            found = parent;
        }
        found
    }

    /// The field whose declaration holds all of `span`, by its place in `fields`.
    pub(crate) fn field_around(&self, span: Span) -> Option<usize> {
        let last = self.fields.partition_point(|field| field.span.start <= span.start).checked_sub(1)?;
        (!self.fields[last].is_assigned && self.fields[last].span.contains(span)).then_some(last)
    }

    /// Gives the role to `first` and to every import that was added after it.
    pub(crate) fn mark_imports(&mut self, first: ImportId, role: ImportRole) {
        self.import_roles.extend((first.0..self.imports.next_id().0).map(|import| (ImportId(import), role)));
    }

    /// For a language whose imports run where they stand.
    pub(crate) fn defer_imports_in_functions(mut self) -> Self {
        let is_in_function = |import: &Import| {
            let around =
                std::iter::successors(Some(self.definition_around(import.span)), |&it| self.definitions[it].parent);
            around
                .map(|it| self.definitions[it].kind)
                .any(|it| matches!(it, DefinitionKind::Function | DefinitionKind::Method))
        };
        let deferred: Vec<_> =
            self.imports.iter().filter(|it| is_in_function(it.1)).map(|it| (it.0, ImportRole::Deferred)).collect();
        self.import_roles.extend(deferred);
        self
    }

    /// An allocator may keep a block that is only shrunk, so the larger tables are copied.
    pub(super) fn shrink_to_fit(&mut self) {
        self.definitions = self.definitions.move_out();
        self.variables = self.variables.move_out();
        self.functions = self.functions.move_out();
        self.classes = self.classes.move_out();
        self.types = self.types.move_out();
        self.names = self.names.clone();
    }

    pub(crate) fn unknown_instructions(&self) -> usize {
        let instructions = self.functions.rows().iter().flat_map(|function| function.instructions.rows());
        instructions.filter(|instruction| matches!(instruction.op, Op::Unknown(_))).count()
    }
}
