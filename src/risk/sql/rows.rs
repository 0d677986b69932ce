//! Traces what a query selects to the columns of tables.

use sqlparser::ast::{
    BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Query, SelectItem,
    SelectItemQualifiedWildcardKind, SetExpr, TableFactor,
};

use super::{Column, Output, last_part};

/// The functions whose result holds the text of their arguments.
const TEXT_FUNCTIONS: &str = "array_agg btrim coalesce concat concat_ws group_concat ifnull initcap isnull json left \
    lower ltrim max min nullif nvl replace right rtrim string_agg substr upper";

/// The relations that a query can name, each with what it gives.
#[derive(Clone, Default)]
pub(super) struct Scope {
    from: Vec<(String, Vec<Output>)>,
    with: Vec<(String, Vec<Output>)>,
}

impl Scope {
    pub(super) fn of_table(table: String) -> Self {
        Self { from: vec![(table.clone(), vec![Output::Table(table)])], with: Vec::new() }
    }

    pub(super) fn outputs_of(&self, query: &Query) -> Vec<Output> {
        let mut scope = Self { from: Vec::new(), with: self.with.clone() };
        for table in query.with.iter().flat_map(|with| &with.cte_tables) {
            scope.with.push((table.alias.name.value.clone(), scope.outputs_of(&table.query)));
        }
        scope.outputs_of_body(&query.body)
    }

    fn outputs_of_body(&self, body: &SetExpr) -> Vec<Output> {
        match body {
            SetExpr::Query(query) => self.outputs_of(query),
            SetExpr::Select(select) => {
                let tables = select.from.iter();
                let factors =
                    tables.flat_map(|it| [&it.relation].into_iter().chain(it.joins.iter().map(|it| &it.relation)));
                let from = factors.filter_map(|factor| self.relation(factor)).collect();
                Self { from, with: self.with.clone() }.selected(&select.projection)
            }
            SetExpr::SetOperation { left, right, .. } => {
                let mut outputs = self.outputs_of_body(left);
                for (index, other) in self.outputs_of_body(right).into_iter().enumerate() {
                    match (outputs.get_mut(index), other) {
                        (Some(Output::Value { sources, .. }), Output::Value { sources: more, .. }) => {
                            sources.extend(more)
                        }
                        (_, other) => outputs.push(other),
                    }
                }
                outputs
            }
            _ => Vec::new(),
        }
    }

    fn relation(&self, factor: &TableFactor) -> Option<(String, Vec<Output>)> {
        let (name, alias, outputs) = match factor {
            TableFactor::Table { name, alias, .. } => {
                let name = last_part(name);
                let common = self.with.iter().rfind(|it| it.0.eq_ignore_ascii_case(&name));
                (name.clone(), alias, common.map_or_else(|| vec![Output::Table(name)], |it| it.1.clone()))
            }
            TableFactor::Derived { subquery, alias, .. } => (String::new(), alias, self.outputs_of(subquery)),
            _ => return None,
        };
        Some((alias.as_ref().map_or(name, |alias| alias.name.value.clone()), outputs))
    }

    /// What the relation of this name gives or, without one, what they all do.
    fn offered(&self, relation: Option<&str>) -> Vec<Output> {
        let named = self.from.iter().filter(|it| relation.is_none_or(|name| it.0.eq_ignore_ascii_case(name)));
        let mut outputs = Vec::new();
        for output in named.flat_map(|it| &it.1) {
            outputs.extend((!outputs.contains(output)).then(|| output.clone()));
        }
        outputs
    }

    pub(super) fn selected(&self, items: &[SelectItem]) -> Vec<Output> {
        let value = |name: Option<&str>, value| {
            vec![Output::Value { name: name.map(str::to_owned), sources: self.sources_of(value) }]
        };
        let outputs = items.iter().flat_map(|item| match item {
            SelectItem::Wildcard(_) => self.offered(None),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                self.offered(Some(&last_part(name)))
            }
            // A query of entities selects them by their alias.
            SelectItem::UnnamedExpr(Expr::Identifier(name)) if self.from.iter().any(|it| it.0 == name.value) => {
                self.offered(Some(&name.value))
            }
            SelectItem::UnnamedExpr(expr) => value(column_in(expr).map(|column| column.1), expr),
            SelectItem::ExprWithAlias { expr, alias } => value(Some(&alias.value), expr),
            _ => vec![Output::Value { name: None, sources: Vec::new() }],
        });
        outputs.collect()
    }

    fn sources_of(&self, value: &Expr) -> Vec<Column> {
        let mut columns = Vec::new();
        for part in text_parts(value) {
            let (outputs, wanted) = match (part, column_in(part)) {
                (Expr::Subquery(query), _) => (self.outputs_of(query), None),
                (_, Some((relation, name))) => (self.offered(relation), Some(name)),
                _ => continue,
            };
            let is_wanted = |name: &Option<String>| {
                wanted.is_none_or(|wanted| name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
            };
            let found = outputs.into_iter().flat_map(|output| match output {
                Output::Table(table) => vec![Column { table, name: wanted.map(str::to_owned) }],
                Output::Value { name, sources } if is_wanted(&name) => sources,
                Output::Value { .. } => Vec::new(),
            });
            found.for_each(|column| columns.extend((!columns.contains(&column)).then_some(column)));
        }
        columns
    }
}

pub(super) fn expression_of(item: &SelectItem) -> Option<&Expr> {
    match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}

/// The relation, where it is written, and the column.
fn column_in(value: &Expr) -> Option<(Option<&str>, &str)> {
    match value {
        Expr::Identifier(name) => Some((None, &name.value)),
        Expr::CompoundIdentifier(parts) if let [.., relation, name] = &parts[..] => {
            Some((Some(&relation.value), &name.value))
        }
        _ => None,
    }
}

/// The innermost expressions whose text a value may hold.
pub(super) fn text_parts(value: &Expr) -> Vec<&Expr> {
    let (mut parts, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match value {
            Expr::Nested(expr)
            | Expr::Cast { expr, .. }
            | Expr::Trim { expr, .. }
            | Expr::Substring { expr, .. }
            | Expr::Collate { expr, .. }
            | Expr::BinaryOp { left: expr, op: BinaryOperator::Arrow | BinaryOperator::LongArrow, .. } => {
                pending.push(expr)
            }
            Expr::BinaryOp { left, op: BinaryOperator::StringConcat, right } => pending.extend([&**right, left]),
            Expr::Case { conditions, else_result, .. } => {
                pending.extend(conditions.iter().map(|case| &case.result).chain(else_result.as_deref()));
            }
            Expr::Function(function) => {
                let name = last_part(&function.name);
                if let FunctionArguments::List(list) = &function.args
                    && TEXT_FUNCTIONS.split(' ').any(|known| known.eq_ignore_ascii_case(&name))
                {
                    pending.extend(list.args.iter().filter_map(|argument| match argument {
                        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
                        _ => None,
                    }));
                }
            }
            _ => parts.push(value),
        }
    }
    parts
}
