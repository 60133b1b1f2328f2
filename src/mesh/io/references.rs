//! Extracts the names of the other files that a model or a material library refers to.
//!
//! Geometry is not parsed, so this costs one pass over the bytes and also works on a damaged model.

use std::borrow::Cow;
use std::path::Path;

use bstr::{BString, ByteSlice};
use memchr::memmem;
use serde::Deserialize;

use super::format::Format;

/// What a referenced file contributes to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A glTF buffer, or an external part of a COLLADA or STEP assembly.
    Geometry,
    /// A Wavefront MTL file, which refers to textures in turn.
    MaterialLibrary,
    /// An image.
    Texture,
}

/// A reference to another file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The decoded path with `/` as the separator. It may be absolute, or empty for an OBJ file that
    /// uses materials and names no library.
    pub path: BString,
    pub role: Role,
}

impl Reference {
    fn new(path: &[u8], role: Role) -> Self {
        let unquoted = path.trim_ascii().trim_with(|character| character == '"');
        Self { path: unquoted.replace("\\", "/").into(), role }
    }

    fn from_uri(uri: &[u8], role: Role) -> Self {
        let path = uri.trim_ascii().strip_prefix(b"file://").unwrap_or(uri);
        Self::new(&Cow::from(percent_encoding::percent_decode(path)), role)
    }
}

/// Whether files of `format` can refer to other files.
pub fn can_have_references(format: Format) -> bool {
    match format {
        Format::Stl | Format::Off | Format::ThreeMf => false,
        Format::Obj | Format::Ply | Format::Gltf | Format::Collada | Format::Fbx | Format::Step => true,
    }
}

/// The references in the `bytes` of a model of `format`, in file order.
pub fn extract_model_references(format: Format, bytes: &[u8]) -> Vec<Reference> {
    let bytes = &*transcode_to_utf8(bytes);
    match format {
        Format::Stl | Format::Off | Format::ThreeMf => Vec::new(),
        Format::Obj => extract_obj_references(bytes),
        Format::Ply => extract_ply_references(bytes),
        Format::Gltf => extract_gltf_references(bytes),
        Format::Collada => extract_collada_references(bytes),
        Format::Fbx => extract_fbx_references(bytes),
        Format::Step => extract_step_references(bytes),
    }
}

/// Whether `path` has the extension of a Wavefront material library.
pub fn is_material_library(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mtl"))
}

/// The textures that the `bytes` of a Wavefront MTL file refer to.
pub fn extract_material_references(bytes: &[u8]) -> Vec<Reference> {
    let bytes = transcode_to_utf8(bytes);
    let mut references = Vec::new();
    for line in bytes.split(|byte| b"\r\n".contains(byte)) {
        let (keyword, arguments) = split_first_word(line);
        let keyword = keyword.to_ascii_lowercase();
        let is_texture =
            keyword.starts_with(b"map_") || matches!(&keyword[..], b"bump" | b"disp" | b"decal" | b"refl" | b"norm");
        if is_texture {
            let path = skip_texture_options(arguments);
            let path = path.find(" #").map_or(path, |comment| &path[..comment]);
            references.push(Reference::new(path, Role::Texture));
        }
    }
    references.retain(|reference| !reference.path.is_empty());
    references
}

/// Decodes text that has a byte order mark. Other bytes stay, since file names need not be UTF-8.
fn transcode_to_utf8(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    }
}

fn split_first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii();
    let (word, rest) = text.split_at(text.find_byteset(b" \t").unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// The part of `text` before the first of the `delimiters`.
fn take_until<'a>(text: &'a [u8], delimiters: &[u8]) -> &'a [u8] {
    &text[..text.find_byteset(delimiters).unwrap_or(text.len())]
}

/// The rest of `bytes` after each occurrence of `marker`.
fn find_suffixes<'a>(bytes: &'a [u8], marker: &'a str) -> impl Iterator<Item = &'a [u8]> {
    memmem::find_iter(bytes, marker).map(move |offset| &bytes[offset + marker.len()..])
}

/// Skips options such as `-bm 0.5` and `-o 1 1 0`. The rest is the path, which may contain spaces.
fn skip_texture_options(mut arguments: &[u8]) -> &[u8] {
    loop {
        let (option, mut rest) = split_first_word(arguments);
        if !option.starts_with(b"-") || rest.is_empty() {
            return arguments;
        }
        // Every option has one value, and these have further optional numbers.
        let optional_count = match option {
            b"-o" | b"-s" | b"-t" => 2,
            b"-mm" => 1,
            _ => 0,
        };
        rest = split_first_word(rest).1;
        for _ in 0..optional_count {
            let (value, after) = split_first_word(rest);
            if fast_float2::parse::<f64, _>(value).is_ok() && !after.is_empty() {
                rest = after;
            }
        }
        arguments = rest;
    }
}

