//! `goldbin merge`.

use super::{CommandResult, Context};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _context: &Context) -> CommandResult {
        todo!()
    }
}
