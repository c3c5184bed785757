//! Plants one fault at a time in a shader.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutation {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {}
