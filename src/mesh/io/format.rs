//! The file formats that can be read: their names, extensions and conventions.

use std::fmt;
use std::path::Path;

use strum::{EnumMessage, IntoStaticStr, VariantArray};

/// A file format that shapekin reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// STL, binary or text
    Stl,
    /// Wavefront OBJ
    Obj,
    /// Geomview's OFF
    Off,
    /// Stanford PLY, binary or text
    Ply,
    /// 3MF, slicer projects included
    #[strum(serialize = "3mf")]
    ThreeMf,
    /// glTF and GLB
    Gltf,
    /// COLLADA
    Collada,
    /// Autodesk FBX
    Fbx,
    /// STEP solids
    Step,
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Stl => "STL",
            Self::Obj => "OBJ",
            Self::Off => "OFF",
            Self::Ply => "PLY",
            Self::ThreeMf => "3MF",
            Self::Gltf => "glTF",
            Self::Collada => "COLLADA",
            Self::Fbx => "FBX",
            Self::Step => "STEP",
        })
    }
}

impl Format {
    /// The names of all formats, for messages.
    pub const NAMES: &str = "STL, OBJ, OFF, PLY, 3MF, glTF, COLLADA, FBX, STEP";

    /// Its file name extensions, in lower case.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Stl => &["stl"],
            Self::Obj => &["obj"],
            Self::Off => &["off"],
            Self::Ply => &["ply"],
            Self::ThreeMf => &["3mf"],
            Self::Gltf => &["gltf", "glb"],
            Self::Collada => &["dae"],
            Self::Fbx => &["fbx"],
            Self::Step => &["step", "stp"],
        }
    }

    /// The format with the extension of `path`.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let has_extension =
            |format: &Self| format.extensions().iter().any(|known| extension.eq_ignore_ascii_case(known));
        Self::VARIANTS.iter().copied().find(has_extension)
    }

    /// The version of this format's reader. Raise it when the reader gives another result for some file, so
    /// that libraries read their files of this format again.
    pub(super) fn get_reader_version(self) -> u32 {
        match self {
            Self::Stl | Self::Obj | Self::Off | Self::Ply | Self::ThreeMf => 1,
            Self::Gltf | Self::Collada | Self::Fbx | Self::Step => 1,
        }
    }

    /// Whether the up axis of most of its exporters is y, and not z.
    pub fn y_is_up(self) -> bool {
        matches!(self, Self::Obj | Self::Off | Self::Gltf | Self::Fbx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_names_has_every_format() {
        let names: Vec<String> = Format::VARIANTS.iter().map(Format::to_string).collect();
        assert_eq!(names.join(", "), Format::NAMES);
    }
}
