use super::*;

fn column(column: &Column) -> String {
    format!("{}.{}", column.table, column.name.as_deref().unwrap_or("*"))
}

fn writes(text: &str) -> Vec<String> {
    let write = |(to, placeholder): &(Column, Placeholder)| match placeholder {
        Placeholder::Position(position) => format!("{position} {}", column(to)),
        Placeholder::Name(name) => format!("{name} {}", column(to)),
    };
    Statement::parse(text).unwrap().writes.iter().map(write).collect()
}

fn outputs(text: &str) -> Vec<String> {
    let output = |output: &Output| match output {
        Output::Table(table) => format!("{table}.*"),
        Output::Value { sources, .. } => sources.iter().map(column).collect::<Vec<_>>().join("+"),
    };
    Statement::parse(text).unwrap().outputs.iter().map(output).collect()
}

#[test]
fn placeholders_of_every_style_go_to_their_columns() {
    assert_eq!(writes("INSERT INTO app.t (a, b, c) VALUES ('?', ?, lower(?))"), ["0 t.b", "1 t.c"]);
    assert_eq!(writes("update t set a = $2::text, b = md5($3) where c = $1"), ["1 t.a"]);
    assert_eq!(
        writes("update `t` set a = %(x)s, b = :y, c = #{z.w,jdbcType=TEXT}, where"),
        ["x t.a", "y t.b", "z.w t.c"]
    );
    assert_eq!(writes("insert into t values (%s) on conflict (a) do update set b = %s"), ["0 t.*", "1 t.b"]);
}

#[test]
fn selected_values_come_from_their_columns() {
    assert_eq!(outputs("select u.a, count(b), p.* from users u join posts p on 1 = 1"), ["users.a", "", "posts.*"]);
    assert_eq!(outputs("with w as (select a as b from t) select coalesce(b, '') from w where _ _ ("), ["t.a"]);
    assert_eq!(outputs("select a from t union select b from (select * from u) v"), ["t.a+u.b"]);
    assert_eq!(outputs("select u from User u"), outputs("from User"));
}

#[test]
fn other_text_is_no_statement() {
    for text in ["", "drop table t", "select (", "{ query }"] {
        assert_eq!(Statement::parse(text), None, "{text}");
    }
}

#[test]
fn a_table_and_its_class_have_one_stem() {
    for (table, class) in [("users", "User"), ("categories", "Category"), ("order_statuses", "OrderStatus")] {
        assert_eq!(table_stem(table), table_stem(class));
    }
    assert_eq!(["AvatarURL", "HTMLBody", "USER_ID"].map(column_name), ["avatar_url", "html_body", "user_id"]);
}
