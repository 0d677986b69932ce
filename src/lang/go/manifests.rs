//! What `go.mod` and `go.work` files say.

#[derive(Default)]
pub(super) struct Manifest {
    /// The module's path. A `go.work` has none.
    pub module: Option<String>,
    pub requires: Vec<String>,
    /// Module paths that a folder of the repo stands for.
    pub replacements: Vec<(String, String)>,
    /// The folders of a workspace's modules.
    pub uses: Vec<String>,
}

impl Manifest {
    pub(super) fn read(folder: &str, text: &str) -> Self {
        let mut manifest = Self::default();
        let mut block = None;
        for line in text.split(['\n', '\r']) {
            let words = words(line);
            match (block, words.as_slice()) {
                (None, [directive, "("]) => block = Some(*directive),
                (Some(_), [")"]) => block = None,
                (Some(directive), arguments) => manifest.apply(folder, directive, arguments),
                (None, [directive, arguments @ ..]) => manifest.apply(folder, directive, arguments),
                (None, []) => {}
            }
        }
        manifest
    }

    fn apply(&mut self, folder: &str, directive: &str, arguments: &[&str]) {
        match (directive, arguments) {
            ("module", [path]) => self.module = Some((*path).to_owned()),
            ("require", [path, ..]) => self.requires.push((*path).to_owned()),
            ("use", [path]) => self.uses.extend(join(folder, path)),
            ("replace", [path, .., "=>", target]) if target.starts_with('.') => {
                self.replacements.extend(join(folder, target).map(|target| ((*path).to_owned(), target)));
            }
            _ => {}
        }
    }
}

fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with("//") {
        let (word, after) = match rest.strip_prefix(['"', '`']) {
            Some(quoted) => quoted.split_once(['"', '`']).unwrap_or((quoted, "")),
            None if rest.starts_with(['(', ')']) => rest.split_at(1),
            None => {
                let end = rest.find(|it: char| it.is_whitespace() || "()".contains(it)).unwrap_or(rest.len());
                rest.split_at(rest[..end].find("//").unwrap_or(end))
            }
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// A path relative to a folder of the repo, or nothing if it leads outside.
pub(super) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
