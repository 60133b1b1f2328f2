//! Everyday things with varied proportions. All stand upright along z and face the same way.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use fastrand::Rng;

use super::between;
use super::solids::{block, circle, extrusion, lathe, loft, placed, tube, union};
use crate::mesh::Mesh;

/// A kind of thing that can be generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Family {
    Aeroplane,
    Bolt,
    Bottle,
    Bracket,
    Car,
    Chair,
    Gear,
    Goblet,
    Mug,
    Spanner,
    Table,
    Teapot,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 12] = {
        use Family::*;
        [Aeroplane, Bolt, Bottle, Bracket, Car, Chair, Gear, Goblet, Mug, Spanner, Table, Teapot]
    };

    /// Its name, in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// A member with random proportions, in millimetres.
    pub fn generate(self, rng: &mut Rng) -> Mesh {
        let draw: Draw = &mut |low, high| between(rng, low, high);
        union(&match self {
            Self::Aeroplane => aeroplane(draw),
            Self::Bolt => bolt(draw),
            Self::Bottle => bottle(draw),
            Self::Bracket => bracket(draw),
            Self::Car => car(draw),
            Self::Chair => chair(draw),
            Self::Gear => gear(draw),
            Self::Goblet => goblet(draw),
            Self::Mug => mug(draw),
            Self::Spanner => spanner(draw),
            Self::Table => table(draw),
            Self::Teapot => teapot(draw),
        })
    }
}

/// Draws a number from a range.
type Draw<'a> = &'a mut dyn FnMut(f64, f64) -> f64;

/// `steps + 1` points of a curve over 0 to 1.
fn curve<T>(steps: usize, point: impl Fn(f64) -> T) -> Vec<T> {
    (0..=steps).map(|step| point(step as f64 / steps as f64)).collect()
}

/// Half an ellipse in the xz plane that starts and ends at `x`.
fn handle(x: f64, reach: f64, middle: f64, half_height: f64, radius: f64) -> Mesh {
    tube(&curve(14, |t| [x + reach * (PI * t).sin(), 0.0, middle + half_height * (PI * t).cos()]), radius, 10)
}

fn legs(half_width: f64, half_depth: f64, height: f64, draw: Draw) -> Vec<Mesh> {
    let (radius, splay, sides) = (draw(15.0, 28.0), draw(1.0, 1.12), if draw(0.0, 1.0) < 0.5 { 4 } else { 12 });
    let leg = |[x, y]: [f64; 2]| {
        let (x, y) = (x * (half_width - 2.0 * radius), y * (half_depth - 2.0 * radius));
        tube(&[[x * splay, y * splay, 0.0], [x, y, height]], radius, sides)
    };
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(leg).into()
}

fn aeroplane(draw: Draw) -> Vec<Mesh> {
    let (radius, span, sweep, chord) = (draw(4.5, 7.0), draw(42.0, 60.0), draw(4.0, 26.0), draw(15.0, 24.0));
    let body = curve(16, |t| [radius * (PI * t.powf(1.5)).sin().max(0.0).powf(0.55), 100.0 * t - 50.0]);
    let wing = |front: f64, chord: f64, span: f64, sweep: f64| {
        let section = |side: f64| {
            let (chord, front) = (chord * (1.0 - 0.65 * side.abs()), front - sweep * side.abs());
            let point = |[x, z]: [f64; 2]| {
                [front + chord * (x - 1.0) / 2.0, side * span, 0.06 * (span * side.abs() - chord * z)]
            };
            circle([0.0; 2], 1.0, 10).into_iter().map(point).collect()
        };
        loft(&[-1.0, 0.0, 1.0].map(section))
    };
    let (front, fin) = (draw(14.0, 24.0), draw(15.0, 22.0));
    let mut parts = vec![
        placed(lathe(&body, 16), [0.0, FRAC_PI_2, 0.0], [0.0; 3]),
        wing(front, chord, span, sweep),
        wing(-36.0, 11.0, draw(14.0, 21.0), 7.0),
        placed(
            extrusion(&[vec![[-48.0, 0.0], [-32.0, 0.0], [-46.0, fin], [-52.0, fin]]], 1.2),
            [FRAC_PI_2, 0.0, 0.0],
            [0.0, 0.6, 0.0],
        ),
    ];
    let x = front - 0.35 * sweep;
    parts.extend([-0.35 * span, 0.35 * span].map(|y| tube(&[[x - 8.0, y, -2.0], [x + 4.0, y, -2.0]], 2.8, 12)));
    parts
}

