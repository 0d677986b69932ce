use crate::ir::{FileFacts, Span};
use crate::lang::CODE;

/// `IGNORE` in the text is the directive.
fn lowered(path: &str, text: &str) -> FileFacts {
    let language = CODE.iter().find(|language| language.language_id(path).is_some()).unwrap();
    let body = text.replace("IGNORE", "pairofcleats-ignore: xss admins only");
    let text = match language.family() {
        "go" => format!("package p\nfunc f() {{\n{body}\n}}\n"),
        "java" => format!("class A {{\nvoid f() {{\n{body}\n}}\n}}\n"),
        "rust" => format!("fn f() {{\n{body}\n}}\n"),
        _ => body,
    };
    language.lower(path, &text).unwrap()
}

/// Each `yes` of a case is covered, and no `no`.
#[track_caller]
fn check(paths: &[&str], cases: &[&str]) {
    for (path, text) in paths.iter().flat_map(|path| cases.iter().map(move |text| (path, text))) {
        let facts = lowered(path, text);
        assert_eq!(facts.partial, None, "{path}: {text}");
        for (word, is_covered) in [("yes", true), ("no(", false), ("no|", false), ("no ", false)] {
            for (at, _) in facts.text.match_indices(word) {
                let span = Span::new(at as u32, at as u32 + 2);
                let found = facts.suppressions.iter().find(|it| it.categories == ["xss"] && it.covers_sink(span));
                assert_eq!(found.map(|it| &*it.reason), is_covered.then_some("admins only"), "{path}: {text}");
            }
        }
    }
}

#[test]
fn a_comment_is_about_its_own_statement_in_python() {
    check(
        &["a.py"],
        &[
            "no(a)\nyes('#', a)  # IGNORE\nno(a)",
            "# IGNORE\r\n# More about it.\r\nx = f(\r\n  yes(a))\r\nno(a)",
            "yes(\n  a\n)  # IGNORE",
            "f(\n  no(a),\n  yes(a),  # IGNORE\n  no(a),\n)",
            "no(a); yes(a)  # IGNORE",
            "# IGNORE\nif yes(a):\n    no(a)",
            "# IGNORE\ndef f():\n    no(a)",
            "# IGNORE\n\nno(a)",
            "if a:\n    f()\n    # IGNORE\nno(a)",
            "# old(a)  # IGNORE\nno(a)",
            "# # IGNORE\nno(a)",
            "no(a)  # never write IGNORE",
            "no(a + \"\\\" # IGNORE\")",
            "x = '''\n# IGNORE''' + no(a)",
        ],
    );
}

#[test]
fn a_comment_is_about_its_own_statement_where_statements_have_braces() {
    check(
        &["a.js", "a.ts", "a.go", "A.java", "a.rs"],
        &[
            "no(a);\nyes(\"//\", a); // IGNORE\nno(a);",
            "/* IGNORE */\r\nyes(a);\r\nno(a);",
            "/**\n * IGNORE\n */\nyes(a);",
            "// IGNORE\n// More about it.\nf(\n  yes(a));\nno(a);",
            "yes(\n  a); // IGNORE",
            "no(a); yes(a); // IGNORE",
            "no(a); /* IGNORE */ yes(a); no(a);",
            "if (yes(a)) { // IGNORE\n  no(a);\n}",
            "// IGNORE\nif (a) { yes(a); }",
            "if (no(a)) {\n  no(a);\n} // IGNORE\nno(a);",
            "if (no(a)) {\n  // IGNORE\n}\nno(a);",
            "if (a) {\nf();\n// IGNORE\n}\nno(a);",
            "// old(a); // IGNORE\nno(a);",
            "/* Old:\n// IGNORE\n*/\nno(a);",
            "no(\"\\\" // IGNORE\");",
        ],
    );
    check(&["a.js", "a.go"], &["x = `\n// IGNORE` + no(a);"]);
    check(&["A.java"], &["x = \"\"\"\n// IGNORE\"\"\" + no(a);", "yes('\"'); // IGNORE"]);
    check(&["a.rs"], &["x = r#\"\n// IGNORE\"# + no(a);", "let x: &'a str = yes(a); // IGNORE", "// IGNORE\nyes(a)"]);
}

