//! `einsum`, as a series of batched matrix products.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Args;
use super::linear::cast_operand;
use super::reducing::{reduced, without_axes};
use crate::formula::engine::{Array, View};
use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::numpy::{Binary, matmul, promote};

/// A letter, or below zero one of the axes that `...` stands for, counted from the last.
type Label = i32;

/// An array with a different label on each axis.
struct Term {
    array: Array,
    labels: Vec<Label>,
}

/// `dotted` gives the number of axes that `...` stands for, from the number of letters.
fn labels(text: &str, dotted: impl Fn(usize) -> usize) -> Result<Vec<Label>> {
    let (before, after) = text.split_once("...").unwrap_or((text, ""));
    if let Some(other) = before.chars().chain(after.chars()).find(|letter| !letter.is_ascii_alphabetic()) {
        fail!("`{other}` cannot stand there in the subscripts `{text}`");
    }
    let dots = if text.contains("...") { dotted(before.len() + after.len()) as Label } else { 0 };
    Ok(before.bytes().map(Label::from).chain(-dots..0).chain(after.bytes().map(Label::from)).collect())
}

pub fn einsum(args: &Args) -> Result<Array> {
    let subscripts = args.value("subscripts").text()?.replace(' ', "");
    let is_safe = |from, to| promote(from, to) == to;
    let operands =
        args.value("operands").one_or_many(|operand| cast_operand(operand.array()?, args, is_safe))?;
    let (inputs, output) =
        subscripts.split_once("->").map_or((&*subscripts, None), |(inputs, output)| (inputs, Some(output)));
    if inputs.split(',').count() != operands.len() {
        fail!("the subscripts `{subscripts}` do not name {} operand(s)", operands.len());
    } else if operands.len() > limits::OPERANDS {
        fail!("{} operands are past the limit of {}", operands.len(), limits::OPERANDS);
    }
    let dtype = operands.iter().fold(operands[0].dtype, |dtype, operand| promote(dtype, operand.dtype));
    let (mut terms, mut sizes, mut mentions) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (text, operand) in inputs.split(',').zip(&operands) {
        let labels = labels(text, |letters| operand.rank().saturating_sub(letters))?;
        if labels.len() != operand.rank() {
            fail!("the subscripts `{text}` do not fit an operand of shape {:?}", operand.shape());
        }
        for (&label, &size) in labels.iter().zip(operand.shape()) {
            match *sizes.entry(label).or_insert(size) {
                1 => drop(sizes.insert(label, size)),
                known if size != known && size != 1 => {
                    fail!("one subscript has the sizes {known} and {size}")
                }
                _ => {}
            }
        }
        terms.push(Term::with_diagonals(&operand.cast(dtype)?, &labels)?);
        mentions.extend(labels);
    }
    let (counts, dotted) = (mentions.iter().counts(), sizes.range(..0).count());
    let wanted = match output {
        Some(text) => labels(text, |_| dotted)?,
        None => sizes.keys().copied().filter(|label| *label < 0 || counts[label] == 1).collect(),
    };
    let keeps_dots = wanted.iter().filter(|&&label| label < 0).count() == dotted;
    if !keeps_dots || !wanted.iter().all_unique() || wanted.iter().any(|label| !sizes.contains_key(label)) {
        fail!(
            "the output of `{subscripts}` must have `...` if the inputs do, and only their letters, once each"
        );
    }
    if let [only] = &terms[..]
        && only.labels.len() == wanted.len()
        && !wanted.is_empty()
    {
        // Where nothing is multiplied or summed, NumPy gives a view.
        return Ok(only.arranged(&wanted));
    }
    for term in &mut terms {
        term.array = term.array.broadcast(&term.labels.iter().map(|label| sizes[label]).collect_vec())?;
    }
    let plan = Plan { sizes, wanted };
    while terms.len() > 1 {
        let (first, second) = plan.smallest_pair(&terms);
        terms[first] = terms[first].contract(&terms[second], &plan.needed(&terms, &[first, second]))?;
        terms.remove(second);
    }
    terms[0].keeping(&plan.wanted)?.arranged(&plan.wanted).cast(dtype)?.copy()
}

