//! Generated inputs.

use std::path::PathBuf;

use anyhow::Result;
use shapekin::mesh::Export;
use shapekin::samples::{Assembly, Family, Sample, solids};
use shapekin::{Job, Mesh};

use crate::workbench::work;

/// A lumpy, asymmetric ring of about so many triangles, as dense and even as a scan.
pub fn scan(triangles: usize) -> Mesh {
    let across = (triangles / 4).isqrt();
    let ring = |i: usize| {
        let u = std::f64::consts::TAU * (i % (2 * across)) as f64 / (2 * across) as f64;
        let point = |j: usize| {
            let v = std::f64::consts::TAU * j as f64 / across as f64;
            let tube = 15.0 + 2.0 * (7.0 * u + 0.3).sin() * (5.0 * v).cos() + 4.0 * u.sin() + 3.0 * (2.0 * u + v).cos();
            [(50.0 + tube * v.cos()) * u.cos(), (50.0 + tube * v.cos()) * u.sin(), tube * v.sin()]
        };
        (0..across).map(point).collect()
    };
    solids::loft(&(0..=2 * across).map(ring).collect::<Vec<_>>())
}

/// A bundle of long, finely faceted bars, whose triangles run their whole length.
pub fn slivers() -> Mesh {
    let bar = |i: u8| solids::tube(&[[f64::from(i) * 9.0, 0.0, 0.0], [f64::from(i).powi(2), 40.0, 300.0]], 6.0, 400);
    solids::union(&(0..7).map(bar).collect::<Vec<_>>())
}

/// One of an endless series of shapes: a tenth of them from the sample families, the rest assemblies.
pub fn shape(number: u64) -> Mesh {
    match number % 10 {
        0 => Sample::new(Family::ALL[(number / 10 % 12) as usize], 100_000 + number).mesh,
        _ => Assembly::random(&mut fastrand::Rng::with_seed(1_000_000 + number)).mesh(),
    }
}

/// A folder with the first so many of those, a thousand to a subfolder. It is kept for later runs.
pub fn collection(count: u64) -> Result<PathBuf> {
    let folder = work(&format!("collection-{count}"));
    let inner = folder.clone();
    let write = move |number: u64| {
        let path = inner.join(format!("{:03}/{number:06}.stl", number / 1000));
        if !path.exists() {
            std::fs::create_dir_all(path.with_file_name(""))?;
            std::fs::write(path, Export::Stl.bytes(&shape(number)))?;
        }
        Ok(())
    };
    Job::default().map(0..count, write)?.into_iter().collect::<Result<()>>().map(|()| folder)
}
