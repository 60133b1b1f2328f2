//! Correlates one query with sixteen models at a time, one model in each SIMD lane.
//!
//! The two Fourier axes are small matrix products. Splitting them by sine and cosine and by even and
//! odd order leaves a quarter of the circle to compute, which beats an FFT at these sizes.

use std::borrow::Borrow;
use std::f64::consts::PI;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::plan::{cell_angles, combine};
use super::spectrum::hands;
use super::{Block, CorrelationPlan, Hand, Peak, Spectrum};
use crate::simd::{LANES, Lanes, weighted_sums};

/// The query's orders that one pass over a model's channels serves.
const ROWS: usize = 5;

/// Up to [`Batch::CAPACITY`] spectra of one shape, interleaved for a [`Correlator`].
#[derive(Clone, Default)]
pub struct Batch {
    values: Vec<Lanes>,
    len: usize,
}

impl Batch {
    /// How many spectra a batch holds.
    pub const CAPACITY: usize = LANES;

    /// Interleaves the spectra into as many batches as they need.
    pub fn of(spectra: impl IntoIterator<Item = impl Borrow<Spectrum>>) -> Vec<Self> {
        let mut batches: Vec<Self> = Vec::new();
        for (index, spectrum) in spectra.into_iter().enumerate() {
            let spectrum = spectrum.borrow();
            if index % LANES == 0 {
                batches.push(Self { values: vec![Lanes::default(); spectrum.values().len()], len: 0 });
            }
            let batch = &mut batches[index / LANES];
            assert_eq!(batch.values.len(), spectrum.values().len());
            for (lanes, &value) in batch.values.iter_mut().zip(spectrum.values()) {
                lanes.0[index % LANES] = value;
            }
            batch.len += 1;
        }
        batches
    }
}

/// One query, prepared for correlation with many models, and the scratch space for it.
pub struct Correlator<'a> {
    plan: &'a CorrelationPlan,
    level: Level,
    blocks: Vec<Block>,
    /// By degree, then group of `ROWS` orders, then channel.
    query: Vec<[f32; ROWS]>,
    circle: Circle,
    /// Per hand: each degree's outer products, then one zero.
    products: [Vec<Lanes>; 2],
    terms: Vec<[Lanes; 4]>,
    /// For one β and `m`: the coefficients over γ of `cos mα`, then those of `sin mα`.
    series: Vec<Lanes>,
    /// For one β and each γ: the coefficients over α.
    rows: Vec<Lanes>,
}

/// The sines and cosines of a quarter of the circle, for a series laid out as [`slot`] says.
struct Circle {
    /// How many angles a pass serves: 3, 5 or 6.
    width: usize,
    /// By group of angles, then slot, then angle.
    table: Vec<f32>,
}

/// A series holds the cosines of even order, of odd order, then the sines of even and of odd order.
#[inline(always)]
fn slot(orders: usize, order: usize, sine: bool) -> usize {
    let place = order / 2 + order % 2 * orders.div_ceil(2);
    if sine { orders - 1 + place } else { place }
}

impl Circle {
    fn new(orders: usize, bandwidth: usize) -> Self {
        let angles = bandwidth / 2 + 1;
        // A pass costs the same however many of its angles are padding, and a narrow one more for each.
        let cost = |&width: &usize| angles.next_multiple_of(width) * if width == 3 { 8 } else { 7 };
        let width = [5, 6, 3].into_iter().min_by_key(cost).expect("there are three");
        let slots = 2 * orders - 1;
        let mut table = vec![0.0; angles.next_multiple_of(width) * slots];
        for angle in 0..angles {
            for order in 0..orders {
                let (sin, cos) = (PI * (order * angle) as f64 / bandwidth as f64).sin_cos();
                let at = |slot: usize| (angle / width * slots + slot) * width + angle % width;
                table[at(slot(orders, order, false))] = cos as f32;
                if order > 0 {
                    table[at(slot(orders, order, true))] = sin as f32;
                }
            }
        }
        Self { width, table }
    }
}

/// The sizes that the loops run over. Kernels inline them, so constant ones unroll.
#[derive(Clone, Copy)]
struct Sizes {
    orders: usize,
    bandwidth: usize,
}

/// A series' four partial sums at the angle `step`, which give its value at four angles.
struct Quarter<S: Simd> {
    step: usize,
    /// The cosines' sum at `step`, and at half a turn from there.
    cosines: [f32x16<S>; 2],
    /// The same for the sines.
    sines: [f32x16<S>; 2],
}

impl<S: Simd> Quarter<S> {
    #[inline(always)]
    fn values(&self, bandwidth: usize) -> [(usize, f32x16<S>); 4] {
        let Self { step, cosines, sines } = *self;
        [
            (step, cosines[0] + sines[0]),
            (if step == 0 { 0 } else { 2 * bandwidth - step }, cosines[0] - sines[0]),
            (bandwidth + step, cosines[1] + sines[1]),
            (bandwidth - step, cosines[1] - sines[1]),
        ]
    }

