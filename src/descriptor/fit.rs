//! Fits the files in `assets/` on generated assemblies, so that descriptors depend on no collection.

use nalgebra::{DMatrix, DVector};

use super::key::{self, Key};
use super::kind::Kind;
use super::oriented;
use super::recipe::Recipe;
use super::shape::Shape;
use super::whitening::{Whitening, write_matrices};
use crate::jobs::{Cancelled, Job};
use crate::samples::Assembly;
use crate::sphere::{Block, Spectrum, random_rotation};

/// Pairs of sibling assemblies for `oriented`, and single ones for `silhouette`.
const PAIRS: u64 = 2500;
const SILHOUETTES: u64 = 600;
/// How far siblings differ.
const KINSHIP: f64 = 1.0;
/// 1 would whiten fully.
const POWER: f64 = 0.8;
/// No direction counts as having less variance than this share of the strongest.
const FLOOR: f64 = 0.01;

/// The name and bytes of each fitted asset.
pub fn assets(job: &Job) -> Result<[(&'static str, Vec<u8>); 3], Cancelled> {
    let [whitening, key] = fit_oriented(job)?;
    Ok([("oriented.f32", whitening), ("oriented-key.f32", key), ("silhouette.f32", fit_silhouette(job)?)])
}

/// Two relatives in one random pose.
fn siblings(seed: u64) -> [impl Fn() -> Shape; 2] {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (assembly, turn) = (Assembly::random(&mut rng), random_rotation(&mut rng).to_homogeneous());
    let pair = [(); 2].map(|()| assembly.sibling(&mut rng, KINSHIP));
    pair.map(|sibling| move || Shape::new(&sibling.mesh().transformed(&turn).expect("turning keeps the surface")))
}

/// Each feature's mean and standard deviation over all views.
fn fit_silhouette(job: &Job) -> Result<Vec<u8>, Cancelled> {
    let recipe = Recipe::new(Kind::Silhouette, None);
    let (grid, features) = (recipe.grid(), recipe.transform().fields().len());
    let sums = job.map_counted((0..SILHOUETTES).collect(), move |seed| {
        let samples = recipe.samples(&siblings(seed)[0]());
        let mean = |feature: usize, power: usize| -> f64 {
            (0..grid.points())
                .map(|p| grid.weight(p) * f64::from(samples[p * features + feature].re).powi(power as i32 + 1))
                .sum()
        };
        DMatrix::from_fn(features, 2, mean) / SILHOUETTES as f64
    })?;
    let means: DMatrix<f64> = sums.into_iter().sum();
    let deviations = DMatrix::from_fn(features, 1, |i, _| (means[(i, 1)] - means[(i, 0)].powi(2)).sqrt());
    Ok(write_matrices(&[means.columns(0, 1).into_owned().cast(), deviations.cast()]))
}

fn fit_oriented(job: &Job) -> Result<[Vec<u8>; 2], Cancelled> {
    let recipe = Recipe::default();
    let transform = recipe.transform();
    let raw = move |seed| siblings(seed).map(|shape| transform.forward(&recipe.samples(&shape())));
    let spectra: Vec<Spectrum> = job.map_counted((0..PAIRS).collect(), raw)?.concat();

    // The mean, then one map for each degree.
    let mut matrices = Vec::new();
    for (index, (block, sources)) in transform.channels().enumerate() {
        let values = |first: usize| {
            let all = spectra[first..]
                .iter()
                .step_by(2)
                .flat_map(|spectrum| spectrum.degrees().nth(index))
                .flat_map(|(_, v)| v);
            DMatrix::from_iterator(
                block.channels,
                block.orders() * spectra.len() / 2,
                all.map(|&value| f64::from(value)),
            )
        };
        let (mut one, other) = (values(0), values(1));
        let differences = &one - other;
        if block.degree == 0 {
            // Every shape also counts reflected, so flipped channels have mean 0.
            let mut mean = one.column_mean();
            mean.rows_mut(block.kept(), block.flipped).fill(0.0);
            one.column_iter_mut().for_each(|mut column| column -= &mean);
            matrices.push(DMatrix::from_column_slice(block.channels, 1, mean.cast().as_slice()));
        }
        let weights =
            DVector::from_iterator(block.channels, sources.iter().map(|&field| oriented::Feature::at(field).weight()));
        let covariance = |values: &DMatrix<f64>| values * values.transpose() / values.ncols() as f64;
        let map = whitening_map(block, &weights, &covariance(&one), &covariance(&differences));
        matrices.push((map * oriented::DEGREE_WEIGHTS[index]).cast());
    }

    let whitening = Whitening::new(transform, matrices[0].column(0).into(), matrices[1..].to_vec());
    let invariants: Vec<DVector<f64>> =
        spectra.iter().map(|raw| key::invariants(&whitening.apply(raw).normalised()).cast()).collect();
    let mut invariants = DMatrix::from_columns(&invariants);
    let mean = invariants.column_mean();
    invariants.column_iter_mut().for_each(|mut column| column -= &mean);
    let axes: Vec<_> =
        principal_axes(&invariants * invariants.transpose()).take(Key::COMPONENTS).map(|(_, axis)| axis).collect();
    let key = [DMatrix::from_columns(&[mean]).cast(), DMatrix::from_columns(&axes).transpose().cast()];
    Ok([write_matrices(&matrices), write_matrices(&key)])
}

/// A covariance's variances with their axes, strongest first.
fn principal_axes(covariance: DMatrix<f64>) -> impl Iterator<Item = (f64, DVector<f64>)> {
    let eigen = covariance.symmetric_eigen();
    let mut axes: Vec<_> =
        eigen.eigenvalues.iter().zip(eigen.eigenvectors.column_iter()).map(|(&v, a)| (v, a.into_owned())).collect();
    axes.sort_by(|a, b| b.0.total_cmp(&a.0));
    axes.into_iter()
}

/// Damps the directions in which siblings differ, then keeps those in which shapes differ most.
fn whitening_map(block: Block, weights: &DVector<f64>, total: &DMatrix<f64>, within: &DMatrix<f64>) -> DMatrix<f64> {
    let prior = DMatrix::from_diagonal(weights);
    let parts =
        [(0, block.kept()), (block.kept(), block.flipped)].map(|(first, count)| prior.rows(first, count).into_owned());
    let noises = parts.each_ref().map(|part| principal_axes(part * within * part.transpose()).collect::<Vec<_>>());
    let floor = FLOOR * noises[0][0].0.max(noises[1][0].0);
    let mut channels = Vec::new();
    for (flipped, (part, noise)) in parts.iter().zip(noises).enumerate() {
        let damped: Vec<_> =
            noise.iter().map(|(variance, axis)| axis.transpose() / (variance + floor).powf(POWER / 2.0)).collect();
        let map = DMatrix::from_rows(&damped) * part;
        channels.extend(
            principal_axes(&map * total * map.transpose())
                .map(|(variance, axis)| (variance, flipped, axis.transpose() * &map)),
        );
    }
    channels.sort_by(|a, b| b.0.total_cmp(&a.0));
    channels.truncate(oriented::CHANNELS[block.degree]);
    channels.sort_by_key(|(_, flipped, _)| *flipped);
    DMatrix::from_rows(&channels.into_iter().map(|(.., row)| row).collect::<Vec<_>>())
}
