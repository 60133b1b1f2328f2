//! Reading every format, clean, awkward and damaged.

use std::assert_matches;
use std::path::Path;

use serde_json::json;
use shapekin::Mesh;
use shapekin::mesh::{Cause, Export, Format, Source, Transform};
use shapekin::samples::solids::{block, union};

use crate::support::{TestDirectory, make_asymmetric_mesh};
use crate::writers::{collada, every_format, glb, gltf, mesh_xml, three_mf};

fn brick() -> Mesh {
    block([1.0, 2.0, 3.0], [5.0, 5.0, 5.0])
}

#[track_caller]
fn assert_measures(mesh: &Mesh, area: f64, extents: [f64; 3]) {
    let close = (mesh.area() / area - 1.0).abs() < 1e-4
        && (0..3).all(|axis| (mesh.extents()[axis] - extents[axis]).abs() < 1e-3);
    assert!(close, "area {}, extents {:?}", mesh.area(), mesh.extents());
}

#[test]
fn awkward_files_read_like_the_plain_one_or_name_their_fault() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/awkward");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let causes = [
        ("cut-short", "8 of its 20"),
        ("empty", "is empty"),
        ("web-page", "web page"),
        ("lfs", "Git LFS"),
        ("points", "no surface"),
        ("part-missing", "is missing"),
    ];
    assert_eq!(table.lines().count(), 25);
    for name in table.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        match causes.iter().find(|(part, _)| name.starts_with("error") && name.contains(part)) {
            None => assert_measures(&Mesh::read(folder.join(name)).unwrap(), 2135.0, [40.0, 25.0, 7.5]),
            Some((_, cause)) => {
                assert_matches!(Mesh::read(folder.join(name)).unwrap_err().to_string(), text if text.contains(name) && text.contains(cause))
            }
        }
    }
}

#[test]
fn every_format_reads_alike_here_and_through_the_program() {
    let home = TestDirectory::new();
    for (number, (format, bytes)) in every_format(&brick()).into_iter().enumerate() {
        assert_measures(
            &format.parse(&bytes).unwrap_or_else(|cause| panic!("{format}: {cause}")),
            52.0,
            [4.0, 3.0, 2.0],
        );
        home.write(format!("{number}.{}", format.extensions().last().unwrap().to_uppercase()), bytes);
    }
    assert_eq!(home.json(&["index", "models"])[0]["models"], 11);
    assert_eq!(home.json(&["info", "models/10.STP"])[0]["extents"], json!([4.0, 3.0, 2.0]));
}

#[test]
fn text_files_read_however_an_editor_saved_them() {
    for (format, bytes) in every_format(&brick()) {
        let Some(text) = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0') && format != Format::Fbx)
        else {
            continue;
        };
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let forms = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \n\n"),
            format!("\u{feff}{text}"),
            text.trim_end().into(),
        ];
        for bytes in forms.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_measures(
                &format.parse(&bytes).unwrap_or_else(|cause| panic!("{format}: {cause}")),
                52.0,
                [4.0, 3.0, 2.0],
            );
        }
    }
}

