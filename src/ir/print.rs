//! Prints facts for snapshot tests.

use std::fmt::Write;

use super::*;

impl FileFacts {
    pub(crate) fn print(&self) -> String {
        let mut lines = Vec::new();
        for &id in &self.definitions_in_order[1..] {
            let definition = &self.definitions[id];
            lines.push(format!("define {:?} {}", definition.kind, &self.names[definition.symbol]));
        }
        lines.extend(self.imports.rows().iter().map(|import| self.print_import(import)));
        for export in &self.exports {
            let (name, variable) = (&self.names[export.name], self.variable_name(export.variable));
            lines.push(format!("export {name} = {variable} ({:?})", export.visibility));
        }
        for function in self.functions.rows() {
            self.print_function(function, &mut lines);
        }
        lines.join("\n")
    }

    fn variable_name(&self, variable: VariableId) -> &str {
        self.variables[variable].name.map_or("_", |name| &self.names[name])
    }

    fn symbol_of(&self, definition: Option<DefinitionId>) -> &str {
        definition.map_or("<record>", |id| &self.names[self.definitions[id].symbol])
    }

    fn print_import(&self, import: &Import) -> String {
        let mut line = format!("import {:?}", &self.names[import.specifier]);
        match import.item {
            ImportItem::Module => {}
            ImportItem::Named(name) => write!(line, ".{}", &self.names[name]).unwrap(),
            ImportItem::ReexportAll | ImportItem::All => write!(line, " {:?}", import.item).unwrap(),
        }
        if let Some(variable) = import.variable {
            write!(line, " as {}", self.variable_name(variable)).unwrap();
        }
        line
    }

    fn print_function(&self, function: &Function, lines: &mut Vec<String>) {
        let symbol = self.symbol_of(Some(function.definition));
        lines.push(format!("function {symbol}{}", self.print_signature(&function.signature)));
        for (id, block) in function.blocks.iter() {
            let handler = block.handler.map(|handler| format!(" catch b{}", handler.0)).unwrap_or_default();
            lines.push(format!("  b{}:{handler}", id.0));
            for value in block.values() {
                let mut line = format!("    %{} = {}", value.0, self.print_op(function, function.op(value)));
                function.for_each_operand(value, |operand| write!(line, " %{}", operand.0).unwrap());
                lines.push(line);
            }
            lines.push(match block.exit {
                Exit::Goto(target) => format!("    goto b{}", target.0),
                Exit::Branch { condition, then, otherwise } => {
                    format!("    if %{} b{} else b{}", condition.0, then.0, otherwise.0)
                }
                Exit::Fork(first, second) => format!("    fork b{} b{}", first.0, second.0),
                Exit::Return { value: None, .. } => "    return".to_owned(),
                Exit::Return { value: Some(value), .. } => format!("    return %{}", value.0),
                Exit::Throw { value, .. } => format!("    throw %{}", value.0),
            });
        }
    }

    fn print_op(&self, function: &Function, op: Op) -> String {
        match op {
            Op::Constant(Constant::String(text)) => format!("{:?}", &self.names[text]),
            Op::Constant(Constant::Pattern(text)) => self.names[text].to_owned(),
            Op::Constant(Constant::Integer(integer)) => integer.to_string(),
            Op::Constant(Constant::Boolean(boolean)) => boolean.to_string(),
            Op::Constant(other) => format!("{other:?}").to_lowercase(),
            Op::Parameter(index) => format!("parameter {index}"),
            Op::Receiver => "receiver".to_owned(),
            Op::Super(_) => "super".to_owned(),
            Op::Phi(_) => "phi".to_owned(),
            Op::Copy { variable, .. } => format!("copy {}", self.variable_name(variable)),
            Op::Load { variable, .. } => format!("load {}", self.variable_name(variable)),
            Op::Store { variable, .. } => format!("store {}", self.variable_name(variable)),
            Op::Global(name) => format!("global {}", &self.names[name]),
            Op::Import(import) => self.print_import(&self.imports[import]),
            Op::Cast { ty, .. } => format!("cast {}", self.print_type(ty)),
            Op::Unary { operator, .. } => format!("{operator:?}").to_lowercase(),
            Op::Binary { operator, .. } => format!("{operator:?}").to_lowercase(),
            Op::Concat(_) => "concat".to_owned(),
            Op::ReadField { name, .. } => format!("read .{}", &self.names[name]),
            Op::WriteField { name, .. } => format!("write .{}", &self.names[name]),
            Op::ReadElement { .. } => "read []".to_owned(),
            Op::WriteElement { .. } => "write []".to_owned(),
            Op::Append { .. } => "append".to_owned(),
            Op::Merge { .. } => "merge".to_owned(),
            Op::Allocate(shape) => format!("allocate {shape:?}").to_lowercase(),
            Op::Closure(inner) => format!("closure {}", self.symbol_of(Some(self.functions[inner].definition))),
            Op::Class { class, .. } => format!("class {}", self.symbol_of(self.classes[class].definition)),
            Op::Call(call) => self.print_call(function, &function.calls[call]),
            Op::Yield(_) => "yield".to_owned(),
            Op::Catch => "catch".to_owned(),
            Op::Unknown(_) => "unknown".to_owned(),
        }
    }