#[test]
fn a_comment_does_not_reach_into_callbacks_or_along_markup() {
    check(
        &["a.jsx"],
        &[
            "// IGNORE\nyes(a, () => {\n  no(a);\n});",
            "app.get('/', (a) => { yes(a); }); // IGNORE",
            "no(a, () => {\n  // IGNORE\n  yes(a);\n});",
            "// IGNORE\nconst table = {\n  a: () => no(a),\n};",
            "x = <p>\n  {/* IGNORE */}\n  <b c={yes(a)} />\n  <b c={no(a)} />\n</p>;",
            "x = <p>\n  // IGNORE\n  <b c={no(a)} />\n</p>;",
            "x = /[/*]/; no(a); x = ' IGNORE */';",
        ],
    );
    check(
        &["a.vue", "a.svelte"],
        &[
            "<script>\nyes(a) // IGNORE\nno(a)\nx = '<!-- IGNORE -->' + no(a)\n</script>",
            "<!-- IGNORE -->\n<p\n  v-html='yes'\n/>\n<p v-html='no(a)' />",
            "<!-- IGNORE -->\n<p>{@html yes}</p>\n{@html no(a)}",
            "<p title='<!-- IGNORE -->' v-html='no(a)' />",
        ],
    );
}

#[test]
fn a_comment_in_a_template_is_about_its_line() {
    check(
        &["a.njk"],
        &[
            "{# IGNORE #}\n<p>{{ a }} {{ yes|safe }}</p>\n{{ no|safe }}",
            "{{ no|safe }}\n{{ yes|safe }} {#- IGNORE -#}",
            "{% comment %} IGNORE {% endcomment %}\n{{ yes|safe }}",
            "<p>It's</p>\n<!-- IGNORE -->\n{{ yes|safe }}",
            "<script>\n// IGNORE\nx = {{ yes|safe }};\n</script>\n// IGNORE\n{{ no|safe }}",
            "<style>@media print {#menu {top: 0}}</style>\n<!-- IGNORE -->\n{{ yes|safe }}",
            "<a title=\"<!-- IGNORE -->\">{{ no|safe }}</a>",
            "{{ no|default('{# IGNORE #}')|safe }}",
        ],
    );
    check(
        &["a.ejs"],
        &["<%# IGNORE %>\n<%- yes %>\n<%- no %>", "<% // IGNORE %>\n<%- yes %>", "{# IGNORE #}<%- no %>"],
    );
    check(&["a.hbs"], &["{{! IGNORE }}\n{{{ yes }}}\n{{{ no }}}", "{{{ yes }}} {{!-- IGNORE --}}"]);
    check(&["a.pug"], &["//- IGNORE\np!= yes\np!= no + 1", "// IGNORE\np!= yes"]);
}

#[test]
fn a_slip_is_kept_without_categories_and_a_mention_is_not() {
    let categories = |comment: &str| {
        let facts = lowered("a.py", &format!("f()  # {comment}"));
        facts.suppressions.first().map(|it| it.categories.join("+"))
    };
    assert_eq!(categories("pairofcleats-ignore:ssrf , xss: why").as_deref(), Some("ssrf+xss"));
    for slip in [
        "pairofcleats-ignore:",
        "pairofcleats-ignore xss",
        "pairofcleats: ignore xss",
        "pairofcleat-ignore: xss",
        "PairOfCleats-Ignore: xss",
        "pairofcleats-ingore: xss",
        "pairofcleats-disable-next-line",
        "noqa # pairofcleats-ignore: xss",
    ] {
        assert_eq!(categories(slip).as_deref(), Some(""), "{slip}");
    }
    for mention in ["pairofcleats finds this", "see `pairofcleats-ignore: xss`", "`pairofcleats-ignore` comments"] {
        assert_eq!(categories(mention), None, "{mention}");
    }
}
