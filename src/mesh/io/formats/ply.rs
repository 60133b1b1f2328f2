//! Stanford PLY, as text and in both byte orders.

use super::text::{Words, decode, shortened, whole};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;
use crate::mesh::polygons::Polygons;

#[derive(Clone, Copy)]
enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// What a property means for the surface.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Face,
    Strips,
    Other,
}

struct Property {
    role: Role,
    /// The type of a list's length.
    length: Option<Scalar>,
    value: Scalar,
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

/// Where the numbers come from.
trait Source {
    /// The next number, or `None` at the end of the file.
    fn next(&mut self, scalar: Scalar) -> Result<Option<f64>, Cause>;

    /// Passes over what a record holds beyond what the header says.
    fn end_record(&mut self) {}
}

impl Source for Words<'_> {
    #[inline(always)]
    fn next(&mut self, _: Scalar) -> Result<Option<f64>, Cause> {
        self.seek_any().then(|| self.number()).transpose()
    }

    fn end_record(&mut self) {
        self.skip_line();
    }
}

struct Binary<'a, const BIG_ENDIAN: bool>(&'a [u8]);

impl<const BIG_ENDIAN: bool> Source for Binary<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn next(&mut self, scalar: Scalar) -> Result<Option<f64>, Cause> {
        macro_rules! take {
            ($type:ty) => {
                self.0.split_first_chunk().map(|(&bytes, rest)| {
                    self.0 = rest;
                    (if BIG_ENDIAN { <$type>::from_be_bytes(bytes) } else { <$type>::from_le_bytes(bytes) }) as f64
                })
            };
        }
        Ok(match scalar {
            Scalar::I8 => take!(i8),
            Scalar::U8 => take!(u8),
            Scalar::I16 => take!(i16),
            Scalar::U16 => take!(u16),
            Scalar::I32 => take!(i32),
            Scalar::U32 => take!(u32),
            Scalar::I64 => take!(i64),
            Scalar::U64 => take!(u64),
            Scalar::F32 => take!(f32),
            Scalar::F64 => take!(f64),
        })
    }
}

pub fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    // Only a text file can have been saved again with a byte order mark.
    let text = encoding_rs::Encoding::for_bom(bytes).map(|_| decode(bytes));
    let bytes = text.as_deref().map_or(bytes, str::as_bytes);
    let mut words = Words::new(bytes);
    if !words.any_word().is_some_and(|word| word.eq_ignore_ascii_case(b"ply")) {
        return Err(Cause::Damaged("it does not start with `ply`".into()));
    }
    let crlf = words.rest().starts_with(b"\r\n");
    let (format, elements) = header(&mut words)?;
    words.skip_line();
    // Binary data may itself start with a line feed, so the header's own line ending decides.
    let body = words.rest().get(1 + usize::from(crlf && words.rest().starts_with(b"\r\n"))..).unwrap_or_default();
    match format.as_str() {
        "ascii" => read(words, &elements),
        "binary_little_endian" => read(Binary::<false>(body), &elements),
        "binary_big_endian" => read(Binary::<true>(body), &elements),
        _ => Err(Cause::Damaged("its header names no known PLY format".into())),
    }
}

fn header(words: &mut Words) -> Result<(String, Vec<Element>), Cause> {
    let (mut format, mut elements) = (String::new(), Vec::<Element>::new());
    let name = |words: &mut Words| shortened(words.word().unwrap_or_default()).to_lowercase();
    loop {
        words.skip_line();
        if !words.seek_any() {
            return Err(Cause::CutShort("within its header".into()));
        }
        match name(words).as_str() {
            "end_header" => return Ok((format, elements)),
            "format" => format = name(words),
            "element" => elements.push(Element {
                name: name(words),
                count: words.whole_number()? as usize,
                properties: Vec::new(),
            }),
            "property" => {
                let element = elements.last_mut().ok_or_else(|| words.fault("a property belongs to no element"))?;
                let first = name(words);
                let (length, value) = if first == "list" { (Some(name(words)), name(words)) } else { (None, first) };
                let role = match (element.name.as_str(), name(words).as_str(), length.is_some()) {
                    ("vertex", "x", false) => Role::Coordinate(0),
                    ("vertex", "y", false) => Role::Coordinate(1),
                    ("vertex", "z", false) => Role::Coordinate(2),
                    ("face", "vertex_indices" | "vertex_index", true) => Role::Face,
                    ("tristrips", "vertex_indices" | "vertex_index", true) => Role::Strips,
                    _ => Role::Other,
                };
                let scalar =
                    |name: String| scalar(&name).ok_or_else(|| words.fault(&format!("`{name}` is no PLY type")));
                element.properties.push(Property {
                    role,
                    length: length.map(scalar).transpose()?,
                    value: scalar(value)?,
                });
            }
            _ => {}
        }
    }
}

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => return None,
    })
}

fn read(mut source: impl Source, elements: &[Element]) -> Result<Mesh, Cause> {
    let has =
        |element: &Element, roles: &[Role]| element.properties.iter().any(|property| roles.contains(&property.role));
    let has_faces = |element: &Element| element.count > 0 && has(element, &[Role::Face, Role::Strips]);
    let has_points = |element: &Element| has(element, &[Role::Coordinate(0)]);
    let last_faces = elements.iter().rposition(has_faces).ok_or(Cause::NoTriangles)?;
    let last = last_faces.max(elements.iter().rposition(has_points).unwrap_or(0));

    let (mut polygons, mut face) = (Polygons::default(), Vec::new());
    for element in elements[..=last].iter().filter(|element| !element.properties.is_empty()) {
        let is_vertex = has_points(element);
        for row in 0..element.count {
            let things = if is_vertex {
                "vertices"
            } else if has_faces(element) {
                "faces"
            } else {
                "records"
            };
            let cut = || Cause::cut_short(row, element.count, things);
            let out_of_range = |value| Cause::Damaged(format!("{value} is out of range for a count or an index"));
            let mut point = [0.0; 3];
            for property in &element.properties {
                let Some(length) = property.length else {
                    let value = source.next(property.value)?.ok_or_else(cut)?;
                    if let Role::Coordinate(axis) = property.role {
                        point[axis] = value;
                    }
                    continue;
                };
                let length = source.next(length)?.ok_or_else(cut)?;
                face.clear();
                for _ in 0..whole(length).ok_or_else(|| out_of_range(length))? {
                    let value = source.next(property.value)?.ok_or_else(cut)?;
                    match property.role {
                        Role::Strips if value == -1.0 => face.clear(),
                        Role::Face | Role::Strips => face.push(whole(value).ok_or_else(|| out_of_range(value))?),
                        _ => {}
                    }
                    if property.role == Role::Strips {
                        polygons.add_strip_end(&face);
                    }
                }
                if property.role == Role::Face {
                    polygons.add_face(&face);
                }
            }
            source.end_record();
            if is_vertex {
                polygons.vertices.push(point);
            }
        }
    }
    polygons.into_mesh()
}
