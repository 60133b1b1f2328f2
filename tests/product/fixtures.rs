//! Small model files, and the operations that the tests of the catalogue and of duplicates share.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::json;
use shapekin::duplicates::{self, Group, Rule, SetAside};
use shapekin::library::{Filter, Model, Order};
use shapekin::mesh::{Export, SET_ASIDE_DIRECTORY};
use shapekin::{Job, Mesh};

use crate::support::{TestDirectory, text};
use crate::writers::gltf;

/// Modification times in seconds since 1970.
pub const OLD: u64 = 1_500_000_000;
pub const NEW: u64 = 1_600_000_000;

pub fn make_tetrahedron(seed: u64) -> Mesh {
    let mut rng = fastrand::Rng::with_seed(seed);
    let vertices = (0..4).map(|_| [(); 3].map(|()| 30.0 * rng.f64())).collect();
    Mesh::new(vertices, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]).unwrap()
}

/// A tetrahedron as binary STL. The size is the same for every `seed`.
pub fn make_stl(seed: u64) -> Vec<u8> {
    Export::Stl.bytes(&make_tetrahedron(seed))
}

/// A tetrahedron as OBJ that refers to `material_library`.
pub fn make_obj(seed: u64, material_library: &str) -> Vec<u8> {
    [format!("mtllib {material_library}\nusemtl a\n").into_bytes(), Export::Obj.bytes(&make_tetrahedron(seed))].concat()
}

/// A tetrahedron as a glTF document that refers to `scene.bin` and `skin.png`, and that buffer.
pub fn make_gltf(seed: u64) -> (String, Vec<u8>) {
    let (mut document, buffer) = gltf(&make_tetrahedron(seed), json!([{ "mesh": 0 }]));
    document["buffers"][0]["uri"] = json!("scene.bin");
    document["images"][0]["uri"] = json!("skin.png");
    (document.to_string(), buffer)
}

pub fn set_mtime(path: &Path, seconds: u64) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

/// An entry of a directory tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TreeEntry {
    Directory,
    File { bytes: Vec<u8>, modified: SystemTime },
    Link(PathBuf),
}

/// Every entry below `root` by its relative path. Links are not followed.
pub fn snapshot_tree(root: &Path) -> BTreeMap<PathBuf, TreeEntry> {
    let read_entry = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let value = if entry.path_is_symlink() {
            TreeEntry::Link(fs::read_link(path).unwrap())
        } else if entry.file_type().is_dir() {
            TreeEntry::Directory
        } else {
            TreeEntry::File { bytes: fs::read(path).unwrap(), modified: path.metadata().unwrap().modified().unwrap() }
        };
        (path.strip_prefix(root).unwrap().to_owned(), value)
    };
    walkdir::WalkDir::new(root).min_depth(1).into_iter().map(|entry| read_entry(entry.unwrap())).collect()
}

/// The sorted names of what `group` lists.
pub fn list_names(group: &Group) -> Vec<String> {
    let mut names: Vec<String> = group.sources().iter().map(|source| source.name()).collect();
    names.sort();
    names
}

impl TestDirectory {
    /// Writes the file `name` below `models` with the modification time `mtime`.
    pub fn write_at(&self, name: &str, bytes: impl AsRef<[u8]>, mtime: u64) -> PathBuf {
        let path = self.write(name, bytes);
        set_mtime(&path, mtime);
        path
    }

    /// `sub/a.stl` and its newer copy `sub/a copy.stl`, and the different `b.stl`.
    pub fn with_identical_pair() -> Self {
        let directory = Self::new();
        directory.write_at("sub/a.stl", make_stl(1), OLD);
        directory.write_at("sub/a copy.stl", make_stl(1), NEW);
        directory.write_at("b.stl", make_stl(2), OLD);
        directory
    }

    /// Writes `chair.obj`, `chair.mtl` and `skin.png` with the content `texture` into `subdirectory`.
    pub fn write_chair(&self, subdirectory: &str, texture: &str, mtime: u64) {
        self.write_at(&format!("{subdirectory}/chair.obj"), make_obj(1, "chair.mtl"), mtime);
        self.write(format!("{subdirectory}/chair.mtl"), "newmtl a\nmap_Kd skin.png\n");
        self.write(format!("{subdirectory}/skin.png"), texture);
    }

    #[cfg(unix)]
    pub fn create_link(&self, name: &str, target: impl AsRef<Path>) {
        let path = self.models.join(name);
        fs::create_dir_all(path.with_file_name("")).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    pub fn open_catalogue(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path.join("library/catalogue.sqlite")).unwrap()
    }

    pub fn execute_sql(&self, statements: &str) {
        self.open_catalogue().execute_batch(statements).unwrap();
    }

    pub fn query_integer(&self, query: &str) -> i64 {
        self.open_catalogue().query_row(query, [], |row| row.get(0)).unwrap()
    }

    /// All models of the library, ordered by path.
    pub fn list_models(&self) -> Vec<Model> {
        let library = self.library();
        let ids = library.list(&Filter::default(), Order::Path).unwrap();
        ids.into_iter().map(|id| library.model(id).unwrap().unwrap()).collect()
    }

    /// The groups of duplicates, without indexing first.
    pub fn find_groups(&self) -> Vec<Group> {
        duplicates::find(&self.library(), &Rule::default(), &Job::default()).unwrap()
    }

    pub fn list_preselected(&self) -> Vec<SetAside> {
        SetAside::of(&self.find_groups(), |member| member.preselected)
    }

    /// Runs the program with `input` on its standard input.
    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A program that asks nothing may have ended already.
        if let Err(error) = child.stdin.take().unwrap().write_all(input.as_bytes()) {
            assert_eq!(error.kind(), std::io::ErrorKind::BrokenPipe);
        }
        child.wait_with_output().unwrap()
    }

    /// Runs `duplicates --set-aside` with `options` and confirms. Returns [`Self::list_set_aside`].
    #[track_caller]
    pub fn set_aside(&self, options: &[&str]) -> Vec<String> {
        let output = self.run_with_input(&[&["duplicates", "--set-aside"], options].concat(), "yes\n");
        assert!(output.status.success(), "{}", text(&output.stderr));
        self.list_set_aside()
    }

    /// The sorted paths of the files in the set-aside directory of `models`, without its manifest.
    pub fn list_set_aside(&self) -> Vec<String> {
        let directory = self.models.join(SET_ASIDE_DIRECTORY);
        let mut tree = if directory.exists() { snapshot_tree(&directory) } else { BTreeMap::new() };
        tree.retain(|path, entry| *entry != TreeEntry::Directory && !path.ends_with("shapekin-manifest.jsonl"));
        tree.into_keys().map(|path| path.to_string_lossy().replace('\\', "/")).collect()
    }
}
