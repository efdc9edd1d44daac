//! Where two cuboids meet, by separating axes and by clipping a face (Gottschalk 1996).

use glam::{DMat3, DVec3};

/// An edge's axis must part them by this share of their size more than a face's, which gives more points.
const FACE_BIAS: f64 = 1e-4;
/// Crossing edges whose normal has this cosine to a face's count as that face.
const FLAT: f64 = 0.9995;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cuboid {
    pub(super) centre: DVec3,
    pub(super) axes: DMat3,
    pub(super) half: DVec3,
}

/// An axis that parts two cuboids, or along which they overlap least.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parting {
    /// From the second to the first.
    pub(super) normal: DVec3,
    /// Along the normal.
    pub(super) gap: f64,
    /// Their distance is at least this.
    pub(super) clearance: f64,
    feature: Feature,
}

#[derive(Clone, Copy, Debug)]
enum Feature {
    /// Of which cuboid, and across which of its axes.
    Face(usize, usize),
    /// Along an axis of each.
    Edges([usize; 2]),
}

impl Cuboid {
    pub(super) fn corners(&self) -> impl Iterator<Item = DVec3> {
        let side = |corner: u32| {
            DVec3::select(
                [1, 2, 4].map(|bit| corner & bit != 0).into(),
                self.half,
                -self.half,
            )
        };
        (0..8).map(move |corner| self.centre + self.axes * side(corner))
    }

    /// The middle of the edge along `axis` that lies farthest in `direction`.
    fn edge(&self, axis: usize, direction: DVec3) -> DVec3 {
        let mut local = self.half.copysign(self.axes.transpose() * direction);
        local[axis] = 0.0;
        self.centre + self.axes * local
    }
}

/// The first moves by `way` against the second. Of the faces that overlap by no more than `allowed`, the one
/// that would hinder that least parts them, so that nothing catches on a neighbour flush with its floor.
/// Beyond `margin`, only the clearance is of use.
pub(super) fn part([a, b]: &[Cuboid; 2], way: DVec3, allowed: f64, margin: f64) -> Parting {
    let turn = a.axes.transpose() * b.axes;
    let (sizes, apart) = (turn.abs(), a.centre - b.centre);
    let offsets = [a.axes.transpose() * apart, b.axes.transpose() * apart];
    let gaps = [
        offsets[0].abs() - a.half - sizes * b.half,
        offsets[1].abs() - b.half - sizes.transpose() * a.half,
    ];
    let clearance = gaps[0].max(gaps[1]).max_element();
    let mut best = Parting {
        normal: DVec3::Y,
        gap: clearance,
        clearance,
        feature: Feature::Face(0, 0),
    };
    if clearance > margin {
        return best;
    }
    let score = |gap: f64, normal: DVec3| match gap >= -allowed {
        true => (true, gap + normal.dot(way).min(0.0)),
        false => (false, gap),
    };
    let mut highest = (false, f64::NEG_INFINITY);
    for (side, axis) in (0..6).map(|k| (k / 3, k % 3)) {
        let (normal, gap) = (
            [a, b][side].axes.col(axis) * offsets[side][axis].signum(),
            gaps[side][axis],
        );
        if score(gap, normal) > highest {
            (highest, best.normal, best.gap, best.feature) =
                (score(gap, normal), normal, gap, Feature::Face(side, axis));
        }
    }
    let (face, bias) = (best.normal, FACE_BIAS * a.half.min(b.half).min_element());
    for (i, j) in (0..9).map(|k| (k / 3, k % 3)) {
        let [(i1, i2), (j1, j2)] = [i, j].map(|k| ((k + 1) % 3, (k + 2) % 3));
        let column = turn.col(j);
        let squared = column[i1] * column[i1] + column[i2] * column[i2];
        let offset = offsets[0][i2] * column[i1] - offsets[0][i1] * column[i2];
        let width = a.half[i1] * sizes.col(j)[i2]
            + a.half[i2] * sizes.col(j)[i1]
            + b.half[j1] * sizes.col(j2)[i]
            + b.half[j2] * sizes.col(j1)[i];
        if squared < 1e-8 {
            continue;
        }
        let scale = squared.sqrt().recip();
        let gap = (offset.abs() - width) * scale;
        best.clearance = best.clearance.max(gap);
        if gap - bias > highest.1 {
            let normal = a.axes.col(i).cross(b.axes.col(j)) * scale.copysign(offset);
            let (parts, own) = score(gap, normal);
            if (parts, own - bias) > highest && normal.dot(face) < FLAT {
                (highest, best.normal, best.gap, best.feature) =
                    ((parts, own - bias), normal, gap, Feature::Edges([i, j]));
            }
        }
    }
    best
}

