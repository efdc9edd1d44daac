use std::fmt::Write;

use glam::DVec3;
use tangency_tests::{Case, assert_mentions, assert_near};

use crate::BLOCK;

#[test]
fn faults_are_shown_at_their_place() {
    let pin = |keys: &str| format!("}}\npin = [{{ name = \"clamp\", {keys} }}]\n\n[[plane]]");
    let edits = [
        ("young", "yung".to_owned()),
        ("translate", "translation".into()),
        ("1000", "-1000".into()),
        ("air_drag = 20", "poisson = 0.5".into()),
        ("air_drag = 20", "thickness = 0.01".into()),
        ("1e5", "\"1e5\"".into()),
        ("1e5", "nan".into()),
        ("[0, 0.05, 0]", "[0, 0.05]".into()),
        ("[0, 0.05, 0]", "[0, 0,05, 0]".into()),
        ("\"solid\"", "\"soild\"".into()),
        ("[[plane]]", "[plane]".into()),
        ("normal = [0, 1, 0]", String::new()),
        ("[2, 2, 2]", "[2, 2.5, 2]".into()),
        ("\"solid\"", "3".into()),
        ("\"floor\"", "2026-01-01".into()),
        (
            "}\n\n[[plane]]",
            pin("region = { sphere = { centre = [0, 0, 0], radius = 1 } }"),
        ),
        ("}\n\n[[plane]]", pin("region = { grup = \"top\" }")),
        ("[0, 1, 0]", "[0, 0, 0]".into()),
        ("box", "cube".into()),
        ("[2, 2, 2]", "[2000, 2000, 2000]".into()),
        ("duration = 0.2", "duration = 1e9".into()),
        ("step = 0.02", "step = 1e-15".into()),
        (
            "}\n\n[[plane]]",
            pin("region = { box = { min = [1, 1, 1], max = [2, 2, 2] } }"),
        ),
        ("}\n\n[[plane]]", pin("region = { group = \"top\" }")),
        ("}\n\n[[plane]]", pin("region = { vertices = [27] }")),
        ("}\n\n[[plane]]", pin("region = \"all\", to = \"blok\"")),
    ];
    let mut messages = String::new();
    for (old, new) in edits {
        writeln!(
            messages,
            "{}\n",
            Case::new(&BLOCK.replacen(old, &new, 1)).refusal(&[])
        )
        .unwrap();
    }
    for setting in [
        "time.stp=1",
        "body.blok.kind=shell",
        "time.step",
        "contact.model=isp",
        "contact.esp.near_factor=3",
        "format=2",
    ] {
        writeln!(messages, "{}\n", Case::new(BLOCK).refusal(&[setting])).unwrap();
    }
    insta::assert_snapshot!(messages);
}

#[test]
fn a_fault_in_a_long_line_of_wide_characters_is_shown() {
    for length in (0..200).step_by(7).chain([100_000]) {
        let name = "é漢\t🙂e\u{301}".repeat(length);
        let text = format!(
            "plane = [{{ name = '{name}', nrmal = 1, d = '{name}' }}]\nbody = []\ntime.duration = 0"
        );
        for (text, fault) in [
            (text.clone(), "nrmal = 1"),
            (text.replace("nrmal = 1, ", ""), "found string"),
        ] {
            let message = Case::new(&text).refusal(&[]);
            assert_mentions(&message, &[fault, "scene.toml:2:"]);
            assert!(message.lines().skip(1).all(|line| line.len() < 1000));
        }
    }
}

#[test]
fn a_file_as_editors_save_it_gives_the_same_result() {
    let clean = Case::new(BLOCK)
        .run("implicit", &["time.duration=0.04"])
        .results();
    let saved = format!("\u{feff}format = 1\n{BLOCK}")
        .replace(" = ", "\t=\t")
        .replace('\n', " \r\n\r\n");
    assert!(
        Case::of_file(saved.trim_end())
            .run("implicit", &["time.duration=0.04"])
            .results()
            == clean
    );
    assert_mentions(
        &Case::of_file(b"\xff\xfef\0o\0").refusal(&[]),
        &["scene.toml", "UTF-8"],
    );
}

#[test]
fn settings_address_bodies_by_their_quoted_names() {
    let case = Case::new(&BLOCK.replace("\"block\"", "'a.b = \"c\"'"));
    let scene = case
        .load(&[
            "body.'a.b = \"c\"'.material.density=2e3",
            "plane.floor.d=-1",
        ])
        .unwrap();
    assert_near(scene.model().bodies()[0].mass, 2.0, 1e-12, "mass");
    assert_eq!(scene.model().planes()[0].d, -1.0);
}

