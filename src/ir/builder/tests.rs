use crate::ir::*;

const HERE: Span = Span::new(0, 0);

fn assign(builder: &mut FileBuilder, variable: VariableId, integer: i32) {
    let value = builder.constant(Constant::Integer(integer), HERE);
    builder.store(variable, value, HERE);
}

fn return_variable(mut builder: FileBuilder, variable: VariableId) -> String {
    let value = builder.load(variable, HERE);
    builder.return_value(Some(value), HERE);
    let facts = builder.finish();
    assert_eq!(facts.broken_laws(), Vec::<String>::new());
    facts.print()
}

#[test]
fn a_loop_gets_a_phi_only_for_what_it_assigns() {
    let mut builder = FileBuilder::new("");
    let [changed, kept] = ["changed", "kept"].map(|name| builder.variable(name, FunctionId::TOP_LEVEL));
    assign(&mut builder, changed, 1);
    assign(&mut builder, kept, 2);
    assign(&mut builder, kept, 3);
    let [head, body, after] = [(); 3].map(|()| builder.label());
    builder.enter(head);
    builder.fork(body, after);
    builder.enter(body);
    let value = builder.load(kept, HERE);
    builder.store(changed, value, HERE);
    builder.goto(head);
    builder.enter(after);
    insta::assert_snapshot!(return_variable(builder, changed), @r"
    function <module>()
      b0:
        %0 = 1
        %1 = copy changed %0
        %2 = 2
        %3 = copy kept %2
        %4 = 3
        %5 = copy kept %4
        goto b1
      b1:
        %6 = phi %1 %7
        fork b2 b3
      b2:
        %7 = copy changed %5
        goto b1
      b3:
        return %6
    ");
}

#[test]
fn a_handler_sees_every_value_that_the_guarded_code_assigned() {
    let mut builder = FileBuilder::new("");
    let variable = builder.variable("x", FunctionId::TOP_LEVEL);
    assign(&mut builder, variable, 1);
    let handler = builder.label();
    let outer = builder.set_handler(Some(handler));
    assign(&mut builder, variable, 2);
    assign(&mut builder, variable, 3);
    builder.return_value(None, HERE);
    builder.set_handler(outer);
    builder.enter(handler);
    assert!(return_variable(builder, variable).contains("phi %1 %3 %5"));
}

#[test]
fn a_variable_that_a_closure_assigns_is_always_loaded() {
    let mut builder = FileBuilder::new("");
    let variable = builder.variable("x", FunctionId::TOP_LEVEL);
    assign(&mut builder, variable, 1);
    let inner = builder.declare_function(DefinitionId::TOP_LEVEL, Receiver::None);
    builder.open_body(inner);
    assign(&mut builder, variable, 2);
    builder.close_body();
    assert!(return_variable(builder, variable).contains("%2 = load x\n"));
}

/// Defines `outer` over the braces, and an `inner` over each pair of parentheses.
fn outline(text: &str) -> FileFacts {
    let mut builder = FileBuilder::new(text);
    for (start, end) in text.match_indices('(').zip(text.match_indices(')')) {
        let span = Span::new(start.0 as u32, end.0 as u32 + 1);
        builder.define("inner", DefinitionKind::Function, span, span);
    }
    let span = Span::new(text.find('{').unwrap() as u32, text.find('}').unwrap() as u32 + 1);
    builder.define("outer", DefinitionKind::Class, span, span);
    builder.finish()
}

#[test]
fn definitions_nest_by_span_and_repeated_names_are_numbered() {
    let facts = outline("{ (a) (b) } (c)");
    let symbols = facts.definitions_in_order.iter().map(|&id| &facts.names[facts.definitions[id].symbol]);
    assert_eq!(symbols.collect::<Vec<_>>(), ["<module>", "outer", "outer.inner", "outer.inner~2", "inner"]);
    let around = |start, end| &facts.names[facts.definitions[facts.definition_at(Span::new(start, end))].symbol];
    assert_eq!([around(3, 4), around(2, 8), around(11, 12)], ["outer.inner", "outer", "<module>"]);
}

#[test]
fn a_text_hash_ignores_nested_definitions_and_line_endings() {
    let outer_hash = |text| outline(text).definitions.rows().last().unwrap().text_hash;
    assert_eq!(outer_hash("{ x\n(a) }"), outer_hash("{ x\r\n(changed) }"));
    assert_ne!(outer_hash("{ x\n(a) }"), outer_hash("{ y\n(a) }"));
}
