//! Which platforms a file is built for, from its name and its `//go:build` line.

use super::split_path;

/// Where files offer one name for several platforms, the earliest here is the direct target.
const PLATFORMS: [(&str, &str); 42] = [
    ("linux", "amd64"),
    ("linux", "arm64"),
    ("darwin", "arm64"),
    ("darwin", "amd64"),
    ("windows", "amd64"),
    ("windows", "arm64"),
    ("windows", "386"),
    ("windows", "arm"),
    ("linux", "386"),
    ("linux", "arm"),
    ("linux", "loong64"),
    ("linux", "mips"),
    ("linux", "mipsle"),
    ("linux", "mips64"),
    ("linux", "mips64le"),
    ("linux", "ppc64"),
    ("linux", "ppc64le"),
    ("linux", "riscv64"),
    ("linux", "s390x"),
    ("freebsd", "amd64"),
    ("freebsd", "arm64"),
    ("freebsd", "386"),
    ("freebsd", "arm"),
    ("netbsd", "amd64"),
    ("netbsd", "arm64"),
    ("netbsd", "386"),
    ("netbsd", "arm"),
    ("openbsd", "amd64"),
    ("openbsd", "arm64"),
    ("openbsd", "386"),
    ("openbsd", "arm"),
    ("dragonfly", "amd64"),
    ("solaris", "amd64"),
    ("illumos", "amd64"),
    ("aix", "ppc64"),
    ("android", "arm64"),
    ("ios", "arm64"),
    ("plan9", "amd64"),
    ("plan9", "386"),
    ("js", "wasm"),
    ("wasip1", "wasm"),
    ("zos", "s390x"),
];
const ALL: u64 = (1 << PLATFORMS.len()) - 1;

const MAX_NESTING: u32 = 100;

/// Sets of platforms, a bit for each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Constraint {
    /// When no tag is given.
    plain: u64,
    /// When every tag is.
    tagged: u64,
    /// Under some choice of tags.
    possible: u64,
    /// Under any choice.
    certain: u64,
}

impl Constraint {
    pub(super) const NONE: Self = Self::on(ALL);

    const fn on(platforms: u64) -> Self {
        Self { plain: platforms, tagged: platforms, possible: platforms, certain: platforms }
    }

    pub(super) fn of_file(path: &str, text: &str) -> Self {
        let stem = split_path(path).1.split('.').next().unwrap_or_default();
        let mut suffixes = stem.trim_end_matches("_test").split('_').skip(1).collect::<Vec<_>>().into_iter().rev();
        let (last, before) = (suffixes.next().unwrap_or_default(), suffixes.next().unwrap_or_default());
        let by_name = match (system(before), architecture(last)) {
            (Some(system), Some(architecture)) => system & architecture,
            (_, architecture) => architecture.or(system(last)).unwrap_or(ALL),
        };
        Self::on(by_name).and(Self::of_header(text))
    }

    fn of_header(text: &str) -> Self {
        let mut old_style = Self::NONE;
        for line in text.split(['\n', '\r']).map(str::trim).take_while(|line| !line.starts_with("package ")) {
            if let Some(expression) = line.strip_prefix("//go:build ") {
                return Expression { rest: expression, depth: 0 }.any();
            }
            if let Some(options) = line.strip_prefix("// +build ") {
                let expression = options.split_whitespace().collect::<Vec<_>>().join("||").replace(',', "&&");
                old_style = old_style.and(Expression { rest: &expression, depth: 0 }.any());
            }
        }
        old_style
    }

    fn of_tag(tag: &str) -> Self {
        let platforms = match tag {
            "unix" => Some(matching(|(system, _)| !matches!(system, "windows" | "plan9" | "js" | "wasip1" | "zos"))),
            _ => system(tag).or_else(|| architecture(tag)),
        };
        let given = Self { plain: 0, tagged: ALL, possible: ALL, certain: 0 };
        match platforms {
            Some(platforms) => Self::on(platforms),
            None if matches!(tag, "gc" | "cgo") || tag.starts_with("go1.") => given.not(),
            None => given,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            plain: self.plain & other.plain,
            tagged: self.tagged & other.tagged,
            possible: self.possible & other.possible,
            certain: self.certain & other.certain,
        }
    }

    fn not(self) -> Self {
        Self {
            plain: ALL ^ self.plain,
            tagged: ALL ^ self.tagged,
            possible: ALL ^ self.certain,
            certain: ALL ^ self.possible,
        }
    }

    pub(super) fn is_built_by_default(self) -> bool {
        self.plain != 0
    }

    /// How unusual a build is that holds both files, or nothing if none does.
    pub(super) fn distance_to(self, other: Self) -> Option<u32> {
        // A file for a platform that is not listed here must still see its package.
        let own = if self.possible == 0 { Self::NONE } else { self };
        let both = own.and(other);
        let tiers = (0..).zip([both.plain, both.tagged, own.possible & other.plain, both.possible]);
        let mut shared = tiers.filter(|&(_, platforms)| platforms != 0);
        let nearest = shared.next().map(|(tier, platforms)| tier * u64::BITS + platforms.trailing_zeros());
        nearest.or((self == other).then_some(0))
    }
}

fn matching(is_wanted: impl Fn((&str, &str)) -> bool) -> u64 {
    PLATFORMS.iter().enumerate().filter(|&(_, &platform)| is_wanted(platform)).map(|(bit, _)| 1 << bit).sum()
}

fn system(name: &str) -> Option<u64> {
    let is_kind_of =
        |system| matches!((system, name), ("android", "linux") | ("ios", "darwin") | ("illumos", "solaris"));
    let systems = PLATFORMS.iter().enumerate().filter(|(_, (system, _))| *system == name || is_kind_of(*system));
    systems.map(|(bit, _)| 1 << bit).reduce(|a, b| a | b)
}

fn architecture(name: &str) -> Option<u64> {
    Some(matching(|(_, architecture)| architecture == name)).filter(|&platforms| platforms != 0)
}

/// Reads `a && (b || !c)`. What it cannot read counts as a tag.
struct Expression<'a> {
    rest: &'a str,
    depth: u32,
}

impl Expression<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self) -> Constraint {
        let mut none = self.all().not();
        while self.take("||") {
            none = none.and(self.all().not());
        }
        none.not()
    }

    fn all(&mut self) -> Constraint {
        let mut all = self.operand();
        while self.take("&&") {
            all = all.and(self.operand());
        }
        all
    }

    fn operand(&mut self) -> Constraint {
        let is_negated = self.take("!");
        let operand = if self.depth < MAX_NESTING && self.take("(") {
            self.depth += 1;
            let inner = self.any();
            self.depth -= 1;
            self.take(")");
            inner
        } else {
            let rest = self.rest.trim_start();
            let end = rest.find(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
            let (tag, rest) = rest.split_at(end.unwrap_or(rest.len()));
            self.rest = rest;
            Constraint::of_tag(tag)
        };
        if is_negated { operand.not() } else { operand }
    }
}
