//! The Princeton Shape Benchmark's measures (Shilane, Min, Kazhdan and Funkhouser, 2004).

/// Precision is given at recalls of 1, 2, … this many steps.
pub const RECALL_STEPS: usize = 20;

/// How well a ranking finds the query's class. Each is from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measures {
    /// Nearest neighbour: whether the first is of the class.
    pub nn: f64,
    /// First tier: the share of the class among as many matches as it has other members.
    pub ft: f64,
    /// Second tier: the same among twice as many.
    pub st: f64,
    /// The harmonic mean of precision and recall among the first 32.
    pub e: f64,
    /// Discounted cumulative gain, as a share of the best possible.
    pub dcg: f64,
    /// The precision at the match that reaches each step of recall.
    pub precision: [f64; RECALL_STEPS],
}

impl Measures {
    /// From whether each match is of the query's class, best first. `None` if none is.
    pub fn of(relevant: &[bool]) -> Option<Self> {
        let ranks: Vec<usize> = (1..).zip(relevant).filter(|(_, relevant)| **relevant).map(|(rank, _)| rank).collect();
        let (class, within) = (ranks.len(), |depth: usize| ranks.partition_point(|&rank| rank <= depth) as f64);
        let gain = |rank: usize| 1.0 / (rank.max(2) as f64).log2();
        (class > 0).then(|| Self {
            nn: within(1),
            ft: within(class) / class as f64,
            st: within(2 * class) / class as f64,
            e: 2.0 * within(32) / (relevant.len().min(32) + class) as f64,
            dcg: ranks.iter().map(|&rank| gain(rank)).sum::<f64>() / (1..=class).map(gain).sum::<f64>(),
            precision: std::array::from_fn(|step| {
                let found = ((step + 1) * class).div_ceil(RECALL_STEPS);
                found as f64 / ranks[found - 1] as f64
            }),
        })
    }

    /// The mean of some measures.
    pub fn mean<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let all: Vec<&Self> = all.into_iter().collect();
        let mean = |value: &dyn Fn(&Self) -> f64| all.iter().map(|one| value(one)).sum::<f64>() / all.len() as f64;
        Self {
            nn: mean(&|one| one.nn),
            ft: mean(&|one| one.ft),
            st: mean(&|one| one.st),
            e: mean(&|one| one.e),
            dcg: mean(&|one| one.dcg),
            precision: std::array::from_fn(|step| mean(&|one| one.precision[step])),
        }
    }

    /// The five single measures in percent: NN, FT, ST, E and DCG.
    pub fn percentages(&self) -> [f64; 5] {
        [self.nn, self.ft, self.st, self.e, self.dcg].map(|value| 100.0 * value)
    }
}

#[test]
fn measures_match_a_ranking_worked_by_hand() {
    let measures = Measures::of(&[false, true, true, false, false, false, false, true]).unwrap();
    assert_eq!((measures.nn, measures.ft, measures.st, measures.e), (0.0, 2.0 / 3.0, 2.0 / 3.0, 6.0 / 11.0));
    assert!((measures.dcg - (1.0 + 0.630_93 + 1.0 / 3.0) / 2.630_93).abs() < 1e-5);
    assert_eq!([0, 10, 19].map(|step| measures.precision[step]), [0.5, 2.0 / 3.0, 0.375]);
    assert_eq!(Measures::of(&[false]), None);
}
