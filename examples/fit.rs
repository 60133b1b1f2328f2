//! Fits the whitening and the other files in `assets/` again: `cargo run --release --example fit`.

use std::path::Path;

fn main() -> anyhow::Result<()> {
    for (name, bytes) in shapekin::descriptor::fit::assets(&Default::default())? {
        std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(name), &bytes)?;
        println!("assets/{name}: {} bytes", bytes.len());
    }
    Ok(())
}
