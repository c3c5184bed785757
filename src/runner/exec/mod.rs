//! Runs any host program in a fresh folder.

use super::{Options, Runner};

pub fn open(_options: &Options) -> Box<dyn Runner> {
    todo!()
}
