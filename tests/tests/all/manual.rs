//! The manual's scenes do what it says, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use tangency::model::Source;
use tangency_tests::{Case, SOLVERS};

fn block<'a>(page: &'a str, language: &str) -> &'a str {
    let mut blocks = page.split("```").skip(1).step_by(2);
    blocks
        .find_map(|block| block.strip_prefix(language))
        .unwrap()
}

#[test]
fn the_first_scene_comes_to_rest_on_its_floor() {
    let page = include_str!("../../../docs/first-scene.md");
    let case = Case::of_file(block(page, "toml")).with("roof.obj", block(page, "obj"));
    for solver in SOLVERS {
        let carried = case
            .run(solver, &[])
            .force_in("forces.csv", "roof", "floor")
            .y;
        assert!((carried - 1.18).abs() < 0.02, "{solver}: {carried}");
    }
}

#[test]
fn the_floor_carries_the_pad_and_the_thumb() {
    let case = Case::of_file(block(include_str!("../../../docs/scenes.md"), "toml"));
    let carried = case
        .run("implicit", &[])
        .force_in("forces.csv", "pad", "floor")
        .y;
    assert!((carried - (5.0 + 0.2 * crate::G)).abs() < 0.02, "{carried}");
}

#[test]
fn the_steering_loop_presses_until_the_floor_carries_ten_newtons()
-> Result<(), Box<dyn std::error::Error>> {
    let page = include_str!("../../../docs/embedding.md");
    let shown = block(page, "rust,no_run")
        .split_once("solver()?;")
        .unwrap()
        .1;
    assert!(include_str!("manual.rs").contains(shown.split_once("    Ok(())").unwrap().0));

    let case = Case::of_file(block(include_str!("../../../docs/scenes.md"), "toml"));
    let mut solver = case.load(&[])?.solver()?;
    let mut push = 0.0;
    for step in 1..=100 {
        solver.controls_mut().set("pad.thumb", [0.0, -push, 0.0])?;
        solver.step_to(0.01 * f64::from(step))?;
        let [_, carried, _] = solver.forces()?.all.force(0, Source::Plane(0));
        push += 0.1 * (10.0 - carried);
    }
    assert!((push + 0.2 * crate::G - 10.0).abs() < 0.02, "{push}");
    Ok(())
}

fn pages_under(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            pages_under(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "md") {
            found.push(path);
        }
    }
}

#[test]
fn every_link_leads_to_a_file() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pages = vec![root.join("README.md")];
    pages_under(&root.join("docs"), &mut pages);
    assert!(pages.len() > 10);
    for page in pages {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            assert!(
                page.with_file_name(target).exists(),
                "{}: {target}",
                page.display()
            );
        }
    }
}

/// A program on a page is compiled only if some source file includes that page.
#[test]
fn every_page_with_a_program_is_under_test() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pages = vec![root.join("README.md")];
    for folder in ["docs", "crates"] {
        pages_under(&root.join(folder), &mut pages);
    }
    pages.retain(|page| fs::read_to_string(page).unwrap().contains("```rust"));
    assert!(pages.len() > 10);
    for page in pages {
        let name = page.file_name().unwrap().to_str().unwrap();
        let user = match name {
            "README.md" => page.with_file_name("src/lib.rs"),
            "plugins.md" => root.join("crates/plugin-example/tests/plugins.rs"),
            _ => root.join("tests/src/lib.rs"),
        };
        let includes = fs::read_to_string(user)
            .unwrap()
            .contains(&format!("/{name}\")"));
        let skips = fs::read_to_string(&page)
            .unwrap()
            .contains("```rust,ignore");
        assert!(includes && !skips, "{}", page.display());
    }
}
