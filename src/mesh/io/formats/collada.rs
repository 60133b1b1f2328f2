//! COLLADA 1.4 and 1.5: the geometry that the scene places, in the file's own units and axes.

use std::collections::HashMap;

use nalgebra::{Isometry3, Vector3};
use roxmltree::{Document, Node, NodeId, ParsingOptions};

use super::scene::{Scene, Template, template};
use super::text::{Words, decode, whole};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::{Mesh, Transform};
use crate::mesh::polygons::Polygons;

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn child<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> Result<Node<'a, 'x>, Cause> {
    children(node, name).next().ok_or_else(|| Cause::Damaged(format!("a `{}` has no `{name}`", node.tag_name().name())))
}

fn numbers(node: Node) -> Result<Vec<f64>, Cause> {
    let mut values = Vec::new();
    for text in node.children().filter(Node::is_text).filter_map(|text| text.text()) {
        let mut words = Words::new(text.as_bytes());
        while words.seek_any() {
            values.push(words.number().map_err(|_| {
                Cause::Damaged(format!("a `{}` holds something that is not a number", node.tag_name().name()))
            })?);
        }
    }
    Ok(values)
}

fn count(node: Node, attribute: &str) -> Option<usize> {
    node.attribute(attribute)?.trim().parse::<u32>().ok().map(|count| count as usize)
}

struct Reader<'a, 'x> {
    /// Exporters do give one id to several elements, so the tag is part of the key.
    by_id: HashMap<(&'a str, &'a str), Node<'a, 'x>>,
    geometries: HashMap<NodeId, Template>,
    scene: Scene,
}

