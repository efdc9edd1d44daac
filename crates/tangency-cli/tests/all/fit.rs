//! `tangency fit`.

use std::fs;

use crate::Desk;

/// Yeoh's law with 0.11 MPa, 20 kPa and 500 Pa: each stretch and its stress in MPa.
fn yeoh() -> impl Iterator<Item = (f64, f64)> {
    (0..=20).map(|step| {
        let stretch = 1.0 + f64::from(step) / 8.0;
        let first = stretch * stretch + 2.0 / stretch - 3.0;
        (
            stretch,
            2.0 * (stretch - stretch.powi(-2)) * (0.11 + 0.04 * first + 0.0015 * first * first),
        )
    })
}

fn table(head: &str, line: impl Fn(f64, f64) -> String) -> String {
    yeoh().fold(head.to_owned(), |text, (stretch, stress)| {
        text + &line(stretch, stress)
    })
}

#[test]
fn a_test_gives_back_its_constants_however_it_was_saved() {
    let desk = Desk::new();
    let plain = table("stretch,stress (MPa)\n", |stretch, stress| {
        format!("{stretch},{stress}\n")
    });
    let european = table(
        "\u{feff}Sample 7;;\r\n\r\nTime;Strain;Stress\r\ns;%;N/mm²\r\n",
        |stretch, stress| format!("1;{};{stress}\r\n", 100.0 * (stretch - 1.0)).replace('.', ","),
    );
    let machine = table("Extension [mm]\tLoad [N]\n", |stretch, stress| {
        format!("{}\t{}\n", 40.0 * (stretch - 1.0), 8.0 * stress)
    }) + "101\t0.3\n";
    let wide: Vec<u8> = format!("\u{feff}{machine}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let true_ones = table("True strain,True stress (kPa)\n", |stretch, stress| {
        format!("{},{}\n", stretch.ln(), 1e3 * stress * stretch)
    });
    for content in [
        plain.into_bytes(),
        european.into_bytes(),
        wide,
        true_ones.into_bytes(),
    ] {
        fs::write(desk.path("test.csv"), content).unwrap();
        let report = desk.expect(0, "fit test.csv --length 0.04 --area 8e-6");
        assert!(report.contains("# yeoh: 0.0% error\nmaterial = { model = \"yeoh\", c10 = 1.1e5, c20 = 2e4, c30 = 5e2,"), "{report}");
    }
    assert!(
        fs::read_to_string(desk.path("test.fit.svg"))
            .unwrap()
            .contains("mooney-rivlin")
    );
}

#[test]
fn each_line_is_a_material_and_an_unstable_one_gets_a_warning() {
    let desk = Desk::new();
    let line = |stretch, stress| {
        if stretch <= 2.0 {
            format!("{stretch},{stress}\n")
        } else {
            String::new()
        }
    };
    fs::write(desk.path("test.csv"), table("stretch,stress (MPa)\n", line)).unwrap();
    let output = desk.command("fit test.csv").output().unwrap();
    let [report, warnings] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(
        warnings.contains("mooney-rivlin law is unstable") && !warnings.contains("yeoh"),
        "{warnings}"
    );
    let materials: Vec<_> = report
        .lines()
        .filter(|line| line.starts_with("material"))
        .collect();
    assert_eq!(materials.len(), 4);
    for material in materials {
        let scene = format!(
            "format = 1\ntime.duration = 1\n[[body]]\nname = 'a'\nkind = 'solid'\nshape.box.size = [1, 1, 1]\n{material}"
        );
        fs::write(desk.path("a.toml"), scene).unwrap();
        desk.expect(0, "check a.toml");
    }
}

#[test]
fn what_is_unclear_is_refused_by_name() {
    let desk = Desk::new();
    for (content, cause) in [
        ("1,2\n3,4\n", "headings"),
        ("strain,stress\n0,0\n", "has no unit"),
        ("strain,stress (Pa)\n0,0\n250,9\n", "line 3"),
        ("strain,stress (Pa)\n0,0\n0.1,n/a\n", "line 3"),
        (
            "strain;stress (Pa)\n1;1,250\n2;2,500\n",
            "decimals or thousands",
        ),
        ("strain,force (N)\n0,0\n", "--area"),
        ("strain,stress 1 (Pa),stress 2 (Pa)\n0,0,0\n", "--stress"),
        (
            "strain,stress (Pa)\n0,0\n1,-1\n2,-2\n3,-3\n",
            "does not rise",
        ),
    ] {
        fs::write(desk.path("test.csv"), content).unwrap();
        let refusal = desk.expect(2, "fit test.csv");
        assert!(refusal.contains(cause), "{refusal}");
    }
}
