//! Which buffers each `init` and `golden` reads, and an order in which they can be made.

use itertools::Itertools;

use crate::case::{Buffer, Case, Data};
use crate::diagnostic::Diagnostic;
use crate::formula::Formula;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Init,
    Golden,
}

impl Side {
    pub fn data(self, buffer: &Buffer) -> Option<&Data> {
        match self {
            Self::Init => buffer.init.as_ref(),
            Self::Golden => buffer.golden.as_ref(),
        }
    }

    pub fn file_name(self, buffer: &Buffer) -> String {
        match self {
            Self::Init => format!("{}.bin", buffer.name),
            Self::Golden => format!("{}.golden.bin", buffer.name),
        }
    }
}

/// One file that `gen` makes.
#[derive(Debug)]
pub struct Node {
    pub buffer: usize,
    pub side: Side,
    /// The buffers whose initial contents it reads.
    pub reads: Vec<usize>,
    /// Whether a field of a record's `init` reads the fields before it.
    pub reads_own_fields: bool,
    /// Whether the generator writes it, or a field of it.
    pub generated: bool,
    /// Whether it is generated or reads, however indirectly, something that is.
    pub after_generator: bool,
}

/// The source of the whole buffer, or those of its fields, each with the index of its part.
pub fn leaves(data: &Data) -> Vec<(usize, &Data)> {
    match data {
        Data::Fields(fields) => {
            fields.iter().enumerate().filter_map(|(index, field)| Some((index, field.as_ref()?))).collect()
        }
        whole => vec![(0, whole)],
    }
}

fn formulas(data: &Data) -> impl Iterator<Item = (usize, &Formula)> {
    leaves(data).into_iter().filter_map(|(part, leaf)| match leaf {
        Data::Formula(formula) => Some((part, formula)),
        _ => None,
    })
}

pub fn setup_assigns(case: &Case, name: &str) -> bool {
    case.setup.as_ref().is_some_and(|setup| setup.assigned_names().iter().any(|assigned| assigned == name))
}

/// Every file but the recorded ones, each after those that it reads: the generator's inputs, the other initial
/// contents, then the goldens.
pub fn nodes(case: &Case, buffers: &[Buffer]) -> Result<Vec<Node>, Diagnostic> {
    let side_nodes = |side: Side| -> Result<Vec<Node>, Diagnostic> {
        let sources =
            buffers.iter().enumerate().filter_map(|(index, buffer)| Some((index, side.data(buffer)?)));
        let made = sources.filter(|(_, data)| !matches!(data, Data::Recorded(_)));
        made.map(|(index, data)| node(case, buffers, index, side, data)).collect()
    };
    let mut pending = side_nodes(Side::Init)?;
    let mut ordered: Vec<Node> = Vec::new();
    // For each buffer whose `init` has its place: whether it comes after the generator.
    let mut placed: Vec<Option<bool>> = vec![None; buffers.len()];
    while let Some(ready) =
        pending.iter().position(|node| node.reads.iter().all(|&read| placed[read].is_some()))
    {
        let mut node = pending.remove(ready);
        node.after_generator |= node.reads.iter().any(|&read| placed[read] == Some(true));
        placed[node.buffer] = Some(node.after_generator);
        ordered.push(node);
    }
    if !pending.is_empty() {
        return Err(cycle(buffers, &pending));
    }
    ordered.sort_by_key(|node| node.after_generator);
    for mut node in side_nodes(Side::Golden)? {
        node.after_generator |= node.reads.iter().any(|&read| placed[read] == Some(true));
        ordered.push(node);
    }
    Ok(ordered)
}

fn node(case: &Case, buffers: &[Buffer], index: usize, side: Side, data: &Data) -> Result<Node, Diagnostic> {
    let generated = leaves(data).iter().any(|(_, leaf)| matches!(leaf, Data::Generated { .. }));
    let mut reads = Vec::new();
    let mut reads_own_fields = false;
    if matches!(data, Data::Fields(fields) if fields.iter().any(Option::is_none)) {
        reads.push(index);
    }
    for (part, formula) in formulas(data) {
        for name in formula.free_names() {
            let Some(named) = buffers.iter().position(|buffer| buffer.name == *name) else {
                continue;
            };
            let is_itself = side == Side::Init && named == index;
            let has_init = buffers[named].init.is_some();
            if (is_itself || !has_init) && setup_assigns(case, name) {
                // The buffer has no contents to offer here, so the name can only mean the one from `setup`.
            } else if !has_init {
                return Err(formula
                    .name_span(name)
                    .error(format!("`{name}` has no `init`, and a buffer's name means its initial contents"))
                    .help(format!(
                        "to share a result, compute it in `setup`; if a function is meant, write `np.{name}`"
                    )));
            } else if is_itself && part > 0 {
                reads_own_fields = true;
            } else if !reads.contains(&named) {
                reads.push(named);
            }
        }
    }
    Ok(Node { buffer: index, side, reads, reads_own_fields, generated, after_generator: generated })
}

/// Each of `stuck` reads another of them, so following those reads must come round.
fn cycle(buffers: &[Buffer], stuck: &[Node]) -> Diagnostic {
    let next = |node: &Node| stuck.iter().find(|other| node.reads.contains(&other.buffer));
    let walk = std::iter::successors(stuck.first(), |node| next(node)).map(|node| &buffers[node.buffer]);
    // After as many steps as there are nodes, the walk is inside the cycle.
    let mut inside = walk.skip(stuck.len());
    let mut path: Vec<&Buffer> = inside.next().into_iter().collect();
    let first = path[0];
    path.extend(inside.take_while_inclusive(|buffer| buffer.name != first.name));
    let read = &path[1].name;
    let reader =
        first.init.iter().flat_map(formulas).find(|(_, formula)| formula.free_names().contains(read));
    let names = path.iter().map(|buffer| &buffer.name).join(" -> ");
    reader
        .map_or_else(|| first.span.clone(), |(_, formula)| formula.name_span(read))
        .error(format!("the initial contents of `{}` depend on themselves, in a cycle: {names}", first.name))
        .help("in a formula, a buffer's name means its initial contents")
}
