use fastrand::Rng;
use rustfft::num_complex::Complex32;

use super::*;
use crate::samples::{Assembly, Family, Sample};
use crate::sphere::{Hand, Parity, Peak, random_rotation};
use crate::views::DepthImage;

/// One moment of one side of a view, straight from its definition.
fn naive_moment(depth: &DepthImage, side: usize, moment: oriented::Moment) -> Complex32 {
    let pixel = |x: i32, y: i32| {
        let [x, y] = [x, y].map(|i| 2 * i.clamp(0, 47) as usize);
        (0..4).map(|i| depth.row(y + i / 2)[side][x + i % 2]).sum::<f32>() / 4.0
    };
    let (mut sum, mut norm) = (Complex32::ZERO, 0.0);
    for (x, y) in (0..48 * 48).map(|i| (i % 48, i / 48)) {
        let place = Complex32::new(x as f32 - 23.5, y as f32 - 23.5) / 24.0;
        let ring = (1.0 - (place.norm() / 0.275 - moment.ring as f32).abs()).max(0.0);
        let difference = |i: i32| {
            Complex32::new(pixel(x + 1, y + i) - pixel(x - 1, y + i), pixel(x + i, y + 1) - pixel(x + i, y - 1))
        };
        let gradient = (3.0 * difference(-1) + 10.0 * difference(0) + 3.0 * difference(1)) / 32.0;
        let phase = moment.order as f32 * gradient.arg() + moment.bearing as f32 * place.arg();
        sum += Complex32::from_polar(ring * (gradient.norm() - 0.002).max(0.0).sqrt(), -phase);
        norm += ring * ring;
    }
    sum / norm.sqrt()
}

#[test]
fn oriented_features_agree_with_their_definition() {
    let (recipe, shape) = (Recipe::default(), Shape::new(&Sample::new(Family::Teapot, 2).mesh));
    let (samples, fields) = (recipe.samples(&shape), recipe.transform().fields().len());
    let mut viewer = oriented::Viewer::new(&shape);
    for (point, variant) in [(0, 0), (41, 1), (recipe.grid().points() - 1, 1)] {
        let depth = viewer.view(&recipe.grid().frame(point), variant);
        let [front, back] = [0, 1].map(|side| {
            let moments: Vec<Complex32> =
                (0..fields / 4).map(|field| naive_moment(depth, side, oriented::Feature::at(field).moment)).collect();
            let norm = moments.iter().map(Complex32::norm_sqr).sum::<f32>().sqrt();
            moments.into_iter().map(|moment| moment / norm.sqrt()).collect::<Vec<_>>()
        });
        for field in (0..fields).filter(|&field| oriented::Feature::at(field).variant == variant) {
            let sign = if oriented::Feature::at(field).parity == Parity::Even { 1.0 } else { -1.0 };
            let naive = front[field % front.len()] + back[field % back.len()] * sign;
            assert!((naive - samples[point * fields + field]).norm() < 1e-3, "view {point}, field {field}");
        }
    }
}

#[test]
fn turning_or_mirroring_a_shape_does_the_same_to_its_spectrum() {
    let mut rng = Rng::with_seed(1);
    for (kind, hand) in
        [(Kind::Oriented, Hand::Same), (Kind::Oriented, Hand::Mirrored), (Kind::Silhouette, Hand::Mirrored)].repeat(4)
    {
        let (recipe, mesh) = (Recipe::new(kind, None), Assembly::random(&mut rng).mesh());
        let pose = Peak { height: 1.0, rotation: random_rotation(&mut rng), hand };
        let [before, after] = [&mesh, &mesh.transformed(&pose.matrix().to_homogeneous()).unwrap()]
            .map(|mesh| recipe.describe(&Shape::new(mesh)));
        let agreement =
            crate::simd::dot(before.spectrum().turned(&pose.rotation, hand).values(), after.spectrum().values());
        assert!(agreement > 0.95, "{kind:?} {hand:?}: {agreement}");
        match kind {
            Kind::Oriented => {
                assert!(recipe.key(&before.bytes).unwrap().cosine(recipe.key(&after.bytes).unwrap()) > 0.98)
            }
            Kind::Silhouette => assert_eq!(recipe.key(&before.bytes), None),
        }
    }
}

#[test]
fn a_stored_descriptor_fits_in_two_kilobytes() {
    assert!(describe(&Sample::new(Family::Car, 1).mesh).bytes.len() <= 2048);
}
