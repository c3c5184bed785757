//! Two-dimensional convolution as deep-learning libraries define it: NCHW, with the filter not flipped.

use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView3, ArrayView4, ArrayViewMut4, Axis, s};

use crate::matmul::matmul;

/// Each pair is for rows, then columns. Strides, dilations and `groups` are at least 1.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    pub stride: [usize; 2],
    pub padding: [usize; 2],
    pub dilation: [usize; 2],
    pub groups: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ConvolutionError {
    #[error("the input has {found} channels, but {groups} group(s) of these filters take {each} each")]
    Channels { found: usize, groups: usize, each: usize },
    #[error("{filters} filters cannot be split into {groups} groups")]
    Filters { filters: usize, groups: usize },
    #[error("the filter is empty, or larger than the padded input")]
    FilterSize,
}

impl Convolution {
    /// `input` is `[batch, channels, height, width]` and `filters` is `[count, channels / groups, rows,
    /// columns]`.
    pub fn output_shape(
        &self,
        input: [usize; 4],
        filters: [usize; 4],
    ) -> Result<[usize; 4], ConvolutionError> {
        let groups = self.groups;
        if filters[1].checked_mul(groups) != Some(input[1]) {
            return Err(ConvolutionError::Channels { found: input[1], groups, each: filters[1] });
        } else if !filters[0].is_multiple_of(groups) {
            return Err(ConvolutionError::Filters { filters: filters[0], groups });
        }
        let size = |axis: usize| {
            let reach = filters[axis + 2].checked_sub(1)?.checked_mul(self.dilation[axis])? + 1;
            Some((input[axis + 2] + 2 * self.padding[axis]).checked_sub(reach)? / self.stride[axis] + 1)
        };
        let (height, width) = size(0).zip(size(1)).ok_or(ConvolutionError::FilterSize)?;
        Ok([input[0], filters[0], height, width])
    }

    /// Adds the convolution to `out`, which has the [`Convolution::output_shape`].
    pub fn apply(&self, input: ArrayView4<f64>, filters: ArrayView4<f64>, mut out: ArrayViewMut4<f64>) {
        let (count, channels, rows, columns) = filters.dim();
        if out.is_empty() || filters.is_empty() {
            return;
        }
        let weights = filters.to_shape((count, channels * rows * columns)).expect("the sizes are equal");
        let (each, width) = (count / self.groups, out.dim().3);
        out.outer_iter_mut().into_par_iter().zip(input.outer_iter()).for_each(|(mut out, image)| {
            out.axis_iter_mut(Axis(1)).into_par_iter().enumerate().for_each(|(y, mut line)| {
                for (group, line) in line.axis_chunks_iter_mut(Axis(0), each).enumerate() {
                    let image = image.slice(s![group * channels..(group + 1) * channels, .., ..]);
                    let patches = self.patches(image, [rows, columns], y, width);
                    matmul(weights.slice(s![group * each..(group + 1) * each, ..]), patches.view(), line);
                }
            });
        });
    }

    /// What the filter covers at each position of output row `y`, one column for each position.
    fn patches(
        &self,
        image: ArrayView3<f64>,
        [rows, columns]: [usize; 2],
        y: usize,
        width: usize,
    ) -> Array2<f64> {
        // Positions in the padding wrap round to huge numbers, which are out of range too.
        let source = |axis: usize, position: usize, tap: usize| {
            (position * self.stride[axis] + tap * self.dilation[axis]).wrapping_sub(self.padding[axis])
        };
        let mut patches = Array2::zeros((image.dim().0 * rows * columns, width));
        for (tap, mut values) in patches.rows_mut().into_iter().enumerate() {
            let (channel, row) = (tap / (rows * columns), source(0, y, tap / columns % rows));
            if row < image.dim().1 {
                let (line, column) = (image.slice(s![channel, row, ..]), tap % columns);
                for (x, value) in values.iter_mut().enumerate() {
                    *value = line.get(source(1, x, column)).copied().unwrap_or(0.0);
                }
            }
        }
        patches
    }
}
