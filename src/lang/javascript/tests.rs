use std::collections::BTreeMap;

use super::JavaScript;
use crate::ir::{FileFacts, Program};
use crate::lang::{Language, Workspace};

fn lower(path: &str, text: &str) -> FileFacts {
    let facts = JavaScript.lower(path, text).unwrap();
    assert_eq!((facts.broken_laws(), facts.unknown_instructions()), (Vec::new(), 0), "{text}");
    facts
}

fn symbols(facts: &FileFacts) -> String {
    let symbols = facts.definitions_in_order[1..].iter().map(|&id| &facts.names[facts.definitions[id].symbol]);
    symbols.collect::<Vec<_>>().join(" ")
}

fn refusal(path: &str, text: &str) -> String {
    JavaScript.lower(path, text).unwrap_err().0
}

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = JavaScript.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}

#[test]
fn definitions_take_the_names_that_they_are_bound_to() {
    let cases = [
        ("const f = () => {}, n = 1; const { a, b: [c] } = n; const x = require('x');", "f n a c"),
        ("const api = { get() {}, deep: { put: () => {} } };", "api api.get api.deep.put"),
        ("Queue.prototype.pop = function () {}; Stack.prototype = { push() {} };", "Queue.pop Stack.push"),
        ("exports.a = () => {}; exports.n = 1; module.exports = { b() {} };", "a n b"),
        ("module.exports = function () {}; var f = exports.f = function () {};", "default f"),
        (
            "app.get('/users', () => { rows.map(() => {}); }, function named() {});",
            "<get:/users> <get:/users>.<map> named",
        ),
        (
            "describe('a', () => { it.only('b', () => {}); test.each([])('c', () => {}); });",
            "<describe:a> <describe:a>.<it:b> <describe:a>.<test:c>",
        ),
        ("export default { data() {} };", "default default.data"),
        (
            "class A { x = 1; f = () => {}; static #g() {} get [Symbol.iterator]() {} }",
            "A A.f A.#g A.[Symbol.iterator]",
        ),
        ("function f(a: 1); function f(a) {} interface I { m(): void; m(a): void; p: 1 }", "f I I.m"),
        ("namespace A.B { export const c = 1; type T = 1; } enum E { X }", "A.B.c A.B.T E"),
    ];
    for (text, expected) in cases {
        assert_eq!(symbols(&lower("a.ts", text)), expected, "{text}");
    }
}

