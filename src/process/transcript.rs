//! Keeps the start and the end of a program's output, however much it writes.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

const HEAD_BYTES: usize = 8 << 10;
const TAIL_BYTES: usize = 24 << 10;

#[derive(Default)]
struct Transcript {
    head: Vec<u8>,
    left_out: usize,
    tail: VecDeque<u8>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Transcript>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Transcript> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut transcript = self.lock();
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - transcript.head.len()));
        transcript.head.extend(head);
        transcript.tail.extend(tail);
        let excess = transcript.tail.len().saturating_sub(TAIL_BYTES);
        transcript.tail.drain(..excess);
        transcript.left_out += excess;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads a pipe on a thread of its own, which nobody has to wait for.
pub struct Recorder {
    transcript: Shared,
    reading: Receiver<()>,
}

impl Recorder {
    pub fn start(mut pipe: PipeReader) -> io::Result<Self> {
        let transcript = Shared::default();
        let mut sink = transcript.clone();
        let (still_reading, reading) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut pipe, &mut sink);
            drop(still_reading);
        })?;
        Ok(Self { transcript, reading })
    }

    /// Whether every writer closed the pipe within `limit`.
    pub fn wait_for_end(&self, limit: Duration) -> bool {
        self.reading.recv_timeout(limit) == Err(RecvTimeoutError::Disconnected)
    }

    pub fn text(&self) -> String {
        let transcript = self.transcript.lock();
        let mut bytes = transcript.head.clone();
        if transcript.left_out > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", transcript.left_out).bytes());
        }
        bytes.extend(&transcript.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
