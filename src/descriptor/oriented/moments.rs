//! Gradient-orientation moments of depth images, for sixteen images at a time.
//!
//! Each pixel gives a few *cues*, such as the root of the slope times `exp(-ikψ)` for the gradient's
//! direction ψ. A moment sums one cue over one soft ring, times `exp(-imφ)` for the pixel's bearing φ.
//! Turning the image turns the moment's phase `k + m` times as fast: that is its spin.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rustfft::num_complex::Complex32;

use crate::simd::{LANES, Lanes, weighted_sums};
use crate::views::DepthImage;

/// The side of the images that moments are taken from. They are rendered at twice this.
pub const PIXELS: usize = 48;
/// Slopes below this, per pixel, are rounding and count as flat.
const FLAT: f32 = 0.002;
/// The highest `|m|`.
const BEARINGS: usize = 4;
/// The real harmonics of a ring that have one parity of `m`.
const HARMONICS: usize = BEARINGS + 1;
/// How many pixels are summed at once: their cues fit the first-level cache.
const PATCH: usize = 32;

/// The cues' orders `k`. They are even, so that a slope counts alike whichever way it falls.
const ORDERS: [i32; 3] = [0, 2, 4];
const PLANES: usize = 2 * ORDERS.len() - 1;
/// How many rings there are, and the distance between their middles where the picture's side is at 1.
const RINGS: usize = 5;
const SPACING: f64 = 0.275;

/// One number taken from an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// `k`.
    pub order: i32,
    /// The ring that it is summed over, counted from the middle.
    pub ring: usize,
    /// `m`.
    pub bearing: i32,
}

impl Moment {
    /// How many times its phase turns when the image turns once.
    pub fn spin(self) -> usize {
        (self.order + self.bearing) as usize
    }
}

/// Pixels that lie between the middles of the same two rings. Each stands for its opposite too.
struct Patch {
    inner_ring: usize,
    pixels: Vec<usize>,
    /// By ring, then parity of `m`, then pixel.
    weights: [[Vec<[f32; HARMONICS]>; 2]; 2],
}

/// The moments to take, and their weights.
pub struct MomentBasis {
    pub moments: Vec<Moment>,
    patches: Vec<Patch>,
}

/// Images have a border of one pixel, so that every pixel has neighbours.
const STRIDE: usize = PIXELS + 2;

/// Sixteen images, one in each lane.
pub struct Images(Vec<Lanes>);

impl Images {
    /// How many images it holds.
    pub const CAPACITY: usize = LANES;

    pub fn new() -> Self {
        Self(vec![Lanes::default(); STRIDE * STRIDE])
    }

    /// Puts a view's front and back, at half their size, in this lane and the next.
    pub fn set(&mut self, lane: usize, depth: &DepthImage) {
        for (row, pixels) in self.0[STRIDE..].as_chunks_mut::<STRIDE>().0.iter_mut().take(PIXELS).enumerate() {
            let mut halved = [[0.0; PIXELS]; 2];
            for (side, halved) in halved.iter_mut().enumerate() {
                let (upper, lower) =
                    (depth.row(2 * row)[side].as_chunks::<2>().0, depth.row(2 * row + 1)[side].as_chunks::<2>().0);
                for ((pixel, upper), lower) in halved.iter_mut().zip(upper).zip(lower) {
                    *pixel = 0.25 * ((upper[0] + lower[0]) + (upper[1] + lower[1]));
                }
            }
            let [front, back] = &halved;
            for (column, pixel) in pixels[1..=PIXELS].iter_mut().enumerate() {
                pixel.0[lane..lane + 2].copy_from_slice(&[front[column], back[column]]);
            }
        }
    }

    /// Repeats the outermost pixels in the border, so that a shape cut off there shows no edge.
    fn fill_border(&mut self) {
        for row in self.0.as_chunks_mut::<STRIDE>().0 {
            (row[0], row[STRIDE - 1]) = (row[1], row[PIXELS]);
        }
        self.0.copy_within(STRIDE..2 * STRIDE, 0);
        self.0.copy_within(PIXELS * STRIDE..(PIXELS + 1) * STRIDE, (PIXELS + 1) * STRIDE);
    }

    /// The real and imaginary parts of each cue. The first has no imaginary part.
    #[inline(always)]
    fn cues<S: Simd>(&self, simd: S, pixel: usize) -> [f32x16<S>; PLANES] {
        // Scharr's operator. Plain differences favour the pixel grid's directions, and so lose a turned
        // copy twice as much of its correlation.
        let around = &self.0[pixel - STRIDE - 1..][..2 * STRIDE + 3];
        let across = around[STRIDE + 2].load(simd) - around[STRIDE].load(simd);
        let down = around[2 * STRIDE + 1].load(simd) - around[1].load(simd);
        let falling = around[2 * STRIDE + 2].load(simd) - around[0].load(simd);
        let rising = around[2].load(simd) - around[2 * STRIDE].load(simd);
        let dx = (falling + rising).mul_add(0.1875, across * 0.625);
        let dy = (falling - rising).mul_add(0.1875, down * 0.625);
        let square = dx.mul_add(dx, dy * dy);
        let strength = square.sqrt().mul_sub(0.5, FLAT).max(f32x16::splat(simd, 0.0)).sqrt();
        let inverse = (square + 1e-18).recip();
        let (cos, sin) = (dx.mul_sub(dx, dy * dy) * inverse, dx * dy * -2.0 * inverse);
        let (real, imaginary) = (strength * cos, strength * sin);
        [strength, real, imaginary, real.mul_sub(cos, imaginary * sin), real * sin * 2.0]
    }
}

