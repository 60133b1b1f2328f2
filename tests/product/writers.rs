//! Writes meshes in the formats that shapekin only reads.

use std::collections::HashMap;
use std::io::{Cursor, Write};

use nalgebra::Vector3;
use serde_json::{Value, json};
use shapekin::Mesh;
use shapekin::mesh::{Export, Format};

fn points(mesh: &Mesh) -> Vec<[f64; 3]> {
    mesh.mapped(&mesh.file_from_mesh()).map(Into::into).collect()
}

fn each<T>(things: &[T], line: impl Fn(&T) -> String) -> String {
    things.iter().map(line).collect()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A 3MF object's `mesh` element.
pub fn mesh_xml(mesh: &Mesh) -> String {
    let vertices = each(&points(mesh), |[x, y, z]| format!(r#"<vertex x="{x}" y="{y}" z="{z}"/>"#));
    let triangles = each(mesh.triangles(), |[a, b, c]| format!(r#"<triangle v1="{a}" v2="{b}" v3="{c}"/>"#));
    format!("<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>")
}

pub fn three_mf(resources: &str, build: &str, others: &[(&str, &[u8])]) -> Vec<u8> {
    let model = format!(r#"<model unit="millimeter"><resources>{resources}</resources><build>{build}</build></model>"#);
    zip(&[&[("3D/3dmodel.model", model.as_bytes())], others].concat())
}

/// A glTF document with one mesh and these nodes, and its buffer.
pub fn gltf(mesh: &Mesh, nodes: Value) -> (Value, Vec<u8>) {
    let mut buffer: Vec<u8> = points(mesh).as_flattened().iter().flat_map(|&x| (x as f32).to_le_bytes()).collect();
    let start = buffer.len();
    buffer.extend(mesh.triangles().as_flattened().iter().flat_map(|index| index.to_le_bytes()));
    let document = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": nodes,
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }], "images": [{ "uri": "missing.png" }],
        "buffers": [{ "byteLength": buffer.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": start }, { "buffer": 0, "byteOffset": start, "byteLength": buffer.len() - start }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": start / 12, "type": "VEC3" },
            { "bufferView": 1, "componentType": 5125, "count": 3 * mesh.triangles().len(), "type": "SCALAR" },
        ],
    });
    (document, buffer)
}

pub fn glb((document, buffer): (Value, Vec<u8>)) -> Vec<u8> {
    let text = document.to_string();
    let text = format!("{text:0$}", text.len().next_multiple_of(4));
    let [all, first, second] =
        [28 + text.len() + buffer.len(), text.len(), buffer.len()].map(|length| (length as u32).to_le_bytes());
    [b"glTF\x02\0\0\0".as_slice(), &all, &first, b"JSON", text.as_bytes(), &second, b"BIN\0", &buffer].concat()
}

pub fn collada(mesh: &Mesh, scene: &str) -> Vec<u8> {
    let (positions, corners) = (
        each(points(mesh).as_flattened(), |x| format!("{x} ")),
        each(mesh.triangles().as_flattened(), |i| format!("0 {i} ")),
    );
    let text = format!(
        r##"<COLLADA><asset><unit meter="0.001"/></asset><library_geometries><geometry id="g"><mesh>
        <source id="s"><float_array>{positions}</float_array></source><vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
        <triangles><input semantic="NORMAL" offset="0"/><input semantic="VERTEX" source="#v" offset="1"/><p>{corners}</p></triangles>
        </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="all">{scene}</visual_scene></library_visual_scenes></COLLADA>"##
    );
    text.into()
}

fn fbx(mesh: &Mesh) -> Vec<u8> {
    let list = |text: String| format!("*{} {{\n a: {}\n}}", text.matches(',').count(), text.trim_end_matches(','));
    let vertices = list(each(points(mesh).as_flattened(), |x| format!("{x},")));
    let faces = list(each(mesh.triangles(), |[a, b, c]| format!("{a},{b},-{},", c + 1)));
    let text = format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\n FBXVersion: 7400\n}}\nObjects: {{\n Geometry: 1, \"Geometry::g\", \"Mesh\" {{\n\
         Vertices: {vertices}\n PolygonVertexIndex: {faces}\n}}\n Model: 2, \"Model::m\", \"Mesh\" {{\n}}\n}}\nConnections: {{\n C: \"OO\",2,0\n C: \"OO\",1,2\n}}\n"
    );
    text.into()
}

/// A closed mesh as a STEP solid with a plane face for each triangle.
fn step(mesh: &Mesh) -> Vec<u8> {
    let (mesh, mut records) = (mesh.welded(), Vec::new());
    let mut add = |record: String| {
        records.push(format!("#{}={record};\n", records.len() + 1));
        records.len()
    };
    let (points, triple) = (points(&mesh), |v: Vector3<f64>| format!("({:.9},{:.9},{:.9})", v.x, v.y, v.z));
    let at = |vertex: u32| Vector3::from(points[vertex as usize]);
    let places: Vec<usize> =
        points.iter().map(|&point| add(format!("CARTESIAN_POINT('',{})", triple(point.into())))).collect();
    let vertices: Vec<usize> = places.iter().map(|place| add(format!("VERTEX_POINT('',#{place})"))).collect();
    let (mut edges, mut faces) = (HashMap::new(), Vec::new());
    for &[a, b, c] in mesh.triangles() {
        let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let (low, high) = (from.min(to), from.max(to));
            let edge = *edges.entry((low, high)).or_insert_with(|| {
                let along = add(format!("DIRECTION('',{})", triple((at(high) - at(low)).normalize())));
                let vector = add(format!("VECTOR('',#{along},1.)"));
                let line = add(format!("LINE('',#{},#{vector})", places[low as usize]));
                add(format!("EDGE_CURVE('',#{},#{},#{line},.T.)", vertices[low as usize], vertices[high as usize]))
            });
            format!("#{}", add(format!("ORIENTED_EDGE('',*,*,#{edge},.{}.)", if from == low { 'T' } else { 'F' })))
        });
        let ring = add(format!("EDGE_LOOP('',({}))", sides.join(",")));
        let bound = add(format!("FACE_OUTER_BOUND('',#{ring},.T.)"));
        let [normal, across] = [(at(b) - at(a)).cross(&(at(c) - at(a))), at(b) - at(a)]
            .map(|v| add(format!("DIRECTION('',{})", triple(v.normalize()))));
        let frame = add(format!("AXIS2_PLACEMENT_3D('',#{},#{normal},#{across})", places[a as usize]));
        let plane = add(format!("PLANE('',#{frame})"));
        faces.push(format!("#{}", add(format!("ADVANCED_FACE('',(#{bound}),#{plane},.T.)"))));
    }
    let shell = add(format!("CLOSED_SHELL('',({}))", faces.join(",")));
    let solid = add(format!("MANIFOLD_SOLID_BREP('',#{shell})"));
    let unit = add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))".into());
    let context = add(format!(
        "(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#{unit}))REPRESENTATION_CONTEXT('',''))"
    ));
    add(format!("ADVANCED_BREP_SHAPE_REPRESENTATION('',(#{solid}),#{context})"));
    format!(
        "ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\nDATA;\n{}ENDSEC;\nEND-ISO-10303-21;\n",
        records.concat()
    )
    .into()
}

