//! `goldbin show`.

mod slice;
mod table;

use std::error::Error;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use slice::Slice;

use super::diff::ArrayFlags;
use super::{CommandResult, Context, output};
use crate::array::{self, Format, Tensor};
use crate::case::{Selection, Suite, Variant};
use crate::diagnostic::Diagnostic;
use crate::golden::Store;
use crate::report::Exit;
use crate::report::text::{clip, line};

/// Print an array file or a variant's buffers with their statistics, or export one as .npy
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  goldbin show saxpy/n=255                     every buffer of a variant
  goldbin show saxpy/n=255 y --slice 250:      the end of one
  goldbin show saxpy/n=255 y --npy y.npy       export its golden
  goldbin show out.bin --dtype f16 --shape 64x64 --slice '3, ::8' --hex")]
pub struct Args {
    /// A .bin, .npy or .npz file, or a filter that picks one variant
    #[arg(value_name = "FILE|VARIANT")]
    target: PathBuf,
    /// One of the variant's buffers
    buffer: Option<String>,
    /// Take only the contents before the run
    #[arg(long, conflicts_with = "golden")]
    init: bool,
    /// Take only the expected contents after the run
    #[arg(long)]
    golden: bool,
    #[command(flatten)]
    array: ArrayFlags,
    /// A part of the array in NumPy's notation, such as '0, 2:10, ::2'
    #[arg(long, allow_hyphen_values = true)]
    slice: Option<Slice>,
    /// Print the elements' bits
    #[arg(long)]
    hex: bool,
    /// Print every element, however many there are
    #[arg(long)]
    all: bool,
    /// Write the array, or its slice, to this .npy file; of an in-place buffer, the golden
    #[arg(long, value_name = "FILE")]
    npy: Option<PathBuf>,
}

struct Named {
    name: String,
    /// The file's name under `golden/`.
    stored_as: String,
    tensor: Tensor,
}

type Arrays = Result<Vec<Named>, Box<dyn Error>>;

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        let is_array_name =
            Format::of(&self.target) != Format::Raw || self.target.extension().is_some_and(|e| e == "bin");
        let mut arrays = if is_array_name || self.target.is_file() {
            self.of_file(context)?
        } else {
            self.of_variant(context)?
        };
        if let Some(slice) = &self.slice {
            for array in &mut arrays {
                array.tensor = slice
                    .of(&array.tensor)
                    .map_err(|cause| format!("cannot slice {}: {cause}", array.name))?;
                array.name += &format!(" [{}]", slice.text);
            }
        }
        if let Some(path) = &self.npy {
            return self.export(&arrays, path);
        }
        let tables = arrays.iter().map(|array| table::render(&array.name, &array.tensor, self.hex, self.all));
        output::print(tables.format("\n"));
        Ok(Exit::Passed)
    }

    fn export(&self, arrays: &[Named], path: &Path) -> CommandResult {
        let Some(array) = arrays.last().filter(|_| arrays.len() == 1 || self.buffer.is_some()) else {
            return Err("--npy writes one array, so name a buffer or a --member".into());
        };
        // The array may be mapped from that very file.
        if dunce::canonicalize(path)
            .is_ok_and(|path| dunce::canonicalize(&self.target).is_ok_and(|own| own == path))
        {
            return Err(format!("--npy would overwrite {}, which is being read", path.display()).into());
        }
        array::write_npy(path, &array.tensor)
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
        output::line(line(&format!(
            "wrote {} ({}) to {}",
            array.name,
            array.tensor.layout(),
            path.display()
        )));
        Ok(Exit::Passed)
    }

    fn of_file(&self, context: &Context) -> Arrays {
        let path = &self.target;
        if self.buffer.is_some() || self.init || self.golden {
            return Err(format!("{} is a file, and only a variant has buffers", path.display()).into());
        }
        self.array.check_member(&[path])?;
        let read = |name: String, flags: &ArrayFlags| {
            Ok(Named { name, stored_as: String::new(), tensor: flags.read(path)? })
        };
        match Format::of(path) {
            Format::Npz if self.array.member.is_none() => {
                let member = |member| {
                    read(
                        format!("{}[{member}]", path.display()),
                        &ArrayFlags { member: Some(member), ..self.array.clone() },
                    )
                };
                return array::members(path)?.into_iter().map(member).collect();
            }
            Format::Raw
                if self.array.dtype.is_none()
                    && let Some(stored) = in_store(context, path) =>
            {
                return stored;
            }
            _ => {}
        }
        Ok(vec![read(path.display().to_string(), &self.array)?])
    }

    fn of_variant(&self, context: &Context) -> Arrays {
        let (project, filter) = (context.project()?, self.target.to_string_lossy());
        let suite =
            Suite::load(&project, &Selection { filters: vec![filter.to_string()], ..Selection::default() })?;
        let named = suite.selected.iter().find(|variant| {
            [variant.id(), variant.id().replace("/default", "")].contains(&filter.to_string())
        });
        let variant = match (named, &suite.selected[..], suite.broken.iter().find(|case| case.selected)) {
            (Some(variant), ..) | (_, [variant], _) => variant,
            (_, [], Some(broken)) => return Err(broken.error.clone().into()),
            (_, several, _) => {
                let ids = clip(&several.iter().map(Variant::id).join(" "), 400);
                return Err(
                    format!("`{filter}` matches {} variants, so name one of: {ids}", several.len()).into()
                );
            }
        };
        let mut arrays = stored(&Store::new(&project), variant, self.buffer.as_deref())?;
        arrays
            .retain(|array| if array.stored_as.ends_with(".golden.bin") { !self.init } else { !self.golden });
        if arrays.is_empty() {
            let side = if self.init {
                "initial contents"
            } else if self.golden {
                "golden"
            } else {
                "stored contents"
            };
            return Err(format!(
                "{} has no {side}",
                self.buffer.clone().map_or(variant.id(), |name| format!("buffer `{name}`"))
            )
            .into());
        }
        Ok(arrays)
    }
}

