//! Random programs that pass functions and instances around, enough of them to fill sets past their quotas.

use std::fmt::Write;

use proptest::prelude::*;

pub(super) const FILES: usize = 5;
pub(super) const FUNCTIONS: usize = 40;
const CLASSES: usize = 20;

/// Every name says which file declares it: `f7` and `C7` are in file `7 % FILES`.
#[derive(Debug, Clone)]
pub(super) struct Generated {
    is_python: bool,
    bodies: Vec<Vec<Statement>>,
}

#[derive(Debug, Clone)]
struct Statement {
    form: usize,
    function: usize,
    operands: [Operand; 2],
}

#[derive(Debug, Clone, Copy)]
enum Operand {
    Parameter,
    Function(usize),
    Instance(usize),
    Outside(usize),
    Entry,
    Field,
    Method,
}

/// How a program is laid out, which must not matter.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub file_names: Vec<usize>,
    pub function_order: Vec<usize>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { file_names: (0..FILES).collect(), function_order: (0..FUNCTIONS).collect() }
    }
}

pub(super) fn programs() -> impl Strategy<Value = Generated> {
    let operand = || {
        prop_oneof![
            3 => Just(Operand::Parameter),
            4 => (0..FUNCTIONS).prop_map(Operand::Function),
            3 => (0..CLASSES).prop_map(Operand::Instance),
            2 => (0..30usize).prop_map(Operand::Outside),
            1 => Just(Operand::Entry),
            1 => Just(Operand::Field),
            1 => Just(Operand::Method),
        ]
    };
    // The first few functions are helpers that many call.
    let function = prop_oneof![0..3usize, 0..FUNCTIONS];
    let statement = (0..9usize, function, [operand(), operand()]).prop_map(|(form, function, operands)| Statement {
        form,
        function,
        operands,
    });
    let bodies = prop::collection::vec(prop::collection::vec(statement, 1..7), FUNCTIONS);
    (any::<bool>(), bodies).prop_map(|(is_python, bodies)| Generated { is_python, bodies })
}

impl Generated {
    /// A fixture's text, with every file in `folder`.
    pub(super) fn text(&self, folder: &str, layout: &Layout) -> String {
        let mut text = String::new();
        for file in 0..FILES {
            text += &self.header(&format!("{folder}/m{}", layout.file_names[file]), Some(file), layout);
            if file == 0 {
                text += self.pick("table = {}\n", "export const table = {};\n");
            }
            (0..CLASSES).filter(|class| class % FILES == file).for_each(|class| text += &self.class(class));
            for &function in layout.function_order.iter().filter(|&function| function % FILES == file) {
                let lines: Vec<String> = self.bodies[function].iter().map(|it| self.statement(it)).collect();
                text += &self.function(&format!("f{function}"), &lines);
            }
        }
        text
    }

    /// One more file, which calls functions with nothing of interest.
    pub(super) fn harmless_callers(&self, folder: &str, callees: &[usize]) -> String {
        let callers = callees.iter().enumerate();
        let callers = callers.map(|(n, callee)| self.function(&format!("harmless{n}"), &[format!("f{callee}({n})")]));
        self.header(&format!("{folder}/callers"), None, &Layout::default()) + &callers.collect::<String>()
    }

    fn pick<'t>(&self, python: &'t str, javascript: &'t str) -> &'t str {
        if self.is_python { python } else { javascript }
    }

    fn header(&self, stem: &str, own: Option<usize>, layout: &Layout) -> String {
        let mut text = format!("# --- {stem}.{}", self.pick("py\nimport far\n", "js\nimport far from 'far';\n"));
        for file in (0..FILES).filter(|&file| Some(file) != own) {
            let named = |prefix, count| (file..count).step_by(FILES).map(move |n| format!("{prefix}{n}"));
            let table = (file == 0).then(|| "table".to_owned());
            let names = named("f", FUNCTIONS).chain(named("C", CLASSES)).chain(table).collect::<Vec<_>>().join(", ");
            let module = layout.file_names[file];
            _ = match self.is_python {
                true => writeln!(text, "from m{module} import {names}"),
                false => writeln!(text, "import {{ {names} }} from './m{module}.js';"),
            };
        }
        text
    }

    fn class(&self, class: usize) -> String {
        let base = (class > 2).then(|| format!("C{}", class / 3));
        if self.is_python {
            let methods = "    def run(self, p):\n        self.kept = p\n        return self.step(p)\n";
            let methods =
                if class.is_multiple_of(2) { methods } else { "    def step(self, p):\n        p(self.kept)\n" };
            format!("class C{class}({}):\n{methods}", base.unwrap_or_default())
        } else {
            let run = "run(p) { this.kept = p; return this.step(p); }";
            let method = if class.is_multiple_of(2) { run } else { "step(p) { p(this.kept); }" };
            format!(
                "export class C{class} {} {{ {method} }}\n",
                base.map(|it| format!("extends {it}")).unwrap_or_default()
            )
        }
    }

    fn function(&self, name: &str, lines: &[String]) -> String {
        match self.is_python {
            true => format!("def {name}(p):\n    {}\n", lines.join("\n    ")),
            false => format!("export function {name}(p) {{\n{};\n}}\n", lines.join(";\n")),
        }
    }

    fn statement(&self, &Statement { form, function, operands }: &Statement) -> String {
        let [a, b] = operands.map(|operand| match operand {
            Operand::Parameter => "p".to_owned(),
            Operand::Function(n) => format!("f{n}"),
            Operand::Instance(n) => format!("{}C{n}()", self.pick("", "new ")),
            Operand::Outside(n) => format!("far.g{n}"),
            Operand::Entry => "table[key]".to_owned(),
            Operand::Field => "p.kept".to_owned(),
            Operand::Method => "p.run".to_owned(),
        });
        match form {
            0 | 1 => format!("f{function}({a})"),
            2 => format!("f{function}({a})({b})"),
            3 => format!("p({a})"),
            4 => format!("{a}.run({b})"),
            5 => format!("table[key] = {a}"),
            6 => format!("far.submit({a})"),
            7 => format!("p.kept = {a}"),
            _ => format!("{} return {a}", self.pick("if key:", "if (key)")),
        }
    }
}
