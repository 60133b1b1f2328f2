//! Shaded pictures of triangles that carry a value at each corner.

use image::imageops::{FilterType, resize};
use image::{Rgb, RgbImage};
use nalgebra::{Matrix4, Vector3};

use crate::mesh::Transform;

/// Samples along each side of a pixel.
const SUPERSAMPLING: u32 = 2;

/// The nearest surface at one sample.
#[derive(Clone, Copy)]
struct Fragment {
    depth: f32,
    value: f32,
    brightness: f32,
}

/// Renders `triangles` under `view` into a square of `size` pixels, in the colours that `get_color` gives their
/// interpolated values. `view` maps into the square from -1 to 1, with y up and the viewer at +z.
pub fn render_scalar_field(
    triangles: impl Iterator<Item = ([Vector3<f32>; 3], [f32; 3])>,
    view: &Transform,
    size: u32,
    background: [u8; 3],
    get_color: impl Fn(f32) -> [u8; 3],
) -> RgbImage {
    let side = size * SUPERSAMPLING;
    let half = f64::from(side) / 2.0;
    let to_samples = view.append_nonuniform_scaling(&Vector3::new(half, -half, half));
    let to_samples: Matrix4<f32> = to_samples.append_translation(&Vector3::new(half - 0.5, half - 0.5, 0.0)).cast();
    let light = Vector3::new(-0.4, -0.55, 0.73);
    let list_samples = |from: f32, to: f32| from.ceil().max(0.0) as u32..((to.floor() + 1.0) as u32).min(side);

    let mut fragments: Vec<Option<Fragment>> = vec![None; (side * side) as usize];
    for (corners, values) in triangles {
        let [a, b, c] = corners.map(|corner| to_samples.transform_point(&corner.into()).coords);
        let normal = (b - a).cross(&(c - a));
        if normal.z == 0.0 {
            continue;
        }
        let facing = normal.normalize() * normal.z.signum();
        let brightness = 0.42 + 0.46 * facing.dot(&light).max(0.0) + 0.14 * facing.z;
        for row in list_samples(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y)) {
            let y = row as f32;
            let (mut left, mut right) = (f32::MAX, f32::MIN);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                // Ordered, so that two triangles agree on their shared edge.
                let (top, bottom) = if from.y < to.y { (from, to) } else { (to, from) };
                if (top.y..=bottom.y).contains(&y) && top.y < bottom.y {
                    let x = top.x + (bottom.x - top.x) * (y - top.y) / (bottom.y - top.y);
                    (left, right) = (left.min(x), right.max(x));
                }
            }
            for column in list_samples(left, right) {
                let point = Vector3::new(column as f32, y, 0.0);
                let get_weight = |from: Vector3<f32>, to: Vector3<f32>| (from - point).xy().perp(&(to - point).xy());
                let weights = Vector3::new(get_weight(b, c), get_weight(c, a), get_weight(a, b)) / normal.z;
                let depth = weights.dot(&Vector3::new(a.z, b.z, c.z));
                let fragment = &mut fragments[(row * side + column) as usize];
                if fragment.is_none_or(|nearest| depth > nearest.depth) {
                    *fragment = Some(Fragment { depth, value: weights.dot(&Vector3::from(values)), brightness });
                }
            }
        }
    }
    let shade =
        |fragment: Fragment| get_color(fragment.value).map(|channel| (f32::from(channel) * fragment.brightness) as u8);
    let image = RgbImage::from_fn(side, side, |x, y| Rgb(fragments[(y * side + x) as usize].map_or(background, shade)));
    resize(&image, size, size, FilterType::Triangle)
}
