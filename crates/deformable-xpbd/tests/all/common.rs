//! Meshes and small helpers.

use deformable_xpbd::{Material, Object, ObjectBuilder, ObjectId, World};
pub(crate) use glam::DVec3;

pub(crate) const G: f64 = 9.81;
pub(crate) const DOWN: [f64; 3] = [0.0, -G, 0.0];

/// The default material with some fields changed.
macro_rules! material {
    () => { deformable_xpbd::Material::default() };
    ($($field:ident: $value:expr),* $(,)?) => {{
        let mut material = deformable_xpbd::Material::default();
        $(material.$field = $value;)*
        material
    }};
}
pub(crate) use material;

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, share: f64) {
    assert!(
        (found / expected - 1.0).abs() <= share,
        "{found} is not within {share} of {expected}"
    );
}

/// One object in a world of its own.
pub(crate) struct Lone {
    pub(crate) world: World,
    pub(crate) id: ObjectId,
}

impl Lone {
    pub(crate) fn new(builder: ObjectBuilder, material: Material, gravity: [f64; 3]) -> Self {
        let mut world = World::new(gravity).unwrap();
        let id = world.add_object(builder.material(material).build().unwrap());
        Self { world, id }
    }

    pub(crate) fn object(&mut self) -> &mut Object {
        self.world.object_mut(self.id).unwrap()
    }

    pub(crate) fn x(&self, particle: usize) -> DVec3 {
        self.world.object(self.id).unwrap().positions()[particle].into()
    }

    pub(crate) fn v(&self, particle: usize) -> DVec3 {
        self.world.object(self.id).unwrap().velocities()[particle].into()
    }

    pub(crate) fn run(&mut self, step: f64, time: f64) -> &mut Self {
        run(&mut self.world, step, time);
        self
    }
}

pub(crate) fn run(world: &mut World, step: f64, time: f64) {
    for _ in 0..(time / step).round() as usize {
        assert_eq!(world.step(step).unwrap().faults(), []);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cut {
    Parallel,
    Alternating,
    /// Random diagonals, and inner coordinates moved by up to a quarter cell.
    Irregular,
}

fn coordinate(index: u32, cells: u32, size: f64, jitter: f64, random: &mut fastrand::Rng) -> f64 {
    let shift = if index == 0 || index == cells {
        0.0
    } else {
        jitter * (2.0 * random.f64() - 1.0)
    };
    (f64::from(index) + shift) / f64::from(cells) * size
}

/// A sheet in the plane y = 0, from the origin. Vertex `i (m + 1) + k` is at column `i` along x.
pub(crate) fn sheet(size: [f64; 2], [n, m]: [u32; 2], cut: Cut) -> (Vec<[f64; 3]>, Vec<[u32; 3]>) {
    let (mut random, jitter) = (
        fastrand::Rng::with_seed(7),
        if cut == Cut::Irregular { 0.25 } else { 0.0 },
    );
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for (i, k) in (0..=n).flat_map(|i| (0..=m).map(move |k| (i, k))) {
        points.push([
            coordinate(i, n, size[0], jitter, &mut random),
            0.0,
            coordinate(k, m, size[1], jitter, &mut random),
        ]);
        if i < n && k < m {
            let [a, b, c, d] = [0, 1, m + 2, m + 1].map(|offset| i * (m + 1) + k + offset);
            let turned = (cut == Cut::Alternating && (i + k) % 2 == 1)
                || (cut == Cut::Irregular && random.bool());
            triangles.extend(if turned {
                [[a, b, d], [b, c, d]]
            } else {
                [[a, b, c], [a, c, d]]
            });
        }
    }
    (points, triangles)
}

/// A box from the origin, with six tetrahedra in each cell.
pub(crate) fn block(
    size: [f64; 3],
    cells: [u32; 3],
    jitter: f64,
) -> (Vec<[f64; 3]>, Vec<[u32; 4]>) {
    let (mut random, mut points, mut tetrahedra) =
        (fastrand::Rng::with_seed(7), Vec::new(), Vec::new());
    let strides = [(cells[1] + 1) * (cells[2] + 1), cells[2] + 1, 1];
    for p in 0..(cells[0] + 1) * strides[0] {
        let index = [0, 1, 2].map(|k| p / strides[k] % (cells[k] + 1));
        points
            .push([0, 1, 2].map(|k| coordinate(index[k], cells[k], size[k], jitter, &mut random)));
        if (0..3).all(|k| index[k] < cells[k]) {
            let orders = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];
            tetrahedra.extend(orders.map(|(a, b)| {
                [
                    p,
                    p + strides[a],
                    p + strides[a] + strides[b],
                    p + strides.iter().sum::<u32>(),
                ]
            }));
        }
    }
    (points, tetrahedra)
}

pub(crate) fn select(points: &[[f64; 3]], keep: impl Fn(DVec3) -> bool) -> Vec<u32> {
    (0..)
        .zip(points)
        .filter(|(_, point)| keep((**point).into()))
        .map(|(index, _)| index)
        .collect()
}

/// The largest change of the distance between any two points.
pub(crate) fn distortion(first: &[[f64; 3]], second: &[[f64; 3]]) -> f64 {
    let distance =
        |points: &[[f64; 3]], a: usize, b: usize| DVec3::from(points[a]).distance(points[b].into());
    let pairs = (0..first.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs
        .map(|(a, b)| (distance(first, a, b) - distance(second, a, b)).abs())
        .max_by(f64::total_cmp)
        .unwrap()
}

/// The damping ratio and the angular frequency of samples `step` apart, from their first five peaks.
pub(crate) fn decay(samples: &[f64], step: f64) -> (f64, f64) {
    let peaks: Vec<_> = (1..samples.len() - 1)
        .filter(|&k| samples[k] > samples[k - 1].max(samples[k + 1]))
        .collect();
    let decrement = (samples[peaks[0]] / samples[peaks[4]]).ln() / 4.0;
    let period = (peaks[4] - peaks[0]) as f64 * step / 4.0;
    (
        decrement / decrement.hypot(std::f64::consts::TAU),
        std::f64::consts::TAU / period,
    )
}
