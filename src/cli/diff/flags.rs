//! The flags that say how to read an array file, and by which rule to compare it.

use std::path::{Path, PathBuf};

use crate::array::{self, Dtype, Element, FileError, Format, Layout, Problem, ReadOptions, Tensor};
use crate::tolerance::{Atol, Rule, Tolerance, ToleranceError, Unordered};

#[derive(Clone, clap::Args)]
pub struct ArrayFlags {
    /// The dtype of a .bin, or of an .npy that holds bf16, fp8 or four-bit values
    #[arg(long, value_name = "T")]
    pub dtype: Option<Dtype>,
    /// The shape of a .bin, such as 16x16
    #[arg(long, value_parser = parse_shape)]
    pub shape: Option<Shape>,
    /// The array to take from an .npz
    #[arg(long, value_name = "NAME")]
    pub member: Option<String>,
}

#[derive(Clone)]
pub struct Shape(Vec<usize>);

fn parse_shape(text: &str) -> Result<Shape, &'static str> {
    let sizes = text.trim_matches(['(', ')', '[', ']', ' ', ',']);
    let sizes = sizes.split_terminator(['x', 'X', ',', '×']).map(|size| size.trim().parse());
    let sizes = sizes.collect::<Result<_, _>>().ok().filter(|_| !text.ends_with(['x', 'X']));
    sizes.map(Shape).ok_or("write sizes joined by x, such as 16x16")
}

impl ArrayFlags {
    pub fn read(&self, path: &Path) -> Result<Tensor, String> {
        self.try_read(path, None).map_err(with_flag)
    }

    /// What the flags leave open about a raw file is taken from `like`.
    pub fn try_read(&self, path: &Path, like: Option<&Layout>) -> Result<Tensor, FileError> {
        let like = like.filter(|_| Format::of(path) == Format::Raw);
        let element = self.dtype.map(Element::from);
        let options = ReadOptions {
            element: element.as_ref().or(like.map(|layout| &layout.element)),
            shape: self.shape.as_ref().map(|shape| &shape.0[..]).or(like.map(|layout| &layout.shape[..])),
            member: self.member.as_deref().filter(|_| Format::of(path) == Format::Npz),
        };
        array::read(path, options)
    }

    pub fn check_member(&self, paths: &[&Path]) -> Result<(), String> {
        if self.member.is_some() && paths.iter().all(|path| Format::of(path) != Format::Npz) {
            return Err("--member names an array in an .npz file, and there is none".to_owned());
        }
        Ok(())
    }
}

pub fn needs_dtype(error: &FileError) -> bool {
    matches!(*error.problem, Problem::RawNeedsDtype | Problem::VoidNeedsDtype { .. })
}

pub fn with_flag(error: FileError) -> String {
    match *error.problem {
        _ if needs_dtype(&error) => format!("{error} with --dtype"),
        Problem::NeedsMember(_) => format!("{error} with --member"),
        _ => error.to_string(),
    }
}

#[derive(clap::Args)]
pub struct RuleFlags {
    /// Pass where |actual - golden| <= atol + rtol * |golden|; one that is left out is 0
    #[arg(long, value_name = "A", allow_hyphen_values = true)]
    atol: Option<f64>,
    /// See --atol
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    rtol: Option<f64>,
    /// Pass within N representable values, or within --atol
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    ulp: Option<u64>,
    /// Pass equal values only; +0 equals -0, and NaN equals NaN
    #[arg(long, conflicts_with_all = ["atol", "rtol", "ulp", "bits"])]
    exact: bool,
    /// Pass equal bits only
    #[arg(long, conflicts_with_all = ["atol", "rtol", "ulp"])]
    bits: bool,
    /// Let a subnormal match zero
    #[arg(long)]
    flush_denormals: bool,
    /// Sort both sides first: as a whole, or with --unordered=AXIS along that axis
    #[arg(long, value_name = "AXIS", num_args = 0..=1, require_equals = true)]
    unordered: Option<Option<isize>>,
    /// Compare only where this bool array is true
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
}

impl RuleFlags {
    pub fn tolerance(&self) -> Result<Tolerance, ToleranceError> {
        let rule = match (self.exact, self.bits) {
            (true, _) => Rule::Exact,
            (_, true) => Rule::Bits,
            _ => Rule::from_limits(self.atol.map(Atol::Uniform), self.rtol, self.ulp)?,
        };
        Ok(Tolerance { rule, flush_denormals: self.flush_denormals })
    }

    pub fn unordered(&self, shape: &[usize]) -> Result<Option<Unordered>, String> {
        let Some(Some(axis)) = self.unordered else { return Ok(self.unordered.map(|_| Unordered::All)) };
        let from_start = if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) };
        match from_start.filter(|&axis| axis < shape.len()) {
            Some(axis) => Ok(Some(Unordered::Axis(axis))),
            None => Err(format!("--unordered names axis {axis}, which the shape {shape:?} does not have")),
        }
    }

    pub fn mask(&self, shape: &[usize]) -> Result<Option<Tensor>, FileError> {
        let options = ReadOptions { element: Some(&Dtype::Bool.into()), shape: Some(shape), member: None };
        self.mask.as_ref().map(|path| array::read(path, options)).transpose()
    }
}
