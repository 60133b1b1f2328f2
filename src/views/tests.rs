use fastrand::Rng;
use nalgebra::{Matrix3, Point3};

use super::*;
use crate::mesh::Mesh;
use crate::samples::{Assembly, Family};
use crate::sphere::random_rotation;

const SIZE: usize = 64;

/// The nearest and farthest z under each pixel, by testing every triangle at every pixel.
fn naive(mesh: &Mesh, view_from_mesh: &Transform) -> Vec<Option<(f64, f64)>> {
    let points: Vec<Point3<f64>> = mesh.mapped(view_from_mesh).collect();
    let pixel = |index: usize| {
        let [x, y] = [index % SIZE, index / SIZE].map(|i| (i as f64 + 0.5) * 2.0 / SIZE as f64 - 1.0);
        let hits = mesh.triangles().iter().filter_map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            let side = |p: Point3<f64>, q: Point3<f64>| (p.x - x) * (q.y - y) - (q.x - x) * (p.y - y);
            let weights = [side(b, c), side(c, a), side(a, b)];
            let total: f64 = weights.iter().sum();
            weights
                .iter()
                .all(|w| w / total >= 0.0)
                .then(|| (weights[0] * a.z + weights[1] * b.z + weights[2] * c.z) / total)
        });
        hits.fold(None, |range, z| Some(range.map_or((z, z), |(near, far): (f64, f64)| (near.max(z), far.min(z)))))
    };
    (0..SIZE * SIZE).map(pixel).collect()
}

fn soup(rng: &mut Rng) -> Mesh {
    let vertices = (0..30).map(|_| [(); 3].map(|()| rng.f64() - 0.5)).collect();
    Mesh::new(vertices, (0..25).map(|_| [(); 3].map(|()| rng.u32(0..30))).collect()).unwrap()
}

#[test]
fn both_rasterisers_agree_with_the_naive_one() {
    let mut rng = Rng::with_seed(1);
    for case in 0..12 {
        let mesh = match case % 3 {
            0 => soup(&mut rng),
            1 => Assembly::random(&mut rng).mesh().welded(),
            _ => Family::ALL[case].generate(&mut rng).welded(),
        };
        // Some views are mirrored, and some cut the mesh off at the picture's sides.
        let zoom = [0.3, -0.45, 0.6, 0.9][case % 4] / mesh.moments().radius();
        let view = (random_rotation(&mut rng).to_homogeneous() * Transform::new_translation(&-mesh.moments().centre))
            .append_nonuniform_scaling(&[zoom, zoom.abs(), 0.2 * zoom.abs()].into());
        let (mut silhouettes, mut depths) = (SilhouetteRenderer::new(&mesh, SIZE), DepthRenderer::new(&mesh));
        silhouettes.render(&view.append_scaling(3.0));
        let (silhouette, depth) = (silhouettes.render(&view), depths.render(&view, SIZE));

        let expected = naive(&mesh, &view);
        let mut wrong = 0;
        for (index, expected) in expected.iter().enumerate() {
            let (column, row) = (index % SIZE, index / SIZE);
            let [front, back] = depth.row(row).map(|values| values[column]);
            wrong += usize::from(silhouette.covers(column as i32, row as i32) != expected.is_some());
            wrong += usize::from(expected.map_or(front != 0.0 || back != 0.0, |(near, far)| {
                (f64::from(DepthImage::z(front)) - near).abs() > 1e-3
                    || (f64::from(DepthImage::z(back)) + far).abs() > 1e-3
            }));
        }
        let mut in_runs = 0;
        silhouette.for_each_run(|_, columns| in_runs += columns.len());
        assert!(in_runs > 30 && in_runs.abs_diff(expected.iter().flatten().count()) <= 1, "case {case}");
        assert!(wrong <= 2, "case {case}: {wrong} pixels differ");
    }
}

#[test]
fn a_thumbnail_ignores_winding() {
    let mesh = Family::Mug.generate(&mut Rng::with_seed(2));
    let flipped =
        Mesh::new(mesh.vertices().to_vec(), mesh.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect()).unwrap();
    let view: Matrix3<f64> = showcase().to_rotation_matrix().into();
    let [one, other] = [&mesh, &flipped].map(|mesh| thumbnail(mesh, &view, 48, MATCH_COLOUR));
    assert!(one.pixels().filter(|pixel| pixel[3] == 255 && pixel[2] > 100).count() > 500);
    assert!(one.iter().zip(other.iter()).filter(|(a, b)| a.abs_diff(**b) > 3).count() < 20);
}
