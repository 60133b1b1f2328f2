//! A silhouette's outline, by Moore-neighbour tracing, and the spectrum of its distance function.

use std::sync::{Arc, LazyLock};

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::zernike::Disc;
use crate::views::Silhouette;

/// How many Fourier magnitudes describe a contour, from the first harmonic on.
pub const HARMONICS: usize = 10;
const SAMPLES: usize = 128;

/// The eight neighbours, in turn.
const AROUND: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// The longest outline in a silhouette.
#[derive(Clone, Debug)]
pub struct Contour {
    /// Its pixels in order, as column and row.
    pub pixels: Vec<[i32; 2]>,
    /// The distance from the disc's centre at even steps along it, in radii.
    pub distances: [f32; SAMPLES],
}

impl Contour {
    /// `starts` are the first pixels of the silhouette's runs. There must be one.
    pub(super) fn trace(silhouette: &Silhouette, starts: impl Iterator<Item = [i32; 2]>, disc: Disc) -> Self {
        let index = |[column, row]: [i32; 2]| row as usize * silhouette.size() + column as usize;
        let (mut seen, mut pixels) = (vec![false; silhouette.size().pow(2)], Vec::new());
        for start in starts {
            if !seen[index(start)] {
                let outline = follow(silhouette, start);
                outline.iter().for_each(|&pixel| seen[index(pixel)] = true);
                if outline.len() > pixels.len() {
                    pixels = outline;
                }
            }
        }
        let distances = std::array::from_fn(|sample| {
            let [x, y] = pixels[sample * pixels.len() / SAMPLES].map(f64::from);
            (((x - disc.centre[0]).powi(2) + (y - disc.centre[1]).powi(2)).sqrt() / disc.radius) as f32
        });
        Self { pixels, distances }
    }

    pub(super) fn magnitudes(&self) -> [f32; HARMONICS] {
        static FFT: LazyLock<Arc<dyn Fft<f32>>> = LazyLock::new(|| FftPlanner::new().plan_fft_forward(SAMPLES));
        let mut spectrum = self.distances.map(Complex32::from);
        FFT.process(&mut spectrum);
        std::array::from_fn(|harmonic| spectrum[harmonic + 1].norm() / SAMPLES as f32)
    }
}

/// Walks round the edge from a pixel whose left neighbour is empty, until its first step comes again.
fn follow(silhouette: &Silhouette, start: [i32; 2]) -> Vec<[i32; 2]> {
    let neighbour = |[x, y]: [i32; 2], direction: usize| [x + AROUND[direction][0], y + AROUND[direction][1]];
    let step = |from: [i32; 2], first: usize| {
        (first..first + 8).map(|turn| turn % 8).find(|&direction| {
            let [x, y] = neighbour(from, direction);
            silhouette.covers(x, y)
        })
    };
    let mut pixels = vec![start];
    let Some(first) = step(start, 5) else { return pixels };
    let (mut at, mut direction) = (start, first);
    loop {
        at = neighbour(at, direction);
        direction = step(at, direction + 7 - direction % 2).expect("the pixel before is a neighbour");
        if at == start && direction == first {
            return pixels;
        }
        pixels.push(at);
    }
}