#[test]
fn placement_is_unit_and_up_then_scale_rotate_and_translate() {
    let case = Case::new(
        r#"time.duration = 0
        [[body]]
        name = "dot"
        kind = "particles"
        mesh = "dot.obj"
        unit = "mm"
        up = "z"
        scale = [1, 2, 3]
        rotate = { axis = [0, 0, 1], degrees = 90 }
        translate = [10, 0, 0]
        material = { density = 1, radius = 1 }"#,
    );
    let scene = case
        .with("dot.obj", "v 1000 2000 4000\np 1\n")
        .load(&[])
        .unwrap();
    assert!(
        DVec3::from(scene.model().rest_positions()[0])
            .abs_diff_eq(DVec3::new(2.0, 1.0, -6.0), 1e-12)
    );
}

#[test]
fn shapes_have_the_stated_full_lengths() {
    let shapes = [
        ("sphere = { radius = 1 }", [2.0, 2.0, 2.0]),
        ("ellipsoid = { radii = [1, 2, 3] }", [2.0, 4.0, 6.0]),
        ("cylinder = { radius = 1, length = 5 }", [2.0, 2.0, 5.0]),
        ("capsule = { radius = 1, length = 5 }", [2.0, 2.0, 5.0]),
        (
            "cone = { radius = 1, length = 5, max_error = 1e-3 }",
            [2.0, 2.0, 5.0],
        ),
        (
            "hull = { points = [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]] }",
            [1.0, 2.0, 3.0],
        ),
    ];
    for (shape, size) in shapes {
        let case = Case::new(&format!(
            "time.duration = 0\nbody = [{{ name = 'it', kind = 'obstacle', shape = {{ {shape} }} }}]"
        ));
        let sizes = tangency::Report::of_scene(&case.load(&[]).unwrap())
            .unwrap()
            .sizes;
        assert!(
            (DVec3::from(sizes.max) - DVec3::from(sizes.min)).abs_diff_eq(size.into(), 5e-3),
            "{shape}"
        );
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = format!(
        "gravity = {}{}\n{BLOCK}",
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert_mentions(&Case::new(&nested).refusal(&[]), &["scene.toml:2"]);
    let dotted = format!("{}a = 1\n{BLOCK}", "a.".repeat(100_000));
    assert_mentions(&Case::new(&dotted).refusal(&[]), &["scene.toml"]);
    let long = " ".repeat(16 << 20);
    assert_mentions(&Case::new(&long).refusal(&[]), &["at most 16 MiB"]);
    assert_mentions(
        &Case::new(BLOCK).refusal(&["body.block.scale=1e200"]),
        &["beyond the limit"],
    );
}

/// Set `FUZZ_CASES` for a longer search.
#[test]
fn damaged_scene_files_never_panic() {
    let extras = r#"
        [contact]
        barrier = { kind = "inverse-power", power = 2 }
        [[force]]
        name = "cushion"
        kind = "plane"
        local_range = [0, 3]
        [[probe]]
        name = "middle"
        body = "block"
        point = [0, 0.05, 0]
        [[body]]
        name = "rod"
        kind = "rod"
        shape = { line = { length = 1, cells = 3 } }
        material = { total_mass = 1, youngs_modulus = 1e6, cross_section_area = 1e-4 }
        pin = [{ name = "end", region = { vertices = [0] }, motion = [{ time = 1, rotate = { axis = [1, 0, 0], degrees = 9 } }] }]
        load = [{ name = "tug", region = "all", force = [0, 1, 0], ramp = [[0, 0], [1, 1]] }]"#;
    let clean = format!("format = 1\n{BLOCK}{extras}").into_bytes();
    let numbers = [
        "0",
        "-1",
        "1e308",
        "1e-308",
        "4294967296",
        "9223372036854775807",
        "inf",
        "[]",
        "{}",
        "\"\"",
    ];
    let (case, mut random) = (Case::of_file(&clean), fastrand::Rng::with_seed(8));
    case.load(&[]).unwrap();
    let cases = std::env::var("FUZZ_CASES").map_or(2000, |count| count.parse().unwrap());
    let mut accepted = 0;
    for _ in 0..cases {
        let (mut bytes, at) = (clean.clone(), random.usize(..clean.len()));
        match random.u8(..4) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => drop(bytes.drain(at..clean.len().min(at + random.usize(..30)))),
            _ => {
                let start = at + clean[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
                let length = clean[start..]
                    .iter()
                    .take_while(|byte| b"0123456789.e-".contains(byte))
                    .count();
                bytes.splice(
                    start..start + length,
                    random.choice(numbers).unwrap().bytes(),
                );
            }
        }
        std::fs::write(case.path("scene.toml"), bytes).unwrap();
        accepted += usize::from(case.load(&[]).is_ok());
    }
    assert!(accepted > cases / 50 && accepted < cases / 2, "{accepted}");
}
