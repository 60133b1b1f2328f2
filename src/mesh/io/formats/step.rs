//! STEP solids in millimetres, meshed face by face with stepmesh.
//!
//! Its `read_step` refuses a solid unless the mesh is watertight, which one real part in five is not,
//! and which no search needs. So this calls the steps beneath that, and pins the crate's version.

use std::collections::HashMap;

use bstr::ByteSlice;
use stepmesh::internals::{Brep, Face, Loop, Model, VRef, decode_brep, decode_model, edge_polylines, tessellate_face};
use stepmesh::p21::Exchange;
use stepmesh::{Error, Options};

use super::piece::Piece;
use super::scene::{Scene, Template, template};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::{MAX_TRIANGLES, Transform};
use crate::mesh::polygons::Polygons;

/// How far triangles may stray from the surface, in millimetres, in the order they are tried. Loose
/// files need the later ones, because their edges lie farther than that from their own faces.
const DEFLECTIONS: [f64; 4] = [0.05, 0.01, 0.2, 1.0];
/// In radians. A circle's area is then right to half a percent.
const ANGLE: f64 = 0.3;
/// At most this share of a solid's faces may be spanned flat between their edges, if they do not mesh.
const SPANNED: f64 = 0.05;

fn failure(error: Error) -> Cause {
    match error {
        Error::NoGeometry => Cause::NoTriangles,
        Error::NotStep | Error::Syntax { .. } | Error::Invalid { .. } => Cause::Damaged(error.to_string()),
        _ => Cause::Unsupported(format!("STEP geometry ({error})")),
    }
}

/// Adds a face as the polygon of its edges.
fn span(polygons: &mut Polygons, face: &Face, edges: &HashMap<u64, Vec<[f64; 3]>>) {
    let mut rings: Vec<Vec<u32>> = Vec::new();
    for (ring, _) in &face.loops {
        let (Loop::Edges(uses), first) = (ring, polygons.vertices.len() as u32) else { continue };
        for (points, forward) in uses.iter().map(|(edge, forward)| (&edges[edge], *forward)) {
            polygons
                .vertices
                .extend((1..points.len()).map(|step| points[if forward { step } else { points.len() - 1 - step }]));
        }
        rings.push((first..polygons.vertices.len() as u32).collect());
    }
    let reach = |ring: &Vec<u32>| {
        ring.iter().map(|&index| polygons.vertices[index as usize].iter().sum::<f64>()).fold(f64::MIN, f64::max)
    };
    rings.sort_by(|a, b| reach(b).total_cmp(&reach(a)));
    rings.split_first().into_iter().for_each(|(outline, holes)| polygons.add_face_with_holes(outline, holes));
}

/// A solid's surface at one deflection, and the errors of the faces that had to be spanned.
fn attempt(solid: &Brep, linear_deflection: f64) -> Result<(Polygons, Vec<Error>), Error> {
    let options = Options { linear_deflection, angular_deflection: ANGLE, max_triangles: Some(MAX_TRIANGLES) };
    let (edges, mut polygons, mut errors) = (edge_polylines(solid, &options)?, Polygons::default(), Vec::new());
    for (shell, face) in solid.shells.iter().flat_map(|shell| shell.faces.iter().map(move |face| (shell, face))) {
        let Ok(mesh) = tessellate_face(face, &edges, &options).map_err(|error| errors.push(error)) else {
            span(&mut polygons, face, &edges);
            continue;
        };
        let mut numbers = HashMap::new();
        for triangle in &mesh.tris {
            let [a, b, c] = triangle.map(|corner| {
                let (key, point) = match corner {
                    VRef::Edge { edge, i } => ((Some(edge), i), edges[&edge][i]),
                    VRef::Inner(i) => ((None, i), mesh.inner[i]),
                };
                *numbers.entry(key).or_insert_with(|| {
                    polygons.vertices.push(point);
                    polygons.vertices.len() as u32 - 1
                })
            });
            polygons.add_face(&if shell.reversed { [a, c, b] } else { [a, b, c] });
        }
    }
    Ok((polygons, errors))
}

fn surface(solid: &Brep) -> Result<Template, Cause> {
    let mut best = attempt(solid, DEFLECTIONS[0]).map_err(failure)?;
    for &deflection in &DEFLECTIONS[1..] {
        if !best.1.is_empty()
            && let Ok(next) = attempt(solid, deflection)
            && next.1.len() < best.1.len()
        {
            best = next;
        }
    }
    let ((polygons, mut errors), faces) = (best, solid.shells.iter().map(|shell| shell.faces.len()).sum::<usize>());
    if errors.len() as f64 > SPANNED * faces as f64 {
        Err(failure(errors.remove(0)))
    } else {
        template(polygons.into_mesh())
    }
}

struct Reader<'a> {
    exchange: &'a Exchange,
    model: &'a Model,
    /// The surfaces of each part that has been met.
    parts: HashMap<usize, Vec<Template>>,
    scene: Scene,
    /// Each instance of a part, with the part's name if it is the first.
    instances: Vec<(Option<String>, Scene)>,
}

impl Reader<'_> {
    fn place(
        &mut self,
        instance: &stepmesh::internals::Instance,
        outer: &Transform,
        depth: usize,
    ) -> Result<(), Cause> {
        self.scene.visit(depth)?;
        let transform = outer
            * Transform::from_row_iterator(instance.transform.m.into_iter().chain([[0.0, 0.0, 0.0, 1.0]]).flatten());
        let (part, mut name) = (&self.model.parts[instance.part], None);
        if !self.parts.contains_key(&instance.part) {
            let solids =
                part.breps.iter().map(|&(id, units)| surface(&decode_brep(self.exchange, id, units).map_err(failure)?));
            self.parts.insert(instance.part, solids.collect::<Result<_, _>>()?);
            name = Some(part.name.clone().filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "part".into()));
        }
        self.parts[&instance.part].iter().try_for_each(|solid| self.scene.place(solid, transform))?;
        self.instances.push((name, self.scene.take()));
        part.children.iter().try_for_each(|child| self.place(child, &transform, depth + 1))
    }
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Piece>, Cause> {
    let exchange = stepmesh::p21::parse(super::text::decode(bytes).as_bytes()).map_err(|error| match error {
        Error::Syntax { .. } if bytes.rfind("END-ISO-10303-21").is_none() => {
            Cause::CutShort("before its last record".into())
        }
        other => failure(other),
    })?;
    let model = decode_model(&exchange).map_err(failure)?;
    let mut reader = Reader {
        exchange: &exchange,
        model: &model,
        parts: HashMap::new(),
        scene: Scene::default(),
        instances: Vec::new(),
    };
    model.roots.iter().try_for_each(|root| reader.place(root, &Transform::identity(), 0))?;
    Piece::from_scenes(reader.instances, 1.0)
}
