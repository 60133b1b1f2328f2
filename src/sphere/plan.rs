//! The constants of the inverse SO(3) transform (Kostelec and Rockmore, 2008), in real form.
//!
//! With `T` the channels' summed outer products of one degree, and `c`, `s` its cosine and sine rows
//! and columns, the orders `m, n ≥ 0` add to the correlation
//!
//! ```text
//! p(β) [(Tcc + Tss) cos(mα + nγ) + (Tsc - Tcs) sin(mα + nγ)]
//! + q(β) [(Tcc - Tss) cos(mα - nγ) + (Tsc + Tcs) sin(mα - nγ)]
//! ```

use std::f64::consts::PI;
use std::ops::{Add, Sub};
use std::sync::{Arc, Mutex};

use super::{Block, Grid, Zyz, wigner};

/// What correlating spectra of some degrees on one `2L × 2L × 2L` grid of ZYZ angles needs.
///
/// The grid's bandwidth is independent of the spectra's: every value on it is exact.
pub struct CorrelationPlan {
    pub(super) bandwidth: usize,
    /// One more than the highest degree.
    pub(super) orders: usize,
    /// For each `m`, then `n`: how many degrees have both orders.
    pub(super) depths: Vec<usize>,
    /// For each `m`, then `n`, then each such degree.
    pub(super) terms: Vec<Term>,
    /// For each β, then each term: `[p, q]`.
    pub(super) weights: Vec<[f32; 2]>,
}

/// Where the four products of one term lie among all degrees' `orders × orders` matrices.
#[derive(Clone, Copy)]
pub(super) struct Term {
    /// `[cc, cs, sc, ss]`. Order 0 has no sine; those point just past the last matrix.
    pub products: [usize; 4],
}

/// From `[cc, cs, sc, ss]` to the four brackets' factors, in the order of the module's formula.
#[inline(always)]
pub(super) fn combine<T: Copy + Add<Output = T> + Sub<Output = T>>([cc, cs, sc, ss]: [T; 4]) -> [T; 4] {
    [cc + ss, sc - cs, cc - ss, sc + cs]
}

impl CorrelationPlan {
    /// Plans for spectra with the degrees of `blocks`, on the grid of the given bandwidth.
    pub fn new(blocks: &[Block], bandwidth: usize) -> Self {
        let orders = blocks.last().map_or(0, |block| block.degree + 1);
        let pairs = || (0..orders).flat_map(|m| (0..orders).map(move |n| (m, n)));
        let having = |(m, n): (usize, usize)| (0..blocks.len()).filter(move |&b| blocks[b].degree >= m.max(n));
        let start = |b: usize| blocks[..b].iter().map(|block| block.orders().pow(2)).sum::<usize>();

        let mut terms = Vec::new();
        for (m, n) in pairs() {
            for b in having((m, n)) {
                let (l, size) = (blocks[b].degree, blocks[b].orders());
                let at = |present: bool, row, column| {
                    if present { start(b) + column * size + row } else { start(blocks.len()) }
                };
                let products = [
                    at(true, l + m, l + n),
                    at(n > 0, l + m, l - n),
                    at(m > 0, l - m, l + n),
                    at(m * n > 0, l - m, l - n),
                ];
                terms.push(Term { products });
            }
        }

        let mut weights = Vec::with_capacity(2 * bandwidth * terms.len());
        for ring in 0..2 * bandwidth {
            let tilt = Zyz { alpha: 0.0, beta: Grid { bandwidth }.colatitude(ring), gamma: 0.0 }.rotation();
            let tilts: Vec<_> = blocks.iter().map(|block| wigner(block.degree, &tilt)).collect();
            for (m, n) in pairs() {
                for b in having((m, n)) {
                    let l = blocks[b].degree;
                    let cosines = tilts[b][(l + m, l + n)];
                    let sines = if m * n > 0 { tilts[b][(l - m, l - n)] } else { 0.0 };
                    weights.push([(cosines + sines) as f32 / 2.0, (cosines - sines) as f32 / 2.0]);
                }
            }
        }
        Self { bandwidth, orders, depths: pairs().map(|pair| having(pair).count()).collect(), terms, weights }
    }

    /// Like [`Self::new`], but the last few plans are kept for the next caller.
    pub fn shared(blocks: &[Block], bandwidth: usize) -> Arc<Self> {
        type Planned = (Vec<usize>, Arc<CorrelationPlan>);
        static RECENT: Mutex<Vec<Planned>> = Mutex::new(Vec::new());
        let recent = || RECENT.lock().expect("nothing panics under this lock");
        let degrees: Vec<usize> = blocks.iter().map(|block| block.degree).collect();
        if let Some((_, plan)) = recent().iter().find(|(known, plan)| *known == degrees && plan.bandwidth == bandwidth)
        {
            return plan.clone();
        }
        let plan = Arc::new(Self::new(blocks, bandwidth));
        let mut recent = recent();
        recent.truncate(15);
        recent.insert(0, (degrees, plan.clone()));
        plan
    }

    /// The rotation grid's bandwidth.
    pub fn bandwidth(&self) -> usize {
        self.bandwidth
    }
}

/// The angles of a cell of the rotation grid. Cells run by α, then β, then γ.
pub(super) fn cell_angles(bandwidth: usize, cell: usize) -> Zyz {
    let side = 2 * bandwidth;
    let turn = |step: usize| PI * (step % side) as f64 / bandwidth as f64;
    Zyz { alpha: turn(cell / side / side), beta: Grid { bandwidth }.colatitude(cell / side % side), gamma: turn(cell) }
}
