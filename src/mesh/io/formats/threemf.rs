//! 3MF, with the production extension's references between parts, and the volumes that PrusaSlicer,
//! Bambu Studio and OrcaSlicer mark as no part of the print.

use std::collections::HashMap;
use std::io::Cursor;
use std::ops::RangeInclusive;
use std::rc::Rc;

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::piece::Piece;
use super::scene::{Scene, Template, template};
use super::text::{Words, decode, whole};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::{Mesh, Transform};
use crate::mesh::io::archive::{DecompressionBudget, convert_zip_error};

/// An item of the build, or a component of an object.
struct Reference {
    part: Option<String>,
    id: u32,
    transform: Transform,
}

#[derive(Default)]
struct Object {
    name: Option<String>,
    mesh: Template,
    components: Vec<Reference>,
}

/// One model file of the package.
#[derive(Default)]
struct Part {
    millimetres: f64,
    objects: HashMap<u32, Object>,
    build: Vec<Reference>,
}

/// What a slicer says of one object of the root part.
#[derive(Default)]
struct Notes {
    name: Option<String>,
    /// Each volume in turn: where it is, and whether it is printed.
    volumes: Vec<(Volume, bool)>,
}

enum Volume {
    Triangles(RangeInclusive<usize>),
    Component(u32),
}

struct Package<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    budget: DecompressionBudget,
    parts: HashMap<String, Rc<Part>>,
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found =
        tag.attributes().with_checks(false).flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(Default::default()).map_or_else(|_| found.value.to_string(), Into::into))
}

/// The attributes of these names, as numbers.
fn numbers<const N: usize>(tag: &BytesStart, names: [&str; N]) -> Result<[f64; N], Cause> {
    let mut values = [None; N];
    for attribute in tag.attributes().with_checks(false).flatten() {
        if let Some(place) = names.iter().position(|name| *name == attribute.key.0) {
            values[place] = Words::new(attribute.value.as_bytes()).number().ok();
        }
    }
    let lacking = || Cause::Damaged(format!("a `{}` lacks one of the numbers {}", tag.name().0, names.join(", ")));
    if values.contains(&None) { Err(lacking()) } else { Ok(values.map(Option::unwrap_or_default)) }
}

fn indices<const N: usize>(tag: &BytesStart, names: [&str; N]) -> Result<[u32; N], Cause> {
    Ok(numbers(tag, names)?.map(|value| whole(value).unwrap_or(u32::MAX)))
}

