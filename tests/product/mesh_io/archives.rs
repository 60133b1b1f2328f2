//! Models in archives, and folders as people keep them.

use std::io::Cursor;

use shapekin::mesh::{Cause, Export, Source};
use shapekin::samples::Family;

use crate::support::{TestDirectory, make_asymmetric_mesh, sample, text};
use crate::writers::zip;

#[test]
fn models_in_every_kind_of_archive_are_found_and_opened_in_place() {
    let (home, stl) = (TestDirectory::new(), |family| Export::Stl.bytes(&sample(family, 1)));
    let inner = zip(&[("deep/gear.stl", &stl(Family::Gear))]);
    home.write(
        "kit.zip",
        zip(&[
            ("kit/mug.stl", &stl(Family::Mug)),
            ("__MACOSX/kit/._mug.stl", b"x"),
            ("notes.txt", b"x"),
            ("more.zip", &inner),
            ("bad.stl", b""),
        ]),
    );
    let mut seven = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
    let mut rar = rars::Builder::new(rars::ArchiveVersion::Rar50);
    for (name, bytes) in [("notes.txt", b"x".to_vec()), ("car.stl", stl(Family::Car))] {
        seven.push_archive_entry(sevenz_rust2::ArchiveEntry::new_file(name), Some(bytes.as_slice())).unwrap();
    }
    for (name, bytes) in
        [("bolt.stl", stl(Family::Bolt)), ("notes.txt", b"x".to_vec()), ("table.stl", stl(Family::Table))]
    {
        rar.add_bytes(name.into(), bytes, None, None).unwrap();
    }
    home.write("cars.7z", seven.finish().unwrap().into_inner());
    home.write("mixed.rar", rar.to_bytes().unwrap());
    home.write("cut.zip", &inner[..inner.len() / 2]);

    let problems: Vec<String> = home.index().problems.iter().map(ToString::to_string).collect();
    assert!(
        matches!(&problems[..], [cut, bad] if cut.contains("may be incomplete") && bad.contains("kit.zip › bad.stl: is empty")),
        "{problems:?}"
    );
    let members = [
        (Family::Mug, "kit/mug.stl"),
        (Family::Gear, "more.zip/deep/gear.stl"),
        (Family::Car, "car.stl"),
        (Family::Bolt, "bolt.stl"),
        (Family::Table, "table.stl"),
    ];
    for (family, member) in members {
        let found = home.library().search(&shapekin::describe(&sample(family, 1)), 1).unwrap().remove(0);
        assert_eq!(found.model.source.member.as_deref(), Some(member));
        assert_eq!(found.mesh().unwrap().triangles().len(), sample(family, 1).triangles().len());
    }
    assert!(Source::from(home.models.join("cars.7z")).read().is_ok());
    std::assert_matches!(Source::from(home.models.join("kit.zip")).read().unwrap_err().cause, Cause::Several(_));
    assert!(text(&home.run(&["search", "models/kit.zip"]).stderr).contains("--member"));
}

#[test]
fn an_archive_that_expands_or_nests_past_the_limits_is_refused() {
    let (home, stl) = (TestDirectory::new(), Export::Stl.bytes(&make_asymmetric_mesh()));
    home.write("nested.zip", (0..4).fold(zip(&[("a.stl", &stl)]), |inner, _| zip(&[("again.zip", &inner)])));
    let mut bomb = zip(&[("a.stl", &stl)]);
    let entry = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&2_000_000_000_u32.to_le_bytes());
    home.write("bomb.zip", bomb);
    let problems = home.index().problems;
    assert!(problems.len() == 2 && problems.iter().all(|problem| problem.cause.contains("too large")), "{problems:?}");
    assert_eq!(home.index().read, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_are_read_and_litter_is_passed_over() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let (home, stl) = (TestDirectory::new(), Export::Stl.bytes(&make_asymmetric_mesh()));
    let names: [&[u8]; 4] =
        ["部品/ДЕТАЛЬ.StL".as_bytes(), b"caf\xe9/\xff.stl", b"'; DROP TABLE files;--.stl", b"bell\x07\x1b[2J.stl"];
    names.iter().for_each(|name| drop(home.write(std::ffi::OsStr::from_bytes(name), &stl)));
    ["._a.stl", "__MACOSX/a.stl", ".Trash-1000/files/a.stl", "$RECYCLE.BIN/a.stl"]
        .iter()
        .for_each(|name| drop(home.write(name, &stl)));
    home.write("build/main.obj", b"\x64\x86\x03\0\0\0\0\0");
    symlink(&home.models, home.models.join("部品/loop")).unwrap();
    symlink("nowhere", home.models.join("dangling.stl")).unwrap();

    let report = home.index();
    assert_eq!(report.problems.iter().map(|problem| problem.source.name()).collect::<Vec<_>>(), ["dangling.stl"]);
    let matches = home.library().search(&shapekin::describe(&make_asymmetric_mesh()), 20).unwrap();
    assert!(matches.len() == 4 && matches.iter().all(|found| found.mesh().is_ok()));
    let stdout = text(&home.run(&["search", "models/部品/ДЕТАЛЬ.StL"]).stdout);
    assert!(stdout.contains(r"bell\u{7}\u{1b}[2J.stl"), "{stdout:?}");
    assert!(!stdout.contains(['\x07', '\x1b']));
    assert_eq!(home.json(&["search", "models/部品/ДЕТАЛЬ.StL", "--name", "деталь"]).len(), 1);
}
