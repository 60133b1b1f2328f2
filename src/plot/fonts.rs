//! The fonts of images that are rendered without the window.

use std::sync::{LazyLock, Mutex};

use ab_glyph::{Font, FontRef};
use plotters::prelude::*;

#[derive(Clone, Copy)]
struct RegisteredFont {
    /// Its name in plotters.
    name: &'static str,
    bytes: &'static [u8],
}

/// The built-in font, then the system's fonts that have been needed.
static REGISTERED_FONTS: LazyLock<Mutex<Vec<RegisteredFont>>> = LazyLock::new(|| {
    let built_in = register_font("sans-serif", epaint_default_fonts::UBUNTU_LIGHT);
    Mutex::new(vec![built_in.expect("the built-in font is valid")])
});

fn register_font(name: &'static str, bytes: &'static [u8]) -> Option<RegisteredFont> {
    if plotters::style::register_font(name, FontStyle::Normal, bytes).is_err() {
        tracing::debug!(name, "the font is invalid");
        return None;
    }
    Some(RegisteredFont { name, bytes })
}

fn has_all_glyphs(font_bytes: &[u8], text: &str) -> bool {
    FontRef::try_from_slice(font_bytes).is_ok_and(|font| text.chars().all(|character| font.glyph_id(character).0 != 0))
}

/// Registers the most regular system font that has all glyphs of `text`. It stays in memory, as plotters requires.
fn register_system_font(text: &str) -> Option<RegisteredFont> {
    static SYSTEM_FONTS: LazyLock<fontdb::Database> = LazyLock::new(|| {
        let mut fonts = fontdb::Database::new();
        fonts.load_system_fonts();
        fonts
    });
    let mut faces: Vec<_> = SYSTEM_FONTS.faces().filter(|face| face.index == 0).collect();
    faces.sort_by_key(|face| {
        (face.style != fontdb::Style::Normal, face.weight.0.abs_diff(400), face.monospaced, &face.post_script_name)
    });
    faces.into_iter().find_map(|face| {
        let bytes =
            SYSTEM_FONTS.with_face_data(face.id, |bytes, _| has_all_glyphs(bytes, text).then(|| bytes.to_vec()))??;
        register_font(face.post_script_name.clone().leak(), bytes.leak())
    })
}

/// A style in the built-in font.
pub fn get_default_style(size: u32, color: &RGBColor) -> TextStyle<'static> {
    find_style_for_text("", size, color)
}

/// A style for a user's `text`, which may be in a script that the built-in font lacks.
pub fn find_style_for_text(text: &str, size: u32, color: &RGBColor) -> TextStyle<'static> {
    let mut fonts = REGISTERED_FONTS.lock().expect("no code panics under this lock");
    let registered = fonts.iter().copied().find(|font| has_all_glyphs(font.bytes, text));
    let font = registered.or_else(|| register_system_font(text).inspect(|&font| fonts.push(font))).unwrap_or(fonts[0]);
    (font.name, size).into_font().color(color)
}
