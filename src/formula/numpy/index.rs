//! Indexing, to read and to write. Slices give views. Index arrays and masks give an array of offsets.

use std::slice;

use super::{Binary, assignable, by_parts, promote, select, to_array};
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, CHUNK, Memory, Reader, Update, View, kernels as k};
use crate::formula::error::{Result, fail, unsupported};
use crate::formula::limits;
use crate::formula::value::Value;

enum Selection {
    Element(isize),
    View(View),
    Offsets(Array),
}

enum Item {
    Integer(i64),
    Slice([Option<i64>; 3]),
    NewAxis,
    Ellipsis,
    Indices(Array),
    Mask(Array),
}

impl Item {
    fn parse(value: &Value) -> Result<Self> {
        let array = match value {
            Value::None => return Ok(Self::NewAxis),
            Value::Ellipsis => return Ok(Self::Ellipsis),
            Value::Slice(bounds) => return Ok(Self::Slice(*bounds)),
            Value::Int(_) | Value::Float(_) | Value::Text(_) => return value.index().map(Self::Integer),
            Value::List(items) if items.values.is_empty() => to_array(value, Some(Dtype::I64))?,
            _ => value.array()?,
        };
        match array.dtype.class() {
            Class::Bool => Ok(Self::Mask(array)),
            Class::Float | Class::Complex => Err(value.expected("integers or booleans as an index")),
            _ if array.rank() == 0 => value.index().map(Self::Integer),
            _ => Ok(Self::Indices(array)),
        }
    }

    /// How many of the array's axes it takes.
    fn rank(&self) -> usize {
        match self {
            Self::NewAxis | Self::Ellipsis => 0,
            Self::Mask(mask) => mask.rank(),
            _ => 1,
        }
    }
}

pub fn position(index: i128, size: usize) -> Result<isize> {
    if !(-(size as i128)..size as i128).contains(&index) {
        fail!("the index {index} is out of bounds for an axis of size {size}");
    }
    Ok(if index < 0 { index + size as i128 } else { index } as isize)
}

