//! Reads a statement of SQL: the columns that its placeholders are written to, and those that its rows come from.

mod names;
mod placeholders;
mod rows;

use sqlparser::ast::{
    self, Assignment, AssignmentTarget, Expr, ObjectName, OnConflictAction, OnInsert, SetExpr, TableFactor, TableObject,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

pub(super) use names::{camel_case, column_name, table_stem};
pub(super) use placeholders::Placeholder;
use rows::{Scope, text_parts};

use super::limits::MAX_STATEMENT_LENGTH;

/// Stands for a part of a statement that the source text does not show.
pub(super) const UNKNOWN_PART: &str = "_";

/// The parser's frames are large, and it nests them fifty deep.
const STACK_NEEDED: usize = 8 << 20;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Statement {
    pub outputs: Vec<Output>,
    pub writes: Vec<(Column, Placeholder)>,
    pub placeholders: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Column {
    pub table: String,
    /// Absent for any of the table's.
    pub name: Option<String>,
}

/// One item of the list that a statement selects or returns.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Output {
    /// All columns of this table.
    Table(String),
    /// A value whose text comes from these columns.
    Value { name: Option<String>, sources: Vec<Column> },
}

impl Statement {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = Some(text.trim_start()).filter(|text| text.len() <= MAX_STATEMENT_LENGTH)?;
        let (text, placeholders) = placeholders::numbered(text);
        let mut tokens = Tokenizer::new(&GenericDialect, &text).tokenize().ok()?;
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        match keyword(tokens.first()?) {
            Keyword::SELECT | Keyword::INSERT | Keyword::REPLACE | Keyword::UPDATE | Keyword::WITH => {}
            // A query of entities may leave out what it selects.
            Keyword::FROM => _ = tokens.splice(..0, [Token::make_keyword("SELECT"), Token::Mul]),
            _ => return None,
        }
        stacker::maybe_grow(STACK_NEEDED, 2 * STACK_NEEDED, || {
            let parse = |tokens: &[Token]| Parser::new(&GenericDialect).with_tokens(tokens.to_vec()).parse_statement();
            let tree = parse(&tokens).or_else(|_| parse(&without_conditions(&tokens))).ok()?;
            let mut statement = Self { placeholders: placeholders.len(), ..Self::default() };
            statement.read(&tree, &placeholders);
            Some(statement)
        })
    }

    fn read(&mut self, tree: &ast::Statement, placeholders: &[Placeholder]) {
        let (table, assignments, returning): (_, Vec<&Assignment>, _) = match tree {
            ast::Statement::Query(query) => match &*query.body {
                SetExpr::Insert(inner) | SetExpr::Update(inner) => return self.read(inner, placeholders),
                _ => return self.outputs = Scope::default().outputs_of(query),
            },
            ast::Statement::Insert(insert) => {
                let TableObject::TableName(table) = &insert.table else { return };
                for (index, value) in insert.source.iter().flat_map(|source| inserted_values(&source.body)) {
                    let column = Column { table: last_part(table), name: insert.columns.get(index).map(last_part) };
                    self.write(column, value, placeholders);
                }
                let on_conflict: &[Assignment] = match &insert.on {
                    Some(OnInsert::DuplicateKeyUpdate(assignments)) => assignments,
                    Some(OnInsert::OnConflict(conflict)) => match &conflict.action {
                        OnConflictAction::DoUpdate(update) => &update.assignments,
                        OnConflictAction::DoNothing => &[],
                    },
                    _ => &[],
                };
                (last_part(table), insert.assignments.iter().chain(on_conflict).collect(), &insert.returning)
            }
            ast::Statement::Update(update) => {
                let TableFactor::Table { name, .. } = &update.table.relation else { return };
                (last_part(name), update.assignments.iter().collect(), &update.returning)
            }
            _ => return,
        };
        for Assignment { target, value } in assignments {
            if let AssignmentTarget::ColumnName(name) = target {
                self.write(Column { table: table.clone(), name: Some(last_part(name)) }, value, placeholders);
            }
        }
        self.outputs = Scope::of_table(table).selected(returning.as_deref().unwrap_or_default());
    }

    fn write(&mut self, column: Column, value: &Expr, placeholders: &[Placeholder]) {
        for part in text_parts(value) {
            if let Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(written), .. }) = part
                && let Some(placeholder) = placeholders::find(written, placeholders)
            {
                self.writes.push((column.clone(), placeholder.clone()));
            }
        }
    }
}

/// Each with the position of its column.
fn inserted_values(source: &SetExpr) -> Vec<(usize, &Expr)> {
    match source {
        SetExpr::Values(values) => values.rows.iter().flat_map(|row| row.content.iter().enumerate()).collect(),
        SetExpr::Select(select) => {
            let items = select.projection.iter().enumerate();
            items.filter_map(|(index, item)| Some((index, rows::expression_of(item)?))).collect()
        }
        _ => Vec::new(),
    }
}

/// Conditions are what code most often puts together, and they say nothing of columns.
fn without_conditions(tokens: &[Token]) -> Vec<Token> {
    let (mut kept, mut depth, mut is_condition) = (Vec::<Token>::new(), 0, false);
    for token in tokens {
        match (token, keyword(token)) {
            (Token::LParen, _) => depth += 1,
            (Token::RParen, _) => depth -= 1,
            (_, Keyword::WHERE | Keyword::ORDER | Keyword::GROUP | Keyword::LIMIT) if depth == 0 => is_condition = true,
            (_, Keyword::RETURNING) => is_condition = false,
            _ => {}
        }
        // A list whose items are optional ends in a comma.
        if (is_condition || *token == Token::RParen) && kept.last() == Some(&Token::Comma) {
            kept.pop();
        }
        kept.extend((!is_condition).then(|| token.clone()));
    }
    kept
}

fn keyword(token: &Token) -> Keyword {
    if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword }
}

fn last_part(name: &ObjectName) -> String {
    name.0.last().and_then(|part| part.as_ident()).map(|part| part.value.clone()).unwrap_or_default()
}

#[cfg(test)]
mod tests;
