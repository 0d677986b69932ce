//! Every key of `.pairofcleats.json`, with its default. Doc comments become the schema's descriptions.

use std::num::NonZero;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::graph::Caps;

/// Declares one object of the config file, with each default beside its key.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident { $($(#[$key_meta:meta])* $key:ident: $type:ty $(= $default:expr)?,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub(crate) struct $name {
            $($(#[$key_meta])* pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: section!(@default $($default)?),)* }
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}

macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$value_meta:meta])* $value:ident,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub(crate) enum $name {
            $($(#[$value_meta])* $value,)*
        }
    };
}

const DEFAULT_MAX_CANDIDATES: u32 = 25;

section! {
    /// The settings in `.pairofcleats.json`.
    Config {
        /// For editors; pairofcleats does not read it.
        #[serde(rename = "$schema", skip_serializing)]
        schema: Option<String>,
        analysis_policy: AnalysisPolicy,
        indexing: Indexing,
        retrieval: Retrieval,
        architecture: Architecture,
        tests: Tests,
        #[serde(skip)]
        source: Option<super::Source>,
    }
}

section! {
    /// What `pairofcleats architecture` checks.
    Architecture {
        rules: Vec<LayerRule>,
        /// Whether a cycle of imports is only listed. Otherwise it is a breach.
        allow_cycles: bool = true,
    }
}

/// Keeps some files from importing others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct LayerRule {
    /// The importers.
    pub from: Glob,
    /// The files and outside packages that they must not import.
    pub deny: Vec<Glob>,
    /// Exceptions to `deny`.
    #[serde(default)]
    pub allow: Vec<Glob>,
    /// Whether an import that only a type checker follows is an exception too.
    #[serde(default)]
    pub allow_types: bool,
    /// Shown with each breach.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

section! { AnalysisPolicy { risk: RiskPolicy, } }

section! { RiskPolicy { enabled: bool = true, } }

section! {
    Indexing {
        /// When not empty, only files that match one of these globs are indexed.
        include: Vec<Glob>,
        /// Files that match one of these globs are not indexed.
        exclude: Vec<Glob>,
        /// A larger file is skipped, with a record.
        max_file_bytes: u64 = 4 << 20,
        call_sites: CallSites = CallSites::Risk,
        graph: Graph,
        risk_rules: RiskRules,
        risk_interprocedural: RiskInterprocedural,
    }
}

impl Indexing {
    pub(crate) fn max_candidates(&self) -> usize {
        self.graph.caps.max_candidates.unwrap_or(DEFAULT_MAX_CANDIDATES) as usize
    }

    /// The build-time caps, with their one default filled in.
    pub(crate) fn caps(&self) -> Caps {
        self.graph.caps.or(Caps { max_candidates: Some(DEFAULT_MAX_CANDIDATES), ..Caps::default() })
    }
}

choice! {
    CallSites {
        /// Only the calls on edges that a flow uses.
        Risk,
        All,
    }
}

section! { Graph { caps: Caps, } }

section! {
    RiskRules {
        include_defaults: bool = true,
        threat_models: Vec<ThreatModel> = vec![ThreatModel::Remote],
        /// Rule files, relative to the config file's folder.
        paths: Vec<String>,
        /// Rules written in place, in the format of a rule file.
        rules: serde_json::Value = serde_json::json!({}),
        /// Rule ids or categories.
        disable: Vec<String>,
    }
}

choice! {
    ThreatModel {
        /// Requests, messages and browser input.
        Remote,
        /// Arguments, the environment, standard input and files.
        Local,
        /// The parameters of a package's public API.
        Library,
    }
}

section! {
    #[derive(Copy, Eq)]
    RiskInterprocedural {
        enabled: bool = true,
        /// Summarize each function, but follow no flow out of it.
        summary_only: bool,
        emit_artifacts: EmitArtifacts = EmitArtifacts::Jsonl,
        strictness: Strictness = Strictness::ArgAware,
        sanitizer_policy: SanitizerPolicy = SanitizerPolicy::Terminate,
        max_depth: usize = 50,
        max_roots: usize = 50_000,
        max_paths_per_root: usize = 200,
        max_total_flows: usize = 20_000,
        max_call_sites_per_edge: usize = 3,
        /// 0 sets no fuse.
        time_budget_ms: u64,
    }
}

choice! { EmitArtifacts { Jsonl, None, } }

