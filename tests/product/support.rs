//! Shapes, folders and the program, for all the tests.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use fastrand::Rng;
use nalgebra::Vector3;
use serde_json::Value;
use shapekin::library::Report;
use shapekin::mesh::{Export, Transform};
use shapekin::samples::solids::{block, circle, extrusion, tube, union};
use shapekin::samples::{Family, Sample};
use shapekin::sphere::random_rotation;
use shapekin::{Job, Library, Mesh, describe};

pub fn sample(family: Family, number: u64) -> Mesh {
    Sample::new(family, number).mesh
}

/// A shape with no symmetry at all.
pub fn make_asymmetric_mesh() -> Mesh {
    union(&[
        block([0.0; 3], [40.0, 12.0, 6.0]),
        tube(&[[36.0, 6.0, 3.0], [38.0, 30.0, 4.0], [30.0, 34.0, 24.0]], 4.0, 10),
        block([0.0, 0.0, -14.0], [7.0, 7.0, 1.0]),
    ])
}

/// A plate with three bores, the first of a given place and diameter.
pub fn plate(length: f64, bore: [f64; 2], diameter: f64) -> Mesh {
    let outline = vec![[0.0, 0.0], [length, 0.0], [length, 22.0], [length - 20.0, 40.0], [0.0, 40.0]];
    extrusion(
        &[outline, circle(bore, diameter / 2.0, 24), circle([10.0, 30.0], 4.0, 24), circle([50.0, 10.0], 3.0, 24)],
        5.0,
    )
}

/// A random rotation and move, with a scale that is negative for a mirror image.
pub fn motion(rng: &mut Rng, scale: f64) -> Transform {
    let offset = Vector3::from_fn(|_, _| 100.0 * scale * (rng.f64() - 0.5));
    random_rotation(rng).to_homogeneous().append_scaling(scale).append_translation(&offset)
}

pub fn moved(mesh: &Mesh, rng: &mut Rng, scale: f64) -> Mesh {
    mesh.transformed(&motion(rng, scale)).unwrap()
}

/// The same surface with every side of every triangle halved, and its points mapped.
pub fn subdivided(mesh: &Mesh, mut map: impl FnMut(Vector3<f64>) -> Vector3<f64>) -> Mesh {
    let mut known = std::collections::HashMap::new();
    let quarters = mesh.corners().flat_map(|[a, b, c]| {
        [
            a,
            (a + b) / 2.0,
            (a + c) / 2.0,
            b,
            (b + c) / 2.0,
            (a + b) / 2.0,
            c,
            (a + c) / 2.0,
            (b + c) / 2.0,
            (a + b) / 2.0,
            (b + c) / 2.0,
            (a + c) / 2.0,
        ]
    });
    let place = |point: Vector3<f64>| {
        *known
            .entry(point.map(f64::to_bits))
            .or_insert_with(|| map(mesh.file_from_mesh().transform_point(&point.into()).coords))
    };
    let vertices: Vec<[f64; 3]> = quarters.map(place).map(Into::into).collect();
    Mesh::new(vertices.clone(), (0..vertices.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect())
        .unwrap()
}

/// Only the triangles whose middles pass a test, given as an offset from the centre in radii.
pub fn part_of(mesh: &Mesh, keep: impl Fn(Vector3<f64>) -> bool) -> Mesh {
    let moments = mesh.moments();
    let kept = mesh
        .triangles()
        .iter()
        .zip(mesh.corners())
        .filter(|(_, [a, b, c])| keep(((a + b + c) / 3.0 - moments.centre) / moments.radius()));
    Mesh::new(
        mesh.mapped(&mesh.file_from_mesh()).map(<[f64; 3]>::from).collect(),
        kept.map(|(triangle, _)| *triangle).collect(),
    )
    .unwrap()
}

/// A temporary folder with a library, and a folder `models` for it.
pub struct TestDirectory {
    _root: tempfile::TempDir,
    pub path: PathBuf,
    pub models: PathBuf,
}

impl TestDirectory {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let path = dunce::canonicalize(root.path()).unwrap();
        std::fs::create_dir(path.join("models")).unwrap();
        Self { models: path.join("models"), path, _root: root }
    }

    /// With so many members of each of some families in `models`, a subfolder to each.
    pub fn with(families: &[Family], each: u64) -> Self {
        let home = Self::new();
        for Sample { family, name, mesh, .. } in
            families.iter().flat_map(|&family| (1..=each).map(move |number| Sample::new(family, number)))
        {
            home.save(&format!("{}/{name}.stl", family.name()), &mesh);
        }
        home
    }

    /// Writes a file, by its path from `models`.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path =
            name.as_ref().strip_prefix("..").map_or_else(|_| self.models.join(&name), |above| self.path.join(above));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn save(&self, name: &str, mesh: &Mesh) -> PathBuf {
        self.write(name, Export::ALL.into_iter().find(|format| name.ends_with(format.extension())).unwrap().bytes(mesh))
    }

    pub fn library(&self) -> Library {
        Library::open(self.path.join("library")).unwrap()
    }

    pub fn index(&self) -> Report {
        self.library().index(&self.models, &Job::default()).unwrap()
    }

    /// The names of the best matches.
    pub fn search(&self, query: &Mesh, top: usize) -> Vec<String> {
        self.library().search(&describe(query), top).unwrap().iter().map(|found| found.model.source.name()).collect()
    }

    /// The program, in this folder and with its library.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shapekin"));
        command.current_dir(&self.path).env("SHAPEKIN_LIBRARY", "library").args(arguments).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The JSON lines of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self.command(arguments).arg("--json").output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", text(&output.stderr));
        text(&output.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

pub fn transform(numbers: &Value) -> Transform {
    Transform::from_row_iterator(numbers.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()))
}

/// The greatest distance between where two transforms put a mesh's vertices.
pub fn apart(mesh: &Mesh, one: &Transform, other: &Transform) -> f64 {
    let [one, other] = [one, other].map(|transform| transform * mesh.file_from_mesh());
    let distances = mesh.mapped(&one).zip(mesh.mapped(&other)).map(|(a, b)| (a - b).norm());
    // `f64::max` would discard a NaN.
    distances.inspect(|distance| assert!(distance.is_finite())).fold(0.0, f64::max)
}