    /// The call's shape; its operands follow in the same order, after the callee.
    fn print_call(&self, function: &Function, call: &Call) -> String {
        let arguments = function.arguments(call).iter().map(|argument| match argument.kind {
            ArgumentKind::Positional => "_",
            ArgumentKind::Keyword(name) => &self.names[name],
            ArgumentKind::Spread => "*",
            ArgumentKind::KeywordSpread => "**",
        });
        let slots: Vec<&str> = call.receiver.map(|_| "receiver").into_iter().chain(arguments).collect();
        format!("{}({})", format!("{:?}", call.kind).to_lowercase(), slots.join(", "))
    }

    pub(crate) fn print_signature(&self, signature: &Signature) -> String {
        let typed = |separator, ty: Option<TypeId>| {
            ty.map_or(String::new(), |ty| format!("{separator}{}", self.print_type(ty)))
        };
        let parameters = signature.parameters.iter().map(|parameter| {
            let stars = match parameter.kind {
                ParameterKind::Positional | ParameterKind::KeywordOnly => "",
                ParameterKind::Rest => "*",
                ParameterKind::KeywordRest => "**",
            };
            let name = parameter.name.map_or("_", |name| &self.names[name]);
            format!("{stars}{name}{}{}", if parameter.is_optional { "?" } else { "" }, typed(": ", parameter.ty))
        });
        format!("({}){}", parameters.collect::<Vec<_>>().join(", "), typed(" -> ", signature.result))
    }

    pub(crate) fn print_type(&self, ty: TypeId) -> String {
        let list = |types: &[TypeId], separator| {
            types.iter().map(|&ty| self.print_type(ty)).collect::<Vec<_>>().join(separator)
        };
        match &self.types[ty] {
            Type::Any => "any".to_owned(),
            Type::Nothing => "nothing".to_owned(),
            Type::Named { path, arguments } if arguments.is_empty() => self.print_path(path),
            Type::Named { path, arguments } => format!("{}<{}>", self.print_path(path), list(arguments, ", ")),
            Type::OfValue(path) => format!("typeof {}", self.print_path(path)),
            Type::ClassOf(instance) => format!("class {}", self.print_type(*instance)),
            Type::AnyOf(types) => list(types, " | "),
            Type::Tuple(types) => format!("[{}]", list(types, ", ")),
            Type::Callable(signature) => self.print_signature(signature),
            Type::Record(class) => {
                let members = self.classes[*class].members.iter().map(|member| &self.names[member.name]);
                format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
            }
            Type::Member { owner, name } => format!("{}[{:?}]", self.print_type(*owner), &self.names[*name]),
            Type::Receiver => "receiver".to_owned(),
            Type::Guard(proven) => format!("is {}", self.print_type(*proven)),
            Type::ProvenBy(path) => format!("proven by {}", self.print_path(path)),
        }
    }

    fn print_path(&self, path: &TypePath) -> String {
        let root = match path.root {
            TypeRoot::Variable(variable) => self.variable_name(variable).to_owned(),
            TypeRoot::Global(name) => self.names[name].to_owned(),
            TypeRoot::Import(import) => format!("({})", self.print_import(&self.imports[import])),
        };
        path.members.iter().fold(root, |path, &member| format!("{path}.{}", &self.names[member]))
    }
}
