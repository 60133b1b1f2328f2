//! The figures of an evaluation.

use super::figure::{Axis, Content, Figure, Series};
use crate::eval::{Evaluation, Measures, RECALL_STEPS};
use crate::views::{MATCH_COLOUR, QUERY_COLOUR};

/// The colour of the overall curve behind that of a class.
const BASELINE_COLOR: [u8; 3] = [90, 96, 108];

fn build_curve(name: &str, color: [u8; 3], measures: &Measures) -> Series {
    let recalls = (1..).map(|step| f64::from(step) / RECALL_STEPS as f64);
    Series::new(name, color, recalls.zip(measures.precision).map(|(recall, precision)| [recall, precision]))
}

fn plot_curves(name: &str, title: &str, curves: Vec<Series>) -> Figure {
    Figure::new(name, title, Axis::new("recall", 0.0, 1.0), Axis::new("precision", 0.0, 1.0), Content::Lines(curves))
}

/// The precision-recall curve of all queries.
pub fn plot_precision_recall(evaluation: &Evaluation) -> Figure {
    let curve = build_curve("all queries", MATCH_COLOUR, &evaluation.overall());
    plot_curves("precision-recall", "Precision and recall", vec![curve])
}

/// One figure for each class, with its curve and that of all queries.
pub fn plot_each_class(evaluation: &Evaluation) -> Vec<Figure> {
    let baseline = build_curve("all queries", BASELINE_COLOR, &evaluation.overall());
    let plot_class = |(name, model_count, measures)| {
        let curves = vec![baseline.clone(), build_curve(name, QUERY_COLOUR, &measures)];
        plot_curves(name, &format!("{name} ({model_count})"), curves)
    };
    evaluation.classes().into_iter().map(plot_class).collect()
}

/// The curves of all classes in one figure.
pub fn plot_all_classes(evaluation: &Evaluation) -> Figure {
    let classes = evaluation.classes();
    let curves = classes.iter().map(|(name, _, measures)| build_curve(name, QUERY_COLOUR, measures)).collect();
    plot_curves("precision-recall-by-class", "Precision and recall by class", curves)
}

/// For each K, the depth in the invariants' ranking that contains half of the top K.
pub fn plot_pruning(evaluation: &Evaluation) -> Figure {
    let depths = evaluation.pruning();
    let x = Axis::new("K", 0.0, depths.len() as f64);
    let points = (1..).zip(depths).map(|(top, depth)| [f64::from(top), depth as f64]);
    let series = vec![Series::new("median over the queries", MATCH_COLOUR, points)];
    let y = Axis::fit_series("depth in the invariants' ranking", &series);
    Figure::new("pruning", "How deep half of the top K lie", x, y, Content::Lines(series))
}
