use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{mismatches, oracle, vector};
use crate::array::{Class, Dtype, Tensor};
use crate::compare::{Before, Column, Expectation, PartExpectation, Weakness};
use crate::tolerance::{Atol, Rule, Tolerance, Unordered};

/// A buffer's elements as bits, and how they are to be compared.
#[derive(Clone, Debug)]
struct Sample {
    dtype: Dtype,
    actual: Vec<u64>,
    golden: Vec<u64>,
    tolerance: Tolerance,
    mask: Option<Vec<u8>>,
}

impl Sample {
    fn tensor(&self, bits: &[u64]) -> Tensor {
        let bytes =
            bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(self.dtype.unpacked_size()));
        vector(self.dtype, &bytes.collect::<Vec<u8>>())
    }

    fn expectation(&self) -> Expectation {
        let part = PartExpectation {
            tolerance: self.tolerance.clone(),
            mask: self.mask.as_ref().map(|mask| vector(Dtype::Bool, mask)),
        };
        Expectation { golden: self.tensor(&self.golden), parts: vec![part], unordered: None }
    }

    fn compared(&self) -> impl Iterator<Item = usize> {
        (0..self.golden.len()).filter(|&index| self.mask.as_ref().is_none_or(|mask| mask[index] != 0))
    }

    fn matches(&self, index: usize, actual: u64) -> bool {
        oracle::matches(self.dtype, &self.tolerance, index, actual, self.golden[index])
    }
}

/// Limits that are round, extreme, or within a few roundings of what the first pair needs.
fn limit(needed: f64) -> impl Strategy<Value = f64> {
    let near = (0u64..5).prop_map(move |step| f64::from_bits((needed.to_bits() + step).saturating_sub(2)));
    let fixed =
        prop::sample::select(vec![0.0, 0.0, 5e-324, 1e-6, 0.1, 0.5, 1.0, 2.0, 100.0, 1e19, 1e300, f64::MAX]);
    prop_oneof![near, fixed].prop_map(|limit| if limit.is_finite() && limit > 0.0 { limit } else { 0.0 })
}