/// What the descriptor sees at one pixel.
#[derive(Clone, Copy, Debug)]
pub struct Pixel {
    /// As in a [`DepthImage`].
    pub nearness: f32,
    /// The gradient's direction, from 0 to π, unless the pixel is flat.
    pub orientation: Option<f32>,
}

/// What the descriptor sees of a view, row by row: each pixel of the front and of the back.
pub fn pixels(depth: &DepthImage) -> Vec<[Pixel; 2]> {
    let mut images = Images::new();
    images.set(0, depth);
    images.fill_border();
    let pixel = |index: usize| {
        let at = (index / PIXELS + 1) * STRIDE + index % PIXELS + 1;
        let cues = dispatch!(Level::new(), simd => images.cues(simd, at).map(|cue| cue.to_array()));
        [0, 1].map(|lane| {
            let doubled = (-cues[2][lane]).atan2(cues[1][lane]).rem_euclid(std::f32::consts::TAU);
            Pixel { nearness: images.0[at].0[lane], orientation: (cues[0][lane] > 0.0).then_some(doubled / 2.0) }
        })
    };
    (0..PIXELS * PIXELS).map(pixel).collect()
}

impl MomentBasis {
    /// The moments whose spin is at most `degree`.
    pub fn new(degree: usize) -> Self {
        let mut moments = Vec::new();
        for order in ORDERS {
            for ring in 0..RINGS {
                let most = (2 * ring).min(BEARINGS) as i32;
                moments.extend((-most.min(order)..=most.min(degree as i32 - order)).map(|bearing| Moment {
                    order,
                    ring,
                    bearing,
                }));
            }
        }

        let polar = |pixel: usize| {
            let [x, y] = [pixel % STRIDE, pixel / STRIDE].map(|i| (i as f64 - 0.5) * 2.0 / PIXELS as f64 - 1.0);
            (x.hypot(y) / SPACING, y.atan2(x))
        };
        let upper_half = || (STRIDE..STRIDE * STRIDE / 2).filter(|pixel| (1..=PIXELS).contains(&(pixel % STRIDE)));
        let hat = |ring: usize, pixel: usize| (1.0 - (polar(pixel).0 - ring as f64).abs()).max(0.0);
        let norms: Vec<f64> =
            (0..=RINGS).map(|ring| (2.0 * upper_half().map(|p| hat(ring, p).powi(2)).sum::<f64>()).sqrt()).collect();
        let weights = |ring: usize, parity: usize, pixel: usize| {
            std::array::from_fn(|slot| {
                let phase = ((slot + 1 - parity) / 2 * 2 + parity) as f64 * polar(pixel).1;
                let harmonic = if slot > 0 && slot % 2 == parity { phase.sin() } else { phase.cos() };
                (harmonic * hat(ring, pixel) / (norms[ring] + 1e-9)) as f32
            })
        };
        let mut patches = Vec::new();
        for inner_ring in 0..RINGS {
            let pixels: Vec<usize> = upper_half().filter(|&pixel| polar(pixel).0 as usize == inner_ring).collect();
            patches.extend(pixels.chunks(PATCH).map(|pixels| Patch {
                inner_ring,
                pixels: pixels.to_vec(),
                weights: [0, 1].map(|step| {
                    [0, 1].map(|parity| pixels.iter().map(|&p| weights(inner_ring + step, parity, p)).collect())
                }),
            }));
        }
        Self { moments, patches }
    }

    /// Appends the moments of the first `count` images, image by image.
    pub fn measure(&self, images: &mut Images, count: usize, output: &mut Vec<Complex32>) {
        images.fill_border();
        // By ring, then plane, then parity of m.
        let mut sums = vec![[[[Lanes::default(); HARMONICS]; 2]; PLANES]; RINGS];
        let mut folded = [[[Lanes::default(); PATCH]; 2]; PLANES];
        dispatch!(Level::new(), simd => for patch in &self.patches {
            for (place, &pixel) in patch.pixels.iter().enumerate() {
                let (here, opposite) = (images.cues(simd, pixel), images.cues(simd, STRIDE * STRIDE - 1 - pixel));
                for plane in 0..PLANES {
                    folded[plane][0][place].store(here[plane] + opposite[plane]);
                    folded[plane][1][place].store(here[plane] - opposite[plane]);
                }
            }
            for (sums, weights) in sums[patch.inner_ring..].iter_mut().zip(&patch.weights) {
                for plane in 0..PLANES {
                    for parity in 0..2 {
                        let more = weighted_sums(simd, &folded[plane][parity], &weights[parity]);
                        for (sum, more) in sums[plane][parity].iter_mut().zip(more) {
                            sum.store(sum.load(simd) + more);
                        }
                    }
                }
            }
        });
        for lane in 0..count {
            output.extend(self.moments.iter().map(|moment| {
                let m = moment.bearing.unsigned_abs() as usize;
                let of_plane = |plane: usize| {
                    let sums = &sums[moment.ring][plane][m % 2];
                    Complex32::new(sums[m.saturating_sub(1)].0[lane], -moment.bearing.signum() as f32 * sums[m].0[lane])
                };
                match moment.order as usize {
                    0 => of_plane(0),
                    order => of_plane(order - 1) + of_plane(order) * Complex32::I,
                }
            }));
        }
    }
}
