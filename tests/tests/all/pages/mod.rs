//! The pages of the manual that are generated from the product. `cargo xtask docs` rewrites them.

mod reference;
mod support;

use std::{env, fs, path::Path};

fn publish(name: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../docs")
        .join(name);
    if env::var_os("TANGENCY_WRITE_PAGES").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(text.lines())),
        "docs/{name} is stale: run `cargo xtask docs`"
    );
}

#[test]
fn the_scene_schema() {
    publish("scene.schema.json", &tangency::scene_schema());
}

#[test]
fn the_scene_reference() {
    publish(
        "scene-reference.md",
        &reference::page(&serde_json::from_str(&tangency::scene_schema()).unwrap()),
    );
}

#[test]
fn the_table_of_what_each_solver_supports() {
    publish("solver-support.md", &support::page());
}
