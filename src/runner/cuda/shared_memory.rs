//! Poisons shared memory, which otherwise holds whatever the last kernel left: often zeros, or the right values.

use std::cell::OnceCell;

use super::Stop;
use super::compile::signature::{Entry, Kind, Parameter};
use super::driver::{self, Attribute, Context, Function, Module, Shape};

const CODE: &str = include_str!("shared_memory.ptx");

#[derive(Default)]
pub struct Poisoner(OnceCell<Function>);

impl Poisoner {
    /// Returns without waiting.
    pub fn start(&self, context: &Context) -> Result<(), Stop> {
        let function = match self.0.get() {
            Some(function) => function,
            None => load().map(|function| self.0.get_or_init(|| function))?,
        };
        // A block that takes all the shared memory has its multiprocessor to itself, so each one gets a block.
        let shared_bytes =
            context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as u32;
        let blocks = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32;
        let shape = Shape { grid: [blocks, 1, 1], block: [256, 1, 1], shared_bytes };
        Ok(function.launch(shape, &[&(shared_bytes / 4).to_le_bytes()])?)
    }
}

fn load() -> driver::Result<Function> {
    let entry =
        Entry { symbol: "poison".into(), parameters: vec![Parameter { size: 4, kind: Kind::Integer }] };
    Module::load(CODE.as_bytes()).map_err(|(error, _)| error)?.function(entry)
}
