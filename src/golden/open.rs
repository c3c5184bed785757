//! Reads a variant's data for a run, or makes it in memory. Nothing here writes in `golden/`.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::digest::Sha256;
use super::evaluate::{self, Evaluator};
use super::generator::Runs;
use super::inspect::{self, Defect, Reason};
use super::manifest::{Found, Manifest};
use super::order::Side;
use super::plan::{self, Plan};
use super::{Store, StoreError, recorded, stamps};
use crate::array::Tensor;
use crate::case::{Resolved, Variant};
use crate::formula::Params;

/// Hashing less than this is quicker than handing it to another thread.
pub const HASH_ELSEWHERE_FROM: usize = 256 << 10;

/// A variant's data.
#[derive(Clone, Debug)]
pub struct Goldens {
    pub resolved: Resolved,
    /// One for each of `resolved.buffers`.
    pub buffers: Vec<BufferData>,
    pins: Vec<Pin>,
    /// The file that would make `gen` pass over damage that is found here.
    stamps: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub struct BufferData {
    pub init: Option<Tensor>,
    /// `None` also for a recorded golden that is not blessed yet or is out of date, where that is allowed.
    pub golden: Option<Tensor>,
    /// For `bless`: a recorded golden is there, but no manifest pins it.
    pub is_unlisted: bool,
}

/// Contents that were read from a file, with the hash that its manifest promises.
#[derive(Clone, Debug)]
struct Pin {
    shown: PathBuf,
    contents: Tensor,
    sha256: Sha256,
    is_recorded: bool,
}

impl Store {
    /// Refuses what is stale, missing or of the wrong size. It never writes in `golden/` , and takes the scalars of
    /// `setup` from the manifest.
    pub fn open(&self, variant: &Variant) -> Result<Goldens, StoreError> {
        self.open_all(variant).inspect_err(|error| {
            if matches!(error, StoreError::Stale { .. }) {
                stamps::revoke(&stamps::path(&self.project));
            }
        })
    }

    fn open_all(&self, variant: &Variant) -> Result<Goldens, StoreError> {
        let folder = self.folder(variant);
        let (manifest, plan) = self.current_plan(variant, &folder)?;
        let mut goldens = self.open_generated(&folder, &manifest, &plan)?;
        for (index, buffer) in plan.recorded() {
            let entry = self.current_recording(&folder, &manifest, &plan, buffer)?;
            let path = folder.join(Side::Golden.file_name(buffer));
            let shown = self.project.relative(&path).to_owned();
            let contents =
                inspect::load(&path, &buffer.layout)?.map_err(|defect| recorded::lost(&shown, &defect))?;
            goldens.buffers[index].golden = Some(contents.clone());
            goldens.pins.push(Pin { shown, contents, sha256: entry.sha256, is_recorded: true });
        }
        Ok(goldens)
    }

    /// As `open`, for `bless`: recorded goldens may be missing, damaged or out of date.
    pub fn open_for_recording(&self, variant: &Variant) -> Result<Goldens, StoreError> {
        let folder = self.folder(variant);
        let (manifest, plan) = self.current_plan(variant, &folder)?;
        let mut goldens = self.open_generated(&folder, &manifest, &plan)?;
        for (index, buffer) in plan.recorded() {
            let (path, data) = (folder.join(Side::Golden.file_name(buffer)), &mut goldens.buffers[index]);
            data.is_unlisted = recorded::is_unlisted(&folder, &manifest, buffer);
            if data.is_unlisted {
                data.golden = inspect::load(&path, &buffer.layout)?.ok();
            } else if let Ok(entry) = self.current_recording(&folder, &manifest, &plan, buffer) {
                data.golden = inspect::load_intact(&path, &buffer.layout, entry)?.ok();
            }
        }
        Ok(goldens)
    }

    /// Makes the variant's data in memory from another seed, for `check --fuzz`.
    pub fn generate_in_memory(&self, variant: &Variant, seed: u64) -> Result<Goldens, StoreError> {
        let (scope, scalars) = evaluate::run_setup(variant, seed)?;
        let plan = Plan::new(self, variant, &scalars, seed)?;
        if let Some((_, buffer)) = plan.recorded().next() {
            return Err(buffer
                .span
                .error("a recorded golden holds only for the inputs that it was blessed with")
                .into());
        }
        let runs = Runs::new(&self.project, "fuzz");
        let mut evaluator = Evaluator::new(&self.project, &plan, &scope, &runs);
        let mut goldens = Goldens::empty(self, &plan);
        for step in &plan.steps {
            let made = evaluator.make(step)?;
            // A mapped file would go with the generator's folder, and others would look for it by its path.
            let is_fleeting = step.node.generated && made.bytes().path().is_some();
            let owned = is_fleeting.then(|| Tensor::new(made.layout().clone(), made.bytes().to_vec()).ok());
            *goldens.buffers[step.node.buffer].side(step.node.side) = Some(owned.flatten().unwrap_or(made));
        }
        Ok(goldens)
    }

