//! A kernel's name and parameters, and whether a case's `entry` and `args` fit them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::array::{Class, Dtype, Layout};
use crate::case::{CudaArg, Role};
use crate::diagnostic::Diagnostic;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

const POINTER_BYTES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub symbol: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub size: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Pointer,
    Integer,
    Float,
    Half,
    Bfloat16,
    Struct,
    /// A parameter of a file that does not say.
    Unknown,
}

impl Kind {
    /// The letters are those of `probe.h`.
    pub fn from_letter(letter: u8) -> Self {
        match letter {
            b'p' => Self::Pointer,
            b'i' => Self::Integer,
            b'f' => Self::Float,
            b'h' => Self::Half,
            b'b' => Self::Bfloat16,
            _ => Self::Struct,
        }
    }
}

/// A buffer that `args` may name.
pub struct Offer<'a> {
    name: &'a str,
    /// The size of an input, whose contents may be passed by value.
    input_bytes: Option<usize>,
}

impl<'a> Offer<'a> {
    pub fn of(name: &'a str, role: Role, layout: &Layout) -> Self {
        Self { name, input_bytes: (role == Role::Input).then(|| layout.byte_len()) }
    }
}

impl Parameter {
    /// Whether a buffer given for it is passed by value, and not by its address.
    pub fn takes_contents(self) -> bool {
        self.kind == Kind::Struct || self.kind == Kind::Unknown && self.size != POINTER_BYTES
    }

    fn accepts(self, argument: &CudaArg, buffers: &[Offer]) -> bool {
        let (dtype, bytes) = match argument {
            CudaArg::Buffer(buffer) if self.takes_contents() => {
                return buffers[*buffer].input_bytes == Some(self.size);
            }
            CudaArg::Buffer(_) => {
                return self.size == POINTER_BYTES && matches!(self.kind, Kind::Pointer | Kind::Unknown);
            }
            CudaArg::Scalar { dtype, bytes } => (dtype, bytes),
        };
        let is_integer = dtype.is_integer() || *dtype == Dtype::Bool;
        bytes.len() == self.size
            && match self.kind {
                Kind::Pointer => is_integer && bytes.iter().all(|&byte| byte == 0),
                Kind::Integer => is_integer,
                Kind::Float => dtype.class() == Class::Float,
                Kind::Half => *dtype == Dtype::F16,
                Kind::Bfloat16 => *dtype == Dtype::Bf16,
                Kind::Struct | Kind::Unknown => true,
            }
    }

    /// What it is, and what to write for it.
    fn describe(self) -> (String, String) {
        let bits = self.size.saturating_mul(8);
        match self.kind {
            Kind::Pointer => {
                ("a pointer".into(), "a buffer's name, or `uint64(0)` for a null pointer".into())
            }
            Kind::Integer => {
                (format!("an integer of {bits} bits"), format!("`int{bits}(...)` or `uint{bits}(...)`"))
            }
            Kind::Float => (format!("a float of {bits} bits"), format!("`float{bits}(...)`")),
            Kind::Half => ("a `__half`".into(), "`float16(...)`".into()),
            Kind::Bfloat16 => ("a `__nv_bfloat16`".into(), "`bfloat16(...)`".into()),
            Kind::Struct | Kind::Unknown => (
                format!("a value of {} bytes", self.size),
                "a scalar of that size, or the name of an input buffer of that size, such as one record"
                    .into(),
            ),
        }
    }
}

impl Entry {
    /// The name in the source, without template arguments; the symbol where it is not a mangled one.
    pub fn name(&self) -> String {
        self.demangled().map_or_else(|| self.symbol.clone(), |(name, _)| name)
    }

    /// The name, if C++ can refer to the kernel by it alone.
    pub fn expression(&self) -> Option<String> {
        match self.demangled() {
            Some((name, is_template)) => (!is_template && !name.contains("_GLOBAL__N")).then_some(name),
            None => (!self.symbol.starts_with("_Z")).then(|| self.symbol.clone()),
        }
    }