/// The first position, the step and the length that a slice takes from `size` elements.
pub fn slice_range([start, stop, step]: [Option<i64>; 3], size: usize) -> Result<(isize, isize, usize)> {
    let size = size as i64;
    let step = step.unwrap_or(1).clamp(-size - 1, size + 1);
    let (lowest, highest) = match step {
        0 => fail!("a slice's step cannot be zero"),
        1.. => (0, size),
        _ => (-1, size - 1),
    };
    let bound = |bound: i64| if bound < 0 { bound + size } else { bound }.clamp(lowest, highest);
    let (first, last) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
    let (start, stop) = (start.map_or(first, bound), stop.map_or(last, bound));
    let len = (((stop - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
    Ok((if len == 0 { 0 } else { start as isize }, if len > 1 { step as isize } else { 1 }, len as usize))
}

/// Checks indices into an axis, and gives their offsets along it.
fn index_offsets(indices: &Array, size: usize, stride: isize) -> Result<Array> {
    if !indices.dtype.is_integer() {
        return Err(Value::Array(indices.clone()).expected("integers as indices"));
    } else if indices.count() > 0 {
        let (lowest, highest) = indices.extremes()?;
        position(lowest, size).and(position(highest, size))?;
        if lowest >= 0 && stride == 1 {
            return indices.cast(Dtype::I64);
        }
    }
    Array::map(k::INDEX_OFFSET, Dtype::I64, &[indices, &Array::int(size as i64), &Array::int(stride as i64)])
}

/// The elements of a real array where a mask of its shape is true.
pub fn compress(values: &Array, mask: &Array) -> Result<Array> {
    let count = mask.cast(Dtype::I64)?.total(Binary::Add)?.word_at(0)? as usize;
    let (node, mut memory) = (values.node(mask.shape())?, Memory::zeroed(count * 8)?);
    let (mut reader, mut rest, mut kept) =
        (Reader::new(&node, mask.count()), memory.values_mut(), [0; CHUNK]);
    mask.for_chunks(|start, mask| {
        let mut len = 0;
        // Writing every word avoids a branch that random masks would mispredict.
        for (&word, &is_kept) in reader.read(start, mask.len()).iter().zip(&*mask) {
            kept[len] = word;
            len += is_kept as usize;
        }
        if let Some(next) = rest.split_off_mut(..len) {
            next.copy_from_slice(&kept[..len]);
        }
    })?;
    Array::from_words(values.dtype, &[count], memory)
}

/// The positions along each axis of the elements that are not zero.
pub fn nonzero(array: &Array) -> Result<Vec<Array>> {
    let mask = array.cast(Dtype::Bool)?;
    let along = |axis| {
        let axes = mask.shape().iter().enumerate().map(|(index, &size)| (size, isize::from(index == axis)));
        compress(&Array::offsets(&View::from_axes(axes, 0))?, &mask)
    };
    (0..mask.rank()).map(along).collect()
}

fn index_items(index: &Value) -> &[Value] {
    if let Value::Tuple(items) = index { &items.values } else { slice::from_ref(index) }
}

/// The offset of the element, if the index is one integer for each axis.
#[inline]
fn element(view: &View, index: &Value) -> Result<Option<isize>> {
    let (values, mut offset) = (index_items(index), view.offset);
    if values.len() != view.shape.len() {
        return Ok(None);
    }
    for (value, (size, stride)) in values.iter().zip(view.axes()) {
        let index = match value {
            Value::Int(index) => *index,
            Value::Array(array) if array.rank() == 0 && array.dtype.is_integer() => value.integer()?,
            _ => return Ok(None),
        };
        offset += position(index, size)? * stride;
    }
    Ok(Some(offset))
}

fn resolve(view: &View, index: &Value) -> Result<Selection> {
    if let Some(offset) = element(view, index)? {
        return Ok(Selection::Element(offset));
    }
    let values = index_items(index);
    let mut items = values.iter().map(Item::parse).collect::<Result<Vec<_>>>()?;
    let (rank, taken) = (view.shape.len(), items.iter().map(Item::rank).sum::<usize>());
    match items.iter().filter(|item| matches!(item, Item::Ellipsis)).count() {
        _ if taken > rank => fail!("{taken} indices are too many for an array of shape {:?}", view.shape),
        0 => items.push(Item::Ellipsis),
        1 => {}
        _ => fail!("an index can hold only one `...`"),
    }
    // `rest` has the axes that slices keep, and `picked` the offsets that each index array adds.
    let (mut axes, mut rest, mut picked) = (view.axes(), View::from_axes([], view.offset), Vec::new());
    let mut places = Vec::new();
    for (number, item) in items.iter().enumerate() {
        let own = View::from_axes(axes.by_ref().take(item.rank()), 0);
        let (size, stride) = own.axes().next().unwrap_or_default();
        match item {
            Item::NewAxis => rest.push(1, 0),
            Item::Ellipsis => {
                axes.by_ref().take(rank - taken).for_each(|(size, stride)| rest.push(size, stride))
            }
            Item::Slice(bounds) => {
                let (start, step, len) = slice_range(*bounds, size)?;
                rest.offset += start * stride;
                rest.push(len, step * stride);
            }
            Item::Integer(index) => rest.offset += position((*index).into(), size)? * stride,
            Item::Indices(indices) => picked.push(index_offsets(indices, size, stride)?),
            Item::Mask(mask) if mask.shape() == own.shape => {
                picked.push(compress(&Array::offsets(&own)?, mask)?)
            }
            Item::Mask(mask) => {
                fail!("a mask of shape {:?} cannot index axes of {:?}", mask.shape(), own.shape)
            }
        }
        if matches!(item, Item::Integer(_) | Item::Indices(_) | Item::Mask(_)) {
            places.push((number, rest.shape.len()));
        }
    }
    limits::check_shape(&rest.shape)?;
    let Some((first, others)) = picked.split_first() else {
        return Ok(Selection::View(rest));
    };
    let offsets = others.iter().try_fold(first.clone(), |sum, offsets| sum.with(Binary::Add, offsets))?;
    if rest.shape.is_empty() {
        return offsets.with(Binary::Add, &Array::int(rest.offset as i64)).map(Selection::Offsets);
    }
    // The axes of the index arrays stand in their place if those are neighbours, and otherwise first.
    let at = if places.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1) { places[0].1 } else { 0 };
    let offsets = offsets.reshape(&[offsets.shape(), &vec![1; rest.shape.len() - at]].concat())?;
    let added = offsets.rank() + at - rest.shape.len();
    rest.shape.splice(at..at, vec![1; added]);
    rest.strides.splice(at..at, vec![0; added]);
    offsets.with(Binary::Add, &Array::offsets(&rest)?).map(Selection::Offsets)
}

pub fn get(array: &Array, index: &Value) -> Result<Array> {
    match resolve(&array.view, index)? {
        Selection::View(view) => Ok(array.viewed(view)),
        _ if array.is_complex() => by_parts(slice::from_ref(array), |parts| get(&parts[0], index)),
        Selection::Element(offset) => Ok(Array::scalar(array.dtype, array.word_at(offset)?)),
        Selection::Offsets(offsets) => array.gather(&offsets),
    }
}

pub fn set(array: &Array, index: &Value, value: &Value) -> Result<()> {
    if let Value::Array(scalar) = value
        && let Some(word) = scalar.as_word().filter(|_| scalar.dtype == array.dtype)
        && let Some(offset) = element(&array.view, index)?
    {
        return array.set_word(offset, word);
    }
    let convert = |rank| assignable(value, array.dtype, rank);
    if array.is_complex() {
        let value = to_array(value, Some(array.dtype))?.copy()?;
        return array
            .parts()
            .iter()
            .zip(value.parts())
            .try_for_each(|(part, value)| set(part, index, &value.into()));
    } else if let Value::Array(mask) = index
        && (mask.dtype, mask.shape()) == (Dtype::Bool, array.shape())
        && value.is_scalar()
    {
        return array.assign(&select(mask, &convert(0)?, array)?);
    }
    match resolve(&array.view, index)? {
        Selection::Element(offset) if value.is_scalar() => {
            let value = convert(0)?;
            array.set_word(offset, value.word_at(value.view.offset)?)
        }
        Selection::Element(_) => Err(value.expected("one value for one element")),
        Selection::View(view) => {
            let value = convert(view.shape.len())?;
            array.viewed(view).assign(&value)
        }
        Selection::Offsets(offsets) => array.scatter(&offsets, &convert(offsets.rank())?, Update::Replace),
    }
}

/// `np.add.at` and its kin: an element that is named several times is updated several times.
pub fn update_at(operation: Binary, array: &Array, index: &Value, value: &Value) -> Result<()> {
    let values = value.array()?;
    let common = promote(array.dtype, values.dtype);
    if array.is_complex() && matches!(operation, Binary::Add | Binary::Subtract) {
        let mut parts = array.parts().into_iter().zip(values.cast(array.dtype)?.copy()?.parts());
        return parts.try_for_each(|(part, values)| update_at(operation, &part, index, &values.into()));
    }
    let offsets = match resolve(&array.view, index)? {
        Selection::Element(offset) => Array::int(offset as i64),
        Selection::View(view) => Array::offsets(&view)?,
        Selection::Offsets(offsets) => offsets,
    };
    let dtype = array.dtype;
    // NumPy works in the common dtype and casts each result back.
    let working = match dtype.class() {
        Class::Float => common,
        _ if values.dtype.is_integer() && dtype.is_integer() && !common.is_integer() && value.is_weak() => {
            dtype
        }
        _ if common.is_integer() || common == Dtype::Bool => common,
        _ => return Err(unsupported(format!("`at` with {} values in an array of {dtype}", values.dtype))),
    };
    let op = operation.op(working)?;
    let update = match operation {
        Binary::Add if dtype.is_integer() && !dtype.is_packed() => Update::AddIntegers,
        _ => Update::Combine(op.kernel.fitted(dtype)),
    };
    array.scatter(&offsets, &values.cast(working)?, update)
}