    /// The manifest, and the plan that follows from the scalars stored in it.
    pub(super) fn current_plan(
        &self,
        variant: &Variant,
        folder: &Path,
    ) -> Result<(Manifest, Plan), StoreError> {
        let shown = self.project.relative(folder).display();
        let setup = plan::setup_recipe(variant, variant.seed);
        let manifest = match self.read_manifest(folder)? {
            Found::Manifest(manifest) => manifest,
            Found::Damaged { cause } => return Err(StoreError::needs_gen(cause)),
            Found::Missing if recorded::may_hold_recording(folder, variant) => {
                return Err(StoreError::stale(
                    format!(
                        "the manifest of {shown} is missing, and a recorded golden is of no use without it"
                    ),
                    "restore the manifest from git, or run `goldbin gen` and `goldbin bless`",
                ));
            }
            Found::Missing => {
                if setup.is_none() {
                    // A mistake in the case is the more useful message, since `gen` would stop at it too.
                    Plan::new(self, variant, &Params::new(), variant.seed)?;
                }
                let cause =
                    format!("the manifest of {shown} is missing: the variant has not been generated yet");
                return Err(StoreError::needs_gen(cause));
            }
        };
        let scalars = match (&setup, &manifest.setup) {
            (None, _) => Ok(Params::new()),
            (Some(recipe), Some(stored)) => stored.scalars_for(recipe),
            (Some(_), None) => Err("`setup` is new".into()),
        };
        let scalars = scalars.map_err(|why| StoreError::needs_gen(format!("{shown} is stale: {why}")))?;
        Ok((manifest, Plan::new(self, variant, &scalars, variant.seed)?))
    }

    pub(super) fn open_generated(
        &self,
        folder: &Path,
        manifest: &Manifest,
        plan: &Plan,
    ) -> Result<Goldens, StoreError> {
        let mut goldens = Goldens::empty(self, plan);
        for step in &plan.steps {
            let path = folder.join(&step.file);
            let shown = self.project.relative(&path).to_owned();
            let refuse = |reason: Reason| StoreError::needs_gen(format!("{} {reason}", shown.display()));
            let entry = manifest.files.get(&step.file).ok_or_else(|| refuse(Reason::New))?;
            if let Some(why) = entry.outdated_by(plan.layout(step), &step.recipe) {
                return Err(refuse(Reason::Outdated(why)));
            }
            let contents = inspect::load(&path, plan.layout(step))?
                .map_err(|defect| refuse(Reason::Defective(defect)))?;
            *goldens.buffers[step.node.buffer].side(step.node.side) = Some(contents.clone());
            goldens.pins.push(Pin { shown, contents, sha256: entry.sha256, is_recorded: false });
        }
        Ok(goldens)
    }
}

impl BufferData {
    fn side(&mut self, side: Side) -> &mut Option<Tensor> {
        match side {
            Side::Init => &mut self.init,
            Side::Golden => &mut self.golden,
        }
    }
}

impl Goldens {
    fn empty(store: &Store, plan: &Plan) -> Self {
        let buffers = vec![BufferData::default(); plan.resolved.buffers.len()];
        Self {
            resolved: plan.resolved.clone(),
            buffers,
            pins: Vec::new(),
            stamps: stamps::path(&store.project),
        }
    }

    /// Checks the files' contents against the manifest. It is apart from `open` so that hashing can overlap
    /// the kernel's run; no verdict stands without it.
    pub fn verify(&self) -> Result<(), StoreError> {
        let is_altered = |pin: &&Pin| Sha256::of(pin.contents.bytes()) != pin.sha256;
        let altered = match self.pins.iter().any(|pin| pin.contents.bytes().len() >= HASH_ELSEWHERE_FROM) {
            true => self.pins.par_iter().find_first(is_altered),
            false => self.pins.iter().find(is_altered),
        };
        let Some(pin) = altered else { return Ok(()) };
        stamps::revoke(&self.stamps);
        Err(match pin.is_recorded {
            true => recorded::lost(&pin.shown, &Defect::Altered),
            false => StoreError::needs_gen(format!("{} {}", pin.shown.display(), Defect::Altered)),
        })
    }
}
