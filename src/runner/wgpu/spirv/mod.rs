use super::{
    interface::{Constant, Variable},
    shader::Shader,
    source::SourceMap,
};
use crate::runner::Fault;
use std::sync::Arc;
pub struct Passthrough {
    pub declared: Vec<String>,
    pub constants: Vec<Constant>,
}
impl Passthrough {
    pub fn new(_: &SourceMap, _: Vec<u32>, _: Option<&str>, _: String) -> Result<Self, Fault> {
        todo!()
    }
    pub fn specialise(&self, _: &Arc<SourceMap>, _: Vec<(&Constant, u64)>) -> Result<Arc<Shader>, Fault> {
        todo!()
    }
}
pub fn words(_: &SourceMap, _: &[u8]) -> Result<Vec<u32>, Fault> {
    todo!()
}
pub fn translate(_: &[u32]) -> Result<naga::Module, String> {
    todo!()
}
pub fn capabilities(_: &[u32]) -> naga::valid::Capabilities {
    todo!()
}
pub fn renumber_bindings(_: &[u32], _: &[Variable]) -> Vec<u32> {
    todo!()
}
