//! The syntax of routes: every way to write a variable becomes `{name}`.

use super::graph::Text;

const METHODS: [&str; 9] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "CONNECT"];
/// The types that may stand before a name in braces: `{int:id}`.
const CONVERTERS: [&str; 5] = ["int", "str", "slug", "uuid", "path"];

/// The HTTP method in a name such as `get`, `doPost`, `MethodPut` or `DeleteMapping`.
pub(in crate::risk) fn method_named(name: &str) -> Option<String> {
    let starts =
        name.char_indices().filter(|&(at, letter)| at == 0 || letter.is_uppercase() || name[..at].ends_with('_'));
    let word = |(at, _): (usize, char)| {
        let is_there = |method: &&&str| {
            let (written, rest) = name[at..].split_at_checked(method.len()).unwrap_or_default();
            written.eq_ignore_ascii_case(method) && !rest.starts_with(char::is_lowercase)
        };
        METHODS.iter().find(is_there)
    };
    starts.filter_map(word).next().map(|it| (*it).to_owned())
}

/// The two parts of `GET /items`, either of which may be absent.
pub(super) fn split_method(route: &str) -> (Option<&str>, &str) {
    let (first, rest) = route.split_once(' ').unwrap_or((route, ""));
    if METHODS.contains(&first) || first == "ANY" { (Some(first), rest.trim_start()) } else { (None, route) }
}

/// With one slash between the two, and one in front.
pub(super) fn join(prefix: &str, rest: &str, keeps_slash: bool) -> String {
    let start = prefix.trim_start_matches('/');
    let mut whole = match rest {
        "" => format!("/{start}"),
        "/" if !keeps_slash => format!("/{}", start.trim_end_matches('/')),
        _ => format!("/{}/{rest}", start.trim_end_matches('*')),
    };
    while whole.contains("//") {
        whole = whole.replace("//", "/");
    }
    whole
}

/// Whether middleware for `prefix` stands before `path`.
pub(super) fn lies_under(path: &str, prefix: &str) -> bool {
    let parts = |text| str::split(text, '/').filter(|it| !it.is_empty());
    let mut own = parts(path);
    let mut wanted = parts(prefix).take_while(|it| !it.starts_with('*'));
    wanted.all(|wanted| own.next().is_some_and(|it| it == wanted || wanted.starts_with('{')))
}

/// A part that is not constant becomes a variable too, unless it leads: that is where the app is deployed.
pub(super) fn normalized(text: &Text, is_prefix: bool, is_name_first: bool) -> String {
    let mut unknown = text.unknown.iter();
    let mut rest = text.written.strip_prefix('^').unwrap_or(&text.written);
    rest = rest.strip_suffix("{$}").or(rest.strip_suffix('$')).or(rest.strip_suffix("\\Z")).unwrap_or(rest);
    let is_regex = rest.len() < text.written.len() || rest.contains("(?");
    let mut path = String::new();
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let starts_part = path.is_empty() || path.ends_with(['/', '.', '-']);
        let (variable, later) = match first {
            Text::HOLE => {
                let name = unknown.next().map(|code| words(code).last().unwrap_or("*"));
                let leads = path.trim_matches('/').is_empty() && (is_prefix || after.starts_with('/'));
                (name.filter(|_| !leads), after)
            }
            ':' | '*' if (starts_part || first == '*') && after.starts_with(is_in_name) => {
                let (name, later) = after.split_at(after.find(|it| !is_in_name(it)).unwrap_or(after.len()));
                let later = if later.starts_with(['(', '{', '<']) { bracketed(later).1 } else { later };
                (Some(name), later.trim_start_matches(['?', '*', '+']))
            }
            '{' if !after.starts_with('/') => {
                let (inside, later) = bracketed(rest);
                let is_typed = |(kind, _): &(&str, &str)| !is_name_first && CONVERTERS.contains(kind);
                let name = inside.split_once(':').filter(|it| is_typed(it) && it.1.chars().all(is_in_name));
                (Some(words(name.map_or(inside, |it| it.1)).next().unwrap_or("*")), later)
            }
            '<' => {
                let (inside, later) = bracketed(rest);
                let name = if is_name_first { inside } else { inside.rsplit(':').next().unwrap_or(inside) };
                (words(name).next(), later)
            }
            '(' if is_regex || after.starts_with(['.', '[', '\\']) => {
                let (inside, later) = bracketed(rest);
                let name = inside.strip_prefix("?P<").or(inside.strip_prefix("?<")).and_then(|it| words(it).next());
                (name.or(Some("*")), later.trim_start_matches(['?', '*', '+']))
            }
            '\\' if after.starts_with(|it: char| it.is_ascii_punctuation()) => {
                path.push_str(&after[..1]);
                (None, &after[1..])
            }
            '?' if after.starts_with('<') => (None, ""),
            '?' if path.ends_with('/') => (None, after),
            _ => {
                path.push(first);
                (None, after)
            }
        };
        path.extend(variable.map(|name| format!("{{{name}}}")));
        rest = later;
    }
    // A wildcard that is a whole part is a variable without a name.
    let parts = path.split('/').map(|part| if matches!(part, "*" | "**" | ".*") && !is_prefix { "{*}" } else { part });
    parts.collect::<Vec<_>>().join("/")
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_name(it)).filter(|it| !it.is_empty())
}

/// What the bracket at the start holds, and what follows it.
fn bracketed(text: &str) -> (&str, &str) {
    let (open, close) = [('(', ')'), ('{', '}')].into_iter().find(|it| text.starts_with(it.0)).unwrap_or(('<', '>'));
    let (mut depth, mut characters) = (0, text.char_indices());
    while let Some((at, character)) = characters.next() {
        depth += i32::from(character == open) - i32::from(character == close);
        if character == '\\' {
            characters.next();
        } else if depth == 0 {
            return (&text[1..at], &text[at + 1..]);
        }
    }
    (&text[1..], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_variable_is_written_in_braces() {
        for (written, expected) in [
            ("/a/:id/b", "/a/{id}/b"),
            ("/:from-:to/:sha([a-f]{7,40})/:page?", "/{from}-{to}/{sha}/{page}"),
            ("/users:batch/{name}:undelete", "/users:batch/{name}:undelete"),
            ("/{id:[0-9]{2}}/{rest...}/{*all}", "/{id}/{rest}/{all}"),
            ("/<int:id>/<name>/<file..>", "/{id}/{name}/{file}"),
            (r"^a/(?P<year>\d{4})/(\w+)\.json/?$", "a/{year}/{*}.json/"),
            ("/static/*file", "/static/{file}"),
            ("/files/*", "/files/{*}"),
            ("/find/<kind>?<term>&<page>", "/find/{kind}"),
            ("/a/{$}", "/a/"),
            ("/é/{open", "/é/{open}"),
        ] {
            assert_eq!(normalized(&written.into(), false, false), expected);
        }
        assert_eq!(normalized(&"/<id:int>".into(), false, true), "/{id}");
    }

    #[test]
    fn a_method_is_a_whole_word_of_a_name() {
        let named =
            ["get", "doPost", "MethodPut", "DeleteMapping", "add_patch", "header", "input", "route"].map(method_named);
        assert_eq!(named.map(Option::unwrap_or_default), ["GET", "POST", "PUT", "DELETE", "PATCH", "", "", ""]);
    }

    #[test]
    fn middleware_stands_before_whole_parts_of_a_path() {
        assert!(lies_under("/admin/users", "/admin/*") && lies_under("/a", "/") && lies_under("/t/1", "/t/{id}"));
        assert!(!lies_under("/administer", "/admin") && !lies_under("/", "/admin"));
    }
}
