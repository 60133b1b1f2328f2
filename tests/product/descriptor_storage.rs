//! Descriptors in the catalogue and in its memory-mapped cache, and the cascade over a large library.

use std::fs;
use std::path::PathBuf;

use shapekin::descriptor::{Descriptor, Recipe};
use shapekin::library::Index;
use shapekin::mesh::{Export, Mesh};
use shapekin::samples::solids::union;
use shapekin::search::{Request, Settings};
use shapekin::{Job, Library, describe};

use crate::fixtures::make_tetrahedron;
use crate::support::{TestDirectory, moved};

/// More than the 2,500 that the cascade's first stage keeps, and two full blocks of the cache.
const SHAPE_COUNT: u64 = 2900;

/// Single tetrahedra are so alike that the cascade would fold them and cut none.
fn make_shape(seed: u64) -> Mesh {
    union(&[0, 1, 2].map(|part| make_tetrahedron(3 * seed + part)))
}

fn find_cache_file(directory: &TestDirectory, suffix: &str) -> PathBuf {
    let paths = fs::read_dir(directory.path.join("library")).unwrap().map(|entry| entry.unwrap().path());
    let [path] = paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect::<Vec<_>>().try_into().unwrap();
    path
}

/// The name and the similarity of each of the best matches of each query.
fn search_all(library: &Library, queries: &[Descriptor]) -> Vec<(String, f32)> {
    let matches = queries.iter().flat_map(|query| library.search(query, 10).unwrap());
    matches.map(|found| (found.model.source.name(), found.similarity)).collect()
}

/// One test, since indexing the library takes most of its time.
#[test]
fn a_large_library_is_searched_through_the_cache_and_all_stages() {
    let directory = TestDirectory::new();
    for seed in 0..SHAPE_COUNT {
        directory.write(format!("{seed:04}.stl"), Export::Stl.bytes(&make_shape(seed)));
    }
    directory.index();
    let queries = [0, 1500, SHAPE_COUNT - 1]
        .map(|seed| describe(&Mesh::read(directory.models.join(format!("{seed:04}.stl"))).unwrap()));
    check_cache_matches_catalogue(&directory);
    check_cascade_matches_exhaustive_search(&directory.library());
    check_damaged_cache_is_bypassed_and_rebuilt(&directory, &queries);

    fs::remove_file(directory.models.join("0000.stl")).unwrap();
    directory.index();
    assert_ne!(search_all(&directory.library(), &queries)[0].0, "0000.stl");
}

fn check_cache_matches_catalogue(directory: &TestDirectory) {
    let recipe = Recipe::default();
    assert_eq!(find_cache_file(directory, ".descriptors.cache").metadata().unwrap().len(), 2048 * recipe.size() as u64);
    let index = directory.library().descriptors(recipe).unwrap();
    let connection = directory.open_catalogue();
    let mut statement = connection.prepare("SELECT bytes FROM records ORDER BY slot").unwrap();
    let records: Vec<Vec<u8>> = statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert!((0..index.slots()).map(|slot| index.bytes(slot)).eq(&records));
    let keys = index.keys(1000..2100).flat_map(|(first_slot, keys)| (first_slot..).zip(keys));
    assert!(keys.eq((1000..2100).map(|slot| (slot, recipe.key(&records[slot]).unwrap()))));
}

/// The slots of `index` by the refined correlation of each with `query`, best first.
fn rank_exhaustively(index: &Index, query: &Descriptor) -> Vec<usize> {
    let settings = Settings::default();
    let spectrum = query.spectrum();
    let get_height = |slot| settings.peak(&spectrum, &settings.spectrum(index.bytes(slot), usize::MAX)).height;
    let mut heights: Vec<(usize, f32)> = (0..index.slots()).map(|slot| (slot, get_height(slot))).collect();
    heights.sort_by(|a, b| b.1.total_cmp(&a.1));
    heights.into_iter().map(|(slot, _)| slot).collect()
}

fn check_cascade_matches_exhaustive_search(library: &Library) {
    let index = library.descriptors(Recipe::default()).unwrap();
    let request = Request { top: 10, ..Request::default() };
    let mut rng = fastrand::Rng::with_seed(1);
    let mut recalled_count = 0;
    for seed in [5, 1500, 2800] {
        let query = describe(&moved(&make_shape(seed), &mut rng, 2.0));
        let results = library.search_with(&query, &request, &Job::default()).unwrap();
        assert_eq!(results.matches[0].model.source.name(), format!("{seed:04}.stl"));
        for stage in &results.funnel.stages[..3] {
            assert!(stage.kept.len() < stage.entered, "{} cut nothing of {}", stage.name, stage.entered);
        }
        let best_slots = rank_exhaustively(&index, &query).into_iter().take(10);
        recalled_count += best_slots.filter(|&slot| results.funnel.fell_out(slot).is_none()).count();
    }
    // A random cut to the 200 of the shortlist would keep about two of the 30.
    assert!(recalled_count >= 25, "{recalled_count} of 30");
}

fn check_damaged_cache_is_bypassed_and_rebuilt(directory: &TestDirectory, queries: &[Descriptor]) {
    let expected = search_all(&directory.library(), queries);
    assert_eq!(expected[0].0, "0000.stl");
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes[..8192].fill(0),
        |bytes| bytes.rotate_left(4096),
        |bytes| bytes.truncate(100),
        |bytes| bytes.iter_mut().step_by(1000).for_each(|byte| *byte ^= 0x40),
    ];
    for suffix in [".descriptors.cache", ".keys.cache"] {
        let intact = fs::read(find_cache_file(directory, suffix)).unwrap();
        for damage in damages {
            let mut bytes = intact.clone();
            damage(&mut bytes);
            fs::write(find_cache_file(directory, suffix), bytes).unwrap();
            assert_eq!(search_all(&directory.library(), queries), expected, "{suffix}");
            assert!(fs::read(find_cache_file(directory, suffix)).unwrap() == intact, "{suffix} is not rebuilt");
        }
    }
}

#[test]
fn descriptors_of_an_earlier_version_are_replaced_and_those_of_a_later_one_are_kept() {
    for (version_change, expected_set_count) in [(-1, 1), (1, 2)] {
        let directory = TestDirectory::with_identical_pair();
        directory.index();
        directory.execute_sql(&format!(
            "UPDATE record_sets SET version = version + {version_change}; UPDATE records SET bytes = x'00'"
        ));
        assert_eq!(directory.library().descriptors(Recipe::default()).unwrap().shown(), 0);

        assert_eq!(directory.json(&["search", "models/b.stl"]).len(), 3);
        assert_eq!(directory.index().described, 0);
        assert_eq!(directory.query_integer("SELECT count(*) FROM record_sets"), expected_set_count);
        assert_eq!(directory.query_integer("SELECT count(*) FROM records"), 2 * expected_set_count);
    }
}

#[test]
fn only_two_sets_of_custom_bandwidths_are_kept() {
    let directory = TestDirectory::with_identical_pair();
    directory.index();
    for bandwidth in ["9", "3", "4", "5", "6", "5"] {
        assert_eq!(directory.json(&["search", "models/b.stl", "--method", "silhouette", "-L", bandwidth]).len(), 3);
    }
    let library = directory.library();
    let is_stored = |bandwidth: &usize| {
        library.coverage(Recipe::new(shapekin::descriptor::Kind::Silhouette, Some(*bandwidth))).unwrap().described > 0
    };
    assert_eq!((3..=9).filter(is_stored).collect::<Vec<_>>(), [5, 6, 9]);
    assert_eq!(library.coverage(Recipe::default()).unwrap().described, 2);
}
