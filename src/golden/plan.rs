//! The files that a variant needs and the recipe of each, worked out without evaluating any data.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Store;
use super::generator::Invocation;
use super::order::{self, Node, Side};
use super::recipe::{Fact, Recipe};
use crate::array::Layout;
use crate::case::{Buffer, Data, Resolved, Variant};
use crate::diagnostic::Diagnostic;
use crate::formula::{Formula, Params};

pub struct Plan {
    pub resolved: Resolved,
    pub seed: u64,
    /// Each comes after those that it reads.
    pub steps: Vec<Step>,
    /// Present if any step is generated.
    pub invocation: Option<Invocation>,
    /// The files outside `golden/` on which the recipes depend, or would if they existed.
    pub sources: Vec<PathBuf>,
}

pub struct Step {
    pub node: Node,
    pub file: String,
    pub recipe: Recipe,
    pub digest: String,
}

/// `None` for a case with no `setup`.
pub fn setup_recipe(variant: &Variant, seed: u64) -> Option<Recipe> {
    let setup = variant.case.setup.as_ref()?;
    let mut recipe = Recipe::default();
    recipe.set_formula(Fact::Setup, setup, seed);
    for (name, value) in setup.free_names().iter().filter_map(|name| variant.params.get_key_value(name)) {
        recipe.set_param(name, value);
    }
    Some(recipe)
}

impl Plan {
    pub fn new(store: &Store, variant: &Variant, scalars: &Params, seed: u64) -> Result<Self, Diagnostic> {
        let resolved = variant.resolve_with_seed(scalars, seed)?;
        let nodes = order::nodes(&variant.case, &resolved.buffers)?;
        let mut plan = Self {
            resolved,
            seed,
            steps: Vec::with_capacity(nodes.len()),
            invocation: None,
            sources: Vec::new(),
        };
        for node in nodes {
            if node.generated && plan.invocation.is_none() {
                plan.invocation = Invocation::new(&store.sources, variant, &plan)?;
                plan.sources.extend(plan.invocation.iter().flat_map(|invocation| invocation.files.clone()));
            }
            let recipe = plan.recipe(store, variant, &node)?;
            let buffer = &plan.resolved.buffers[node.buffer];
            for (_, leaf) in node.side.data(buffer).into_iter().flat_map(order::leaves) {
                if let Data::File { path, .. } = leaf {
                    plan.sources.push(path.clone());
                }
            }
            let digest = recipe.digest(&buffer.layout.to_string());
            plan.steps.push(Step { file: node.side.file_name(buffer), node, recipe, digest });
        }
        Ok(plan)
    }

    pub fn buffer(&self, step: &Step) -> &Buffer {
        &self.resolved.buffers[step.node.buffer]
    }

    pub fn layout(&self, step: &Step) -> &Layout {
        &self.buffer(step).layout
    }

    pub fn inits(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.node.side == Side::Init)
    }

    pub fn generator_inputs(&self) -> impl Iterator<Item = &Step> {
        self.inits().filter(|step| !step.node.after_generator)
    }

    /// The buffers whose goldens are recorded, with their indices.
    pub fn recorded(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        self.resolved
            .buffers
            .iter()
            .enumerate()
            .filter(|(_, buffer)| matches!(buffer.golden, Some(Data::Recorded(_))))
    }

    pub fn recorded_files(&self) -> impl Iterator<Item = String> {
        self.recorded().map(|(_, buffer)| Side::Golden.file_name(buffer))
    }

    /// The names of all the variant's data files.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.steps.iter().map(|step| step.file.clone()).chain(self.recorded_files())
    }

    fn recipe(&self, store: &Store, variant: &Variant, node: &Node) -> Result<Recipe, Diagnostic> {
        let buffer = &self.resolved.buffers[node.buffer];
        let mut recipe = Recipe::default();
        for read in self.inits().filter(|step| node.reads.contains(&step.node.buffer)) {
            recipe.set(Fact::Buffer(&self.buffer(read).name), read.digest.as_str());
        }
        let Some(data) = node.side.data(buffer) else {
            return Ok(recipe);
        };
        for (part, leaf) in order::leaves(data) {
            let field = matches!(data, Data::Fields(_)).then(|| buffer.layout.parts()[part].0).flatten();
            let own = |fact: &'static Fact| field.map_or(*fact, |field| Fact::Field(field, fact));
            match leaf {
                Data::Formula(formula) => {
                    recipe.set_formula(own(&Fact::Formula), formula, self.seed);
                    self.add_names(&mut recipe, variant, node, formula);
                }
                Data::File { path, span, .. } => {
                    recipe.set(own(&Fact::File), store.sources.data(path).map_err(|error| error.at(span))?);
                }
                Data::Generated { path, span, .. } => {
                    let invocation = self.invocation.as_ref();
                    recipe
                        .extend(&invocation.ok_or_else(|| span.error("the case has no `generator`"))?.recipe);
                    recipe.set(own(&Fact::Generated), portable(path));
                }
                Data::Recorded(_) | Data::Fields(_) => {}
            }
            if let Data::File { member: Some(member), .. } | Data::Generated { member: Some(member), .. } =
                leaf
            {
                recipe.set(own(&Fact::Member), member.as_str());
            }
        }
        Ok(recipe)
    }

    /// Adds the parameters that the formula reads, and `setup` if it reads anything of that.
    fn add_names(&self, recipe: &mut Recipe, variant: &Variant, node: &Node, formula: &Formula) {
        for name in formula.free_names() {
            if node.reads.iter().any(|&read| self.resolved.buffers[read].name == *name) {
                continue;
            } else if order::setup_assigns(&variant.case, name) {
                recipe.extend(&setup_recipe(variant, self.seed).unwrap_or_default());
            }
            // `setup` may assign a parameter's name in a branch that is not taken.
            if let Some(value) = variant.params.get(name) {
                recipe.set_param(name, value);
            }
        }
    }
}

/// A relative path as it is written on every platform.
pub fn portable(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).filter(|part| part != ".").join("/")
}
