//! Random trees of copies, links, archives, companions and kits: setting aside what is preselected loses nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use shapekin::mesh::SET_ASIDE_DIRECTORY;
use shapekin::{Job, Mesh, duplicates};

use crate::fixtures::{OLD, TreeEntry, make_gltf, make_obj, make_stl, snapshot_tree};
use crate::support::TestDirectory;
use crate::writers::zip;

/// Files by their relative paths.
type Files = Vec<(String, Vec<u8>)>;

/// The generator's few variants of each thing make collisions frequent.
fn generate_asset(rng: &mut Rng) -> Files {
    let seed = rng.u64(..3);
    let texture = rng.choice(["red", "tan"]).unwrap().as_bytes().to_vec();
    match rng.u8(..8) {
        0..=2 => vec![(format!("part{}.stl", rng.u8(..3)), make_stl(seed))],
        3 | 4 => {
            let texture_path = rng.choice(["skin.png", "maps/skin.png", "../shared.png"]).unwrap();
            let mut files = vec![
                (format!("chair{}.obj", rng.u8(..2)), make_obj(seed + 10, "chair.mtl")),
                ("chair.mtl".into(), format!("map_Kd {texture_path}").into()),
                (texture_path.into(), texture),
            ];
            files.truncate(if rng.u8(..6) == 0 { 2 } else { 3 });
            files
        }
        5 | 6 => {
            let (document, buffer) = make_gltf(seed + 20);
            vec![("scene.gltf".into(), document.into()), ("scene.bin".into(), buffer), ("skin.png".into(), texture)]
        }
        _ => vec![(rng.choice(["notes.txt", ".git/pack", "source.blend"]).unwrap().into(), texture)],
    }
}

fn generate_kit(rng: &mut Rng) -> Files {
    let mut files = BTreeMap::new();
    for _ in 0..rng.u8(1..4) {
        let prefix = rng.choice(["", "", "files/", "extras/"]).unwrap();
        for (name, bytes) in generate_asset(rng) {
            let path = match name.strip_prefix("../") {
                Some(above) if !prefix.is_empty() => above.to_owned(),
                _ => format!("{prefix}{name}"),
            };
            files.insert(path, bytes);
        }
    }
    files.into_iter().collect()
}

fn generate_tree(directory: &TestDirectory, rng: &mut Rng) {
    let kits: Vec<Files> = (0..3).map(|_| generate_kit(rng)).collect();
    let mut paths = Vec::new();
    for number in 0..rng.u8(4..9) {
        let mut files = rng.choice(&kits).unwrap().clone();
        match rng.u8(..6) {
            0 => {
                files.extend(generate_asset(rng).into_iter().map(|(name, bytes)| (format!("more/deep/{name}"), bytes)))
            }
            1 => drop(files.remove(rng.usize(..files.len()))),
            2 => files
                .push(rng.choice(&files).map(|(name, bytes)| (name.replace('.', " copy."), bytes.clone())).unwrap()),
            _ => {}
        }
        let parent = rng.choice(["", "", "", "downloads/", "../outside/", ".stversions/"]).unwrap();
        if rng.u8(..3) == 0 {
            let members: BTreeMap<&str, &[u8]> =
                files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
            files = vec![(format!("{parent}kit{number}.zip"), zip(&Vec::from_iter(members)))];
        } else {
            files.iter_mut().for_each(|(name, _)| *name = format!("{parent}kit{number}/{name}"));
        }
        for (name, bytes) in files {
            paths.push(dunce::canonicalize(directory.write_at(&name, bytes, OLD + rng.u64(..3))).unwrap());
        }
    }
    fs::create_dir_all(directory.path.join("outside")).unwrap();
    directory.create_link("linked", "../outside");
    for number in 0..rng.u8(..3) {
        let Some(target) = rng.choice(&paths) else { break };
        let name = target.file_name().unwrap().to_str().unwrap();
        match rng.u8(..4) {
            0 => directory.create_link(&format!("links/{number}"), target.parent().unwrap()),
            1 => fs::hard_link(target, directory.models.join(format!("hard{number} {name}"))).unwrap(),
            _ => directory.create_link(&format!("links/{number} {name}"), target),
        }
    }
}

/// The bytes of a model, followed by those of each companion that it finds.
type Bundle = Vec<Option<Vec<u8>>>;

/// Resolves the generated references independently of the product. `read` takes a path relative to the model.
fn read_bundle(name: &str, read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Bundle> {
    let mut bundle = vec![Some(read(name)?)];
    if name.ends_with(".obj") {
        let material = read("chair.mtl");
        let texture_path =
            material.as_ref().map(|bytes| String::from_utf8_lossy(&bytes["map_Kd ".len()..]).into_owned());
        bundle.extend([material, texture_path.and_then(|path| read(&path))]);
    } else if name.ends_with(".gltf") {
        bundle.extend([read("scene.bin"), read("skin.png")]);
    } else if !name.ends_with(".stl") {
        return None;
    }
    Some(bundle)
}

fn read_zip(bytes: &[u8]) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let read_member = |index| {
        let mut member = archive.by_index(index).unwrap();
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes).unwrap();
        (PathBuf::from(&*member.name().unwrap()), bytes)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(read_member).collect()
}

