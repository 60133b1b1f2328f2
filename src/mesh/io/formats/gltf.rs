//! glTF and GLB, by draco-gltf, with Draco, meshopt, quantization and GPU instancing.

use std::collections::{HashMap, HashSet};

use draco_gltf::{
    DocumentAccessorSource, GltfError, Import, ImportOptions, JsonValue, MeshIndex, PrimitiveIndex, PrimitiveMode,
    ResourceResolver, ValidationProfile,
};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::piece::Sidecars;
use super::scene::{Scene, Template, template};
use super::text::whole;
use crate::mesh::cause::Cause;
use crate::mesh::geometry::{Mesh, Transform};
use crate::mesh::io::limits::FILE_BYTES;

struct Resolver<'a>(Sidecars<'a>);

impl ResourceResolver for Resolver<'_> {
    fn resolve(&self, uri: &str) -> Result<Vec<u8>, GltfError> {
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        // Nothing that could name another machine, or any place but one relative to the file.
        let is_relative = !name.starts_with('/') && !name.contains(':');
        is_relative.then(|| (self.0)(&name)).flatten().ok_or(GltfError::ExternalResourceDenied(name))
    }
}

fn failure(error: draco_gltf::Error) -> Cause {
    match error {
        draco_gltf::Error::Container(GltfError::ExternalResourceDenied(name)) => Cause::Lacks(name),
        other => Cause::Damaged(other.to_string()),
    }
}

/// Packed numbers of one of glTF's component types.
fn unpack(bytes: &[u8], component_type: u32, normalized: bool) -> Result<Vec<f64>, Cause> {
    macro_rules! all {
        ($type:ty, $full:expr) => {
            (bytes.as_chunks().0.iter())
                .map(|&bytes| <$type>::from_le_bytes(bytes) as f64)
                .map(|x| if normalized { (x / $full as f64).max(-1.0) } else { x })
                .collect()
        };
    }
    Ok(match component_type {
        5120 => all!(i8, i8::MAX),
        5121 => all!(u8, u8::MAX),
        5122 => all!(i16, i16::MAX),
        5123 => all!(u16, u16::MAX),
        5124 => all!(i32, i32::MAX),
        5125 => all!(u32, u32::MAX),
        5126 => all!(f32, 1),
        5130 => all!(f64, 1),
        other => return Err(Cause::Unsupported(format!("numbers of component type {other}"))),
    })
}

fn items(value: &JsonValue) -> &[JsonValue] {
    value.as_array().unwrap_or_default()
}

fn index(value: &JsonValue) -> Option<usize> {
    value.as_u64().map(|index| index as usize)
}

/// A transform from as much of a translation, a rotation and a scale as is given.
fn compose([translation, rotation, scale]: [&[f64]; 3]) -> Transform {
    let vector =
        |values: &[f64], default| values.first_chunk().map_or(Vector3::repeat(default), |&values| values.into());
    let rotation =
        rotation.first_chunk().and_then(|&[x, y, z, w]| UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 0.0));
    rotation
        .unwrap_or_default()
        .to_homogeneous()
        .prepend_nonuniform_scaling(&vector(scale, 1.0))
        .append_translation(&vector(translation, 0.0))
}

struct Reader<'a> {
    import: &'a Import,
    root: &'a JsonValue,
    meshes: HashMap<usize, Vec<Template>>,
    scene: Scene,
}

