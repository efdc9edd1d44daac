//! Lists the files under `scenes/`, so that `tangency new` carries them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=scenes");
    let mut entries = String::new();
    for (folder, prefix) in [("scenes", ""), ("scenes/meshes", "meshes/")] {
        for name in files_in(Path::new(folder))? {
            let path = format!("/{folder}/{name}");
            entries += &format!(
                "({:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),",
                format!("{prefix}{name}")
            );
        }
    }
    Ok(fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("bundled.rs"),
        format!("&[{entries}]"),
    )?)
}

fn files_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}