    /// Reads the names of `_Z5saxpy...` and `_ZN2ns5saxpyE...`, and whether template arguments follow.
    fn demangled(&self) -> Option<(String, bool)> {
        let rest = self.symbol.strip_prefix("_Z")?;
        let is_nested = rest.starts_with('N');
        let (mut rest, mut names) = (&rest[usize::from(is_nested)..], Vec::new());
        while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit()).filter(|&digits| digits > 0) {
            let (name, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
            names.push(name);
            rest = after;
            if !is_nested {
                break;
            }
        }
        (!names.is_empty()).then(|| (names.join("::"), rest.starts_with('I')))
    }

    /// Compares `arguments` with the parameters.
    pub fn check(&self, arguments: &[CudaArg], buffers: &[Offer]) -> Result<(), Fault> {
        let name = self.name();
        let error = if arguments.len() != self.parameters.len() {
            let (wanted, given) = (self.parameters.len(), arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            let list = self.parameters.iter().map(|parameter| parameter.describe().0).join(", ");
            let error =
                Diagnostic::new(format!("`{name}` takes {wanted} argument{plural}, but `args` has {given}"));
            if wanted == 0 { error } else { error.help(format!("its parameters are {list}")) }
        } else {
            let mut pairs = self.parameters.iter().zip(arguments).enumerate();
            let Some((index, (parameter, argument))) =
                pairs.find(|(_, (wanted, given))| !wanted.accepts(given, buffers))
            else {
                return Ok(());
            };
            let given = match argument {
                CudaArg::Buffer(buffer) => format!("the buffer `{}`", buffers[*buffer].name),
                CudaArg::Scalar { dtype, bytes } => format!("a scalar {dtype} of {} bytes", bytes.len()),
            };
            let (wanted, remedy) = parameter.describe();
            Diagnostic::new(format!(
                "argument {} of `{name}` is {wanted}, but `args` gives {given}",
                index + 1
            ))
            .help(format!("write {remedy}"))
        };
        Err(Fault::from_diagnostic(FindingKind::Binding, &error))
    }
}

/// The kernel that `entry` names by its symbol or its name, or the only one.
pub fn choose<'a>(entry: Option<&str>, entries: &'a [Entry]) -> Result<&'a Entry, Fault> {
    let by_symbol = entries.iter().find(|found| Some(found.symbol.as_str()) == entry);
    let by_name =
        entries.iter().filter(|found| entry.is_none_or(|entry| found.name() == entry)).collect_vec();
    let listed = |names: Vec<String>| names.iter().sorted().map(|name| format!("`{name}`")).join(", ");
    let error = match (by_symbol, &by_name[..], entry) {
        (Some(found), ..) | (None, &[found], _) => return Ok(found),
        (None, [], None) => Diagnostic::new("the file has no kernel")
            .help("a template is a kernel only once `entry` names an instance, such as `scale<float>`"),
        (None, [], Some(entry)) => {
            let error = Diagnostic::new(format!("the file has no kernel `{entry}`"));
            let names = entries.iter().map(Entry::name).collect_vec();
            if names.is_empty() {
                error.help("a template needs all its arguments, as in `scale<float, 4>`")
            } else if entry
                .split_once('<')
                .is_some_and(|(template, _)| names.iter().any(|name| name == template))
            {
                let symbols = entries.iter().map(|found| found.symbol.clone()).collect();
                error.help(format!(
                    "compiled code names an instance by its symbol; it has {}",
                    listed(symbols)
                ))
            } else {
                error.help(format!("it has {}", listed(names.clone()))).suggest(entry, names)
            }
        }
        (None, several, None) => Diagnostic::new("the file has several kernels").help(format!(
            "set `entry` to one of {}",
            listed(several.iter().map(|found| found.name()).collect())
        )),
        (None, several, Some(entry)) => {
            Diagnostic::new(format!("several kernels are named `{entry}`")).help(format!(
                "set `entry` to one of {}",
                listed(several.iter().map(|found| found.symbol.clone()).collect())
            ))
        }
    };
    Err(Fault::from_diagnostic(FindingKind::Binding, &error))
}