impl Reader<'_> {
    fn primitive(&self, mesh: usize, primitive: usize) -> Result<Template, Cause> {
        let described = &self.root["meshes"][mesh]["primitives"][primitive];
        if index(&described["mode"]).is_some_and(|mode| mode < 4) || described["attributes"].get("POSITION").is_none() {
            return Ok(None);
        }
        let geometry = self.import.read_primitive(PrimitiveIndex::new(MeshIndex(mesh), primitive)).map_err(failure)?;
        let Some(positions) = geometry.attributes().iter().find(|attribute| attribute.semantic() == "POSITION") else {
            return Ok(None);
        };
        let vertices = unpack(positions.bytes(), positions.component_type() as u32, positions.normalized())?
            .as_chunks()
            .0
            .to_vec();
        let corners: Vec<u32> = match geometry.indices() {
            Some(indices) => unpack(indices.bytes(), indices.component_type() as u32, false)?
                .into_iter()
                .map(|x| whole(x).unwrap_or(u32::MAX))
                .collect(),
            None => (0..vertices.len() as u32).collect(),
        };
        let runs = corners.array_windows();
        let triangles = match geometry.mode() {
            PrimitiveMode::TriangleStrip => {
                runs.enumerate().map(|(place, &[a, b, c])| if place % 2 == 0 { [a, b, c] } else { [b, a, c] }).collect()
            }
            PrimitiveMode::TriangleFan => runs.map(|&[_, b, c]| [corners[0], b, c]).collect(),
            _ => corners.as_chunks().0.to_vec(),
        };
        template(Mesh::new(vertices, triangles))
    }

    fn place_mesh(&mut self, mesh: usize, transform: Transform) -> Result<(), Cause> {
        if !self.meshes.contains_key(&mesh) {
            let described = items(&self.root["meshes"])
                .get(mesh)
                .ok_or_else(|| Cause::Damaged(format!("mesh {mesh} is missing")))?;
            let primitives =
                (0..items(&described["primitives"]).len()).map(|primitive| self.primitive(mesh, primitive));
            self.meshes.insert(mesh, primitives.collect::<Result<_, _>>()?);
        }
        self.meshes[&mesh].iter().try_for_each(|primitive| self.scene.place(primitive, transform))
    }

    /// The transforms of a node's GPU instances; just one if it has none.
    fn instances(&self, node: &JsonValue) -> Result<Vec<Transform>, Cause> {
        let source = DocumentAccessorSource::new(self.import.document(), &self.import.resources).with_limits(limits());
        let attribute = |name: &str| {
            let Some(accessor) = index(&node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"][name]) else {
                return Ok(Vec::new());
            };
            source
                .read_accessor(accessor)
                .map_err(failure)
                .and_then(|data| unpack(&data.bytes, data.component_type, data.normalized))
        };
        let all = [(attribute("TRANSLATION")?, 3), (attribute("ROTATION")?, 4), (attribute("SCALE")?, 3)];
        let count = all
            .iter()
            .map(|(values, size)| values.len() / size)
            .fold(1, usize::max)
            .min(crate::mesh::io::limits::INSTANCES + 1);
        Ok((0..count)
            .map(|instance| {
                compose(all.each_ref().map(|(values, size)| values.get(instance * size..).unwrap_or_default()))
            })
            .collect())
    }

    fn place_node(&mut self, number: usize, outer: &Transform, depth: usize) -> Result<(), Cause> {
        self.scene.visit(depth)?;
        let node = items(&self.root["nodes"])
            .get(number)
            .ok_or_else(|| Cause::Damaged(format!("node {number} is missing")))?;
        let numbers = |key: &str| items(&node[key]).iter().filter_map(JsonValue::as_f64).collect::<Vec<_>>();
        let transform = outer
            * match numbers("matrix") {
                matrix if matrix.len() == 16 => Transform::from_column_slice(&matrix),
                _ => compose([&numbers("translation"), &numbers("rotation"), &numbers("scale")]),
            };
        if let Some(mesh) = index(&node["mesh"]) {
            self.instances(node)?.iter().try_for_each(|instance| self.place_mesh(mesh, transform * instance))?;
        }
        items(&node["children"])
            .iter()
            .filter_map(index)
            .try_for_each(|child| self.place_node(child, &transform, depth + 1))
    }
}

fn limits() -> draco_gltf::ResourceLimits {
    let most = usize::try_from(FILE_BYTES / 2).ok();
    draco_gltf::ResourceLimits { max_resource_bytes: most, max_total_buffer_bytes: most, ..Default::default() }
}

/// A GLB whose chunks are not padded to four bytes, as some writers leave them, with the padding.
fn padded(glb: &[u8]) -> Option<Vec<u8>> {
    let (mut rest, mut chunks) = (glb.get(12..)?, Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let (chunk, after) = after.split_at_checked(4 + u32::from_le_bytes(*length) as usize)?;
        chunks.push(chunk);
        rest = after;
    }
    let mut body = chunks.iter().any(|chunk| chunk.len() % 4 > 0).then(Vec::new)?;
    for chunk in chunks {
        body.extend((chunk.len().next_multiple_of(4) as u32 - 4).to_le_bytes().iter().chain(chunk));
        body.resize(body.len().next_multiple_of(4), if chunk.starts_with(b"JSON") { b' ' } else { 0 });
    }
    Some([&glb[..8], &(12 + body.len() as u32).to_le_bytes(), &body].concat())
}

pub fn parse(bytes: &[u8], sidecars: Sidecars) -> Result<Mesh, Cause> {
    let text = (!bytes.starts_with(b"glTF")).then(|| super::text::decode(bytes));
    let (resolver, padded) = (Resolver(sidecars), text.is_none().then(|| padded(bytes)).flatten());
    let bytes = padded.as_deref().unwrap_or(bytes);
    let options = ImportOptions {
        resolver: Some(&resolver),
        limits: limits(),
        profile: ValidationProfile::Gltf21Draft,
        ..Default::default()
    };
    let import = draco_gltf::import_slice_with_options(text.as_deref().map_or(bytes, str::as_bytes), &options)
        .map_err(failure)?;
    let root = import.document().as_value();
    let mut reader = Reader { import: &import, root, meshes: HashMap::new(), scene: Scene::default() };

    // A file may be a library of nodes with no scene, or of meshes with no nodes.
    let nodes = items(&root["nodes"]);
    let tops: Vec<usize> = match items(&root["scenes"]).get(index(&root["scene"]).unwrap_or(0)) {
        Some(scene) => items(&scene["nodes"]).iter().filter_map(index).collect(),
        None => {
            let children: HashSet<usize> =
                nodes.iter().flat_map(|node| items(&node["children"])).filter_map(index).collect();
            (0..nodes.len()).filter(|node| !children.contains(node)).collect()
        }
    };
    tops.into_iter().try_for_each(|node| reader.place_node(node, &Transform::identity(), 0))?;
    if nodes.is_empty() {
        (0..items(&root["meshes"]).len()).try_for_each(|mesh| reader.place_mesh(mesh, Transform::identity()))?;
    }
    Ok(reader.scene.into_mesh()?.with_unit(Some(1000.0)))
}