    #[inline(always)]
    fn highest(&self) -> f32x16<S> {
        (self.cosines[0] + self.sines[0].abs()).max(self.cosines[1] + self.sines[1].abs())
    }
}

/// Evaluates a Fourier series round the circle.
#[inline(always)]
fn evaluate<S: Simd, const J: usize>(
    simd: S,
    sizes: Sizes,
    table: &[[f32; J]],
    series: &[Lanes],
    mut emit: impl FnMut(Quarter<S>),
) {
    let Sizes { orders, bandwidth } = sizes;
    let ends = [0, orders.div_ceil(2), orders, orders - 1 + orders.div_ceil(2), 2 * orders - 1];
    let series = &series[..ends[4]];
    for group in 0..(bandwidth / 2 + 1).div_ceil(J) {
        let table = &table[group * ends[4]..][..ends[4]];
        let even_cosines = weighted_sums(simd, &series[..ends[1]], &table[..ends[1]]);
        let odd_cosines = weighted_sums(simd, &series[ends[1]..ends[2]], &table[ends[1]..ends[2]]);
        let even_sines = weighted_sums(simd, &series[ends[2]..ends[3]], &table[ends[2]..ends[3]]);
        let odd_sines = weighted_sums(simd, &series[ends[3]..], &table[ends[3]..]);
        for j in 0..J {
            if group * J + j <= bandwidth / 2 {
                emit(Quarter {
                    step: group * J + j,
                    cosines: [even_cosines[j] + odd_cosines[j], even_cosines[j] - odd_cosines[j]],
                    sines: [even_sines[j] + odd_sines[j], even_sines[j] - odd_sines[j]],
                });
            }
        }
    }
}

/// The highest value in each lane, and its cell if that was asked for.
#[derive(Clone, Copy)]
struct Highest {
    heights: [f32; LANES],
    cells: [f32; LANES],
}

impl<'a> Correlator<'a> {
    /// Prepares a query whose degrees are those of the plan.
    pub fn new(plan: &'a CorrelationPlan, query: &Spectrum) -> Self {
        let slots = 2 * plan.orders - 1;
        let products = query.blocks().iter().map(|block| block.orders().pow(2)).sum::<usize>() + 1;
        let mut correlator = Self {
            plan,
            level: Level::new(),
            blocks: query.blocks().to_vec(),
            query: Vec::new(),
            circle: Circle::new(plan.orders, plan.bandwidth),
            products: [vec![Lanes::default(); products], vec![Lanes::default(); products]],
            terms: vec![[Lanes::default(); 4]; plan.terms.len()],
            series: vec![Lanes::default(); 2 * slots],
            rows: vec![Lanes::default(); 2 * plan.bandwidth * slots],
        };
        correlator.set_query(query);
        correlator
    }

    /// Changes to another query of the same shape, keeping the scratch space.
    pub fn set_query(&mut self, query: &Spectrum) {
        assert_eq!(self.blocks, query.blocks());
        self.query.clear();
        for (block, values) in query.degrees() {
            for rows in values.chunks(ROWS * block.channels) {
                let value =
                    |row: usize, channel: usize| rows.get(row * block.channels + channel).copied().unwrap_or(0.0);
                self.query.extend((0..block.channels).map(|channel| std::array::from_fn(|row| value(row, channel))));
            }
        }
    }

    /// Each model's highest correlation on the grid, of either hand.
    pub fn heights(&mut self, batch: &Batch) -> impl Iterator<Item = f32> + use<> {
        let [same, mirrored] = self.run::<false>(batch);
        (0..batch.len).map(move |lane| same.heights[lane].max(mirrored.heights[lane]))
    }

    /// Each model's highest cell of the grid, for each hand that the spectra tell apart.
    pub fn peaks(&mut self, batch: &Batch) -> impl Iterator<Item = Vec<Peak>> + use<> {
        let highest = self.run::<true>(batch);
        let (bandwidth, hands) = (self.plan.bandwidth, hands(&self.blocks));
        (0..batch.len).map(move |lane| {
            let peak = |(&hand, highest): (&Hand, &Highest)| Peak {
                height: highest.heights[lane],
                rotation: cell_angles(bandwidth, highest.cells[lane] as usize).rotation(),
                hand,
            };
            hands.iter().zip(&highest).map(peak).collect()
        })
    }

    fn run<const LOCATE: bool>(&mut self, batch: &Batch) -> [Highest; 2] {
        let mut highest = [Highest { heights: [f32::NEG_INFINITY; LANES], cells: [0.0; LANES] }; 2];
        self.multiply(batch);
        let sizes = Sizes { orders: self.plan.orders, bandwidth: self.plan.bandwidth };
        for hand in 0..hands(&self.blocks).len() {
            self.gather_terms(hand);
            // At the small sizes that searches use, loop overhead would cost as much as the sums.
            macro_rules! transform {
                ($width:literal, $sizes:expr) => {
                    dispatch!(self.level, simd => self.transform::<_, $width, LOCATE>(simd, $sizes))
                };
            }
            highest[hand] = match (LOCATE, sizes.orders, sizes.bandwidth, self.circle.width) {
                (false, 5, 5, 3) => transform!(3, Sizes { orders: 5, bandwidth: 5 }),
                (false, 9, 9, 5) => transform!(5, Sizes { orders: 9, bandwidth: 9 }),
                (false, 3, 4, 3) => transform!(3, Sizes { orders: 3, bandwidth: 4 }),
                (false, 6, 8, 5) => transform!(5, Sizes { orders: 6, bandwidth: 8 }),
                (.., 3) => transform!(3, sizes),
                (.., 5) => transform!(5, sizes),
                _ => transform!(6, sizes),
            };
        }
        highest
    }