/// The initial contents and the golden of one buffer, or of all.
fn stored(store: &Store, variant: &Variant, wanted: Option<&str>) -> Arrays {
    let goldens = store.open(variant)?;
    goldens.verify()?;
    let names = goldens.resolved.buffers.iter().map(|buffer| buffer.name.as_str()).collect_vec();
    if let Some(wanted) = wanted.filter(|wanted| !names.contains(wanted)) {
        let error = Diagnostic::new(format!("{} has no buffer `{wanted}`", variant.id()));
        return Err(error.help(format!("its buffers are {}", names.join(", "))).into());
    }
    let buffers =
        names.iter().zip(&goldens.buffers).filter(|(name, _)| wanted.is_none_or(|wanted| wanted == **name));
    let arrays = buffers.flat_map(|(name, data)| {
        [("init", "bin", &data.init), ("golden", "golden.bin", &data.golden)].into_iter().filter_map(
            move |(side, ending, tensor)| {
                Some(Named {
                    name: format!("{} {name} ({side})", variant.id()),
                    stored_as: format!("{name}.{ending}"),
                    tensor: tensor.clone()?,
                })
            },
        )
    });
    Ok(arrays.collect())
}

/// A file under `golden/`, whose dtype and shape its case knows.
fn in_store(context: &Context, path: &Path) -> Option<Arrays> {
    let (project, path) = (context.project().ok()?, dunce::canonicalize(path).ok()?);
    let folder = path.parent()?.strip_prefix(dunce::canonicalize(project.golden_dir()).ok()?).ok()?;
    let (store, suite) = (Store::new(&project), Suite::load(&project, &Selection::default()).ok()?);
    let variant =
        suite.selected.iter().find(|variant| store.folder(variant) == project.golden_dir().join(folder))?;
    match stored(&store, variant, None) {
        Ok(arrays) => {
            arrays.into_iter().find(|array| path.ends_with(&array.stored_as)).map(|array| Ok(vec![array]))
        }
        error => Some(error),
    }
}
