//! The colour scales of heatmaps.

use std::sync::OnceLock;

use strum::EnumCount;

/// The intervals of a palette's lookup table. Evaluating its spline would dominate the time of a heatmap.
const STEP_COUNT: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount)]
pub enum Palette {
    /// Dark to bright.
    Sequential,
    /// Black through red to yellow, for peaks.
    Heat,
    /// Blue below zero and red above.
    Signed,
    /// For angles.
    Cyclic,
    /// Black to white.
    Gray,
}

impl Palette {
    /// The colour at `fraction`, from 0 to 1.
    pub fn get_color(self, fraction: f32) -> [u8; 3] {
        static TABLES: [OnceLock<[[u8; 3]; STEP_COUNT + 1]>; Palette::COUNT] = [const { OnceLock::new() }; _];
        let table = TABLES[self as usize]
            .get_or_init(|| std::array::from_fn(|step| self.compute_color(step as f64 / STEP_COUNT as f64)));
        table[((fraction * STEP_COUNT as f32 + 0.5) as usize).min(STEP_COUNT)]
    }

    fn compute_color(self, fraction: f64) -> [u8; 3] {
        match self {
            Self::Sequential => colorous::VIRIDIS.eval_continuous(fraction).into_array(),
            Self::Heat => colorous::INFERNO.eval_continuous(fraction).into_array(),
            Self::Signed => colorous::RED_BLUE.eval_continuous(1.0 - fraction).into_array(),
            Self::Cyclic => colorous::SINEBOW.eval_continuous(fraction).into_array(),
            Self::Gray => colorous::GREYS.eval_continuous(0.95 - 0.9 * fraction).into_array(),
        }
    }
}
