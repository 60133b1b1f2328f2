//! Each feature through the library and the command line, on small and large inputs.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use shapekin::align::{Options, Subject};
use shapekin::inspect::{Inspection, Pair};
use shapekin::mesh::{Export, Transform};
use shapekin::samples::solids;
use shapekin::views::{MATCH_COLOUR, thumbnail};
use shapekin::{Job, Library, Mesh, duplicates};

use crate::workbench::{files, fresh, lines, shapekin, work};
use crate::{fastest, inputs, time};

/// Each input's name, its file, and the file of a turned copy. The two are alone in their folder.
pub fn subjects() -> Result<Vec<(&'static str, [PathBuf; 2])>> {
    let parts = files(&work("data/parts"), "stl");
    let meshes: [(&str, &dyn Fn() -> Result<Mesh>); 4] = [
        ("box", &|| Ok(solids::block([0.0; 3], [30.0, 20.0, 10.0]))),
        ("part", &|| Ok(Mesh::read(&parts[parts.len() / 2])?)),
        ("slivers", &|| Ok(inputs::slivers())),
        ("scan", &|| Ok(inputs::scan(5_000_000))),
    ];
    let write = |(name, mesh): (&'static str, &dyn Fn() -> Result<Mesh>)| {
        let paths = ["", "-turned"].map(|turned| work(&format!("subjects/{name}/{name}{turned}.stl")));
        if !paths[1].exists() {
            let mesh = mesh()?;
            std::fs::create_dir_all(paths[0].with_file_name(""))?;
            std::fs::write(&paths[0], Export::Stl.bytes(&mesh))?;
            std::fs::write(
                &paths[1],
                Export::Stl.bytes(&mesh.transformed(&Transform::new_rotation([0.4, 1.1, -0.7].into()))?),
            )?;
        }
        Ok((name, paths))
    };
    meshes.into_iter().map(write).collect()
}

pub fn run() -> Result<()> {
    let (job, ten) = (Job::default(), fresh("library-of-ten")?);
    let library = Library::open(&ten)?;
    library.index(&inputs::collection(10)?, &job)?;
    println!("start-up, `folders`: {}", time(fastest(0.3, || lines(shapekin(&ten).arg("folders")))));
    for (name, [path, turned]) in subjects()? {
        let mesh = Arc::new(Mesh::read(&path)?);
        let (fixed, moving) = (Arc::new(Subject::new(mesh.clone())), Arc::new(Subject::new(Mesh::read(&turned)?)));
        let anew = |subject: &Subject| {
            Subject::described(subject.mesh.clone(), subject.descriptor.clone(), subject.shape.clone())
        };
        let inspect = |subject: &Arc<Subject>| Arc::new(Inspection::new(subject.clone(), Default::default(), None));
        let preview = fixed.shape.mesh().to_preview();
        let both = Library::open(fresh("library-of-two")?)?;
        let of_library = [
            ("read", fastest(0.2, || Mesh::read(&path))),
            ("describe", fastest(0.2, || shapekin::describe(&mesh))),
            ("search", fastest(0.2, || library.search(&fixed.descriptor, 10))),
            ("align", fastest(0.2, || anew(&fixed).align(&anew(&moving), Options::default()))),
            ("compare", fastest(0.2, || anew(&fixed).compare(&anew(&moving), Default::default(), &job))),
            ("inspect", fastest(0.2, || Pair::new(inspect(&fixed), inspect(&moving)).compute_volumes(32))),
            ("index both", fastest(0.0, || both.index(&path.with_file_name(""), &job).expect("it indexes"))),
            ("duplicates", fastest(0.0, || duplicates::find(&both, &Default::default(), &job).expect("it runs"))),
            (
                "thumbnail",
                fastest(0.2, || {
                    Mesh::from_preview(&preview)
                        .map(|mesh| thumbnail(&mesh, &nalgebra::Matrix3::identity(), 100, MATCH_COLOUR))
                }),
            ),
        ];
        let (own, out) = (fresh("library")?, work("inspected"));
        let command = |seconds, library, arguments: &[&dyn AsRef<std::ffi::OsStr>]| {
            fastest(seconds, || lines(shapekin(library).args(arguments)).expect("it runs"))
        };
        let of_commands = [
            ("info", command(0.2, &ten, &[&"info", &path])),
            ("search", command(0.2, &ten, &[&"search", &path])),
            ("align", command(0.2, &ten, &[&"align", &path, &turned])),
            ("compare", command(0.2, &ten, &[&"compare", &path, &turned])),
            ("inspect", command(0.2, &ten, &[&"inspect", &path, &turned, &"--out", &out])),
            ("index both", command(0.0, &own, &[&"index", &path.with_file_name("")])),
            ("duplicates", command(0.0, &own, &[&"duplicates"])),
        ];
        println!("{name}, {} triangles", mesh.triangles().len());
        for (interface, timings) in [("library", &of_library[..]), ("command", &of_commands)] {
            println!(
                "  {interface}: {}",
                timings
                    .iter()
                    .map(|(what, seconds)| format!("{what} {}", time(*seconds)))
                    .collect::<Vec<_>>()
                    .join(", ")
            );
        }
    }
    Ok(())
}