fn bolt(draw: Draw) -> Vec<Mesh> {
    let (radius, length) = (draw(3.0, 5.0), draw(22.0, 44.0));
    let ridges = 2 * (length / 2.2) as usize;
    let mut shank: Vec<[f64; 2]> = (0..ridges)
        .map(|i| [radius * (0.82 + 0.18 * (i % 2) as f64), 0.7 * length * i as f64 / ridges as f64])
        .collect();
    shank.push([radius, length]);
    let (head, height) = (radius * draw(1.7, 2.1), radius * draw(1.1, 1.5));
    vec![lathe(&shank, 20), lathe(&[[head, length], [head, length + 0.85 * height], [0.85 * head, length + height]], 6)]
}

fn bottle(draw: Draw) -> Vec<Mesh> {
    let (radius, neck, body, shoulder) = (draw(30.0, 44.0), draw(11.0, 16.0), draw(110.0, 180.0), draw(30.0, 70.0));
    let top = body + shoulder + draw(30.0, 75.0);
    let mut profile = vec![[0.9 * radius, 0.0], [radius, 6.0]];
    profile.extend(curve(8, |t| [neck + (radius - neck) * (1.0 + (PI * t).cos()) / 2.0, body + shoulder * t]));
    profile.extend([[neck, top - 12.0], [neck + 2.0, top - 11.0], [neck + 2.0, top]]);
    vec![lathe(&profile, 36)]
}

fn bracket(draw: Draw) -> Vec<Mesh> {
    let (width, foot, upright, wall) = (draw(26.0, 40.0), draw(44.0, 62.0), draw(30.0, 42.0), draw(3.0, 5.0));
    let bore = draw(2.2, 3.4);
    let plate = |length: f64| {
        let outline = vec![
            [0.0, 0.0],
            [width, 0.0],
            [width, length - 5.0],
            [width - 5.0, length],
            [5.0, length],
            [0.0, length - 5.0],
        ];
        let [left, right] = [0.24, 0.76].map(|x| circle([x * width, length - 10.0], bore, 16));
        extrusion(&[outline, left, right], wall)
    };
    let rib = draw(0.5, 0.75);
    let gusset = extrusion(&[vec![[0.0, 0.0], [0.0, rib * foot], [-rib * upright, 0.0]]], wall);
    vec![
        plate(foot),
        placed(plate(upright), [FRAC_PI_2, 0.0, 0.0], [0.0; 3]),
        placed(gusset, [0.0, FRAC_PI_2, 0.0], [(width - wall) / 2.0, 0.0, 0.0]),
    ]
}

fn car(draw: Draw) -> Vec<Mesh> {
    let (length, width, waist, wheel) = (draw(38.0, 47.0), draw(16.0, 19.0), draw(15.0, 19.0), draw(6.0, 7.5));
    let (roof, bonnet, boot) = (waist + draw(9.0, 13.0), draw(20.0, 28.0), draw(2.0, 14.0));
    let side = vec![
        [-length, 5.0],
        [length, 5.0],
        [length - 1.0, waist - 4.0],
        [length - bonnet, waist],
        [length - bonnet - 12.0, roof],
        [boot + 7.0 - length, roof],
        [boot - length, waist],
        [-length, waist - 1.0],
    ];
    let mut parts = vec![placed(extrusion(&[side], 2.0 * width), [FRAC_PI_2, 0.0, 0.0], [0.0, width, 0.0])];
    for (x, y) in [(0.62, 1.0), (0.62, -1.0), (-0.6, 1.0), (-0.6, -1.0)] {
        parts.push(tube(&[[x * length, y * (width - 4.0), wheel], [x * length, y * (width + 1.5), wheel]], wheel, 20));
    }
    parts
}

fn chair(draw: Draw) -> Vec<Mesh> {
    let (width, depth, seat, lean) = (draw(200.0, 250.0), draw(200.0, 240.0), draw(400.0, 470.0), draw(0.0, 80.0));
    let top = seat + draw(400.0, 540.0);
    let mut parts = legs(width, depth, seat, draw);
    parts.push(block([-width, -depth, seat], [width, depth, seat + draw(25.0, 55.0)]));
    let (posts, rail) = (draw(2.0, 6.0) as usize, draw(70.0, 200.0));
    parts.extend(curve(posts - 1, |t| {
        let x = (width - 25.0) * (2.0 * t - 1.0);
        tube(&[[x, depth - 20.0, seat], [x, depth - 20.0 + lean, top - rail / 2.0]], 16.0, 8)
    }));
    parts.push(block([-width, depth - 45.0 + lean, top - rail], [width, depth + lean, top]));
    parts
}