fn samples(widest: usize, longest: usize) -> impl Strategy<Value = Sample> {
    let dtypes: Vec<Dtype> =
        Dtype::all().filter(|dtype| dtype.class() != Class::Complex && dtype.bits() <= widest).collect();
    let pairs = prop::sample::select(dtypes).prop_flat_map(move |dtype| {
        let all = u64::MAX >> (64 - dtype.bits());
        let infinity = dtype
            .minifloat()
            .map_or(if dtype.bits() == 32 { 0xff << 23 } else { 0x7ff << 52 }, |f| f.overflow.into());
        let bits = prop_oneof![
            any::<u64>(),
            prop::sample::select(vec![0, 1, all / 2, all / 2 + 1, all, infinity, all / 4])
        ];
        let error = prop_oneof![Just(0), -3i64..4, -300i64..300, any::<i64>(), Just((all / 2 + 1) as i64)];
        let pair = (bits, error)
            .prop_map(move |(golden, error)| (golden.wrapping_add_signed(error) & all, golden & all));
        (Just(dtype), prop::collection::vec(pair, 1..=longest))
    });
    pairs.prop_flat_map(|(dtype, pairs)| {
        let (actual, golden): (Vec<u64>, Vec<u64>) = pairs.into_iter().unzip();
        let (len, plain) = (golden.len(), Sample { dtype, actual, golden, tolerance: Tolerance::default(), mask: None });
        let [first, wanted] = [&plain.actual, &plain.golden].map(|bits| Column::of(&plain.tensor(bits), 0).get(0));
        let gap = first.difference(wanted).abs();
        let each = prop::collection::vec(limit(gap), len).prop_map(|atols| Atol::PerElement(vector(Dtype::F64, &atols)));
        let atol = prop_oneof![3 => limit(gap).prop_map(Atol::Uniform), 1 => each].boxed();
        let ulp = prop::sample::select(vec![0, 1, 2, 100, 1 << 53, 1 << 63, u64::MAX]);
        let rule = prop_oneof![
            1 => Just(Rule::Exact),
            1 => Just(Rule::Bits),
            5 => (atol.clone(), limit(gap / wanted.value().abs())).prop_map(|(atol, rtol)| Rule::Close { atol, rtol }),
            2 => (ulp, prop::option::of(atol)).prop_map(|(ulp, atol)| Rule::Ulp { ulp, atol }),
        ];
        let mask = prop::option::weighted(0.3, prop::collection::vec(0u8..3, len));
        (rule, prop::bool::weighted(0.2), mask).prop_map(move |(rule, flush_denormals, mask)| {
            Sample { tolerance: Tolerance { rule, flush_denormals }, mask, ..plain.clone() }
        })
    })
}

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn verdicts_and_counts_are_those_of_exact_arithmetic(sample in samples(64, 6)) {
        let wrong: Vec<usize> = sample.compared().filter(|&index| !sample.matches(index, sample.actual[index])).collect();
        let (expectation, actual) = (sample.expectation(), sample.tensor(&sample.actual));
        prop_assert_eq!(expectation.accepts(&actual), wrong.is_empty());
        let found = mismatches(expectation.compare(&actual, None)).pop();
        prop_assert_eq!(found.map(|found| (found.count as usize, found.first.at[0])), wrong.first().map(|&first| (wrong.len(), first)));
    }

    #[test]
    fn no_element_of_poison_passes(sample in samples(64, 6), unordered: bool) {
        let expectation = Expectation { unordered: unordered.then_some(Unordered::All), ..sample.expectation() };
        let Some(poison) = expectation.poison() else {
            let is_hopeless = unordered || !matches!(sample.tolerance.rule, Rule::Exact | Rule::Bits);
            prop_assert!(is_hopeless && (sample.dtype.class() != Class::Float || sample.dtype.bits() == 4 || unordered));
            return Ok(());
        };
        let layout = expectation.golden.layout();
        let poisoned = Tensor::new(layout.clone(), poison.to_bytes(layout.byte_len())).unwrap();
        let column = Column::of(&poisoned, 0);
        prop_assert!(sample.compared().all(|index| !sample.matches(index, column.get(index).bits[0])));
        let unwritten = mismatches(expectation.compare(&poisoned, Some(Before::Poison(&poison)))).pop().map_or(0, |found| found.unwritten);
        prop_assert_eq!(unwritten as usize, sample.compared().count());
    }

    #[test]
    fn an_unordered_pass_is_a_true_pairing_and_any_order_of_the_golden_passes(sample in samples(64, 4), turn in 0usize..4) {
        let expectation = Expectation { unordered: Some(Unordered::All), ..sample.expectation() };
        let places: Vec<usize> = sample.compared().collect();
        let pairs_up = itertools::Itertools::permutations(places.iter(), places.len())
            .any(|order| order.iter().zip(&places).all(|(&&from, &to)| sample.matches(to, sample.actual[from])));
        prop_assert!(pairs_up || !expectation.accepts(&sample.tensor(&sample.actual)));
        let mut turned = sample.actual.clone();
        for (at, &place) in places.iter().enumerate() {
            turned[place] = sample.golden[places[(at + turn) % places.len()]];
        }
        prop_assert!(expectation.accepts(&sample.tensor(&turned)));
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn weak_means_that_some_constant_passes_unlike_the_golden(sample in samples(8, 4)) {
        let exact = Sample { tolerance: Tolerance { rule: Rule::Exact, flush_denormals: false }, ..sample.clone() };
        let passes = |sample: &Sample, value| sample.compared().all(|index| sample.matches(index, value));
        let any_constant = |sample: &Sample| (0..1 << sample.dtype.bits()).any(|value| passes(sample, value));
        let expected = match sample.expectation().weakness(None) {
            Some(Weakness::NothingCompared) => sample.compared().count() == 0,
            Some(Weakness::Zeros { .. }) => passes(&sample, 0) && !passes(&exact, 0),
            Some(_) => any_constant(&sample) && !any_constant(&exact),
            None => (!passes(&sample, 0) || passes(&exact, 0)) && (!any_constant(&sample) || any_constant(&exact)),
        };
        prop_assert!(expected, "{:?}", sample.expectation().weakness(None));
    }
}
