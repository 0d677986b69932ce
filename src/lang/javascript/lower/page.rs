//! The scripts of an HTML page, whose facts the page's own front end goes on to complete.

use oxc_ast::ast;

use super::{Container, Lowerer};
use crate::ir::*;
use crate::lang::Refusal;

/// Gives the builder with its top level still open, and the spans of the statements.
pub(in crate::lang::javascript) fn lower_page(
    text: &str,
    program: &ast::Program<'_>,
) -> Result<(FileBuilder, Vec<Span>), Refusal> {
    let mut lowerer = Lowerer::new(text, program);
    lowerer.hoist_variables(&program.body);
    lowerer.declare_lexical(&program.body);
    lowerer.doc_declarations();
    lowerer.declared_statements(&program.body, Container::Module);
    if lowerer.is_too_deep {
        return Err(Refusal("the functions of its scripts nest too deep".to_owned()));
    }
    lowerer.finish_commonjs();
    lowerer.link_implicit_globals();
    Ok((lowerer.builder, lowerer.statement_spans))
}
