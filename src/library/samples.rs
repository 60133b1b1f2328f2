//! The sample library: generated models, as real files in a library of their own.

use super::error::{Error, Result};
use super::handle::Library;
use crate::jobs::Job;
use crate::mesh::Export;
use crate::samples::Sample;

impl Library {
    /// The sample library that lies beside this one, written and indexed if need be. Its models never
    /// mix with the user's.
    pub fn samples(&self, job: &Job) -> Result<Self> {
        let samples = Self::open(self.directory().join("samples"))?;
        let _lock = samples.acquire_lock("samples")?;
        let folder = samples.directory().join("Samples");
        let write = || {
            for Sample { name, number, mesh, .. } in Sample::library() {
                let set = folder.join(format!("set {number}"));
                std::fs::create_dir_all(&set)?;
                let (path, bytes) = (set.join(name).with_extension("stl"), Export::Stl.bytes(&mesh));
                if !std::fs::read(&path).is_ok_and(|old| old == bytes) {
                    std::fs::write(path, bytes)?;
                }
            }
            Ok(())
        };
        write().map_err(|error| Error::Io(folder.clone(), error))?;
        let folder = samples.add_folder(&folder)?;
        // A library that was copied or moved still names the samples' old place.
        samples
            .folders()?
            .iter()
            .filter(|other| other.id != folder.id)
            .try_for_each(|other| samples.forget_folder(other))?;
        samples.scan(&[folder], job)?;
        Ok(samples)
    }
}
