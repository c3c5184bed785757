//! Loaded code and its kernels.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUfunction_attribute as FunctionAttribute, CUjit_option};
use cudarc::driver::{DriverError, result};

use super::{Code, Result};
use crate::runner::cuda::compile::signature::{Entry, Kind, Parameter};

/// The first driver that lists a module's kernels and their parameters.
const REFLECTING_VERSION: u32 = 12_040;
const LOG_BYTES: usize = 8 << 10;

pub struct Module(sys::CUmodule);

// SAFETY: the driver's calls are thread-safe, and a module belongs to a context, not to a thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    /// Loads a cubin or PTX. An error comes with what the driver's assembler said.
    pub fn load(image: &[u8]) -> std::result::Result<Arc<Self>, (DriverError, String)> {
        let image = [image, &[0]].concat();
        let mut log = vec![0u8; LOG_BYTES];
        let mut options =
            [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast::<c_void>(), ptr::without_provenance_mut(LOG_BYTES)];
        let mut module = ptr::null_mut();
        // SAFETY: PTX ends in a NUL, a cubin's tables were checked to lie within it, and the log has its size.
        let status = unsafe {
            sys::cuModuleLoadDataEx(
                &mut module,
                image.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned();
        status.result().map(|()| Arc::new(Self(module))).map_err(|error| (error, log))
    }

    /// `None` where the driver is too old to tell.
    pub fn entries(&self) -> Result<Option<Vec<Entry>>> {
        if super::version() < REFLECTING_VERSION {
            return Ok(None);
        }
        let mut count = 0;
        // SAFETY: the module is live, and the list has room for `count` handles.
        let functions = unsafe {
            sys::cuModuleGetFunctionCount(&mut count, self.0).result()?;
            let mut functions = vec![ptr::null_mut(); count as usize];
            if count > 0 {
                sys::cuModuleEnumerateFunctions(functions.as_mut_ptr(), count, self.0).result()?;
            }
            functions
        };
        let entry = |function: sys::CUfunction| {
            let mut name = ptr::null();
            // SAFETY: the function is live, and on success `name` is a C string that its module owns.
            let symbol = unsafe {
                sys::cuFuncLoad(function).result()?;
                sys::cuFuncGetName(&mut name, function).result()?;
                CStr::from_ptr(name).to_string_lossy().into_owned()
            };
            let parameters = (0..).map_while(|index| {
                let (mut offset, mut size) = (0, 0);
                // SAFETY: it writes two integers, or fails past the last parameter.
                let status = unsafe { sys::cuFuncGetParamInfo(function, index, &mut offset, &mut size) };
                (status == Code::CUDA_SUCCESS).then_some(Parameter { size, kind: Kind::Unknown })
            });
            Ok(Entry { symbol, parameters: parameters.collect() })
        };
        functions.into_iter().map(entry).collect::<Result<_>>().map(Some)
    }

    pub fn function(self: &Arc<Self>, entry: Entry) -> Result<Function> {
        let symbol = CString::new(entry.symbol.as_str()).unwrap_or_default();
        // SAFETY: the module is live.
        let handle = unsafe { result::module::get_function(self.0, symbol) }?;
        let get = |attribute| {
            // SAFETY: the function is live.
            unsafe { result::function::get_function_attribute(handle, attribute) }.map(|n| n as u64)
        };
        Ok(Function {
            local_bytes: get(FunctionAttribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            registers: get(FunctionAttribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            static_shared_bytes: get(FunctionAttribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            most_threads: get(FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            entry,
            handle,
            _module: self.clone(),
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: no function of it is left, since each keeps it alive.
        let _ = unsafe { result::module::unload(self.0) };
    }
}

pub struct Function {
    pub entry: Entry,
    pub local_bytes: u64,
    pub registers: u64,
    pub static_shared_bytes: u64,
    /// In one block, given its registers and launch bounds.
    pub most_threads: u64,
    handle: sys::CUfunction,
    _module: Arc<Module>,
}

// SAFETY: as for `Module`.
unsafe impl Send for Function {}
// SAFETY: as for `Module`.
unsafe impl Sync for Function {}

#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

impl Function {
    /// Returns without waiting. There must be an argument of the right size for each parameter.
    pub fn launch(&self, shape: Shape, arguments: &[&[u8]]) -> Result<()> {
        let sizes = self.entry.parameters.iter().map(|parameter| parameter.size);
        if !sizes.eq(arguments.iter().map(|argument| argument.len())) {
            return Code::CUDA_ERROR_INVALID_VALUE.result();
        }
        let mut pointers: Vec<*mut c_void> =
            arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        let Shape { grid, block, shared_bytes } = shape;
        // SAFETY: the driver only reads the arguments, whose sizes were just checked. The kernel is the
        // user's and may do anything on the device, which is why it runs in a worker process.
        unsafe {
            if shared_bytes > 0 {
                // More than 48 KiB must be asked for.
                let limit = FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                result::function::set_function_attribute(self.handle, limit, shared_bytes as i32)?;
            }
            let stream = result::stream::null();
            result::launch_kernel(self.handle, grid.into(), block.into(), shared_bytes, stream, &mut pointers)
        }
    }
}
