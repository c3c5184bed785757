//! `goldbin list`.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::json;

use super::select::SelectArgs;
use super::{CommandResult, Context, output};
use crate::case::{Suite, Variant};
use crate::report::{Exit, text};

/// List the variants, one `<case>/<variant>` a line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    /// List the cases instead, with their runners, tags and descriptions
    #[arg(long)]
    cases: bool,
    /// Print the variants as JSON
    #[arg(long, conflicts_with = "cases")]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  goldbin list --cases
  goldbin list tag:slow --shard 1/4";

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        let suite = Suite::load(&context.project()?, &self.select.selection())?;
        let variants = &suite.selected;
        if self.json {
            output::line(serde_json::to_string_pretty(&variants.iter().map(as_json).collect_vec())?);
        } else if self.cases {
            output::print(cases(variants)?);
        } else {
            output::print(variants.iter().map(|variant| format!("{}\n", text::line(&variant.id()))).join(""));
        }
        let broken = suite.broken.iter().filter(|case| case.selected).collect_vec();
        broken.iter().for_each(|case| output::error(&case.error));
        Ok(if broken.is_empty() { Exit::Passed } else { Exit::NoVerdict })
    }
}

fn as_json(variant: &Variant) -> serde_json::Value {
    let case = &variant.case;
    json!({
        "case": case.name,
        "variant": variant.name,
        "folder": format!("golden/{}/{}", case.name, variant.folder),
        "runners": case.runners().collect_vec(),
        "tags": case.tags,
    })
}

fn cases(variants: &[Variant]) -> Result<String, std::fmt::Error> {
    let width = variants.iter().map(|variant| variant.case.name.chars().count()).max().unwrap_or(0);
    let mut table = String::new();
    for (count, case) in
        variants.iter().map(|variant| &variant.case).dedup_by_with_count(|a, b| a.name == b.name)
    {
        let tags = case.tags.iter().map(|tag| format!("[{tag}]"));
        let about = case.description.iter().cloned().chain(tags).join(" ");
        let row = format!("{:width$}  {count:>5}  {:9}  {about}", case.name, case.runners().join(" "));
        writeln!(table, "{}", text::line(row.trim_end()))?;
    }
    Ok(table)
}