fn extract_obj_references(bytes: &[u8]) -> Vec<Reference> {
    let mut references = Vec::new();
    for offset in memmem::find_iter(bytes, "mtllib").chain(memmem::find_iter(bytes, "MTLLIB")) {
        let previous = bytes[..offset].iter().rfind(|byte| !b" \t".contains(byte));
        if previous.is_some_and(|byte| !b"\r\n".contains(byte)) {
            continue;
        }
        // A line may name several libraries, and exporters write names with spaces unquoted.
        let mut names = split_first_word(take_until(&bytes[offset..], b"\r\n")).1;
        let lowercase = names.to_ascii_lowercase().replace("\t", " ");
        let mut consumed = 0;
        for end in lowercase.find_iter(".mtl ").map(|start| start + ".mtl ".len()) {
            references.push(Reference::new(&names[consumed..end], Role::MaterialLibrary));
            consumed = end;
        }
        names = names[consumed..].trim_ascii();
        if !names.is_empty() && (consumed == 0 || !names.starts_with(b"#")) {
            references.push(Reference::new(names, Role::MaterialLibrary));
        }
    }
    if references.is_empty() && memmem::find(bytes, b"usemtl").is_some() {
        references.push(Reference::new(b"", Role::MaterialLibrary));
    }
    references
}

fn extract_ply_references(bytes: &[u8]) -> Vec<Reference> {
    let header = &bytes[..memmem::find(bytes, b"end_header").unwrap_or(0)];
    let parse_line = |line| {
        let (keyword, comment) = split_first_word(line);
        let (key, path) = split_first_word(comment);
        let is_texture = keyword == b"comment" && key.eq_ignore_ascii_case(b"TextureFile") && !path.is_empty();
        is_texture.then(|| Reference::new(path, Role::Texture))
    };
    header.split(|byte| b"\r\n".contains(byte)).filter_map(parse_line).collect()
}

fn extract_gltf_references(bytes: &[u8]) -> Vec<Reference> {
    #[derive(Deserialize)]
    struct Resource {
        uri: Option<String>,
    }
    #[derive(Deserialize)]
    struct Document {
        #[serde(default)]
        buffers: Vec<Resource>,
        #[serde(default)]
        images: Vec<Resource>,
    }
    /// The offset of the JSON chunk's data in a GLB file.
    const GLB_JSON_OFFSET: usize = 20;

    let json = if bytes.starts_with(b"glTF") { bytes.get(GLB_JSON_OFFSET..).unwrap_or_default() } else { bytes };
    // Unlike `from_slice`, this stops at the end of the JSON, which a binary chunk may follow.
    let Ok(document) = Document::deserialize(&mut serde_json::Deserializer::from_slice(json)) else {
        return Vec::new();
    };
    let buffers = document.buffers.into_iter().filter_map(|buffer| Some((buffer.uri?, Role::Geometry)));
    let images = document.images.into_iter().filter_map(|image| Some((image.uri?, Role::Texture)));
    let external = buffers.chain(images).filter(|(uri, _)| !uri.is_empty() && !uri.starts_with("data:"));
    external.map(|(uri, role)| Reference::from_uri(uri.as_bytes(), role)).collect()
}

fn extract_collada_references(bytes: &[u8]) -> Vec<Reference> {
    // Version 1.4 has the URI of an image in `init_from`, and version 1.5 in `ref`.
    let elements = find_suffixes(bytes, "<init_from>").chain(find_suffixes(bytes, "<ref>"));
    let images = elements.map(|text| match text.trim_ascii_start().strip_prefix(b"<![CDATA[") {
        Some(data) => (take_until(data, b"]<"), Role::Texture),
        None => (take_until(text, b"<"), Role::Texture),
    });
    let documents = find_suffixes(bytes, " url=\"").map(|value| (take_until(value, b"\"#"), Role::Geometry));
    // `init_from` also holds the ids of images, which have no extension.
    let uris = images.chain(documents).filter(|(uri, _)| uri.contains(&b'.'));
    uris.map(|(uri, role)| {
        let escaped = uri.to_str_lossy();
        let unescaped = quick_xml::escape::unescape(&escaped).unwrap_or(Cow::Borrowed(&escaped));
        Reference::from_uri(unescaped.as_bytes(), role)
    })
    .collect()
}

