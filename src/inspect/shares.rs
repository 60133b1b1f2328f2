//! Decomposes the correlation in one pose by degree, by group of channels and by view.

use super::pair::Pair;
use crate::sphere::Peak;

/// Three decompositions of one correlation. Each sums to it.
#[derive(Clone, Debug)]
pub struct Shares {
    /// Each degree and its share.
    pub by_degree: Vec<(usize, f64)>,
    /// The name of each group of raw channels, and its share.
    pub by_group: Vec<(String, f64)>,
    /// The share of each of the query's views, its opposite view included.
    pub by_view: Vec<f64>,
    /// The correlation less the sum over the unquantised features, about a thousandth. It is distributed
    /// evenly over `by_group`, and over `by_view`.
    pub quantization_error: f64,
}

fn compute_dot_product(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

impl Pair {
    /// Decomposes the correlation in `pose`.
    ///
    /// The query's spectrum is linear in its views' features. The adjoints of the whitening and the transform
    /// therefore map the rotated match to a weight for each feature of each view.
    pub fn compute_shares(&self, pose: &Peak) -> Shares {
        let query = &self.query;
        let recipe = query.get_recipe();
        let rotated_model = self.model.spectrum.turned(&pose.rotation, pose.hand);
        let degrees = query.spectrum.degrees().zip(rotated_model.degrees());
        let by_degree: Vec<(usize, f64)> = degrees
            .map(|((block, query_values), (_, model_values))| {
                (block.degree, compute_dot_product(query_values, model_values))
            })
            .collect();

        let transform = recipe.transform();
        let grid = recipe.grid();
        let weights = transform.inverse(&recipe.unwhiten(&rotated_model));
        let means = transform.inverse(&recipe.mean());
        let whitened = recipe.whiten(&query.raw_spectrum).truncated(usize::MAX, query.settings.channels());
        let norm = f64::from(whitened.norm()).max(1e-30);
        let field_count = transform.fields().len();
        let mut by_view = vec![0.0; grid.points()];
        let mut by_field = vec![0.0; field_count];
        for point in 0..grid.points() {
            let scale = grid.weight(point) / norm;
            for field in 0..field_count {
                let index = point * field_count + field;
                let share = scale * f64::from(((query.samples[index] - means[index]) * weights[index].conj()).re);
                by_view[point] += share;
                by_field[field] += share;
            }
        }

        let quantization_error = by_degree.iter().map(|(_, share)| share).sum::<f64>() - by_view.iter().sum::<f64>();
        for (point, share) in by_view.iter_mut().enumerate() {
            *share += quantization_error * grid.weight(point);
        }
        let used_count = query.count_fields();
        let mut by_group: Vec<(String, f64)> = Vec::new();
        for (field, share) in by_field[..used_count].iter().enumerate() {
            let group = recipe.kind().group_of(field);
            let share = share + quantization_error / used_count as f64;
            match by_group.iter_mut().find(|(name, _)| *name == group) {
                Some((_, sum)) => *sum += share,
                None => by_group.push((group, share)),
            }
        }
        Shares { by_degree, by_group, by_view, quantization_error }
    }
}
