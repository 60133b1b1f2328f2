//! The imports of the source: they follow the layers of `docs/architecture.md`, and form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use syn::visit::{self, Visit};

/// A module may import only those before it.
const LAYERS: [&str; 18] = [
    "logging",
    "jobs",
    "simd",
    "sphere",
    "mesh",
    "samples",
    "views",
    "descriptor",
    "align",
    "library",
    "search",
    "duplicates",
    "eval",
    "inspect",
    "plot",
    "report",
    "app",
    "cli",
];
/// The files of these modules import each other through their parent's re-exports.
const CYCLIC_MODULES: [&str; 3] = ["samples", "sphere", "views"];

type ModulePath = Vec<String>;

/// Collects every path of a file outside of its tests, as written.
#[derive(Default)]
struct PathCollector {
    use_prefix: ModulePath,
    paths: Vec<ModulePath>,
}

impl<'ast> Visit<'ast> for PathCollector {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    /// `pub(super)` and `pub(crate)` import nothing.
    fn visit_vis_restricted(&mut self, _: &'ast syn::VisRestricted) {}

    fn visit_use_path(&mut self, path: &'ast syn::UsePath) {
        self.use_prefix.push(path.ident.to_string());
        visit::visit_use_path(self, path);
        self.use_prefix.pop();
    }

    fn visit_use_tree(&mut self, tree: &'ast syn::UseTree) {
        match tree {
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.paths.push([&self.use_prefix[..], &[ident.to_string()]].concat());
            }
            syn::UseTree::Glob(_) => self.paths.push(self.use_prefix.clone()),
            _ => visit::visit_use_tree(self, tree),
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

/// The paths that each source file mentions, by the file's module path.
fn read_paths() -> BTreeMap<ModulePath, Vec<ModulePath>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let is_excluded = ["lib.rs", "main.rs", "tests.rs"].iter().any(|name| path.ends_with(name));
        if is_excluded || path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let stem = path.strip_prefix(&root).unwrap().with_extension("");
        let module = stem.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod").collect();
        let mut collector = PathCollector::default();
        collector.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
        files.insert(module, collector.paths);
    }
    files
}

/// Each pair of a file and another one that it imports.
fn list_imports() -> BTreeSet<(ModulePath, ModulePath)> {
    let files = read_paths();
    let mut imports = BTreeSet::new();
    for (module, paths) in &files {
        for path in paths {
            let mut target = module.clone();
            for segment in path {
                match segment.as_str() {
                    "crate" => target.clear(),
                    "super" => target.truncate(target.len() - 1),
                    "self" => {}
                    _ => target.push(segment.clone()),
                }
            }
            while !target.is_empty() && !files.contains_key(&target) {
                target.pop();
            }
            assert!(!target.is_empty(), "{module:?} imports {path:?} through the crate root");
            if target != *module {
                imports.insert((module.clone(), target));
            }
        }
    }
    assert!(imports.len() > 500, "only {} imports were found", imports.len());
    imports
}

#[test]
fn no_import_points_up_the_layers() {
    let get_layer = |module: &ModulePath| LAYERS.iter().position(|name| *name == module[0]).unwrap();
    let upward: Vec<_> = list_imports().into_iter().filter(|(from, to)| get_layer(from) < get_layer(to)).collect();
    assert_eq!(upward, []);
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let mut graph = DiGraph::<String, ()>::new();
    let mut nodes = BTreeMap::new();
    for (from, to) in list_imports().into_iter().filter(|(from, _)| !CYCLIC_MODULES.contains(&from[0].as_str())) {
        let [from, to] =
            [from, to].map(|module| *nodes.entry(module.clone()).or_insert_with(|| graph.add_node(module.join("::"))));
        graph.add_edge(from, to, ());
    }
    let components = kosaraju_scc(&graph).into_iter().filter(|component| component.len() > 1);
    let cycles: Vec<Vec<&String>> =
        components.map(|cycle| cycle.into_iter().map(|node| &graph[node]).collect()).collect();
    assert!(cycles.is_empty(), "{cycles:?}");
}
