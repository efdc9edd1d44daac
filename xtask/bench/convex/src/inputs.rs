//! The inputs that `peers/coal_bench.md` defines.

use convex_support::{Pose, Support};
use glam::{DMat3, DQuat, DVec3, dvec3};

/// Queries per pass.
pub(crate) const QUERIES: usize = 1024;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((z ^ (z >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn signed(&mut self) -> f64 {
        2.0 * self.unit() - 1.0
    }

    fn in_ball<const N: usize>(&mut self) -> [f64; N] {
        loop {
            let drawn = [(); N].map(|()| self.signed());
            let squared: f64 = drawn.iter().map(|part| part * part).sum();
            if squared > 0.01 && squared <= 1.0 {
                return drawn;
            }
        }
    }

    fn direction(&mut self) -> DVec3 {
        DVec3::from(self.in_ball()).normalize()
    }

    fn rotation(&mut self) -> DMat3 {
        rotation(self.in_ball())
    }
}

fn rotation([w, x, y, z]: [f64; 4]) -> DMat3 {
    DMat3::from_quat(DQuat::from_xyzw(x, y, z, w).normalize())
}

fn pose(rotation: DMat3, translation: DVec3) -> Pose {
    Pose::new(rotation.transpose().to_cols_array_2d(), translation).expect("it is a rotation")
}

fn draw<T>(seed: u64, mut input: impl FnMut(usize, &mut Random) -> T) -> Vec<T> {
    let mut random = Random(seed);
    (0..QUERIES)
        .map(|index| input(index, &mut random))
        .collect()
}

/// A ball with two flat octagonal faces.
pub(crate) fn hull_points(count: usize) -> Vec<[f64; 3]> {
    let (a, b) = (0.3, 0.3 * 0.5_f64.sqrt());
    let ring = [
        [a, 0.0],
        [b, b],
        [0.0, a],
        [-b, b],
        [-a, 0.0],
        [-b, -b],
        [0.0, -a],
        [b, -b],
    ];
    let faces = [0.4, -0.4]
        .into_iter()
        .flat_map(|z| ring.map(|[x, y]| [x, y, z]));
    let mut random = Random(count as u64);
    let belt = std::iter::repeat_with(|| random.direction()).filter(|point| point.z.abs() < 0.75);
    faces
        .chain(belt.map(|point| (0.5 * point).into()))
        .take(count)
        .collect()
}

pub(crate) fn directions() -> Vec<[f64; 3]> {
    draw(1, |_, random| random.direction().into())
}

pub(crate) fn coherent_directions() -> Vec<[f64; 3]> {
    let mut last = None;
    draw(2, |_, random| {
        let from = last.unwrap_or_else(|| random.direction());
        (*last.insert((from + 0.05 * random.direction()).normalize())).into()
    })
}

/// Every other frame looks along ±z. The rest look sideways, or anywhere.
pub(crate) fn frames(sideways: bool) -> Vec<Pose> {
    draw(3, |index, random| {
        let z = match random.direction() {
            z if index % 2 == 0 => DVec3::Z * z.z.signum(),
            z if sideways => z.with_z(0.0).normalize(),
            z => z,
        };
        let x = random.direction().cross(z).normalize();
        pose(DMat3::from_cols(x, z.cross(x), z), DVec3::ZERO)
    })
}

pub(crate) fn apart(shape: &dyn Support) -> Vec<Pose> {
    scattered(shape, 4, 1.05, 0.45)
}

pub(crate) fn overlapping(shape: &dyn Support) -> Vec<Pose> {
    scattered(shape, 5, 0.85, 0.13)
}

/// Poses at which a copy of the shape would touch it, with the translation scaled.
fn scattered(shape: &dyn Support, seed: u64, low: f64, width: f64) -> Vec<Pose> {
    let support = |direction: DVec3| DVec3::from(shape.support(direction.into()));
    draw(seed, |_, random| {
        let (rotation, normal) = (random.rotation(), random.direction());
        let touching = support(normal) - rotation * support(-(rotation.transpose() * normal));
        pose(rotation, (low + width * random.unit()) * touching)
    })
}

pub(crate) fn path() -> Vec<Pose> {
    let start = Random(6).rotation();
    draw(6, |index, _| {
        let a = index as f64 / QUERIES as f64;
        let translation = 1.45 * dvec3(1.0 - 2.0 * a, 0.5, a - 0.3).normalize();
        pose(rotation([1.0, a, 2.0 * a, -a]) * start, translation)
    })
}

pub(crate) fn stacked() -> Vec<Pose> {
    draw(7, |_, random| {
        let [spin, x, y] = [(); 3].map(|()| random.signed());
        let translation = dvec3(0.2 * x, 0.2 * y, 0.799 - 0.009 * random.unit());
        pose(rotation([1.0, 0.0, 0.0, spin]), translation)
    })
}
