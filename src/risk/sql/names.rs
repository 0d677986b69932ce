//! The conventions by which mappers name the table of a class and the column of a field.

/// The same for a class and its table: `OrderStatus` and `order_statuses`.
pub(in crate::risk) fn table_stem(name: &str) -> String {
    let plain = name.to_lowercase().replace('_', "");
    let stem = Some(plain.trim_end_matches(['s', 'e'])).filter(|stem| !stem.is_empty()).unwrap_or(&plain);
    stem.strip_suffix('y').map_or_else(|| stem.to_owned(), |stem| format!("{stem}i"))
}

/// `avatar_url`, for `AvatarURL` or `avatarUrl`.
pub(in crate::risk) fn column_name(field: &str) -> String {
    let (letters, mut name) = (field.chars().collect::<Vec<_>>(), String::new());
    for (index, letter) in letters.iter().enumerate() {
        let follows_word = index > 0 && letters[index - 1] != '_';
        let starts_word =
            || !letters[index - 1].is_uppercase() || letters.get(index + 1).is_some_and(|it| it.is_lowercase());
        name.extend((letter.is_uppercase() && follows_word && starts_word()).then_some('_'));
        name.extend(letter.to_lowercase());
    }
    name
}

/// `avatarUrl`, for `avatar_url`.
pub(in crate::risk) fn camel_case(column: &str) -> String {
    let mut name = String::new();
    for (index, word) in column_name(column).split('_').enumerate() {
        let mut letters = word.chars();
        name.extend(letters.next().map(|first| if index > 0 { first.to_ascii_uppercase() } else { first }));
        name.extend(letters);
    }
    name
}
