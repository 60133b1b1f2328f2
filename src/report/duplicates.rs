//! Descriptions of groups of duplicates, and their JSON.

use serde::Serialize;

use super::format::{format_count, format_number};
use super::source::SourceJson;
use crate::duplicates::{Group, Kind, Member, Move, Variant};
use crate::mesh::{Format, Source, Transform, Unit, scale_of};

/// How `copy` differs from `kept`, with lengths in `display_unit`.
pub fn describe_difference(kept: &Member, copy: &Member, display_unit: Unit) -> String {
    if copy.identical {
        return "the same bytes".into();
    }
    let transform = copy.relation.transform;
    let scale = scale_of(&transform);
    let mut notes = Vec::new();
    if matches!(copy.variant, Some(Variant::Mirrored | Variant::MirroredAndScaled)) {
        notes.push("mirrored".to_owned());
    }
    if matches!(copy.variant, Some(Variant::Scaled | Variant::MirroredAndScaled)) {
        notes.push(describe_scale(copy.model.unit / kept.model.unit / scale));
    }
    notes.extend(describe_triangle_ratio(copy.model.triangles as f64 / kept.model.triangles as f64));
    if copy.relation.kind == Kind::Near {
        notes.push(describe_distance(copy.relation.gap * kept.model.unit / display_unit.millimetres(), display_unit));
    }
    let format = Format::of(copy.model.source.file());
    if let Some(format) = format.filter(|_| format != Format::of(kept.model.source.file())) {
        notes.push(format!("saved as {format}"));
    }
    if !notes.is_empty() {
        notes.join(", ")
    } else if copy.has_same_model_file(kept) && copy.model.source.object == kept.model.source.object {
        let is_offline = copy.model.offline || kept.model.offline;
        if is_offline {
            "the same model file, companions not compared"
        } else {
            "the same model file, other companions"
        }
        .into()
    } else if (transform.prepend_scaling(scale.recip()) - Transform::identity()).amax() > 1e-3 {
        "moved or rotated".into()
    } else if (scale - 1.0).abs() > 1e-3 {
        "saved in another unit".into()
    } else {
        "saved again".into()
    }
}

fn describe_scale(scale: f64) -> String {
    let direction = if scale > 1.0 { "larger" } else { "smaller" };
    match scale.max(scale.recip()) {
        factor if factor < 1.02 => format!("{}% {direction}", round_to_two_digits(100.0 * (scale - 1.0).abs())),
        factor => format!("{}× {direction}", format_number(factor)),
    }
}

fn describe_triangle_ratio(ratio: f64) -> Option<String> {
    const FRACTIONS: [(f64, &str); 5] =
        [(2.0, "half"), (3.0, "a third of"), (4.0, "a quarter of"), (5.0, "a fifth of"), (10.0, "a tenth of")];
    let fraction = FRACTIONS.iter().find(|(denominator, _)| (ratio * denominator - 1.0).abs() < 0.08);
    match fraction {
        _ if ratio.ln().abs() <= 0.05 => None,
        Some((_, words)) => Some(format!("{words} the triangles")),
        None if ratio < 1.0 => Some(format!("{}% of the triangles", format_number((100.0 * ratio).round().max(1.0)))),
        None => Some(format!("{ratio:.1}× the triangles")),
    }
}

fn describe_distance(distance: f64, unit: Unit) -> String {
    if distance.is_nan() {
        return "difference not measured while a file is offline".into();
    }
    format!("differs by up to {} {unit}", round_to_two_digits(distance))
}

fn round_to_two_digits(value: f64) -> String {
    let step = 10_f64.powf(value.max(1e-12).log10().floor() - 1.0);
    format_number((value / step).round() * step)
}

fn to_timestamp(unix_nanoseconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(unix_nanoseconds.div_euclid(1_000_000_000))
        .expect("64 bits of nanoseconds are in range")
}

/// A time in nanoseconds since 1970 as a local date and time, such as `2024-05-17 09:30`.
pub fn format_local_time(unix_nanoseconds: i64) -> String {
    to_timestamp(unix_nanoseconds)
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

/// The number of files in `batch`, which is not empty, and when they were set aside.
pub fn describe_batch(batch: &[Move]) -> String {
    let time = batch[0].time.and_then(|seconds| seconds.checked_mul(1_000_000_000));
    format_count(batch.len(), "file") + &time.map_or_default(|time| format!(", set aside {}", format_local_time(time)))
}

/// One listed member of a group: a model, or for a containment a directory or an archive.
#[derive(Serialize)]
pub struct MemberJson {
    #[serde(flatten)]
    source: SourceJson,
    keep: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preselected: Option<bool>,
    /// Why it is not preselected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    variant: Option<Variant>,
    /// Absent for a directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<i64>,
    /// In RFC 3339 format. Absent for a directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<String>,
}

impl MemberJson {
    fn new(source: &Source, member: &Member) -> Self {
        let stamp = (source.path == member.model.source.path).then_some(member.stamp);
        Self {
            source: source.into(),
            keep: true,
            differs: None,
            preselected: None,
            reason: None,
            variant: member.variant,
            bytes: stamp.map(|stamp| stamp.bytes),
            modified: stamp.map(|stamp| to_timestamp(stamp.modified).to_string()),
        }
    }
}

/// One line of `duplicates --json`.
#[derive(Serialize)]
pub struct GroupJson {
    kind: &'static str,
    variant: Option<Variant>,
    paths: Vec<String>,
    wasted: u64,
    contained: bool,
    /// In the order of [`Group::sources`].
    pub members: Vec<MemberJson>,
}

impl From<&Group> for GroupJson {
    fn from(group: &Group) -> Self {
        let sources = group.sources();
        let mut members = vec![MemberJson::new(&sources[0], &group.members[0])];
        for (source, (kept, copy)) in sources[1..].iter().zip(group.pairs()) {
            let differs = match group.containment {
                Some(_) => format!("wholly contained: {}", format_count(group.pairs().count(), "model")),
                None => describe_difference(kept, copy, Unit::Mm),
            };
            members.push(MemberJson {
                keep: false,
                differs: Some(differs),
                preselected: Some(copy.preselected),
                reason: copy.obstacle.as_ref().map(ToString::to_string),
                ..MemberJson::new(source, copy)
            });
        }
        Self {
            kind: group.kind.name(),
            variant: group.get_variant(),
            paths: sources.iter().map(|source| source.path.to_string_lossy().into()).collect(),
            wasted: group.wasted(),
            contained: group.containment.is_some(),
            members,
        }
    }
}
