//! Recognises files that have a model's extension and other content.

use bstr::ByteSlice;

use super::format::Format;
use crate::mesh::cause::Cause;

/// COFF for x86, x64, Arm and Arm64, and its big form; ELF; Mach-O; LLVM bitcode.
const OBJECT_FILE_SIGNATURES: [&[u8]; 8] = [
    b"\x4c\x01",
    b"\x64\x86",
    b"\xc4\x01",
    b"\x64\xaa",
    b"\0\0\xff\xff",
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"BC\xc0\xde",
];

/// The cause to report if parsing `bytes` as `format` fails, and they are of another known type.
pub fn detect_wrong_file_type(format: Format, bytes: &[u8]) -> Option<Cause> {
    if format == Format::Obj && OBJECT_FILE_SIGNATURES.iter().any(|signature| bytes.starts_with(signature)) {
        return Some(Cause::CompilerOutput);
    }
    detect_failed_download(bytes)
}

/// The cause to report if `bytes` are one of the usual results of a failed download.
pub fn detect_failed_download(bytes: &[u8]) -> Option<Cause> {
    let start = bytes[..bytes.len().min(1024)].to_ascii_lowercase();
    if bytes.trim_ascii().is_empty() {
        Some(Cause::Empty)
    } else if start.starts_with(b"version https://git-lfs") {
        Some(Cause::LfsPointer)
    } else if start.contains_str("<!doctype html") || start.contains_str("<html") {
        Some(Cause::WebPage)
    } else {
        None
    }
}