/// A closed mesh in every format, and in both forms of those that have two.
pub fn every_format(mesh: &Mesh) -> Vec<(Format, Vec<u8>)> {
    let (points, triangles) = (points(mesh), mesh.triangles());
    let rows =
        each(&points, |[x, y, z]| format!("{x} {y} {z}\n")) + &each(triangles, |[a, b, c]| format!("3 {a} {b} {c}\n"));
    let corner = |&index: &u32| {
        format!("vertex {} {} {}\n", points[index as usize][0], points[index as usize][1], points[index as usize][2])
    };
    let facets = each(triangles, |triangle| {
        format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", each(triangle, corner))
    });
    let (vertices, faces) = (points.len(), triangles.len());
    let ply = format!(
        "ply\nformat ascii 1.0\nelement vertex {vertices}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {faces}\nproperty list uchar int vertex_indices\nend_header\n{rows}"
    );
    vec![
        (Format::Stl, Export::Stl.bytes(mesh)),
        (Format::Stl, format!("solid a\n{facets}endsolid a\n").into()),
        (Format::Obj, Export::Obj.bytes(mesh)),
        (Format::Off, format!("OFF\n{vertices} {faces} 0\n{rows}").into()),
        (Format::Ply, Export::Ply.bytes(mesh)),
        (Format::Ply, ply.into()),
        (
            Format::ThreeMf,
            three_mf(&format!(r#"<object id="1">{}</object>"#, mesh_xml(mesh)), r#"<item objectid="1"/>"#, &[]),
        ),
        (Format::Gltf, glb(gltf(mesh, json!([{ "mesh": 0 }])))),
        (Format::Collada, collada(mesh, r##"<node><instance_geometry url="#g"/></node>"##)),
        (Format::Fbx, fbx(mesh)),
        (Format::Step, step(mesh)),
    ]
}
