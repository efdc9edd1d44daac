use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use mesh_formats::{Format, PointCache, parse};

/// Records the largest single request.
struct Watched(AtomicUsize);

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's guarantees carry over.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's guarantees carry over.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched(AtomicUsize::new(0));

#[test]
fn errors_give_the_place_and_the_cause() {
    let msh = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n1\n1 0 0 0\n$EndNodes\n$Elements\n1\n";
    let cases = [
        (
            Format::Obj,
            "v 0 0 0\nf 1 1 4\n",
            "line 2: vertex 4 is not among the 1 of the file",
        ),
        (
            Format::Obj,
            "v 0 0 0\r\nv 0 nan 0",
            "line 2: a coordinate must be finite, found NaN",
        ),
        (
            Format::Obj,
            "v 0,5 0 0",
            "line 1: expected a coordinate, found `0,5`",
        ),
        (
            Format::Obj,
            &format!("v 0 0 0\nf{}", " 1".repeat(4097)),
            "line 2: a face may have 4096 corners at most, found 4097",
        ),
        (
            Format::Obj,
            "v 0 0 0\n\0\0v 1 0 0",
            "line 2: this is not UTF-8",
        ),
        (
            Format::Stl,
            "solid\nfacet normal 0 0 1\n",
            "line 2: the file ends where `outer loop`",
        ),
        (Format::Obj, "# nothing", "the file has no vertices"),
        (
            Format::Ply,
            "ply\nformat ascii 1.0\nelement vertex 1000000000\n",
            "line 3: 1000000000 `vertex` elements are promised",
        ),
        (
            Format::Gmsh,
            "$MeshFormat\n3 0 8\n",
            "line 2: version 3 is not supported",
        ),
        (
            Format::Gmsh,
            &format!("{msh}5 1 0 1 2\n"),
            "line 10: element 5 uses node 2, which is not defined",
        ),
        (
            Format::Gmsh,
            &format!("{msh}5 35 0 1 2\n"),
            "line 10: element type 35 is not supported",
        ),
        (
            Format::Gmsh,
            &format!("{msh}5 4 0 1 1"),
            "line 10: the file ends where a node tag should be",
        ),
    ];
    for (format, text, expected) in cases {
        let error = parse(text.as_bytes(), format).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

fn damage(bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    const HUGE: [&[u8]; 6] = [
        b"999999999",
        b"-1 ",
        b"999999999999999999 ",
        b"1e300 ",
        b"\xff\xff\xff\x7f",
        b"\0\0\0\0\0\0\0\x80",
    ];
    let at = rng.usize(..bytes.len());
    let huge = HUGE[rng.usize(..HUGE.len())].iter().copied();
    match rng.u8(..6) {
        0 => bytes.truncate(at + 1),
        1 | 2 => bytes[at] ^= 1 << rng.u8(..8),
        3 => drop(bytes.splice(at..at, huge)),
        4 => drop(bytes.splice(at..bytes.len().min(at + huge.len()), huge)),
        _ => bytes[at] = b'0' + rng.u8(..10),
    }
}

/// `FUZZ_CASES` sets the number of damaged copies of each file.
#[test]
fn damaged_files_cause_no_panic_and_no_large_allocation() {
    let cases = std::env::var("FUZZ_CASES").map_or(200, |cases| cases.parse().unwrap());
    let mut cache = Vec::new();
    PointCache::write(&mut cache, 2, (0..3).map(|_| Ok(vec![[1.0; 3]; 2]))).unwrap();
    let mut samples = vec![(None, cache)];
    for entry in std::fs::read_dir(crate::files()).unwrap() {
        let path = entry.unwrap().path();
        samples.push((Format::from_path(&path), std::fs::read(path).unwrap()));
    }
    for (format, sample) in samples {
        for seed in 0..cases {
            let (mut rng, mut bytes) = (fastrand::Rng::with_seed(seed), sample.clone());
            for _ in 0..rng.u8(1..4) {
                damage(&mut bytes, &mut rng);
            }
            let Some(format) = format else {
                drop(PointCache::parse(&bytes));
                continue;
            };
            let Ok(mesh) = parse(&bytes, format) else {
                continue;
            };
            let cells = [
                mesh.segments.as_flattened(),
                mesh.triangles.as_flattened(),
                mesh.tetrahedra.as_flattened(),
            ];
            assert!(
                cells
                    .concat()
                    .iter()
                    .all(|&vertex| (vertex as usize) < mesh.positions.len())
            );
            assert!(mesh.positions.as_flattened().iter().all(|x| x.is_finite()));
        }
    }
    assert!(ALLOCATOR.0.load(Ordering::Relaxed) < 1 << 20);
}
