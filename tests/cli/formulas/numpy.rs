//! The differential test: the same text through goldbin and through real NumPy (see tests/numpy).

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, panic};

use goldbin::array::{Class, Dtype, Layout, Tensor};
use goldbin::diagnostic::Diagnostic;
use goldbin::formula::{Param, Params, Scope, Stream};
use itertools::Itertools;
use serde::Deserialize;

use super::{function_paths, parse};
use crate::support::{Run, repository};

#[derive(Deserialize)]
struct Oracle {
    buffers: BTreeMap<String, Saved>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Saved {
    dtype: String,
    shape: Vec<usize>,
    file: String,
}

#[derive(Deserialize)]
struct Case {
    text: String,
    /// The same statements, with the value assigned to `result`.
    as_setup: String,
    exact: bool,
    /// `None` where there must be an error.
    expected: Option<Saved>,
}

impl Saved {
    fn load(&self, folder: &Path) -> Tensor {
        let layout = Layout::new(self.dtype.parse::<Dtype>().unwrap(), self.shape.clone()).unwrap();
        Tensor::from_unpacked(layout, fs::read(folder.join(&self.file)).unwrap().into()).unwrap()
    }
}

/// The real numbers of a float or complex tensor, and the gap above 1 in its dtype.
fn floats(tensor: &Tensor, dtype: Dtype) -> (Vec<f64>, f64) {
    match (dtype, dtype.minifloat()) {
        (_, Some(format)) => {
            let bytes = tensor.unpacked();
            let bits = bytes
                .chunks(dtype.unpacked_size())
                .map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u16::from(byte)));
            (bits.map(|bits| format.decode(bits)).collect(), 0.5f64.powi(format.mantissa_bits as i32))
        }
        (Dtype::F32 | Dtype::C64, _) => {
            (tensor.as_slice::<f32>().iter().map(|&value| value.into()).collect(), f32::EPSILON.into())
        }
        _ => (tensor.as_slice().to_vec(), f64::EPSILON),
    }
}

fn difference(case: &Case, actual: &Tensor, expected: &Tensor, dtype: Dtype) -> Option<String> {
    if !matches!(dtype.class(), Class::Float | Class::Complex) {
        let [ours, theirs] = [actual, expected].map(|tensor| tensor.bytes().chunks(dtype.unpacked_size()));
        let (index, pair) = ours.zip(theirs).find_position(|(ours, theirs)| ours != theirs)?;
        return Some(format!("element {index} has the bytes {:?}, not {:?}", pair.0, pair.1));
    }
    let ((ours, epsilon), (theirs, _)) = (floats(actual, dtype), floats(expected, dtype));
    // Sums that cancel are wrong by a share of their terms, which are near 1, and not of their result.
    let is_sum = ["@", "dot", "einsum", "conv2d", "attention", "norm", "gelu", "z"]
        .iter()
        .any(|name| case.text.contains(name));
    let floor = if is_sum { 16.0 } else { f64::MIN_POSITIVE };
    let agree = |ours: f64, theirs: f64| match case.exact {
        _ if ours.is_nan() || theirs.is_nan() => ours.is_nan() == theirs.is_nan(),
        true => ours.to_bits() == theirs.to_bits(),
        false => ours == theirs || (ours - theirs).abs() / theirs.abs().max(floor) <= 8.0 * epsilon,
    };
    let (index, pair) = ours.into_iter().zip(theirs).find_position(|&(ours, theirs)| !agree(ours, theirs))?;
    Some(format!("element {index} is {:?}, not {:?}", pair.0, pair.1))
}

/// What is wrong with goldbin's answer, if anything.
fn judge(case: &Case, scope: &Scope, folder: &Path) -> Result<Option<String>, Diagnostic> {
    let mut after = scope.clone();
    let outcome = parse(&case.as_setup).and_then(|setup| after.run_setup(&setup, 0));
    let Some(saved) = &case.expected else {
        return Ok(outcome.is_ok().then(|| "it should be an error".to_owned()));
    };
    let (expected, dtype) = (outcome.map(|_| saved.load(folder))?, saved.dtype.parse().unwrap());
    let own_dtype = after.scalar(&parse("result.dtype")?)?;
    if own_dtype != Param::Text(Dtype::name(dtype).into()) {
        return Ok(Some(format!("the dtype is {own_dtype}, not {dtype}")));
    } else if after.scalar(&parse(&format!("list(result.shape) == {:?}", saved.shape))?)? != Param::Bool(true)
    {
        return Ok(Some(format!("the shape is not {:?}", saved.shape)));
    }
    let actual = scope.contents(&parse(&case.text)?, dtype, &saved.shape, Stream { seed: 0, name: "out" })?;
    Ok(difference(case, &actual, &expected, dtype))
}

/// Returns the formulas that had a value.
fn agree_with_numpy(which: &str) -> Vec<String> {
    let default = || repository().join(".tools/venv/bin/python");
    let python = env::var_os("GOLDBIN_TEST_PYTHON").map_or_else(default, PathBuf::from);
    assert!(python.exists(), "{} is missing; `make test` sets it up", python.display());
    let folder = tempfile::tempdir().unwrap();
    let script = repository().join("tests/numpy/oracle.py");
    let run = Run::of(Command::new(python).arg("-B").arg(script).arg(which).arg(folder.path()));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let oracle: Oracle = serde_json::from_str(&run.stdout).unwrap();

    let mut scope = Scope::new(&Params::new());
    oracle.buffers.iter().for_each(|(name, saved)| scope.bind_buffer(name, &saved.load(folder.path())));
    let fault = |case: &Case| {
        let fault = match panic::catch_unwind(panic::AssertUnwindSafe(|| judge(case, &scope, folder.path())))
        {
            Ok(verdict) => verdict.unwrap_or_else(|error| Some(error.message))?,
            Err(_) => "it panicked".to_owned(),
        };
        Some(format!("{:?}: {fault}", case.text))
    };
    let faults = oracle.cases.iter().filter_map(fault).collect_vec();
    assert!(faults.is_empty(), "{} of {} differ:\n{}", faults.len(), oracle.cases.len(), faults.join("\n"));
    println!("{} formulas agree", oracle.cases.len());
    oracle.cases.into_iter().filter(|case| case.expected.is_some()).map(|case| case.text).collect()
}

#[test]
fn picked_cases_for_every_function_agree_with_numpy() {
    let texts = agree_with_numpy("picked").join("\n");
    let is_called = |path: &str| {
        let name = ["ndarray", "str", "int", "random."].iter().fold(path, |name, prefix| {
            name.strip_prefix(prefix)
                .filter(|rest| prefix.ends_with('.') || rest.starts_with('.'))
                .unwrap_or(name)
        });
        let starts_word = |at: usize| {
            name.starts_with('.')
                || !texts[..at].ends_with(|before: char| before.is_alphanumeric() || before == '_')
        };
        texts.match_indices(&format!("{name}(")).any(|(at, _)| starts_word(at))
    };
    let paths = function_paths();
    assert!(paths.len() > 200);
    // `edge_values` has nothing in NumPy to be compared with; random.rs tests it.
    assert_eq!(paths.into_iter().filter(|path| !is_called(path)).collect_vec(), ["random.edge_values"]);
}

#[test]
fn random_expressions_agree_with_numpy() {
    let with_values = agree_with_numpy("random").len();
    assert!(with_values > 3000, "only {with_values} of the random formulas are valid");
}
