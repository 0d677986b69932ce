//! `risk rules`.

use crate::Result;
use crate::cli::{Context, Format, Outcome, output};
use crate::query::findings::{RulesReport, RulesRequest};
use crate::render::findings::rules;

/// List the rules in force; builds nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pairofcleats risk rules subprocess
  pairofcleats risk rules --kind sink --category xss --language python
  pairofcleats risk rules --custom --json")]
pub(in crate::cli) struct Rules {
    /// Only rules with this text in their id, or in a name that they match
    text: Option<String>,
    /// Only rules of this kind
    #[arg(long, value_parser = ["source", "sink", "sanitizer", "guard", "view", "propagator", "entry-point", "router", "mount", "framework"])]
    kind: Option<String>,
    /// Only the sinks, sanitizers and guards of this category
    #[arg(long)]
    category: Option<String>,
    /// Only rules that apply to this language; `javascript` covers TypeScript
    #[arg(long)]
    language: Option<String>,
    /// Only your own rules
    #[arg(long)]
    custom: bool,
}

impl Rules {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let format = context.format(&[Format::Text, Format::Json])?;
        let Self { text, kind, category, language, custom } = self;
        let request = RulesRequest { text, kind, category, language, only_custom: custom };
        let report = RulesReport::new(&context.repo()?.rules()?, &request)?;
        match format {
            Format::Json => output::print_json(&report)?,
            _ => output::print(&rules::list(&report))?,
        }
        Ok(Outcome::Done)
    }
}