impl Parting {
    pub(super) fn is_face(&self) -> bool {
        matches!(self.feature, Feature::Face(..))
    }

    /// Visits the points of the first cuboid and of the second that face each other.
    pub(super) fn visit_points(&self, [a, b]: &[Cuboid; 2], mut visit: impl FnMut([DVec3; 2])) {
        match self.feature {
            Feature::Edges([i, j]) => {
                let (from, to) = (a.edge(i, -self.normal), b.edge(j, self.normal));
                let (u, v) = (a.axes.col(i), b.axes.col(j));
                let across = u.cross(v);
                let along = (to - from).cross(v).dot(across) / across.length_squared();
                let point = from + u * along.max(-a.half[i]).min(a.half[i]);
                let beyond = v.dot(point - to).abs() - b.half[j];
                if beyond <= self.gap.abs() + FACE_BIAS * b.half[j] {
                    visit([point, point - self.normal * self.gap]);
                }
            }
            Feature::Face(0, axis) => {
                clip(a, axis, -self.normal, b, |[own, other]| visit([own, other]))
            }
            Feature::Face(_, axis) => {
                clip(b, axis, self.normal, a, |[own, other]| visit([other, own]))
            }
        }
    }
}

/// Visits the corners of what lies over a face of `own`, of the face of `other` that is turned most towards it.
fn clip(
    own: &Cuboid,
    axis: usize,
    outward: DVec3,
    other: &Cuboid,
    mut visit: impl FnMut([DVec3; 2]),
) {
    let (back, lean) = (own.axes.transpose(), other.axes.transpose() * outward);
    let facing = lean.abs().max_position();
    let middle = other.centre - other.axes.col(facing) * other.half[facing].copysign(lean[facing]);
    let middle = back * (middle - own.centre);
    let [u, v] = [1, 2]
        .map(|k| (facing + k) % 3)
        .map(|k| back * other.axes.col(k) * other.half[k]);
    let (mut polygon, mut len) = ([DVec3::ZERO; 8], 4);
    polygon[..4].copy_from_slice(&[
        middle + u + v,
        middle - u + v,
        middle - u - v,
        middle + u - v,
    ]);
    for (k, sign) in
        [(1, 1.0), (1, -1.0), (2, 1.0), (2, -1.0)].map(|(k, sign)| ((axis + k) % 3, sign))
    {
        // Faces of one size that lie flush keep their four corners.
        let beyond = |point: DVec3| sign * point[k] - own.half[k] * (1.0 + 1e-7);
        if polygon[..len].iter().all(|&point| beyond(point) <= 0.0) {
            continue;
        }
        let (given, count) = (polygon, std::mem::take(&mut len));
        for (index, &to) in given[..count].iter().enumerate() {
            let from = given[if index == 0 { count - 1 } else { index - 1 }];
            let (start, end) = (beyond(from), beyond(to));
            let crossing = (start * end < 0.0).then(|| from.lerp(to, start / (start - end)));
            for point in [crossing, (end <= 0.0).then_some(to)].into_iter().flatten() {
                polygon[len.min(7)] = point;
                len = (len + 1).min(8);
            }
        }
    }
    let level = own.half[axis].copysign(own.axes.col(axis).dot(outward));
    for &point in &polygon[..len] {
        let mut under = point;
        under[axis] = level;
        visit([under, point].map(|local| own.centre + own.axes * local));
    }
}