fn gear(draw: Draw) -> Vec<Mesh> {
    let (teeth, radius, height) = (draw(10.0, 28.0) as usize, draw(20.0, 30.0), draw(4.0, 9.0));
    let tooth = 2.0 * radius / teeth as f64;
    let corner = |i: usize| {
        let (along, out) = [(0.0, -1.0), (0.2, 1.0), (0.42, 1.0), (0.62, -1.0)][i % 4];
        let angle = TAU * ((i / 4) as f64 + along) / teeth as f64;
        [(radius + out * tooth) * angle.cos(), (radius + out * tooth) * angle.sin()]
    };
    let (bore, hub, windows) = (radius * draw(0.1, 0.16), 0.28 * radius, draw(2.0, 7.0) as usize);
    let mut outlines = vec![(0..4 * teeth).map(corner).collect(), circle([0.0; 2], bore, 20)];
    if windows > 2 {
        outlines.extend(circle([0.0; 2], 0.53 * radius, windows).into_iter().map(|at| circle(at, 0.16 * radius, 16)));
    }
    let boss = extrusion(&[circle([0.0; 2], hub, 24), circle([0.0; 2], bore, 20)], draw(3.0, 8.0));
    vec![extrusion(&outlines, height), placed(boss, [0.0; 3], [0.0, 0.0, height])]
}

fn goblet(draw: Draw) -> Vec<Mesh> {
    let (foot, stem, radius, bowl, curl) =
        (draw(28.0, 38.0), draw(55.0, 95.0), draw(30.0, 46.0), draw(60.0, 95.0), draw(0.5, 0.7));
    let wall = |t: f64, inset: f64| {
        [4.0 - inset + radius * (PI * curl * t.powf(0.6)).sin(), stem + inset + (bowl - inset) * t]
    };
    let mut profile = vec![[foot, 0.0], [foot, 2.0], [7.0, 6.0], [4.0, 14.0]];
    profile.extend(curve(10, |t| wall(t * t, 0.0)));
    profile.extend(curve(10, |t| wall((1.0 - t).powi(2), 2.0)));
    vec![lathe(&profile, 32)]
}

fn mug(draw: Draw) -> Vec<Mesh> {
    let (rim, height, wall) = (draw(36.0, 46.0), draw(78.0, 115.0), draw(3.0, 5.0));
    let base = rim * draw(0.82, 1.0);
    let profile = [[base - 3.0, 0.0], [base, 3.0], [rim, height], [rim - wall, height], [base - wall, 6.0]];
    let grip =
        handle((base + rim) / 2.0 - wall, draw(28.0, 40.0), 0.52 * height, height * draw(0.26, 0.34), draw(4.5, 7.0));
    vec![lathe(&profile, 40), grip]
}

fn spanner(draw: Draw) -> Vec<Mesh> {
    let (length, jaw, ring, shaft, height) =
        (draw(105.0, 150.0), draw(15.0, 21.0), draw(10.0, 14.0), draw(5.0, 7.0), draw(4.0, 7.0));
    let tilt = draw(0.15, 0.4);
    let mut head = curve(16, |t| 0.5 + (TAU - 1.0) * t)
        .iter()
        .map(|angle| [jaw * angle.cos(), jaw * angle.sin()])
        .collect::<Vec<_>>();
    head.extend([[-0.1, -0.48], [-0.3, 0.0], [-0.1, 0.48]].map(|point| point.map(|x| x * jaw)));
    vec![
        placed(extrusion(&[head], height), [0.0, 0.0, tilt], [length, 0.0, 0.0]),
        extrusion(&[circle([0.0; 2], ring, 24), circle([0.0; 2], 0.66 * ring, 6)], height),
        block([0.8 * ring, -shaft, 0.15 * height], [length - 0.6 * jaw, shaft, 0.85 * height]),
    ]
}

fn table(draw: Draw) -> Vec<Mesh> {
    let (width, depth, height) = (draw(520.0, 850.0), draw(330.0, 450.0), draw(560.0, 760.0));
    let mut parts = legs(width - 40.0, depth - 30.0, height, draw);
    parts.push(block([-width, -depth, height], [width, depth, height + draw(25.0, 50.0)]));
    parts.push(block([80.0 - width, 70.0 - depth, height - draw(20.0, 100.0)], [width - 80.0, depth - 70.0, height]));
    parts
}

fn teapot(draw: Draw) -> Vec<Mesh> {
    let (radius, height, reach) = (draw(58.0, 76.0), draw(90.0, 135.0), draw(48.0, 66.0));
    let mut profile =
        curve(14, |t| [radius * (0.6 + 2.05 * t).sin(), height * (0.825 - (0.6 + 2.05 * t).cos()) / 1.707]);
    profile.extend([[6.0, height + 9.0], [5.0, height + 14.0], [10.0, height + 19.0], [5.0, height + 25.0]]);
    let spout = curve(10, |t| [-0.85 * radius - reach * t, 0.0, height * (0.3 + 0.3 * (1.0 - (PI * t).cos()))]);
    vec![
        lathe(&profile, 32),
        tube(&spout, draw(8.0, 11.0), 12),
        handle(0.75 * radius, draw(50.0, 66.0), 0.52 * height, 0.3 * height, 6.0),
    ]
}
