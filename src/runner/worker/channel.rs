//! The connection between a worker and its parent. Drivers and kernels print to stdout, so it is not that.

use std::io::{self, PipeWriter, Read, Write};
use std::process::Command;

/// Dropping `writer` hangs up.
pub struct Channel {
    pub reader: Box<dyn Read + Send>,
    pub writer: Box<dyn Write + Send>,
}

#[cfg(unix)]
mod platform {
    use std::net::Shutdown;
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::net::UnixStream;

    use super::*;

    struct Sender(UnixStream);

    impl Write for Sender {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl Drop for Sender {
        fn drop(&mut self) {
            let _ = self.0.shutdown(Shutdown::Write);
        }
    }

    fn split(socket: UnixStream) -> io::Result<Channel> {
        Ok(Channel { reader: Box::new(socket.try_clone()?), writer: Box::new(Sender(socket)) })
    }

    /// The worker's stdin is a socket, which carries both directions.
    pub fn attach(worker: &mut Command, output: PipeWriter) -> io::Result<Channel> {
        let (ours, theirs) = UnixStream::pair()?;
        worker.stdin(OwnedFd::from(theirs)).stdout(output.try_clone()?).stderr(output);
        split(ours)
    }

    pub fn to_parent() -> io::Result<Channel> {
        split(io::stdin().as_fd().try_clone_to_owned()?.into())
    }
}

#[cfg(windows)]
mod platform {
    use std::ffi::c_int;
    use std::fs::File;
    use std::os::windows::io::AsHandle;

    use super::*;

    // SAFETY: this is the C runtime's signature, and the call only moves descriptors that always exist.
    #[allow(unsafe_code)]
    unsafe extern "C" {
        safe fn _dup2(from: c_int, to: c_int) -> c_int;
    }

    pub fn attach(worker: &mut Command, output: PipeWriter) -> io::Result<Channel> {
        let ((requests, writer), (reader, replies)) = (io::pipe()?, io::pipe()?);
        worker.stdin(requests).stdout(replies).stderr(output);
        Ok(Channel { reader: Box::new(reader), writer: Box::new(writer) })
    }

    /// Takes stdout for the replies, and sends what drivers print there to stderr.
    pub fn to_parent() -> io::Result<Channel> {
        let replies = File::from(io::stdout().as_handle().try_clone_to_owned()?);
        if _dup2(2, 1) != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Channel { reader: Box::new(io::stdin()), writer: Box::new(replies) })
    }
}

pub use platform::{attach, to_parent};
