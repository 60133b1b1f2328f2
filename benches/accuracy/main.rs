//! Checks on the real data, each against the figure that it must reach: `scripts/bench accuracy`.

mod copies;
mod formats;
#[path = "../../tests/product/retessellation.rs"]
mod retessellation;
mod retrieval;
mod revisions;
#[path = "../workbench/mod.rs"]
mod workbench;

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    /// Prints a figure, and counts whether it is at least `floor`.
    fn check(&mut self, what: &str, figure: f64, floor: f64) {
        let passed = figure >= floor;
        *if passed { &mut self.passed } else { &mut self.failed } += 1;
        println!("{what:72} {figure:7.1}  (at least {floor}){}", if passed { "" } else { "  FAILED" });
    }

    /// The same for the share of some outcomes that are good, in percent.
    fn share(&mut self, what: &str, outcomes: impl IntoIterator<Item = bool>, floor: f64) {
        let outcomes: Vec<bool> = outcomes.into_iter().collect();
        let good = outcomes.iter().filter(|&&good| good).count();
        self.check(
            &format!("{what}: {good} of {}", outcomes.len()),
            100.0 * good as f64 / outcomes.len() as f64,
            floor,
        );
    }
}

fn main() -> anyhow::Result<()> {
    let mut tally = Tally::default();
    workbench::run_parts(
        &mut tally,
        &[
            ("formats", formats::tables),
            ("parts", formats::printer_parts),
            ("psb", retrieval::psb),
            ("originals", retrieval::originals),
            ("align", copies::alignment),
            ("revisions", revisions::check_revisions),
            ("fragments", revisions::check_fragments),
            ("duplicates", copies::duplicates),
        ],
    )?;
    println!("{} passed, {} failed", tally.passed, tally.failed);
    anyhow::ensure!(tally.failed == 0, "a figure is below its floor");
    Ok(())
}
