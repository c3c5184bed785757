//! Keeps compiled code on disk under the hash of all that went into it.
//!
//! An entry carries a checksum and appears by renaming, so damage and concurrent runs cost a compile at most.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::{Compiled, Key};
use crate::project::Project;

const FOLDER: &str = "cuda";
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

fn checksum(key: &Key, payload: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(key).chain_update(payload).finalize().into()
}

pub fn load(project: &Project, key: &Key) -> Option<Compiled> {
    let entry = fs::read(project.state_root().join(FOLDER).join(hex::encode(key))).ok()?;
    let (sum, payload) = entry.split_first_chunk()?;
    (*sum == checksum(key, payload)).then(|| postcard::from_bytes(payload).ok())?
}

pub fn store(project: &Project, key: &Key, compiled: &Compiled) -> io::Result<()> {
    static SWEEP: Once = Once::new();
    let folder = project.state_dir(FOLDER)?;
    SWEEP.call_once(|| remove_old_entries(&folder));
    let payload = postcard::to_stdvec(compiled).map_err(io::Error::other)?;
    let mut file = NamedTempFile::new_in(&folder)?;
    file.write_all(&checksum(key, &payload))?;
    file.write_all(&payload)?;
    file.persist(folder.join(hex::encode(key)))?;
    Ok(())
}

/// Every edit of a kernel leaves an entry behind.
fn remove_old_entries(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > LIFETIME) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