#[test]
fn every_construct_is_lowered() {
    let script = r#"#!/usr/bin/env node
        outer: for (var i = 0, j; i < 3; i++) { inner: for (const k in o) { if (k) continue outer; else break inner; } }
        do { switch (a) { case 1: function f() {} default: let b; case 2: break; } } while (a--);
        try { throw a; } catch ({ message = "", ...rest }) { return; } finally { debugger; }
        with (o) { ({ a, b: [c = 1, , ...d], [e]: f.g, ...h } = i); }
        async function* g({ a } = {}, ...[b]) { for await (x.y of z) yield* await arguments[0]; new.target; }
        a ??= b?.[c]?.(d) ?? tag`x${1n}` ** -/x/g, void delete a.b, typeof import(a);
        class A extends (a, b) { static { var x = this.#p; } static #p = #p in A; accessor q; set [a + b](v) { super.v = v; } }
        o = { get a() { return super.a; }, set a(v) {}, __proto__: p, 1: 2, ...q, async *[r]() {} };
        <a.b.c {...p} d e="f" g={<h:i />} j=<></>>text{k}{...l}{/* nothing */}</a.b.c>;
    "#;
    let module = r#"
        import a = require("a"); import b = a.b.c; import c, * as d from "c"; export * as e from "e";
        export { type c as "f" }; export default abstract class<const T = 1> { abstract m?(this: T): asserts this is T; }
        declare module "g" { export function h(): void; } declare global { var i: typeof import("i", { with: {} }); }
        type J<K> = K extends [infer L extends 1, ...m: K[]] ? { -readonly [N in keyof K as `a${N}`]?: K[N] } : new () => -1;
        @o() class P { @q r!: unique symbol; constructor(@s() private t = 1) {} static [u: string]: 1; }
        await using v = <any>w! satisfies x as const, y = z<1>; (v as any) = import.meta.url; (v!.a as 1)++;
    "#;
    assert_eq!(lower("a.cjs", script).partial, None);
    assert_eq!(lower("a.ts", module).partial, None);
}

#[test]
fn control_flow_becomes_blocks() {
    let text =
        "function f(a, { b = 1 }) { for (const c of a) { if (!c || b) continue; b += c?.d; } return b ?? `x${a}`; }";
    insta::assert_snapshot!(lower("a.js", text).print());
}

#[test]
fn a_syntax_error_costs_only_the_broken_statement() {
    let cases = [
        ("function a() {\n  x = = 1;\n  const b = () => {};\n}\nfunction c() {}\n", "a a.b c"),
        ("class A {\n  a( {\n    x;\n  }\n  b() {}\n}\nclass B {\n  c() { ) }\n  d() {}\n}\n", "A A.b B B.d"),
        ("const o = { k: 1,\nconst a = () => {};\nconst b = () => {};\n", "a b"),
        ("function a() {\n  f(1,\n}\nfunction b() {}\n", "a b"),
        ("function a() {\n  x();\n\nexport function b() {}\n", "a b"),
        ("function a() {}\nfunction b() {\n  if (x) {\n    é('", "a"),
        ("<<<<<<< ours\nfunction a() {}\n=======\nfunction b() {}\n>>>>>>> theirs\nfunction c() {}\n", "a b c"),
        ("<<<<<<< ours\nfunction a() {\n=======\nfunction b() {\n>>>>>>> theirs\n}\nfunction c() {}\n", "a c"),
        ("// @flow\nfunction a(x: ?string): void {}\ntype B = {| c: 1 |};\nclass D<T> { e(): T {} }\n", "a D D.e"),
    ];
    for (text, expected) in cases {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let facts = lower("a.js", &text);
            assert_eq!(symbols(&facts), expected, "{text}");
            assert!(facts.partial.unwrap().starts_with("syntax error on line "), "{text}");
        }
    }
}

#[test]
fn every_prefix_of_a_file_obeys_the_laws() {
    let text = "/** @typedef {{a: <T>(b?: T[]) => import('é').C}} D\n * @template {E} [F=1] */\nclass G {\n  /** @param {...?H} i.j */\n  k(i) {\n    return `${/** @type {typeof L} */ (i)}`;\n  }\n}\n";
    for (at, _) in text.char_indices() {
        lower("a.js", &text[..at]);
        lower("a.js", &format!("{} */ function f(i) {{}}", &text[..at]));
    }
}

#[test]
fn what_the_parser_cannot_survive_is_refused() {
    assert!(refusal("a.js", &format!("{}1{}", "(".repeat(50_000), ")".repeat(50_000))).contains("brackets nest"));
    assert!(refusal("a.ts", &"f<(a = ".repeat(40)).contains("type arguments"));
    assert!(refusal("a.js", &"!\n".repeat(300_000)).contains("chains"));
    assert!(refusal("a.js", &format!("{}1", "a =>\n".repeat(300))).contains("functions nest"));
    assert!(refusal("a.js", &"a(b);".repeat(1000)).starts_with("minified"));
}

#[test]
fn only_a_minifiers_output_is_minified() {
    let (code, handler) = ("a=b(c);".repeat(1000), "app.get('/', (req) => run(req));");
    for data in ["1,", "1, ", "{a:-1,b:[2]},", "new Point(1,2),"] {
        assert_eq!(lower("a.js", &format!("x=[{}];run(x);", data.repeat(3000))).partial, None, "{data}");
    }
    assert_eq!(lower("a.js", &format!("{code}\n{handler}")).partial, None);
    assert!(refusal("a.min.js", &format!("{code}\n{handler}")).starts_with("minified"));
    assert!(refusal("a.js", &format!("/*! Licence, v1 */\n{code}\n//# sourceMappingURL=a")).starts_with("minified"));
}

#[test]
fn flow_that_is_also_typescript_is_read_whole() {
    let facts = lower("a.js", "// @flow\nfunction a(x: string): void {}\n");
    assert_eq!((symbols(&facts).as_str(), facts.partial), ("a", None));
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    for (link, end) in
        [("1 +\n", "1"), ("a =\n", "1"), ("if (a) b;\nelse ", "c"), ("a ? b :\n", "c"), ("a.b().\n", "c")]
    {
        assert_eq!(lower("a.ts", &(link.repeat(10_000) + end)).partial, None, "{link}");
    }
    assert_eq!(lower("a.js", &format!("x = '{}';", "(".repeat(100_000))).partial, None);
}

#[test]
fn a_broken_manifest_is_named_and_a_cycle_of_configs_ends() {
    let manifests = [
        ("a/package.json", "{ \"name\": "),
        ("tsconfig.json", "{ \"extends\": \"./tsconfig.b.json\" }"),
        ("tsconfig.b.json", "{ \"extends\": \"./tsconfig.json\" }"),
    ];
    let manifests = BTreeMap::from(manifests.map(|(path, text)| (path.to_owned(), text.to_owned())));
    let mut warnings = Vec::new();
    JavaScript.modules(Workspace { program: &Program::default(), manifests: &manifests }, &mut warnings);
    let subjects: Vec<_> = warnings.iter().filter_map(|warning| warning.split(' ').next()).collect();
    assert_eq!(subjects, ["a/package.json", "tsconfig.b.json", "tsconfig.json"]);
}

#[test]
fn tests_are_known_by_the_usual_conventions() {
    for path in ["a.test.ts", "src/a.spec.jsx", "src/__tests__/a.js", "test/a.js", "a.e2e-spec.ts", "a_test.ts"] {
        assert!(JavaScript.is_test(path), "{path}");
    }
    for path in ["latest.js", "src/testing/a.ts", "spec.ts", "contest/a.js"] {
        assert!(!JavaScript.is_test(path), "{path}");
    }
}

#[test]
fn what_follows_an_error_of_the_lexer_is_kept() {
    for broken in ["a;\0", "\x1b[0m", "a; € b", "x = 1z;", "x = 0x;", "x = /open", "'open", "`open", "a;\u{fffd}"] {
        let facts =
            JavaScript.lower("a.js", &format!("function before() {{}}\n{broken}\nfunction after() {{}}\n")).unwrap();
        let is_defined = |name: &str| facts.definitions.rows().iter().any(|row| facts.names[row.symbol] == *name);
        assert!(facts.partial.is_some() && is_defined("before") && is_defined("after"), "{broken:?}");
    }
}
