//! Converts a whitened spectrum to and from a descriptor's bytes.
//!
//! The bytes are the [`Key`], if the kind has one, and then for each degree a little-endian `f32`
//! quantisation step and the coefficients as signed bytes.

use super::key::{self, Key};
use super::kind::Kind;
use super::recipe::Recipe;
use crate::sphere::Spectrum;

impl Recipe {
    /// The number of a descriptor's bytes that are its key.
    pub fn key_size(self) -> usize {
        match self.kind() {
            Kind::Oriented => size_of::<Key>(),
            Kind::Silhouette => 0,
        }
    }

    /// The number of a descriptor's bytes.
    pub fn size(self) -> usize {
        self.key_size() + self.blocks().iter().map(|block| size_of::<f32>() + block.size()).sum::<usize>()
    }

    /// The bytes of the whitened `spectrum`.
    pub fn encode(self, spectrum: &Spectrum) -> Vec<u8> {
        let spectrum = spectrum.clone().normalised();
        let mut bytes = Vec::with_capacity(self.size());
        match self.kind() {
            Kind::Oriented => bytes.extend(bytemuck::bytes_of(&Key::of(&spectrum))),
            Kind::Silhouette => {}
        }
        for (_, values) in spectrum.degrees() {
            let step = key::step(values);
            bytes.extend(step.to_le_bytes());
            bytes.extend(values.iter().map(|value| (value / step).round() as i8 as u8));
        }
        bytes
    }

    /// The key in a descriptor's `bytes`, if its kind has one.
    pub fn key(self, bytes: &[u8]) -> Option<&Key> {
        bytemuck::try_from_bytes(&bytes[..self.key_size()]).ok()
    }

    /// The spectrum in a descriptor's `bytes`, with norm 1: only the degrees below `bandwidth`, and of
    /// each only the first `channels`.
    ///
    /// # Panics
    /// Panics if `bytes` are too few for this recipe.
    pub fn spectrum(self, bytes: &[u8], bandwidth: usize, channels: usize) -> Spectrum {
        let mut remaining = &bytes[self.key_size()..];
        let mut values = Vec::with_capacity(bytes.len());
        let blocks = self.blocks().iter().take_while(|block| block.degree < bandwidth);
        for block in blocks.clone() {
            let (step, coefficients) = remaining.split_first_chunk().expect("the bytes are of this recipe");
            let step = f32::from_le_bytes(*step);
            for row in coefficients[..block.size()].chunks_exact(block.channels) {
                values.extend(row.iter().take(channels).map(|&byte| f32::from(byte as i8) * step));
            }
            remaining = &coefficients[block.size()..];
        }
        Spectrum::new(blocks.map(|block| block.first(channels)).collect::<Vec<_>>(), values).normalised()
    }
}