/// Chooses the order of the products from the shapes alone, so that it is the same on every machine.
struct Plan {
    sizes: BTreeMap<Label, usize>,
    wanted: Vec<Label>,
}

impl Plan {
    /// The labels that the output or a term other than the chosen ones has.
    fn needed(&self, terms: &[Term], chosen: &[usize]) -> Vec<Label> {
        let others = (0..terms.len()).filter(|index| !chosen.contains(index));
        others.flat_map(|index| &terms[index].labels).chain(&self.wanted).copied().collect()
    }

    /// The number of elements in the product of the chosen terms.
    fn count(&self, terms: &[Term], chosen: &[usize]) -> u64 {
        let needed = self.needed(terms, chosen);
        let labels = chosen.iter().flat_map(|&index| &terms[index].labels).unique();
        labels
            .filter(|label| needed.contains(label))
            .fold(1, |count, label| count.saturating_mul(self.sizes[label] as u64))
    }

    /// The first of the pairs whose product is smallest.
    fn smallest_pair(&self, terms: &[Term]) -> (usize, usize) {
        let pairs = (0..terms.len()).tuple_combinations();
        pairs.min_by_key(|&(first, second)| self.count(terms, &[first, second])).unwrap_or((0, 1))
    }
}

impl Term {
    /// Axes that share a label become one, along their diagonal.
    fn with_diagonals(array: &Array, labels: &[Label]) -> Result<Self> {
        let (unique, mut view) =
            (labels.iter().copied().unique().collect_vec(), View::from_axes([], array.view.offset));
        for label in &unique {
            let axes = View::from_axes(
                array.view.axes().zip(labels).filter(|axis| axis.1 == label).map(|axis| axis.0),
                0,
            );
            if !axes.shape.iter().all_equal() {
                fail!("a subscript is repeated on axes of the different sizes {:?}", axes.shape);
            }
            view.push(axes.shape[0], axes.strides.iter().sum());
        }
        Ok(Self { array: array.viewed(view), labels: unique })
    }

    /// Sums over the labels that are not needed.
    fn keeping(&self, needed: &[Label]) -> Result<Self> {
        let axes = self.labels.iter().positions(|label| !needed.contains(label)).collect_vec();
        let array = if axes.is_empty() {
            self.array.clone()
        } else {
            without_axes(&reduced(&self.array, Binary::Add, &axes)?, &axes)?
        };
        Ok(Self {
            array,
            labels: self.labels.iter().copied().filter(|label| needed.contains(label)).collect(),
        })
    }

    fn arranged(&self, order: &[Label]) -> Array {
        self.array.permute(order.iter().filter_map(|label| self.labels.iter().position(|own| own == label)))
    }

    /// Three axes, each merged from a group of labels.
    fn grouped(&self, groups: [&[Label]; 3]) -> Result<Array> {
        self.arranged(&groups.concat()).reshape(&groups.map(|group| self.arranged(group).count()))
    }

    fn contract(&self, other: &Self, needed: &[Label]) -> Result<Self> {
        let (a, b) = (
            self.keeping(&[needed, &other.labels].concat())?,
            other.keeping(&[needed, &self.labels].concat())?,
        );
        let (shared, rows): (Vec<Label>, Vec<Label>) =
            a.labels.iter().partition(|label| b.labels.contains(label));
        let (batches, summed): (Vec<Label>, Vec<Label>) =
            shared.iter().partition(|label| needed.contains(label));
        let columns = b.labels.iter().copied().filter(|label| !shared.contains(label)).collect_vec();
        let (left, right) =
            (a.grouped([&batches, &rows, &summed])?, b.grouped([&batches, &summed, &columns])?);
        let product =
            if summed.is_empty() { left.with(Binary::Multiply, &right)? } else { matmul(&left, &right)? };
        let shape =
            [a.arranged(&batches).shape(), a.arranged(&rows).shape(), b.arranged(&columns).shape()].concat();
        Ok(Self { array: product.reshape(&shape)?, labels: [batches, rows, columns].concat() })
    }
}
