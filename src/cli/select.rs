//! The arguments that choose variants.

use crate::case::{Selection, Shard};

#[derive(clap::Args)]
pub struct SelectArgs {
    /// A substring or a glob of `<case>/<variant>`, a tag, or the path of a case file
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Take each FILTER as a whole `<case>/<variant>`
    #[arg(long)]
    exact: bool,
    /// Take only the I-th of N even shares of the variants, counting from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
}

impl SelectArgs {
    pub fn selection(&self) -> Selection {
        Selection { filters: self.filters.clone(), exact: self.exact, shard: self.shard }
    }
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    text.split_once('/')
        .and_then(|(index, count)| {
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        })
        .filter(|shard| (1..=shard.count).contains(&shard.index))
        .ok_or("write I/N with I from 1 to N, such as 2/4")
}
