//! SHA-256: whole, to pin a file's contents, and shortened, to notice that a source has changed.

use serde::{Deserialize, Serialize};
use sha2::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sha256(#[serde(with = "hex")] [u8; 32]);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub fn bytes(self) -> [u8; 32] {
        self.0
    }

    pub fn short(self) -> String {
        hex::encode(&self.0[..8])
    }
}

/// Hashes a sequence of parts, such that moving bytes from one part to the next gives another hash.
#[derive(Default)]
pub struct Hasher(sha2::Sha256);

impl Hasher {
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        let part = part.as_ref();
        self.0.update((part.len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    pub fn finish(self) -> Sha256 {
        Sha256(self.0.finalize().into())
    }
}
