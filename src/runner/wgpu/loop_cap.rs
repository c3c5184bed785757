use super::{
    gpu::Gpu,
    run::{Executed, Run},
    shader::Shader,
};
use crate::runner::Fault;
use std::sync::Arc;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Watch {}
pub fn instrument(_shader: &Shader, watch: Watch) -> Result<Arc<Shader>, Fault> {
    match watch {}
}
impl Gpu {
    pub(super) fn execute_watched(&self, runs: Vec<Run>) -> Vec<Result<Executed, Fault>> {
        self.execute(runs)
    }
}