fn extract_fbx_references(bytes: &[u8]) -> Vec<Reference> {
    let parse_value = |value: &[u8]| {
        let path = match value {
            // Binary: a string property with a 32-bit length.
            [b'S', rest @ ..] => {
                let (length, rest) = rest.split_first_chunk()?;
                rest.get(..u32::from_le_bytes(*length) as usize).filter(|path| path.len() <= 4096)?
            }
            [b':', rest @ ..] => take_until(rest.trim_ascii_start().strip_prefix(b"\"")?, b"\"\r\n"),
            _ => return None,
        };
        (!path.is_empty()).then(|| Reference::new(path, Role::Texture))
    };
    find_suffixes(bytes, "RelativeFilename").filter_map(parse_value).collect()
}

fn extract_step_references(bytes: &[u8]) -> Vec<Reference> {
    let parse_entity = |entity: &[u8]| {
        let id = entity.trim_ascii_start().strip_prefix(b"(")?.trim_ascii_start().strip_prefix(b"'")?;
        let path = take_until(id, b"'");
        path.contains(&b'.').then(|| Reference::new(path, Role::Geometry))
    };
    find_suffixes(bytes, "DOCUMENT_FILE").filter_map(parse_entity).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_paths(references: Vec<Reference>) -> Vec<String> {
        references.into_iter().map(|reference| reference.path.to_string()).collect()
    }

    #[test]
    fn each_format_yields_its_references() {
        let binary_fbx = b"\x10RelativeFilenameS\x09\0\0\0tex\\a.png\0\0";
        let cases: [(Format, &[u8], &[&str]); 11] = [
            (Format::Obj, b"# mtllib no.mtl\r\n mtllib my chair.mtl b.MTL # c\r\n", &["my chair.mtl", "b.MTL"]),
            (Format::Obj, b"\xef\xbb\xbfmtllib \".\\a b.mtl\"", &["./a b.mtl"]),
            (Format::Obj, b"usemtl red\n", &[""]),
            (Format::Ply, b"ply\ncomment TextureFile a b.jpg\nend_header\ncomment TextureFile no", &["a b.jpg"]),
            (
                Format::Gltf,
                br#"{"images":[{"uri":"t/a%20b.png"},{"uri":"data:x"},{}],"buffers":[{"uri":"s\u00e9.bin"}]}"#,
                &["sé.bin", "t/a b.png"],
            ),
            (Format::Gltf, b"glTF\x02\0\0\0........JSON{\"images\":[{\"uri\":\"a.png\"}]} BIN\0", &["a.png"]),
            (
                Format::Collada,
                br##"<init_from>a&amp;b.png</init_from><init_from>id</init_from><x url="#g"/><x url="p.dae#g"/>"##,
                &["a&b.png", "p.dae"],
            ),
            (Format::Collada, b"<init_from> <ref><![CDATA[file:///t/a.png]]></ref></init_from>", &["/t/a.png"]),
            (Format::Fbx, binary_fbx, &["tex/a.png"]),
            (Format::Fbx, b"RelativeFilename: \"..\\b.tga\"\n", &["../b.tga"]),
            (Format::Step, b"#7=DOCUMENT_FILE ( 'part.stp','',$,#8,'',$);", &["part.stp"]),
        ];
        for (format, bytes, expected) in cases {
            assert_eq!(get_paths(extract_model_references(format, bytes)), expected, "{}", bytes.escape_ascii());
            // Every truncation must be handled without a panic.
            for length in 0..bytes.len() {
                assert!(extract_model_references(format, &bytes[..length]).len() <= expected.len() + 1);
            }
        }
    }

    #[test]
    fn texture_options_are_not_part_of_the_path() {
        let material = b"newmtl a\nKd 1 0 0\n\tmap_Kd -s 2 2 1 -clamp on 1 wood.png\rBump -bm 0.5 n.png # x\nmap_d\n";
        assert_eq!(get_paths(extract_material_references(material)), ["1 wood.png", "n.png"]);
    }

    #[test]
    fn utf16_text_is_decoded() {
        let bytes: Vec<u8> = "\u{feff}mtllib é.mtl\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(get_paths(extract_model_references(Format::Obj, &bytes)), ["é.mtl"]);
    }
}
