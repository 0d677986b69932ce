use proptest::prelude::*;

use super::*;

const PATHS: [&str; 4] = ["a.jinja", "a.hbs", "a.ejs", "a.pug"];

#[test]
fn html_is_a_template_only_among_templates() {
    let found = ["app/templates/a/b.html", "docs/index.html", "mail.html.j2", "nginx.conf.j2", "v1.2/page.j2", "a.pug"]
        .map(|path| Template.language_id(path));
    assert_eq!(found, [Some("html"), None, Some("jinja"), None, Some("jinja"), Some("pug")]);
}

#[test]
fn a_syntax_error_leaves_the_file_partial_and_names_its_line() {
    let facts = Template.lower("a.ejs", "<p>\n<%- a b %>").unwrap();
    assert!(facts.partial.as_ref().unwrap().starts_with("syntax error on line 2"), "{:?}", facts.partial);
}

#[test]
fn an_opener_that_nothing_closes_hides_nothing_after_it() {
    let names = |text: &str| Template.lower("a.jinja", text).unwrap().names.iter().any(|name| name == "banner");
    assert!(names("<style>@media print {#menu {display: none} }</style>\n{{ banner|safe }}"));
    assert!(!names("{# {{ banner|safe }} #}"));
}

#[test]
fn deep_nesting_leaves_the_file_partial() {
    let (open, close) = ("(".repeat(200), ")".repeat(200));
    let cases = [
        ("a.jinja", format!("{{{{ {open}a{close} }}}}")),
        ("a.jinja", format!("{{{{ a{} }}}}", ".b".repeat(100_000))),
        ("a.hbs", format!("{{{{f {open}a{close} }}}}")),
        ("a.ejs", format!("<%- a{} %>", "+a".repeat(1_000))),
    ];
    for (path, text) in cases {
        assert!(Template.lower(path, &text).unwrap().partial.unwrap().contains("nested"), "{path}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_mix_of_tokens_lowers_lawfully(tokens in prop::collection::vec(prop::sample::select(vec![
        "{{", "}}", "{{{", "{%", "%}", "{% macro m(a) %}", "{% endmacro %}", "{% for a, b in ", "{% set ", "{% include ",
        "{% with ", "{{#each ", "{{/each}}", "{{>", "<%", "<%-", "%>", "<% function f(a) { %>", "<% } %>", "\n", "\n  ",
        "mixin m", "+m", "each a in ", "- ", "p", "!=", "!{", "#[", "(", ")", "[", "]", "{", "}", "'", "\\", "|", "safe",
        ".", ",", ":", "=", " ", "a", "é", "include ",
    ]), 0..16)) {
        for path in PATHS {
            prop_assert_eq!(Template.lower(path, &tokens.concat()).unwrap().broken_laws(), Vec::<String>::new());
        }
    }
}

#[test]
fn deeply_nested_blocks_are_refused_and_many_in_a_row_are_not() {
    let nested = format!("{}{}", "{% if a %}".repeat(200), "{% endif %}".repeat(200));
    assert!(Template.lower("a.jinja", &nested).err().unwrap().0.contains("nested"));
    assert!(Template.lower("a.jinja", &"{% if a %}{% else %}{% endif %}".repeat(200)).is_ok());
}