/// What a user has in the regular files of the library folder, backups not counted.
#[derive(Default)]
struct Inventory {
    /// The bundle of each model file on disk, and whether it opens.
    loose_models: BTreeMap<PathBuf, (Bundle, bool)>,
    /// Also those in archives.
    bundles: BTreeSet<Bundle>,
    /// The bytes of every file and archive member, other than archives.
    contents: BTreeSet<Vec<u8>>,
    working_links: BTreeSet<PathBuf>,
}

fn take_inventory(root: &Path) -> Inventory {
    let mut inventory = Inventory::default();
    for (relative_path, entry) in snapshot_tree(root).into_iter().filter(|(path, _)| !path.starts_with(".stversions")) {
        let path = root.join(&relative_path);
        let name = path.file_name().unwrap().to_str().unwrap();
        match entry {
            TreeEntry::Link(_) if path.exists() => drop(inventory.working_links.insert(relative_path)),
            TreeEntry::File { bytes, .. } if name.ends_with(".zip") => {
                let members = read_zip(&bytes);
                for member in members.keys() {
                    let read = |relative: &str| {
                        let above =
                            relative.strip_prefix("../").and_then(|rest| Some(member.parent()?.parent()?.join(rest)));
                        members.get(&above.unwrap_or_else(|| member.with_file_name(relative))).cloned()
                    };
                    inventory.bundles.extend(read_bundle(member.file_name().unwrap().to_str().unwrap(), read));
                }
                inventory.contents.extend(members.into_values());
            }
            TreeEntry::File { bytes, .. } => {
                inventory.contents.insert(bytes);
                if let Some(bundle) = read_bundle(name, |relative| fs::read(path.with_file_name(relative)).ok()) {
                    inventory.bundles.insert(bundle.clone());
                    inventory.loose_models.insert(relative_path, (bundle, Mesh::read(&path).is_ok()));
                }
            }
            TreeEntry::Link(_) | TreeEntry::Directory => {}
        }
    }
    inventory
}

/// Whether `bundle` has everything that `expected` has.
fn is_at_least(bundle: &Bundle, expected: &Bundle) -> bool {
    bundle.len() == expected.len()
        && bundle.iter().zip(expected).all(|(part, expected)| expected.is_none() || part == expected)
}

/// `SHAPEKIN_TREES=5000 cargo test --release random_trees` makes this a long run.
#[test]
fn random_trees_lose_nothing_and_are_restored_bit_for_bit() {
    let tree_count = std::env::var("SHAPEKIN_TREES").map_or(120, |count| count.parse().unwrap());
    let mut moved_counts = BTreeMap::<String, usize>::new();
    for seed in 0..tree_count {
        let directory = TestDirectory::new();
        generate_tree(&directory, &mut Rng::with_seed(seed));
        let original = snapshot_tree(&directory.models);
        let outside = snapshot_tree(&directory.path.join("outside"));
        let before = take_inventory(&directory.models);
        directory.index();
        let library = directory.library();
        let selection = directory.list_preselected();

        let outcome = duplicates::set_aside(&library, &selection, &Job::default()).unwrap();
        let restored = duplicates::undo(&library, &duplicates::journal(&library).unwrap()).unwrap();
        assert_eq!(restored.moved.len(), outcome.moved.len(), "seed {seed}");
        assert!(snapshot_tree(&directory.models) == original, "seed {seed}: the tree is not restored");

        assert_eq!(duplicates::set_aside(&library, &selection, &Job::default()).unwrap(), outcome, "seed {seed}");
        if !outcome.moved.is_empty() {
            fs::remove_dir_all(directory.models.join(SET_ASIDE_DIRECTORY)).unwrap();
        }
        let after = take_inventory(&directory.models);
        assert!(snapshot_tree(&directory.path.join("outside")) == outside, "seed {seed}: a file outside has moved");
        assert_eq!(after.working_links, before.working_links, "seed {seed}");
        assert!(after.contents == before.contents, "seed {seed}: the content of a file is lost");
        for expected in &before.bundles {
            assert!(after.bundles.iter().any(|bundle| is_at_least(bundle, expected)), "seed {seed}: a model is lost");
        }
        for (path, model) in &before.loose_models {
            match after.loose_models.get(path) {
                Some(remaining) => assert!(remaining == model, "seed {seed}: {path:?} has lost a companion"),
                None => {
                    let has_copy = |(bundle, opens): &(Bundle, bool)| *opens && is_at_least(bundle, &model.0);
                    assert!(after.loose_models.values().any(has_copy), "seed {seed}: {path:?} has no copy that opens");
                }
            }
        }
        for [source, _] in outcome.moved {
            *moved_counts.entry(source.extension().unwrap().to_string_lossy().into()).or_default() += 1;
        }
    }
    // The properties would also hold if nothing moved.
    for extension in ["stl", "obj", "mtl", "png", "gltf", "bin", "zip"] {
        assert!(moved_counts.get(extension).is_some_and(|&count| count >= 3), "{moved_counts:?}");
    }
}
