//! Work that has been put off: a graph that gives the words at any range of row-major positions.

use std::sync::Arc;
use std::{mem, ptr};

use rayon::prelude::*;

use super::{Memory, Op, View, codec};
use crate::array::Dtype;

/// The words computed at once. A few chunks fit the first-level cache together.
pub const CHUNK: usize = 512;
/// The elements that are worth handing to a thread.
pub const TASK: usize = 64 * CHUNK;

/// Fills a chunk, given its first position and the chunks of the node's inputs.
type Compute = dyn Fn(usize, &mut [u64], [&[u64]; 3]) + Send + Sync;

/// Nodes never change, and the memory that they hold is copied before anything writes to it.
pub struct Node {
    compute: Box<Compute>,
    inputs: Vec<Arc<Node>>,
    pub constant: Option<u64>,
    /// The nodes under it, counting one as often as it is reached.
    pub weight: usize,
    /// The bytes that it keeps alive, counted likewise.
    pub held: usize,
}

impl Node {
    /// `inputs` are at most three.
    pub fn new(
        inputs: Vec<Arc<Self>>,
        held: usize,
        compute: impl Fn(usize, &mut [u64], [&[u64]; 3]) + Send + Sync + 'static,
    ) -> Arc<Self> {
        let weight = 1 + inputs.iter().map(|input| input.weight).sum::<usize>();
        let held = held + inputs.iter().map(|input| input.held).sum::<usize>();
        Arc::new(Self { compute: Box::new(compute), inputs, constant: None, weight, held })
    }

    pub fn constant(word: u64) -> Arc<Self> {
        let compute: Box<Compute> = Box::new(move |_, out, _| out.fill(word));
        Arc::new(Self { compute, inputs: Vec::new(), constant: Some(word), weight: 0, held: 0 })
    }

    pub fn map(op: Op, inputs: Vec<Arc<Self>>) -> Arc<Self> {
        Self::new(inputs, 0, move |_, out, operands| op.many(out, operands))
    }

    pub fn load(memory: Arc<Memory>, stored: Dtype, view: &View) -> Arc<Self> {
        let view = view.merged();
        Self::new(Vec::new(), memory.owned_len(), move |start, out, _| {
            codec::load(stored, &memory, &view, start, out);
        })
    }

    /// The offsets of a view's elements.
    pub fn offsets(view: &View) -> Arc<Self> {
        let view = view.merged();
        Self::new(Vec::new(), 0, move |start, out, _| {
            view.for_runs(start, out.len(), |mut offset, stride, run| {
                for word in &mut out[run] {
                    *word = offset as u64;
                    offset += stride;
                }
            });
        })
    }
}

struct Step<'a> {
    node: &'a Node,
    /// Registers, once the reader is built.
    inputs: [usize; 3],
    output: usize,
}

/// Evaluates a graph on one thread, each node once for each chunk.
pub struct Reader<'a> {
    steps: Vec<Step<'a>>,
    registers: Vec<Vec<u64>>,
}

impl<'a> Reader<'a> {
    /// `most` bounds the length of a read, as does [`CHUNK`].
    pub fn new(root: &'a Node, most: usize) -> Self {
        let mut steps = Vec::new();
        schedule(root, &mut steps);
        let mut last_use = vec![0; steps.len()];
        for (index, step) in steps.iter().enumerate() {
            step.inputs[..step.node.inputs.len()].iter().for_each(|&input| last_use[input] = index);
        }
        // Registers are used again as soon as they are free, which keeps a long chain in the cache.
        let (mut registers, mut free) = (Vec::new(), Vec::new());
        for index in 0..steps.len() {
            let Step { node, inputs, .. } = steps[index];
            let reused = if node.constant.is_some() { None } else { free.pop() };
            steps[index].output = reused.unwrap_or_else(|| {
                registers.push(vec![node.constant.unwrap_or(0); most.min(CHUNK)]);
                registers.len() - 1
            });
            steps[index].inputs = inputs.map(|input| steps[input].output);
            for &input in &inputs[..node.inputs.len()] {
                if last_use[input] == index && steps[input].node.constant.is_none() {
                    free.push(steps[input].output);
                    // An input may be named twice, and must be freed once.
                    last_use[input] = 0;
                }
            }
        }
        steps.retain(|step| step.node.constant.is_none() || ptr::eq(step.node, root));
        Self { steps, registers }
    }

    /// The words at `len` positions from `start`. The caller may overwrite them.
    pub fn read(&mut self, start: usize, len: usize) -> &mut [u64] {
        let mut result = 0;
        for step in &self.steps {
            let mut out = mem::take(&mut self.registers[step.output]);
            let inputs = step.inputs.map(|input| self.registers[input].get(..len).unwrap_or_default());
            (step.node.compute)(start, &mut out[..len], inputs);
            self.registers[step.output] = out;
            result = step.output;
        }
        &mut self.registers[result][..len]
    }

    /// Visits `len` positions from `start` chunk by chunk, with each chunk's distance from `start`.
    pub fn for_chunks(&mut self, start: usize, len: usize, mut visit: impl FnMut(usize, &mut [u64])) {
        for done in (0..len).step_by(CHUNK) {
            visit(done, self.read(start + done, CHUNK.min(len - done)));
        }
    }
}

/// Lists each node once, after its inputs, and returns its place. Missing inputs repeat the last.
fn schedule<'a>(node: &'a Node, steps: &mut Vec<Step<'a>>) -> usize {
    if let Some(index) = steps.iter().position(|step| ptr::eq(step.node, node)) {
        return index;
    }
    let mut inputs = [0; 3];
    for (index, input) in node.inputs.iter().enumerate() {
        let place = schedule(input, steps);
        inputs[index..].fill(place);
    }
    steps.push(Step { node, inputs, output: 0 });
    steps.len() - 1
}

/// Calls `work` on each piece of `out` with the piece's start, on several threads if there are several
/// pieces.
pub fn in_tasks(out: &mut [u64], piece: usize, work: &(dyn Fn(usize, &mut [u64]) + Sync)) {
    if out.len() > piece {
        out.par_chunks_mut(piece).enumerate().for_each(|(index, out)| work(index * piece, out));
    } else if !out.is_empty() {
        work(0, out);
    }
}
