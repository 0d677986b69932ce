use proptest::prelude::*;

use super::*;

const PATHS: [&str; 9] = ["a.jinja", "a.hbs", "a.ejs", "a.pug", "a.tmpl", "a.ftl", "a.jsp", "a.html", "mapper.xml"];

#[test]
fn a_path_says_what_a_file_may_be() {
    let found = ["app/templates/a/b.html", "docs/index.html", "mail.html.j2", "nginx.conf.j2", "v1.2/page.j2", "a.pug"]
        .map(|path| Template.language_id(path));
    assert_eq!(found, [Some("html"), Some("html-page"), Some("jinja"), None, Some("jinja"), Some("pug")]);
    let found =
        ["a/job.index.ftl", "entity.java.ftl", "locale/de/viewer.ftl", "dao/Pet.xml", "dao/pom.xml", "logback.xml"]
            .map(|path| Template.language_id(path));
    assert_eq!(found, [Some("freemarker"), None, None, Some("mybatis"), None, None]);
}

#[test]
fn a_syntax_error_leaves_the_file_partial_and_names_its_line() {
    let facts = Template.lower("a.ejs", "<p>\n<%- a b %>").unwrap();
    assert!(facts.partial.as_ref().unwrap().starts_with("syntax error on line 2"), "{:?}", facts.partial);
}

#[test]
fn a_script_that_tags_cut_apart_is_no_fault_of_the_page() {
    let facts =
        Template.lower("a.jinja", "<script>\nf({% if a %}1 {% else %} 2{% endif %});\nlater();\n</script>").unwrap();
    assert_eq!(facts.partial, None);
    assert!(facts.names.iter().any(|name| name == "later"));
}

#[test]
fn only_a_mapper_must_be_well_formed() {
    let partial = |text| Template.lower("dao/a.xml", text).unwrap().partial;
    assert!(partial("<mapper namespace='a'><select></mapper>").unwrap().contains("XML"));
    assert_eq!(partial("<beans><bean></beans>"), None);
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
        ("a.tmpl", format!("{{{{ {open}.a{close} }}}}")),
        ("a.ftl", format!("${{a{}}}", ".b".repeat(100_000))),
        ("a.jsp", format!("${{{open}a{close}}}")),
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
        "{{define \"d\"}}", "{{range $i, $e := ", "{{end}}", "{{else}}", "${", "<#list ", "<#macro m ", "</#macro>", "<@m ", ">", "?",
        "<c:out value=\"", "\"", "<p th:utext=\"", "<p th:fragment=\"f(a)\">", "</p>", "[[${", "]]", "<script>", "</script>",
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