impl<'a, 'x> Reader<'a, 'x> {
    /// The element, of one of these kinds, that an attribute refers to.
    fn follow(&self, node: Node<'a, 'x>, attribute: &str, kinds: &[&'static str]) -> Result<Node<'a, 'x>, Cause> {
        let address = node.attribute(attribute).unwrap_or_default();
        let found = kinds.iter().find_map(|kind| self.by_id.get(&(kind, address.trim_start_matches('#'))));
        found.copied().ok_or_else(|| Cause::Damaged(format!("it refers to `{address}`, which it does not hold")))
    }

    fn positions(&self, mesh: Node<'a, 'x>) -> Result<Vec<[f64; 3]>, Cause> {
        let input =
            children(child(mesh, "vertices")?, "input").find(|input| input.attribute("semantic") == Some("POSITION"));
        let input = input.ok_or_else(|| Cause::Damaged("a mesh has no positions".into()))?;
        let own = children(mesh, "source")
            .find(|source| source.attribute("id") == input.attribute("source").map(|id| id.trim_start_matches('#')));
        let source = own.map_or_else(|| self.follow(input, "source", &["source"]), Ok)?;
        let accessor = source.descendants().find(|node| node.tag_name().name() == "accessor");
        let [offset, stride] = [("offset", 0), ("stride", 3)]
            .map(|(name, default)| accessor.and_then(|node| count(node, name)).unwrap_or(default));
        let values = numbers(child(source, "float_array")?)?;
        let point = |values: &[f64]| [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(0.0));
        Ok(values.get(offset..).unwrap_or_default().chunks_exact(stride.max(1)).map(point).collect())
    }

    fn geometry(&self, geometry: Node<'a, 'x>) -> Result<Template, Cause> {
        let Some(mesh) = children(geometry, "mesh").next().filter(|mesh| children(*mesh, "vertices").next().is_some())
        else {
            return Ok(None);
        };
        let mut polygons = Polygons::default();
        for primitive in mesh.children() {
            let kind = primitive.tag_name().name();
            let inputs = || children(primitive, "input");
            let Some(vertex) = inputs().find(|input| input.attribute("semantic") == Some("VERTEX")) else { continue };
            let stride = 1 + inputs().filter_map(|input| count(input, "offset")).max().unwrap_or(0);
            let corners = |list: Node| -> Result<Vec<u32>, Cause> {
                let indices = numbers(list)?.into_iter().skip(count(vertex, "offset").unwrap_or(0)).step_by(stride);
                Ok(indices.map(|index| whole(index).unwrap_or(u32::MAX)).collect())
            };
            for list in children(primitive, "p") {
                let corners = corners(list)?;
                match kind {
                    "triangles" => corners.as_chunks::<3>().0.iter().for_each(|face| polygons.add_face(face)),
                    "polygons" => polygons.add_face(&corners),
                    "trifans" => corners.array_windows().for_each(|&[_, b, c]| polygons.add_face(&[corners[0], b, c])),
                    "tristrips" => (1..=corners.len()).for_each(|length| polygons.add_strip_end(&corners[..length])),
                    "polylist" if !corners.is_empty() => {
                        let mut rest = corners.as_slice();
                        for size in numbers(child(primitive, "vcount")?)? {
                            polygons.add_face(
                                rest.split_off(..size as usize)
                                    .ok_or_else(|| Cause::Damaged("a polylist has too few indices".into()))?,
                            );
                        }
                    }
                    _ => {}
                }
            }
            for holed in children(primitive, "ph") {
                let holes = children(holed, "h").map(corners).collect::<Result<Vec<_>, _>>()?;
                polygons.add_face_with_holes(&corners(child(holed, "p")?)?, &holes);
            }
        }
        polygons.vertices = self.positions(mesh)?;
        template(polygons.into_mesh())
    }

    /// Places a node, a controller or a geometry.
    fn place(&mut self, node: Node<'a, 'x>, mut transform: Transform, depth: usize) -> Result<(), Cause> {
        self.scene.visit(depth)?;
        if node.tag_name().name() == "geometry" {
            if !self.geometries.contains_key(&node.id()) {
                self.geometries.insert(node.id(), self.geometry(node)?);
            }
            return self.scene.place(&self.geometries[&node.id()], transform);
        }
        for step in node
            .children()
            .filter(|step| matches!(step.tag_name().name(), "matrix" | "translate" | "rotate" | "scale" | "lookat"))
        {
            transform *= match (step.tag_name().name(), numbers(step)?.as_slice()) {
                ("matrix", values) if values.len() == 16 => Transform::from_row_slice(values),
                ("translate", &[x, y, z]) => Transform::new_translation(&Vector3::new(x, y, z)),
                ("scale", &[x, y, z]) => Transform::new_nonuniform_scaling(&Vector3::new(x, y, z)),
                ("rotate", &[x, y, z, angle]) => Transform::new_rotation(
                    Vector3::new(x, y, z).try_normalize(0.0).unwrap_or_default() * angle.to_radians(),
                ),
                ("lookat", values) if let [eye, target, up] = *values.as_chunks().0 => {
                    Isometry3::look_at_rh(&eye.into(), &target.into(), &up.into()).inverse().to_homogeneous()
                }
                (name, _) => return Err(Cause::Damaged(format!("a `{name}` has the wrong count of numbers"))),
            };
        }
        for inner in node.children() {
            let inner = match inner.tag_name().name() {
                "node" => inner,
                "instance_node" => self.follow(inner, "url", &["node", "visual_scene"])?,
                "instance_geometry" | "instance_controller" => {
                    self.follow(inner, "url", &["geometry", "controller"])?
                }
                "skin" | "morph" => self.follow(inner, "source", &["geometry", "controller"])?,
                _ => continue,
            };
            self.place(inner, transform, depth + 1)?;
        }
        Ok(())
    }
}

pub fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    let text = decode(bytes);
    let document =
        Document::parse_with_options(text.trim_start(), ParsingOptions { allow_dtd: true, ..Default::default() })
            .map_err(|error| match error {
                roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
                    Cause::CutShort("in the middle of its XML".into())
                }
                other => Cause::Damaged(other.to_string()),
            })?;
    let root = document.root_element();
    let by_id =
        root.descendants().filter_map(|node| Some(((node.tag_name().name(), node.attribute("id")?), node))).collect();
    let mut reader = Reader { by_id, geometries: HashMap::new(), scene: Scene::default() };

    let all = |name: &'static str| root.descendants().filter(move |node| node.tag_name().name() == name);
    let chosen =
        all("instance_visual_scene").find_map(|instance| reader.follow(instance, "url", &["visual_scene"]).ok());
    let tops: Vec<Node> =
        chosen.or_else(|| all("visual_scene").next()).map_or_else(|| all("geometry").collect(), |scene| vec![scene]);
    tops.into_iter().try_for_each(|top| reader.place(top, Transform::identity(), 0))?;
    let unit = children(root, "asset")
        .flat_map(|asset| children(asset, "unit"))
        .find_map(|unit| Words::new(unit.attribute("meter")?.as_bytes()).number().ok());
    Ok(reader.scene.into_mesh()?.with_unit(Some(1000.0 * unit.unwrap_or(1.0))))
}
