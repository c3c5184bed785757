//! What a name means when no parameter, buffer or variable has it.

use std::collections::HashMap;
use std::f64::consts;
use std::sync::LazyLock;

use num_complex::Complex64;

use super::{Function, all};
use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::error::{Result, unknown};
use crate::formula::value::Value;

/// A value that is known before a formula runs, and that threads can share.
#[derive(Clone, Copy)]
pub enum Builtin {
    None,
    Ellipsis,
    Bool(bool),
    Int(i128),
    Float(f64),
    Imaginary(f64),
    Dtype(Dtype),
    Function(&'static Function),
    Module(Module),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Module {
    Numpy,
    Random,
    Linalg,
    Math,
}

const CONSTANTS: [(&str, Builtin); 5] = [
    ("nan", Builtin::Float(f64::NAN)),
    ("inf", Builtin::Float(f64::INFINITY)),
    ("pi", Builtin::Float(consts::PI)),
    ("newaxis", Builtin::None),
    ("intp", Builtin::Dtype(Dtype::I64)),
];

/// Other names that NumPy has for a function of the table.
pub(super) const ALIASES: [(&str, &str); 20] = [
    ("absolute", "abs"),
    ("acos", "arccos"),
    ("amax", "max"),
    ("amin", "min"),
    ("around", "round"),
    ("asin", "arcsin"),
    ("atan", "arctan"),
    ("atan2", "arctan2"),
    ("bitwise_invert", "invert"),
    ("bitwise_left_shift", "left_shift"),
    ("bitwise_not", "invert"),
    ("bitwise_right_shift", "right_shift"),
    ("concat", "concatenate"),
    ("conjugate", "conj"),
    ("empty", "zeros"),
    ("empty_like", "zeros_like"),
    ("mod", "remainder"),
    ("permute_dims", "transpose"),
    ("pow", "power"),
    ("true_divide", "divide"),
];

static BY_PATH: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let mut functions: HashMap<_, _> = all().map(|function| (function.path(), function)).collect();
    for (alias, path) in ALIASES {
        functions.insert(alias, functions[path]);
    }
    functions
});

pub(super) fn find(prefix: &str, name: &str) -> Option<&'static Function> {
    BY_PATH.get(format!("{prefix}{name}").as_str()).copied()
}

/// The names of the functions with this prefix.
pub(super) fn names(prefix: &str) -> impl Iterator<Item = &'static str> {
    all().filter_map(move |function| function.path().strip_prefix(prefix)).filter(|name| !name.contains('.'))
}

pub fn bare(name: &str) -> Option<Builtin> {
    match name {
        "np" | "numpy" | "ml_dtypes" => Some(Builtin::Module(Module::Numpy)),
        "math" => Some(Builtin::Module(Module::Math)),
        "true" | "false" => Some(Builtin::Bool(name == "true")),
        // A variable that was never assigned must not quietly be 2.718.
        "e" => None,
        _ => find("builtins.", name)
            .map(Builtin::Function)
            .or(Module::Numpy.find(name))
            .or_else(|| find("random.", name).map(Builtin::Function)),
    }
}

pub fn bare_names<'a>() -> impl Iterator<Item = &'a str> {
    Module::Numpy.names().chain(names("builtins.")).chain(names("random.")).map(|name| -> &'a str { name })
}

/// What `import a.b` or `from a import b` gives.
pub fn import(path: &str) -> Option<Builtin> {
    let mut names = path.split('.');
    let root = names.next().filter(|root| matches!(*root, "numpy" | "math" | "ml_dtypes")).and_then(bare)?;
    names.try_fold(
        root,
        |found, name| if let Builtin::Module(module) = found { module.find(name) } else { None },
    )
}

impl Module {
    fn prefix(self) -> &'static str {
        match self {
            Self::Numpy => "",
            Self::Random => "random.",
            Self::Linalg => "linalg.",
            Self::Math => "math.",
        }
    }

    fn find(self, name: &str) -> Option<Builtin> {
        let constant = || CONSTANTS.iter().find(|constant| constant.0 == name).map(|constant| constant.1);
        let dtype = || Dtype::all().find(|dtype| dtype.names().contains(&name)).map(Builtin::Dtype);
        find(self.prefix(), name).map(Builtin::Function).or_else(|| match (self, name) {
            (Self::Numpy | Self::Math, "e") => Some(Builtin::Float(consts::E)),
            (Self::Numpy, "random") => Some(Builtin::Module(Self::Random)),
            (Self::Numpy, "lib" | "stride_tricks") => Some(Builtin::Module(Self::Numpy)),
            (Self::Numpy, "linalg") => Some(Builtin::Module(Self::Linalg)),
            (Self::Numpy, _) => constant().or_else(dtype),
            (Self::Math, _) => constant().filter(|constant| matches!(constant, Builtin::Float(_))),
            (Self::Random | Self::Linalg, _) => None,
        })
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        let others =
            CONSTANTS.map(|constant| constant.0).into_iter().chain(Dtype::all().map(Dtype::numpy_name));
        names(self.prefix()).chain(others.filter(move |_| self == Self::Numpy))
    }

    pub fn member(self, name: &str) -> Result<Builtin> {
        self.find(name).ok_or_else(|| match (self, name) {
            (Self::Random, "seed" | "RandomState") => super::random::seeding_error(),
            (Self::Random, "shuffle") => {
                Diagnostic::new("formulas have no `shuffle`").help("write `x = permutation(x)`")
            }
            _ => unknown(format!("formulas have no `{}{name}`", self.prefix()), name, self.names()),
        })
    }
}

impl Function {
    /// `add.at` and its kin.
    pub fn member(&self, name: &str) -> Result<&'static Self> {
        let prefix = format!("{}.", self.path());
        find(&prefix, name).ok_or_else(|| {
            let message = format!("`{0}` is a function here, and formulas have no `{0}.{name}`", self.name());
            unknown(message, name, names(&prefix))
        })
    }
}

impl From<Builtin> for Value {
    fn from(builtin: Builtin) -> Self {
        match builtin {
            Builtin::None => Self::None,
            Builtin::Ellipsis => Self::Ellipsis,
            Builtin::Bool(value) => Self::Bool(value),
            Builtin::Int(value) => Self::Int(value),
            Builtin::Float(value) => Self::Float(value),
            Builtin::Imaginary(value) => Self::Complex(Complex64::new(0.0, value)),
            Builtin::Dtype(dtype) => Self::Dtype(dtype),
            Builtin::Function(function) => Self::Function(function),
            Builtin::Module(module) => Self::Module(module),
        }
    }
}
