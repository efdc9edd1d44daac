mod builder;
mod cell;
pub(crate) mod cursor;
mod gmsh;
mod obj;
mod ply;
mod polygon;
mod stl;
mod vtk;

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use crate::mesh::Mesh;

/// The size of the largest file that is read: 2 GiB.
pub const MAX_FILE_BYTES: u64 = 1 << 31;

/// The most corners that one face may have.
pub const MAX_POLYGON_CORNERS: usize = 4096;

/// A kind of mesh file. Text and binary forms are told apart by their content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Gmsh 1, 2 and 4, `.msh`.
    Gmsh,
    /// Wavefront `.obj`.
    Obj,
    /// Stanford `.ply`.
    Ply,
    /// Stereolithography `.stl`.
    Stl,
    /// Legacy `.vtk`.
    Vtk,
    /// VTK's XML unstructured grid, `.vtu`, or polygonal data, `.vtp`.
    Vtu,
}

impl Format {
    /// The format that a file's extension stands for, in either case.
    pub fn from_path(path: &Path) -> Option<Self> {
        Some(
            match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
                "msh" => Self::Gmsh,
                "obj" => Self::Obj,
                "ply" => Self::Ply,
                "stl" => Self::Stl,
                "vtk" => Self::Vtk,
                "vtu" | "vtp" => Self::Vtu,
                _ => return None,
            },
        )
    }
}

/// Reads a mesh file in the format that its extension names.
///
/// # Errors
/// Fails if the file is missing, of an unknown kind, above [`MAX_FILE_BYTES`] or malformed.
pub fn read(path: impl AsRef<Path>) -> Result<Mesh> {
    let path = path.as_ref();
    Format::from_path(path)
        .ok_or_else(|| {
            Error::new("a mesh file must end in .msh, .obj, .ply, .stl, .vtk, .vtp or .vtu")
        })
        .and_then(|format| parse(&read_bytes(path)?, format))
        .map_err(|error| error.in_file(path))
}

/// Reads a mesh from the content of a file.
///
/// # Errors
/// Fails if the content is malformed or has no vertices.
pub fn parse(bytes: &[u8], format: Format) -> Result<Mesh> {
    if bytes.is_empty() {
        return Err(Error::new("the file is empty"));
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    match format {
        Format::Gmsh => gmsh::parse(bytes),
        Format::Obj => obj::parse(bytes),
        Format::Ply => ply::parse(bytes),
        Format::Stl => stl::parse(bytes),
        Format::Vtk | Format::Vtu => vtk::parse(bytes),
    }
    .map_err(|error| match bytes {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            Error::new("this is UTF-16 text; save the file as UTF-8")
        }
        _ => error,
    })?
    .finish()
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).map_err(Error::new)?;
    if !metadata.is_file() {
        return Err(Error::new("this is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .map_err(Error::new)?;
    Ok(bytes)
}

fn too_large() -> Error {
    Error::new(format!(
        "the file is larger than the limit of {} GiB",
        MAX_FILE_BYTES >> 30
    ))
}
