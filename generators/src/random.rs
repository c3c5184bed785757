//! Counter-based random numbers: a draw depends only on its stream and its position, so any part of an array
//! can be made alone, on any thread.

use std::collections::HashMap;
use std::sync::LazyLock;

use ndarray::Array1;

/// SplitMix64, read at any position.
#[derive(Clone, Copy, Debug)]
pub struct Stream(pub u64);

const LAYERS: usize = 256;
/// Where the tail of a ziggurat of 256 layers begins, and the area of each layer.
const TAIL_START: f64 = 3.654_152_885_361_009;
const LAYER_AREA: f64 = 4.928_673_233_974_658e-3;

/// The half-width of each layer, from the base up.
static WIDTHS: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| {
    let mut widths = [0.0; LAYERS + 1];
    widths[0] = LAYER_AREA / density(TAIL_START);
    widths[1] = TAIL_START;
    for layer in 1..LAYERS - 1 {
        widths[layer + 1] = (-2.0 * libm::log(LAYER_AREA / widths[layer] + density(widths[layer]))).sqrt();
    }
    widths
});

fn density(x: f64) -> f64 {
    libm::exp(-0.5 * x * x)
}

/// The high 52 bits as a number in [0, 1).
#[inline(always)]
fn fraction(word: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | word >> 12) - 1.0
}

impl Stream {
    #[inline(always)]
    pub fn word(self, position: u64) -> u64 {
        let z = self.0.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// An independent stream.
    #[inline(always)]
    pub fn child(self, number: u64) -> Self {
        Self(self.word(number))
    }

    /// Uniform in [0, 1).
    #[inline(always)]
    pub fn unit(self, position: u64) -> f64 {
        fraction(self.word(position))
    }

    /// Uniform from 0 to `largest`, which is included. The bias is below 2^-32.
    #[inline(always)]
    pub fn up_to(self, position: u64, largest: u64) -> u64 {
        let scale = |word: u64| u128::from(word) * u128::from(largest) + u128::from(word);
        let carry = if largest >> 32 == 0 { 0 } else { scale(self.child(position).word(0)) >> 64 };
        ((scale(self.word(position)) + carry) >> 64) as u64
    }

    /// Standard normal values for the positions from `start` on, by Marsaglia and Tsang's ziggurat.
    pub fn fill_normal(self, start: u64, values: &mut [f64]) {
        let widths = &*WIDTHS;
        for (value, position) in values.iter_mut().zip(start..) {
            let word = self.word(position);
            let (layer, x) = point_in_layer(word, widths);
            *value = if x.abs() < widths[layer + 1] { x } else { normal_near_edge(word, widths) };
        }
    }

    /// `count` different numbers below `population`, in random order. `count` must not exceed `population`.
    pub fn sample(self, population: u64, count: usize) -> Array1<u64> {
        let partner = |index: u64| index + self.up_to(index, population - 1 - index);
        if population / 8 <= count as u64 {
            let mut numbers: Vec<u64> = (0..population).collect();
            (0..count).for_each(|index| numbers.swap(index, partner(index as u64) as usize));
            numbers.truncate(count);
            return numbers.into();
        }
        // The same shuffle, with only the moved numbers in memory.
        let mut moved = HashMap::with_capacity(count);
        let draw = |index: u64| {
            let (here, there) = (moved.get(&index).copied().unwrap_or(index), partner(index));
            moved.insert(there, here).unwrap_or(there)
        };
        (0..count as u64).map(draw).collect()
    }
}

#[inline(always)]
fn point_in_layer(word: u64, widths: &[f64; LAYERS + 1]) -> (usize, f64) {
    let layer = word as usize % LAYERS;
    (layer, (2.0 * fraction(word) - 1.0) * widths[layer])
}

/// Finishes the one draw in seventy whose point may lie outside the curve.
#[cold]
fn normal_near_edge(mut word: u64, widths: &[f64; LAYERS + 1]) -> f64 {
    loop {
        let ((layer, x), more) = (point_in_layer(word, widths), Stream(word));
        if x.abs() < widths[layer + 1] {
            return x;
        } else if layer == 0 {
            return normal_tail(more).copysign(x);
        }
        let (bottom, top) = (density(widths[layer]), density(widths[layer + 1]));
        if bottom + more.unit(0) * (top - bottom) < density(x) {
            return x;
        }
        word = more.word(1);
    }
}

fn normal_tail(mut stream: Stream) -> f64 {
    loop {
        let [x, y] = [0, 1].map(|position| -libm::log(1.0 - stream.unit(position)));
        let beyond = x / TAIL_START;
        if 2.0 * y > beyond * beyond {
            return TAIL_START + beyond;
        }
        stream = stream.child(2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_values_follow_the_distribution_into_the_tails() {
        let mut values = vec![0.0; 1 << 20];
        Stream(7).fill_normal(0, &mut values);
        for bound in [-4.0, -3.7, -3.0, -1.0, -0.1, 0.0, 0.3, 2.0, 3.7, 4.0] {
            let share = 0.5 * libm::erfc(-bound / 2f64.sqrt());
            let expected = share * values.len() as f64;
            let found = values.iter().filter(|&&value| value < bound).count() as f64;
            assert!((found - expected).abs() < 4.0 * (expected * (1.0 - share)).sqrt(), "{bound}: {found}");
        }
    }

    #[test]
    fn a_short_sample_is_the_start_of_the_whole_shuffle() {
        let mut whole = Stream(3).sample(1000, 1000).to_vec();
        assert_eq!(Stream(3).sample(1000, 100).to_vec(), whole[..100]);
        whole.sort_unstable();
        assert!(whole.into_iter().eq(0..1000));
    }
}