/// `SHAPEKIN_MUTATIONS=1000000 cargo test --release mutated` makes this a long fuzzing run.
#[test]
fn cut_and_mutated_files_give_a_mesh_or_an_error() {
    let rounds = std::env::var("SHAPEKIN_MUTATIONS").map_or(400, |rounds| rounds.parse().unwrap());
    let words: [&[u8]; 9] =
        [b"-1", b"4294967295", b"1e999", b"nan", b"\xff\xff\xff\x7f", b"\n", b" 0 ", b"\\\n", b"1e-320"];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut files = every_format(&brick());
    files.push((
        Format::Obj,
        b"v 0 0 0\nv 4 0 0\nv 4 4 0\nv 2 1 0\nv 0 4 0\nv 1 1 1\nf 1 2 3 4 5\nf 1/1 -1/2 3/3 4/4\n".into(),
    ));
    for (format, clean) in files {
        for round in 0..rounds {
            let mut bytes = clean.clone();
            for _ in 0..rng.usize(1..4) {
                let (at, other) = (rng.usize(..=bytes.len()), rng.usize(..clean.len()));
                let end = bytes.len().min(at + rng.usize(..6));
                match round % 4 {
                    0 => bytes.truncate(at),
                    1 => bytes[at..end].fill_with(|| rng.u8(..)),
                    2 => drop(bytes.splice(at..end, words[rng.usize(..words.len())].iter().copied())),
                    _ => drop(bytes.splice(at..end, clean[other..].iter().take(rng.usize(..40)).copied())),
                }
            }
            match format.parse(&bytes) {
                Ok(mesh) => assert!(
                    mesh.vertices().as_flattened().iter().all(|x| x.is_finite())
                        && (round % 64 > 3 || shapekin::describe(&mesh).spectrum().norm().is_finite())
                ),
                Err(cause) => assert!(!matches!(cause, Cause::Crashed), "{format}: {}", bytes.escape_ascii()),
            }
        }
    }
}

