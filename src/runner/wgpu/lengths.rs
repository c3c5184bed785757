use super::shader::Shader;
use crate::runner::Fault;
use std::sync::Arc;
pub fn shorten(_shader: &Shader, _excess: &[(naga::ResourceBinding, u32)]) -> Result<Arc<Shader>, Fault> {
    Err(Fault::new(crate::finding_kind::FindingKind::Compile, "padded array lengths are not built yet"))
}