choice! {
    Strictness {
        /// Follows values.
        ArgAware,
        /// Adds every call path from a source's chunk to a sink's, at lower confidence.
        Conservative,
    }
}

choice! {
    SanitizerPolicy {
        /// Drops a sanitized flow.
        Terminate,
        /// Keeps it at lower confidence.
        Weaken,
    }
}

section! {
    /// What `suggest-tests` cannot tell from the code.
    Tests {
        /// A changed file that matches one of these globs selects no test.
        ignore: Vec<Glob>,
        rules: Vec<TestRule>,
    }
}

/// Tests to run for some files. For a file that the index does not cover, they take the place of its package's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TestRule {
    /// The changed files.
    pub changed: Glob,
    /// The test files.
    pub run: Vec<Glob>,
}

section! { Retrieval { graph: Graph, graph_ranking: GraphRanking, impact: Impact, } }

section! {
    /// Reorders the hits of `search`, and never changes which there are.
    GraphRanking {
        enabled: bool,
        weights: RankingWeights,
        /// Edges examined for one search.
        max_graph_work_units: NonZero<u32> = NonZero::new(50_000).unwrap(),
        /// A last resort, since where it cuts depends on the machine.
        #[serde(skip_serializing_if = "Option::is_none")]
        max_wall_clock_ms: Option<NonZero<u32>>,
    }
}

section! {
    /// The most that each signal adds to a hit's score, from 0 to 1.
    RankingWeights {
        /// How many chunks depend on the hit.
        #[serde(deserialize_with = "weight")]
        dependents: f64 = 0.2,
        /// How many of the other hits do.
        #[serde(deserialize_with = "weight")]
        linked_hits: f64 = 0.05,
    }
}

section! { Impact { edge_weights: EdgeWeights, } }

section! {
    /// What each type of edge adds to a path's score, from 0 to 1.
    #[derive(Copy)]
    EdgeWeights {
        #[serde(deserialize_with = "weight")]
        call: f64 = 1.0,
        #[serde(deserialize_with = "weight")]
        usage: f64 = 0.8,
        #[serde(deserialize_with = "weight")]
        import: f64 = 0.6,
        #[serde(deserialize_with = "weight")]
        export: f64 = 0.6,
        #[serde(deserialize_with = "weight")]
        dataflow: f64 = 1.0,
    }
}

/// A pattern as in `.gitignore`, relative to the repo's root.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct Glob(String);

impl Glob {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The glob for one path from the repo's root, and all under it.
    pub(crate) fn of_path(path: &str) -> Self {
        let mut glob = String::from("/");
        for (at, character) in path.char_indices() {
            let is_last = at + character.len_utf8() == path.len();
            match character {
                '*' | '?' | '[' | ']' | '{' | '}' => glob.extend(['[', character, ']']),
                // A backslash would be taken for a separator, and final white space would be trimmed.
                '\\' => glob.push('?'),
                _ if is_last && character.is_whitespace() => {
                    glob.extend(std::iter::repeat_n('?', character.len_utf8()))
                }
                _ => glob.push(character),
            }
        }
        Self(glob)
    }

    /// A path that the globs select is "ignored" by the result.
    pub(crate) fn matcher(globs: &[Self]) -> ignore::gitignore::Gitignore {
        let mut builder = ignore::gitignore::GitignoreBuilder::new(".");
        for glob in globs {
            builder.add_line(None, glob.as_str()).expect("a glob is checked when it is made");
        }
        builder.build().expect("a glob is checked when it is made")
    }
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        // `\` is taken for a Windows separator, and `./` anchors the glob at the root.
        let glob = pattern.trim().replace('\\', "/");
        let glob = glob.strip_prefix("./").map_or(glob.clone(), |rest| format!("/{rest}"));
        if glob.is_empty() {
            return Err("an empty glob matches nothing; remove it".to_owned());
        }
        let mut builder = ignore::gitignore::GitignoreBuilder::new(".");
        match builder.allow_unclosed_class(false).add_line(None, &glob).and_then(|builder| builder.build()) {
            Ok(_) => Ok(Self(glob)),
            Err(ignore::Error::Glob { err, .. }) => Err(format!("`{pattern}` is not a valid glob: {err}")),
            Err(other) => Err(other.to_string()),
        }
    }
}

fn weight<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    match f64::deserialize(input)? {
        weight @ 0.0..=1.0 => Ok(weight),
        other => Err(de::Error::invalid_value(de::Unexpected::Float(other), &"a number from 0 to 1")),
    }
}
