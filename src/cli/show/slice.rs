//! `--slice`: integers, ranges and `...` with NumPy's meaning.

use std::iter;
use std::str::FromStr;

use crate::array::{Layout, Tensor};

#[derive(Clone)]
pub struct Slice {
    pub text: String,
    items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Index(i64),
    Range { start: Option<i64>, stop: Option<i64>, step: i64 },
    Ellipsis,
}

const WHOLE: Item = Item::Range { start: None, stop: None, step: 1 };

impl FromStr for Slice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let text = text.trim_matches(['[', ']', ' ']);
        let items: Vec<Item> = text
            .split(',')
            .map(parse_item)
            .collect::<Option<_>>()
            .ok_or("write it as in NumPy, such as '0, 2:10, ::2'")?;
        if items.iter().filter(|item| **item == Item::Ellipsis).count() > 1 {
            return Err("only one `...` is allowed");
        }
        Ok(Self { text: text.to_owned(), items })
    }
}

fn parse_item(text: &str) -> Option<Item> {
    if text.trim() == "..." {
        return Some(Item::Ellipsis);
    }
    let number =
        |text: &str| if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) };
    match text.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [index] => index.map(Item::Index),
        [start, stop] | [start, stop, None] => Some(Item::Range { start, stop, step: 1 }),
        [start, stop, Some(step)] if step != 0 => Some(Item::Range { start, stop, step }),
        _ => None,
    }
}

/// `count` coordinates along one axis.
struct Walk {
    start: i64,
    step: i64,
    count: usize,
}

impl Item {
    fn walk(self, size: usize) -> Result<Walk, String> {
        let size = size as i64;
        let from_start = |index: i64| if index < 0 { index + size } else { index };
        match self {
            Self::Index(index) if (0..size).contains(&from_start(index)) => {
                Ok(Walk { start: from_start(index), step: 1, count: 1 })
            }
            Self::Index(index) => Err(format!("index {index} is outside an axis of size {size}")),
            Self::Range { start, stop, step } => {
                let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
                let (first, last) = if step > 0 { (low, high) } else { (high, low) };
                let place = |bound: Option<i64>, default| {
                    bound.map_or(default, |bound| from_start(bound).clamp(low, high))
                };
                let (start, stop) = (place(start, first), place(stop, last));
                let span = ((stop - start) * step.signum()).max(0) as u64;
                Ok(Walk { start, step, count: span.div_ceil(step.unsigned_abs()) as usize })
            }
            Self::Ellipsis => WHOLE.walk(size as usize),
        }
    }
}

impl Slice {
    pub fn of(&self, tensor: &Tensor) -> Result<Tensor, Box<dyn std::error::Error>> {
        let (shape, element) = (tensor.shape(), &tensor.layout().element);
        let mut items = self.items.clone();
        let gap = items.iter().position(|item| *item == Item::Ellipsis);
        items.retain(|item| *item != Item::Ellipsis);
        let missing =
            shape.len().checked_sub(items.len()).ok_or_else(|| format!("it has only the axes {shape:?}"))?;
        let gap = gap.unwrap_or(items.len());
        items.splice(gap..gap, iter::repeat_n(WHOLE, missing));
        let walks: Vec<Walk> =
            items.iter().zip(shape).map(|(item, &size)| item.walk(size)).collect::<Result<_, _>>()?;
        let kept = walks.iter().zip(&items).filter(|(_, item)| !matches!(item, Item::Index(_)));
        let layout = Layout::new(element.clone(), kept.map(|(walk, _)| walk.count).collect())?;
        let mut bytes = Vec::new();
        copy(&tensor.unpacked(), shape, &walks, &mut bytes);
        Ok(Tensor::from_unpacked(layout, bytes.into())?)
    }
}

fn copy(source: &[u8], shape: &[usize], walks: &[Walk], target: &mut Vec<u8>) {
    let Some((walk, inner)) = walks.split_first() else { return target.extend_from_slice(source) };
    let size = source.len() / shape[0].max(1);
    for coordinate in (0..walk.count as i64).map(|i| (walk.start + i * walk.step) as usize) {
        copy(&source[coordinate * size..][..size], &shape[1..], inner, target);
    }
}
