//! Models with their classes, from subfolders or from a Princeton `.cla` file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::error::{ClassFileError, Error, Result};
use crate::mesh::{Source, find_model_files, printable};

/// A model and its class.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The model.
    pub source: Source,
    /// The class's name.
    pub class: String,
}

/// The models of an evaluation, by path.
#[derive(Clone, Debug)]
pub struct Collection {
    /// The models.
    pub members: Vec<Member>,
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    std::fs::read_dir(folder).map_err(|cause| Error::Io { path: folder.into(), cause })?;
    let mut paths: Vec<PathBuf> = find_model_files(folder, |_| false).collect();
    paths.sort();
    Ok(paths)
}

impl Collection {
    /// Each subfolder is a class, with every model at any depth below it.
    pub fn from_subfolders(folder: &Path) -> Result<Self> {
        let member = |path: PathBuf| {
            let class = printable(path.parent()?.strip_prefix(folder).ok()?.iter().next()?);
            Some(Member { source: path.into(), class })
        };
        let members: Vec<Member> = files(folder)?.into_iter().filter_map(member).collect();
        if members.is_empty() {
            return Err(Error::NoClassDirectories(folder.into()));
        }
        Ok(Self { members })
    }

    /// The models that a `.cla` file lists. Entry `7` is the file named `m7` or `7` under the folder.
    pub fn from_classes(folder: &Path, classes: &Path) -> Result<Self> {
        let bytes = std::fs::read(classes).map_err(|cause| Error::Io { path: classes.into(), cause })?;
        let to_error = |cause| Error::ClassFile { path: classes.into(), cause };
        let listed = parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(to_error)?;
        let stem = |path: PathBuf| (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path);
        let paths: HashMap<String, PathBuf> = files(folder)?.into_iter().map(stem).collect();
        let member = |(name, class): (String, String)| {
            let path = paths.get(&format!("m{name}")).or_else(|| paths.get(&name));
            let path =
                path.ok_or_else(|| to_error(ClassFileError::MissingModel { model: name, directory: folder.into() }))?;
            Ok(Member { source: path.into(), class })
        };
        let mut members = listed.into_iter().map(member).collect::<Result<Vec<_>>>()?;
        members.sort_by(|a, b| a.source.cmp(&b.source));
        Ok(Self { members })
    }
}

/// Each model's name and class. After the header, each class is `name parent count` and its models.
fn parse(text: &str) -> Result<Vec<(String, String)>, ClassFileError> {
    let mut words = text.split_whitespace();
    if words.by_ref().take(4).count() < 4 || !text.trim_start().starts_with("PSB") {
        return Err(ClassFileError::MissingHeader);
    }
    let mut listed = Vec::new();
    while let Some(class) = words.next() {
        let count = words.nth(1).and_then(|count| count.parse::<usize>().ok());
        let count = count.ok_or_else(|| ClassFileError::MissingCount { class: class.into() })?;
        for read_count in 0..count {
            let name = words.next().ok_or_else(|| ClassFileError::Truncated {
                class: class.into(),
                read_count,
                model_count: count,
            })?;
            listed.push((name.to_owned(), class.to_owned()));
        }
    }
    Ok(listed)
}
