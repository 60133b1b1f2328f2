//! The numbers behind the inspector.

use std::sync::Arc;

use shapekin::align::Subject;
use shapekin::inspect::{Inspection, Pair, Slice};
use shapekin::samples::Family;
use shapekin::samples::solids::{block, lathe};
use shapekin::search::{Method, Settings};
use shapekin::{Job, Mesh};

use crate::support::{moved, sample};

const METHODS: [Method; 3] = [Method::Oriented, Method::Silhouette, Method::Zernike];

fn create_pair(query: &Mesh, model: &Mesh, method: Method) -> Pair {
    let inspect_mesh =
        |mesh: &Mesh| Arc::new(Inspection::new(Arc::new(Subject::new(mesh.clone())), Settings::new(method), None));
    Pair::new(inspect_mesh(query), inspect_mesh(model))
}

fn create_chair_pair(method: Method) -> Pair {
    let model = moved(&sample(Family::Chair, 2), &mut fastrand::Rng::with_seed(1), 1.0);
    create_pair(&sample(Family::Chair, 1), &model, method)
}

#[test]
fn a_cube_has_24_equal_peaks_per_hand() {
    let cube = block([0.0; 3], [1.0; 3]);
    // The silhouettes' features are not band-limited, so their nine rings of views alias a little more.
    for (method, hand_count, max_gap) in [(Method::Oriented, 2, 0.02), (Method::Silhouette, 1, 0.025)] {
        let pair = create_pair(&cube, &cube, method);
        let peaks = pair.list_peaks(&Job::default()).unwrap();
        assert_eq!(pair.correlation.hands().len(), hand_count);
        for &hand in pair.correlation.hands() {
            let count = peaks.iter().filter(|summary| summary.peak.hand == hand && summary.gap < max_gap).count();
            assert_eq!(count, 24, "{method}: {peaks:?}");
        }
    }
}

#[test]
fn a_cylinder_has_a_few_ridges_about_its_axis() {
    let cylinder = lathe(&[[1.0, 0.0], [1.0, 3.0]], 64);
    for method in [Method::Oriented, Method::Silhouette] {
        let peaks = create_pair(&cylinder, &cylinder, method).list_peaks(&Job::default()).unwrap();
        assert!(peaks.len() <= 8, "{method}: {peaks:?}");
        assert!(peaks[0].ridge_axis.unwrap().z.abs() > 0.99, "{method}: {peaks:?}");
    }
}

#[test]
fn a_slice_has_the_dot_products_of_the_rotated_spectra() {
    for method in METHODS {
        let pair = create_chair_pair(method);
        let volume = pair.compute_volumes(20).pop().unwrap();
        let correlate_directly = |beta| {
            let rotated = pair.model.spectrum.turned(&volume.angles(volume.cell(11, beta, 28)).rotation(), volume.hand);
            rotated.values().iter().zip(pair.query.spectrum.values()).map(|(a, b)| a * b).sum::<f32>()
        };
        let maximum = (0..40).map(correlate_directly).fold(f32::MIN, f32::max);
        for (slice, expected) in [(Slice::At(7), correlate_directly(7)), (Slice::Highest, maximum)] {
            let actual = slice.extract_values(&volume)[28 * 40 + 11];
            assert!((actual - expected).abs() < 1e-5, "{method}, {slice:?}: {actual} is not {expected}");
        }
    }
}

#[test]
fn the_shares_sum_to_the_correlation_before_the_quantization_error_is_distributed() {
    for method in METHODS {
        let pair = create_chair_pair(method);
        let peak = pair.find_best_peak();
        let shares = pair.compute_shares(&peak);
        assert!(peak.height > 0.1, "{method}: {}", peak.height);
        let sums = [
            shares.by_degree.iter().map(|(_, share)| share).sum::<f64>(),
            shares.by_group.iter().map(|(_, share)| share).sum::<f64>() - shares.quantization_error,
            shares.by_view.iter().sum::<f64>() - shares.quantization_error,
        ];
        for sum in sums {
            assert!((sum - f64::from(peak.height)).abs() < 2e-3, "{method}: {sums:?} are not {}", peak.height);
        }
    }
}
