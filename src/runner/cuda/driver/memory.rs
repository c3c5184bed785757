//! Memory on the device, and page-locked memory on the host.

use std::ops::{Deref, DerefMut};
use std::slice;

use cudarc::driver::result;

use super::Result;

pub fn free_memory() -> Result<u64> {
    result::mem_get_info().map(|(free, _)| free as u64)
}

pub struct DeviceMemory {
    pub address: u64,
    pub len: usize,
}

impl DeviceMemory {
    /// The address is a multiple of 256.
    pub fn new(len: usize) -> Result<Self> {
        // SAFETY: the memory is uninitialised, which only kernels can observe.
        let address = unsafe { result::malloc_sync(len.max(1)) }?;
        Ok(Self { address, len })
    }

    fn at(&self, offset: usize, len: usize) -> u64 {
        assert!(offset + len <= self.len);
        self.address + offset as u64
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the range lies in this allocation, and `bytes` has been read when the call returns.
        unsafe { result::memcpy_htod_sync(self.at(offset, bytes.len()), bytes) }
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let address = self.at(offset, bytes.len());
        // SAFETY: the range lies in this allocation, and the copy has ended when the call returns.
        unsafe { result::memcpy_dtoh_sync(bytes, address) }
    }

    /// Returns without waiting.
    pub fn start_clearing(&self) -> Result<()> {
        // SAFETY: it writes exactly this allocation, and freeing that waits for the device.
        unsafe { result::memset_d8_async(self.address, 0, self.len, result::stream::null()) }
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: the allocation is live, and is not used again.
        let _ = unsafe { result::free_sync(self.address) };
    }
}

/// Host memory that the GPU copies from and to at the bus's full speed.
pub struct Pinned {
    start: *mut u8,
    len: usize,
}

// SAFETY: it owns its memory, like a `Box`.
unsafe impl Send for Pinned {}

impl Pinned {
    pub fn new(len: usize) -> Result<Self> {
        // SAFETY: the driver allocates `len` bytes, which are zeroed before anything can read them.
        unsafe {
            let start = result::malloc_host(len.max(1), 0)?.cast::<u8>();
            start.write_bytes(0, len);
            Ok(Self { start, len })
        }
    }
}

impl Deref for Pinned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised, and no copy outlasts the call that started it.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

impl DerefMut for Pinned {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the allocation is live, and is not used again.
        let _ = unsafe { result::free_host(self.start.cast()) };
    }
}