#[test]
fn broken_promises_are_errors_that_allocate_nothing() {
    let cause = |format: Format, bytes: &[u8]| format.parse(bytes).unwrap_err().to_string();
    assert!(cause(Format::Stl, &[&[0; 80][..], &[0xff; 4], &[1; 100]].concat()).contains("2 of its 4294967295"));
    assert!(cause(Format::Off, b"OFF 4000000000 4000000000 0\n0 0 0\n").contains("1 of its 4000000000"));
    assert!(cause(Format::Obj, b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4\n").contains("index 4 is out of range"));
    assert!(cause(Format::Off, b"OFF 3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 3\n").contains("out of range"));
    let facet = "solid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";
    assert_eq!(Format::Stl.parse(facet.as_bytes()).unwrap().area(), 0.5);
    assert!(
        cause(Format::Stl, format!("{facet}facet\nouter loop\nvertex 0 0 0\n").as_bytes())
            .contains("middle of a facet")
    );
}

#[test]
fn scenes_apply_their_transforms_and_refuse_to_explode() {
    let nodes =
        json!([{ "children": [1, 2], "scale": [2, 2, 2] }, { "mesh": 0 }, { "mesh": 0, "translation": [10, 0, 0] }]);
    assert_measures(&Format::Gltf.parse(&glb(gltf(&brick(), nodes))).unwrap(), 416.0, [28.0, 6.0, 4.0]);
    let scene = r##"<node id="a"><rotate>0 0 1 90</rotate><instance_geometry url="#g"/></node><node><translate>0 0 8</translate><instance_node url="#a"/></node>"##;
    assert_measures(&Format::Collada.parse(&collada(&brick(), scene)).unwrap(), 104.0, [3.0, 4.0, 10.0]);

    let doubling = (2..60).map(|id| format!(r#"<object id="{id}"><components><component objectid="{0}"/><component objectid="{0}"/></components></object>"#, id - 1));
    let resources = format!(r#"<object id="1">{}</object>{}"#, mesh_xml(&brick()), doubling.collect::<String>());
    assert_matches!(
        Format::ThreeMf.parse(&three_mf(&resources, r#"<item objectid="59"/>"#, &[])),
        Err(Cause::TooLarge(_))
    );
    assert_matches!(
        Format::Collada.parse(&collada(&brick(), r##"<node id="a"><instance_node url="#a"/></node>"##)),
        Err(Cause::TooLarge(_))
    );
}

#[test]
fn a_slicer_projects_objects_are_models_without_their_modifiers() {
    let (home, modifier) = (TestDirectory::new(), block([0.0; 3], [90.0; 3]));
    let resources = format!(
        r#"<object id="1">{}</object><object id="2">{}</object><object id="3">{}</object>
           <object id="4"><components><component objectid="2"/><component objectid="3"/></components></object>"#,
        mesh_xml(&union(&[brick(), modifier.clone()])),
        mesh_xml(&make_asymmetric_mesh()),
        mesh_xml(&modifier),
    );
    let prusa = br#"<config><object id="1"><metadata type="object" key="name" value="brick &amp; co"/><volume firstid="0" lastid="11"/>
        <volume firstid="12" lastid="23"><metadata type="volume" key="volume_type" value="NegativeVolume"/></volume></object></config>"#;
    let bambu = br#"<config><object id="4"><metadata key="name" value="arm"/><part id="2" subtype="normal_part"/><part id="3" subtype="modifier_part"/></object></config>"#;
    let settings = [("Metadata/Slic3r_PE_model.config", &prusa[..]), ("Metadata/model_settings.config", bambu)];
    let path = home.write(
        "plate.3mf",
        three_mf(
            &resources,
            r#"<item objectid="1"/><item objectid="4" transform="1 0 0 0 1 0 0 0 1 50 0 0"/>"#,
            &settings,
        ),
    );
    assert!((Mesh::read(&path).unwrap().area() - 52.0 - make_asymmetric_mesh().area()).abs() < 1e-2);
    home.index();
    assert_eq!(home.search(&make_asymmetric_mesh(), 5), ["arm", "brick & co"]);
    assert_eq!(
        Source::from(&path).choose().unwrap().2.iter().map(Source::name).collect::<Vec<_>>(),
        ["plate.3mf", "brick & co", "arm"]
    );
    assert_eq!(home.json(&["search", "models/plate.3mf", "--object", "brick & co"])[0]["object"], "brick & co");
}

#[test]
fn a_gltf_buffer_is_part_of_its_model_and_never_remote() {
    let (home, (mut document, buffer)) = (TestDirectory::new(), gltf(&brick(), json!([{ "mesh": 0 }])));
    let absolute_path = home.write("../absolute.bin", &buffer);
    let absolute_path = absolute_path.to_str().unwrap();
    for address in [absolute_path, "http://localhost/my%20buffer.bin", "//localhost/share/a.bin", "my%20buffer.bin"] {
        document["buffers"][0]["uri"] = json!(address);
        assert_matches!(Mesh::read(home.write("a.gltf", document.to_string())).unwrap_err().cause, Cause::Lacks(_));
    }
    assert_eq!(home.index().problems.len(), 1);
    home.write("my buffer.bin", buffer);
    assert_eq!((home.index().described, home.index().read), (1, 0));
}

#[test]
fn exports_and_previews_keep_a_model_where_it_is_even_far_away() {
    let far = make_asymmetric_mesh().transformed(&Transform::new_translation(&[4.5e5, 5.4e6, 300.0].into())).unwrap();
    let copies = [Format::Stl, Format::Obj, Format::Ply]
        .into_iter()
        .zip(Export::ALL)
        .map(|(format, export)| format.parse(&export.bytes(&far)));
    for copy in copies.chain([Mesh::from_preview(&far.welded().to_preview())]).map(Result::unwrap) {
        let centre = |mesh: &Mesh| mesh.file_from_mesh().transform_point(&mesh.moments().centre.into());
        assert!((copy.area() / far.area() - 1.0).abs() < 1e-3 && (centre(&copy) - centre(&far)).norm() < 0.01);
    }
}

#[test]
fn dimensions_do_not_depend_on_the_pose() {
    let mut rng = fastrand::Rng::with_seed(2);
    for sides in [[20.0, 20.0, 20.0], [50.0, 50.0, 3.0], [40.0, 25.0, 7.5]] {
        let found = crate::support::moved(&block([0.0; 3], sides), &mut rng, 1.0).dimensions();
        assert!((0..3).all(|side| (found[side] - sides[side]).abs() < 1e-3), "{found:?}");
    }
}
