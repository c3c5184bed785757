//! Calls NVRTC. cudarc can load it only from the system's library path, where wheels are not.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;

use libloading::{Library, Symbol};

use super::toolkit::Toolkit;

type Handle = *mut c_void;
type Text = *const c_char;

pub struct Nvrtc {
    library: Library,
    _builtins: Option<Library>,
}

pub struct Request<'a> {
    /// The path that `source` passes for: quoted includes start from its folder.
    pub name: &'a str,
    pub source: &'a str,
    /// Names and contents of headers that take the place of files.
    pub headers: &'a [(String, String)],
    pub options: &'a [String],
    /// C++ names of kernels to instantiate.
    pub entries: &'a [String],
}

pub struct Output {
    pub ptx: String,
    /// Empty for a virtual architecture.
    pub cubin: Vec<u8>,
    /// The symbol of each of the request's entries.
    pub symbols: Vec<String>,
}

/// Calls a function of NVRTC with arguments of the given types, and gives its status.
macro_rules! call {
    ($nvrtc:expr, $name:expr $(, $value:expr => $type:ty)*) => {{
        let found: Result<Symbol<unsafe extern "C" fn($($type),*) -> c_int>, _> =
            // SAFETY: the types are those that nvrtc.h declares, in CUDA 12 and 13 alike.
            unsafe { $nvrtc.library.get($name) };
        // SAFETY: every pointer is to a live value of the size that NVRTC expects.
        match found.map(|function| unsafe { function($($value),*) }) {
            Ok(0) => Ok(()),
            Ok(status) => Err(format!("{} failed with status {status}", $name)),
            Err(error) => Err(format!("NVRTC has no {}: {error}", $name)),
        }
    }};
}

impl Nvrtc {
    pub fn load(toolkit: &Toolkit) -> Result<Self, String> {
        // SAFETY: these are NVIDIA's libraries, whose initialisers ask nothing of the caller.
        let open = |path: &std::path::Path| unsafe { Library::new(path) };
        let builtins = toolkit.builtins().and_then(|path| open(&path).ok());
        let library = open(&toolkit.nvrtc).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("cannot load {}: {cause}", toolkit.nvrtc.display())
        })?;
        Ok(Self { library, _builtins: builtins })
    }

    /// Compute capabilities, such as 90, in rising order.
    pub fn architectures(&self) -> Result<Vec<u32>, String> {
        let mut count = 0;
        call!(self, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int)?;
        let mut architectures = vec![0; count as usize];
        call!(self, "nvrtcGetSupportedArchs", architectures.as_mut_ptr() => *mut u32)?;
        Ok(architectures)
    }

    /// The error is the compiler's log.
    pub fn compile(&self, request: &Request) -> Result<Output, String> {
        let main = Texts::of([request.source, request.name])?;
        let names = Texts::of(request.headers.iter().map(|(name, _)| name.as_str()))?;
        let contents = Texts::of(request.headers.iter().map(|(_, text)| text.as_str()))?;
        let options = Texts::of(request.options.iter().map(String::as_str))?;
        let entries = Texts::of(request.entries.iter().map(String::as_str))?;

        let mut program = Program { nvrtc: self, handle: ptr::null_mut() };
        call!(self, "nvrtcCreateProgram", &mut program.handle => *mut Handle, main.pointers[0] => Text,
            main.pointers[1] => Text, names.count() => c_int, contents.pointers.as_ptr() => *const Text,
            names.pointers.as_ptr() => *const Text)?;
        for &entry in &entries.pointers {
            call!(self, "nvrtcAddNameExpression", program.handle => Handle, entry => Text)?;
        }
        let compiled = call!(self, "nvrtcCompileProgram", program.handle => Handle, options.count() => c_int,
            options.pointers.as_ptr() => *const Text);
        if let Err(error) = compiled {
            return Err(Some(program.text("ProgramLog")?).filter(|log| !log.is_empty()).unwrap_or(error));
        }
        let symbols =
            entries.pointers.iter().map(|&entry| program.symbol(entry)).collect::<Result<_, _>>()?;
        Ok(Output { ptx: program.text("PTX")?, cubin: program.bytes("CUBIN")?, symbols })
    }
}

struct Program<'a> {
    nvrtc: &'a Nvrtc,
    handle: Handle,
}

impl Program<'_> {
    fn bytes(&self, product: &str) -> Result<Vec<u8>, String> {
        let (get_size, get) = (format!("nvrtcGet{product}Size"), format!("nvrtcGet{product}"));
        let mut size = 0;
        call!(self.nvrtc, get_size.as_str(), self.handle => Handle, &mut size => *mut usize)?;
        let mut bytes = vec![0u8; size];
        if size > 0 {
            call!(self.nvrtc, get.as_str(), self.handle => Handle, bytes.as_mut_ptr() => *mut u8)?;
        }
        Ok(bytes)
    }

    fn text(&self, product: &str) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.bytes(product)?).trim_end_matches('\0').to_owned())
    }

    fn symbol(&self, entry: Text) -> Result<String, String> {
        let mut symbol = ptr::null();
        call!(self.nvrtc, "nvrtcGetLoweredName", self.handle => Handle, entry => Text,
            &mut symbol => *mut Text)?;
        // SAFETY: on success it points at a C string that lives as long as the program.
        Ok(unsafe { CStr::from_ptr(symbol) }.to_string_lossy().into_owned())
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let _ = call!(self.nvrtc, "nvrtcDestroyProgram", &mut self.handle => *mut Handle);
    }
}

/// An array of C strings.
struct Texts {
    pointers: Vec<Text>,
    _owned: Vec<CString>,
}

impl Texts {
    fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let owned: Vec<_> = texts
            .into_iter()
            .map(CString::new)
            .collect::<Result<_, _>>()
            .map_err(|_| "the kernel, its prelude or an option holds a NUL character")?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }

    fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }
}