/// Visits each element's start by its local name, and its end with no tag.
fn walk(xml: &[u8], mut visit: impl FnMut(&str, Option<&BytesStart>) -> Result<(), Cause>) -> Result<(), Cause> {
    let text = decode(xml);
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(&text), 0_usize);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().map_err(|error| Cause::Damaged(error.to_string()))? {
            Event::Start(tag) => visit(tag.local_name().as_ref(), Some(&tag)).map(|()| depth += 1)?,
            Event::End(tag) => visit(tag.local_name().as_ref(), None).map(|()| depth -= 1)?,
            Event::Eof if depth > 0 => return Err(Cause::CutShort("in the middle of its XML".into())),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

impl Reference {
    fn new(tag: &BytesStart) -> Result<Self, Cause> {
        let mut transform = Transform::identity();
        if let Some(text) = attribute(tag, "transform").filter(|text| !text.trim().is_empty()) {
            let mut words = Words::new(text.as_bytes());
            for entry in 0..12 {
                transform[(entry % 3, entry / 3)] =
                    words.number().map_err(|_| Cause::Damaged("a transform is not twelve numbers".into()))?;
            }
        }
        Ok(Self { part: attribute(tag, "path"), id: indices(tag, ["objectid"])?[0], transform })
    }
}

impl Part {
    fn parse(xml: &[u8], notes: &HashMap<u32, Notes>) -> Result<Self, Cause> {
        let (mut part, mut id, mut object) = (Self { millimetres: 1.0, ..Self::default() }, 0, Object::default());
        let (mut vertices, mut triangles, mut in_mesh) = (Vec::new(), Vec::new(), false);
        walk(xml, |name, tag| {
            match (name, tag) {
                ("vertex", Some(tag)) if in_mesh => vertices.push(numbers(tag, ["x", "y", "z"])?),
                ("triangle", Some(tag)) if in_mesh => triangles.push(indices(tag, ["v1", "v2", "v3"])?),
                ("mesh" | "displacementmesh", tag) => in_mesh = tag.is_some(),
                ("model", Some(tag)) => {
                    let units =
                        [("micron", 0.001), ("centimeter", 10.0), ("inch", 25.4), ("foot", 304.8), ("meter", 1000.0)];
                    let unit = attribute(tag, "unit").unwrap_or_default();
                    part.millimetres = units.iter().find(|(name, _)| *name == unit).map_or(1.0, |(_, size)| *size);
                }
                ("object", Some(tag)) => {
                    [id] = indices(tag, ["id"])?;
                    object = Object { name: attribute(tag, "name"), ..Object::default() };
                }
                ("component" | "booleanshape", Some(tag)) => object.components.push(Reference::new(tag)?),
                ("object", None) => {
                    let mut triangles = std::mem::take(&mut triangles);
                    if let Some(notes) = notes.get(&id) {
                        notes.drop_unprinted(&mut triangles, &mut object.components);
                        object.name = notes.name.clone().or(object.name.take());
                    }
                    object.mesh = template(Mesh::new(std::mem::take(&mut vertices), triangles))?;
                    part.objects.insert(id, std::mem::take(&mut object));
                }
                ("item", Some(tag)) => part.build.push(Reference::new(tag)?),
                _ => {}
            }
            Ok(())
        })?;
        Ok(part)
    }
}

impl Notes {
    /// PrusaSlicer's `Slic3r_PE_model.config` and Bambu's `model_settings.config` have one outline.
    fn parse(xml: &[u8], all: &mut HashMap<u32, Self>) -> Result<(), Cause> {
        let (mut id, mut in_volume) = (None, false);
        walk(xml, |name, tag| {
            let Some(tag) = tag else {
                in_volume &= name != "volume" && name != "part";
                id = id.filter(|_| name != "object");
                return Ok(());
            };
            if name == "object" {
                id = Some(indices(tag, ["id"])?[0]);
            }
            let Some(notes) = id.map(|id| all.entry(id).or_default()) else { return Ok(()) };
            let (key, value) = (attribute(tag, "key").unwrap_or_default(), attribute(tag, "value").unwrap_or_default());
            match (name, notes.volumes.last_mut().filter(|_| in_volume)) {
                ("volume" | "part", _) => {
                    let volume = match indices(tag, ["firstid", "lastid"]) {
                        Ok([first, last]) => Volume::Triangles(first as usize..=last as usize),
                        Err(_) => Volume::Component(indices(tag, ["id"])?[0]),
                    };
                    notes.volumes.push((volume, attribute(tag, "subtype").is_none_or(|kind| kind == "normal_part")));
                    in_volume = true;
                }
                ("metadata", None) if key == "name" => notes.name = Some(value),
                ("metadata", Some((_, printed))) if key == "volume_type" => {
                    *printed = value == "ModelPart" || value == "normal_part"
                }
                ("metadata", Some((_, printed))) if key == "modifier" && value == "1" => *printed = false,
                _ => {}
            }
            Ok(())
        })
    }

    fn drop_unprinted(&self, triangles: &mut Vec<[u32; 3]>, components: &mut Vec<Reference>) {
        let (mut dropped, mut place) = (vec![false; triangles.len()], 0);
        for (volume, _) in self.volumes.iter().filter(|(_, printed)| !printed) {
            if let Volume::Triangles(range) = volume {
                dropped.iter_mut().take(range.end() + 1).skip(*range.start()).for_each(|dropped| *dropped = true);
            }
        }
        let mut dropped = dropped.into_iter();
        triangles.retain(|_| dropped.next() == Some(false));
        // Volumes that share a mesh share its number too, so their order tells them apart.
        let in_order = self.volumes.len() == components.len();
        components.retain(|component| {
            let is_it = |(volume, _): &&(Volume, bool)| matches!(volume, Volume::Component(id) if *id == component.id);
            place += 1;
            self.volumes
                .get(place - 1)
                .filter(|volume| in_order && is_it(volume))
                .or_else(|| self.volumes.iter().find(is_it))
                .is_none_or(|(_, printed)| *printed)
        });
    }
}

impl Package<'_> {
    /// A file of the package. Names are the same whatever their case and their percent escapes.
    fn file(&mut self, name: &str) -> Result<Option<Vec<u8>>, Cause> {
        let plain = |name: &str| {
            percent_encoding::percent_decode_str(name)
                .decode_utf8_lossy()
                .replace('\\', "/")
                .trim_start_matches(['/', '.'])
                .to_lowercase()
        };
        let alike = || self.zip.file_names().position(|other| other.is_ok_and(|other| plain(&other) == plain(name)));
        let Some(index) = self.zip.index_for_name(name.trim_start_matches('/')).or_else(alike) else { return Ok(None) };
        let mut file = self.zip.by_index(index).map_err(convert_zip_error)?;
        self.budget.read_member(file.size(), &mut file).map(Some)
    }

    fn part(&mut self, name: &str, notes: &HashMap<u32, Notes>) -> Result<Rc<Part>, Cause> {
        if !self.parts.contains_key(name) {
            let xml = self.file(name)?.ok_or_else(|| Cause::Damaged(format!("its part `{name}` is missing")))?;
            self.parts.insert(name.into(), Rc::new(Part::parse(&xml, notes)?));
        }
        Ok(self.parts[name].clone())
    }

    /// Places an object and its components, and gives its name. `from` is the part that refers to it.
    fn place(
        &mut self,
        scene: &mut Scene,
        from: &str,
        reference: &Reference,
        outer: &Transform,
        depth: usize,
    ) -> Result<Option<String>, Cause> {
        scene.visit(depth)?;
        let name = reference.part.as_deref().unwrap_or(from);
        let part = self.part(name, &HashMap::new())?;
        let object = part
            .objects
            .get(&reference.id)
            .ok_or_else(|| Cause::Damaged(format!("object {} is missing from `{name}`", reference.id)))?;
        let transform = (outer * reference.transform).prepend_scaling(part.millimetres / self.parts[from].millimetres);
        scene.place(&object.mesh, transform)?;
        object
            .components
            .iter()
            .try_for_each(|component| self.place(scene, name, component, &transform, depth + 1).map(drop))?;
        Ok(object.name.clone())
    }
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Piece>, Cause> {
    let zip = ZipArchive::new(Cursor::new(bytes)).map_err(convert_zip_error)?;
    let mut package = Package { zip, budget: DecompressionBudget::new(bytes.len() as u64), parts: HashMap::new() };
    let mut root = "/3D/3dmodel.model".to_owned();
    walk(&package.file("_rels/.rels")?.unwrap_or_default(), |_, tag| {
        let of_model = tag.filter(|tag| attribute(tag, "Type").is_some_and(|kind| kind.ends_with("/3dmodel")));
        of_model.and_then(|tag| attribute(tag, "Target")).into_iter().for_each(|target| root = target);
        Ok(())
    })?;
    let mut notes = HashMap::new();
    for name in ["Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"] {
        Notes::parse(&package.file(name)?.unwrap_or_default(), &mut notes)?;
    }

    let (part, mut scene, mut items) = (package.part(&root, &notes)?, Scene::default(), Vec::new());
    for item in &part.build {
        let name = package.place(&mut scene, &root, item, &Transform::identity(), 0)?;
        items.push((
            name.filter(|name| !name.trim().is_empty()).or_else(|| Some(format!("object {}", item.id))),
            scene.take(),
        ));
    }
    Piece::from_scenes(items, part.millimetres)
}
