//! `switch` on values and on types, and `select`.

use super::statements::Breakable;
use super::{Lowerer, items};
use crate::ir::*;
use crate::lang::syntax::Node;

impl<'a> Lowerer<'a> {
    /// Lowers every case's test, then every case's body.
    pub(super) fn switch(&mut self, statement: Node<'a>, name: Option<&'a str>) {
        self.statement_in(statement, "initializer");
        let subject = statement.field("value").map(|subject| self.expression(subject));
        let alias = items(statement, "alias").next();
        let cases = statement.children().filter(|child| child.kind().ends_with("_case"));
        let cases: Vec<(Node<'a>, Label)> = cases.map(|case| (case, self.builder.label())).collect();
        let end = self.builder.label();
        cases.iter().for_each(|&(case, body)| self.test_case(case, subject, body));
        let default = cases.iter().find(|(case, _)| case.kind() == "default_case");
        // Without a default, a `select` waits for one of its cases.
        let waited = cases.last().filter(|_| statement.kind() == "select_statement");
        self.builder.goto(default.or(waited).map_or(end, |&(_, body)| body));
        for (position, &(case, body)) in cases.iter().enumerate() {
            let next_case = cases.get(position + 1).map(|&(_, next)| next);
            self.builder.enter(body);
            self.frame().breakables.push(Breakable { name, end, next_round: None, next_case });
            self.scoped(|this| {
                this.statement_in(case, "communication");
                this.narrow_for(case, alias.zip(subject));
                this.statements(case);
            });
            self.frame().breakables.pop();
            self.builder.goto(end);
        }
        self.builder.enter(end);
    }

    /// Jumps to `body` where the case applies, and goes on where it does not.
    fn test_case(&mut self, case: Node<'a>, subject: Option<ValueId>, body: Label) {
        if matches!(case.kind(), "type_case" | "communication_case") {
            let next = self.builder.label();
            self.builder.fork(body, next);
            return self.builder.enter(next);
        }
        for option in items(case, "value") {
            let next = self.builder.label();
            match subject {
                Some(subject) => {
                    let value = self.expression(option);
                    let is_equal = self.builder.binary(Binary::Equal, subject, value, option.span());
                    self.builder.branch(is_equal, body, next);
                }
                None => self.condition(Some(option), body, next),
            }
            self.builder.enter(next);
        }
    }

    /// In a case with one type, the switch's variable has that type.
    fn narrow_for(&mut self, case: Node<'a>, alias: Option<(Node<'a>, ValueId)>) {
        let written = case.fields("type").filter(|ty| ty.is_named());
        let types: Vec<TypeId> = written.map(|ty| self.ty(ty)).collect();
        let Some((name, mut value)) = alias else { return };
        if let [ty] = *types
            && case.field("type").is_some_and(|only| self.text(only) != "nil")
        {
            value = self.builder.emit(Op::Cast { value, ty }, name.span());
        }
        self.initialize(name, None, value, name.span());
    }
}
