//! `find`.

use super::{Context, Format, FreshnessFlags, Outcome, output};
use crate::render::find;
use crate::{FindKind, FindRequest, PublicApi, Result, Seed};

#[derive(clap::Subcommand)]
pub(super) enum FindCommand {
    /// List what calls or uses a symbol, with each site
    #[command(after_help = "Examples:\n  pairofcleats find callers Store.save --limit 20 --offset 20")]
    Callers(Seeded),
    /// List what a symbol calls in the repo
    #[command(after_help = "Examples:\n  pairofcleats find callees src/db.py:42")]
    Callees(Seeded),
    /// List what extends or implements a class or an interface, or overrides a method
    #[command(after_help = "Examples:\n  pairofcleats find implementations Storage")]
    Implementations(Seeded),
    /// List the definitions in a file, a folder or a class
    #[command(after_help = "Examples:\n  pairofcleats find outline src/db.py")]
    Outline(Seeded),
    /// Show the shortest chains of calls from one symbol to another
    #[command(after_help = "Examples:\n  pairofcleats find path create_order Store.save")]
    Path {
        /// Where the chains start: a name such as Store.save, a file, a folder, a file:line, or any id
        #[arg(value_name = "FROM")]
        from: String,
        /// Where they end
        #[arg(value_name = "TO")]
        to: String,
        #[command(flatten)]
        flags: ListFlags,
    },
    /// List the symbols, exports and files that no entry point, public API or test reaches
    #[command(
        after_help = "Examples:\n  pairofcleats find unused\n  pairofcleats find unused src/billing --public-api ignore"
    )]
    Unused {
        /// Only what is in these files, folders or classes
        #[arg(value_name = "SEED")]
        seeds: Vec<String>,
        /// Whether what a package offers to others counts as used; auto keeps it unless the package is an application
        #[arg(long, default_value = "auto")]
        public_api: PublicApi,
        #[command(flatten)]
        flags: ListFlags,
    },
}

#[derive(clap::Args)]
pub(super) struct Seeded {
    /// A name such as Store.save, a file, a folder, a file:line, or any id
    #[arg(value_name = "SEED", required = true)]
    seeds: Vec<String>,
    #[command(flatten)]
    flags: ListFlags,
}

#[derive(clap::Args)]
pub(super) struct ListFlags {
    /// Results in the answer [default: 100, or 5 chains]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Results to pass over first
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
    #[command(flatten)]
    freshness: FreshnessFlags,
}

impl FindCommand {
    pub(super) fn run(self, context: &Context) -> Result<Outcome> {
        let ask = |what, seeds: Vec<String>| FindRequest::new(what, seeds.into_iter().map(|text| Seed::Text { text }));
        let (request, flags) = match self {
            Self::Callers(it) => (ask(FindKind::Callers, it.seeds), it.flags),
            Self::Callees(it) => (ask(FindKind::Callees, it.seeds), it.flags),
            Self::Implementations(it) => (ask(FindKind::Implementations, it.seeds), it.flags),
            Self::Outline(it) => (ask(FindKind::Outline, it.seeds), it.flags),
            Self::Path { from, to, flags } => {
                (FindRequest { to: Some(Seed::Text { text: to }), ..ask(FindKind::Path, vec![from]) }, flags)
            }
            Self::Unused { seeds, public_api, flags } => {
                (FindRequest { public_api, ..ask(FindKind::Unused, seeds) }, flags)
            }
        };
        let format = context.format(&[Format::Text, Format::Json, Format::Md])?;
        let index = context.open(&flags.freshness)?;
        let report = index.find(&FindRequest { limit: flags.limit, offset: flags.offset, ..request })?;
        context.warn_of_report(&index, &report.warnings);
        match format {
            Format::Json => output::print_json(&report)?,
            Format::Md => output::print(&find::markdown(&report))?,
            _ => output::print(&find::text(&report))?,
        }
        Ok(Outcome::Done)
    }
}