    /// Sums the channels' outer products. The hands differ only in the sign of the flipped channels.
    fn multiply(&mut self, batch: &Batch) {
        let both = hands(&self.blocks).len() == 2;
        let (blocks, [same, mirrored]) = (&self.blocks, &mut self.products);
        let (mut queries, mut models, mut start) = (self.query.as_slice(), batch.values.as_slice(), 0);
        dispatch!(self.level, simd => for block in blocks {
            let (size, kept) = (block.orders(), block.kept());
            for first in (0..size).step_by(ROWS) {
                let query = &queries[..block.channels];
                queries = &queries[block.channels..];
                for (column, model) in models[..block.size()].chunks_exact(block.channels).enumerate() {
                    let at = start + column * size + first;
                    let even = weighted_sums(simd, &model[..kept], query);
                    let odd = weighted_sums(simd, &model[kept..], &query[kept..]);
                    for row in 0..ROWS {
                        if first + row < size {
                            same[at + row].store(even[row] + odd[row]);
                            if both {
                                mirrored[at + row].store(even[row] - odd[row]);
                            }
                        }
                    }
                }
            }
            models = &models[block.size()..];
            start += size * size;
        });
    }

    fn gather_terms(&mut self, hand: usize) {
        let (products, terms, places) = (&self.products[hand], &mut self.terms, &self.plan.terms);
        dispatch!(self.level, simd => for (term, place) in terms.iter_mut().zip(places) {
            let [cc, cs, sc, ss] = place.products;
            let four = [products[cc].load(simd), products[cs].load(simd), products[sc].load(simd), products[ss].load(simd)];
            for (lanes, value) in term.iter_mut().zip(combine(four)) {
                lanes.store(value);
            }
        });
    }

    #[inline(always)]
    fn transform<S: Simd, const J: usize, const LOCATE: bool>(&mut self, simd: S, sizes: Sizes) -> Highest {
        let Sizes { orders, bandwidth } = sizes;
        let (side, slots) = (2 * bandwidth, 2 * orders - 1);
        let table = self.circle.table.as_chunks::<J>().0;
        let rows = &mut self.rows[..side * slots];
        let (of_cosine, of_sine) = self.series[..2 * slots].split_at_mut(slots);
        let zero = f32x16::splat(simd, 0.0);
        let (mut heights, mut cells) = (f32x16::splat(simd, f32::NEG_INFINITY), zero);

        for (beta, weights) in self.plan.weights.chunks_exact(self.terms.len()).enumerate() {
            let mut terms = self.terms.iter().zip(weights);
            for m in 0..orders {
                for (n, &depth) in self.plan.depths[m * orders..][..orders].iter().enumerate() {
                    let mut sums = [zero; 4];
                    for (term, weight) in terms.by_ref().take(depth) {
                        for i in 0..4 {
                            sums[i] = term[i].load(simd).mul_add(weight[i / 2], sums[i]);
                        }
                    }
                    of_cosine[slot(orders, n, false)].store(sums[0] + sums[2]);
                    of_sine[slot(orders, n, false)].store(sums[1] + sums[3]);
                    if n > 0 {
                        of_cosine[slot(orders, n, true)].store(sums[1] - sums[3]);
                        of_sine[slot(orders, n, true)].store(sums[2] - sums[0]);
                    }
                }
                for sine in 0..1 + usize::from(m > 0) {
                    let column = slot(orders, m, sine == 1);
                    let series = if sine == 1 { &*of_sine } else { &*of_cosine };
                    evaluate(
                        simd,
                        sizes,
                        table,
                        series,
                        #[inline(always)]
                        |quarter| {
                            for (gamma, value) in quarter.values(bandwidth) {
                                rows[gamma * slots + column].store(value);
                            }
                        },
                    );
                }
            }
            for (gamma, row) in rows.chunks_exact(slots).enumerate() {
                evaluate(
                    simd,
                    sizes,
                    table,
                    row,
                    #[inline(always)]
                    |quarter| {
                        if LOCATE {
                            for (alpha, value) in quarter.values(bandwidth) {
                                let cell = f32x16::splat(simd, ((alpha * side + beta) * side + gamma) as i32 as f32);
                                cells = value.simd_gt(heights).select(cell, cells);
                                heights = heights.max(value);
                            }
                        } else {
                            heights = heights.max(quarter.highest());
                        }
                    },
                );
            }
        }
        Highest { heights: heights.to_array(), cells: cells.to_array() }
    }
}
