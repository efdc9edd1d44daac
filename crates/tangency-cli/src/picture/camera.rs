use glam::{DMat3, DVec3, Vec3};

/// A parallel projection onto pixels: x to the right, y down, and z in pixels towards the viewer.
#[derive(Clone, Copy)]
pub(super) struct Camera {
    /// From the scene to right, up and towards the viewer.
    pub(super) turn: DMat3,
    /// What is seen in the middle, turned.
    focus: DVec3,
    /// Pixels per metre.
    pub(super) scale: f64,
    pub(super) size: [usize; 2],
}

/// The lowest and the highest corner of the box around some balls.
pub(super) fn bounds(balls: impl Iterator<Item = (DVec3, f64)>) -> [DVec3; 2] {
    balls.fold(
        [DVec3::INFINITY, DVec3::NEG_INFINITY],
        |[low, high], (center, radius)| [low.min(center - radius), high.max(center + radius)],
    )
}

impl Camera {
    /// Looks from the given degrees around and above `up`, so that `balls` take up the share `fill`
    /// of the picture.
    pub(super) fn framing(
        balls: impl Iterator<Item = (DVec3, f64)>,
        up: DVec3,
        [azimuth, elevation]: [f64; 2],
        size: [usize; 2],
        fill: f64,
    ) -> Self {
        let right = DVec3::X.reject_from(up).try_normalize().unwrap_or(DVec3::Y);
        let upright = DMat3::from_cols(right, up, right.cross(up)).transpose();
        let turn = DMat3::from_rotation_x(elevation.to_radians())
            * DMat3::from_rotation_y(-azimuth.to_radians())
            * upright;
        let [low, high] = bounds(balls.map(|(center, radius)| (turn * center, radius)));
        let extent = (high - low).max(DVec3::splat(1e-3 * low.distance(high) + 1e-30));
        let scale = fill * (size[0] as f64 / extent.x).min(size[1] as f64 / extent.y);
        Self {
            turn,
            focus: low.midpoint(high),
            scale,
            size,
        }
    }

    fn middle(&self) -> DVec3 {
        DVec3::new(self.size[0] as f64, self.size[1] as f64, 0.0) / 2.0
    }

    pub(super) fn project(&self, point: DVec3) -> Vec3 {
        ((self.turn * point - self.focus) * DVec3::new(1.0, -1.0, 1.0) * self.scale + self.middle())
            .as_vec3()
    }

    pub(super) fn unproject(&self, pixel: Vec3) -> DVec3 {
        self.turn.transpose()
            * ((pixel.as_dvec3() - self.middle()) * DVec3::new(1.0, -1.0, 1.0) / self.scale
                + self.focus)
    }

    /// A direction of the scene in the axes of the pixels.
    pub(super) fn direction(&self, direction: DVec3) -> Vec3 {
        (self.turn * direction * DVec3::new(1.0, -1.0, 1.0)).as_vec3()
    }
}
