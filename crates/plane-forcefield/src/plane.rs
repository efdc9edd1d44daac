//! The parameters and their validation.

use std::ops::{Bound, Range, RangeBounds};

use crate::PlaneError;
use crate::error::{direction_length, finite, non_negative, require};
use crate::law::{DampingLaw, Law};

/// A spring and damper that push points in `D` dimensions back to the plane `x·n = d`.
///
/// A point at `s = x·n − d < 0` with velocity `v` feels `−k s n + c s v`, shortened to the force
/// limit if there is one. The normal `n` is used as given: if its length is `λ`, the plane lies
/// `d / λ` from the origin, and per metre of depth the stiffness is `k λ²` and the damping `c λ`.
///
/// # Points and rigid frames
/// Methods take rows of `P` coordinates and of `V` velocities or forces, and use the first `D` of
/// each. For points, `P = V = D`. For a rigid frame in 3D, `P = 7` (translation, then quaternion)
/// and `V = 6` (linear, then angular): it is pushed at its origin and gets no torque. Rows shorter
/// than `D` do not compile. A position that is NaN gives a force that is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlaneForceField<const D: usize = 3> {
    pub(crate) law: Law<D>,
    first: usize,
    /// One past the last index.
    end: usize,
    rayleigh_stiffness: f64,
    show_plane: bool,
    plane_color: [f32; 4],
    show_plane_size: f64,
}

/// The plane `y = 0`, free above.
impl Default for PlaneForceField<3> {
    fn default() -> Self {
        Self::with_defaults([0.0, 1.0, 0.0], 0.0)
    }
}

impl<const D: usize> PlaneForceField<D> {
    /// The plane `x·normal = d`, with `normal` pointing to the free side. Each `with_` method gives
    /// the default of its parameter.
    ///
    /// # Errors
    /// Fails if the normal is zero, or if it or `d` is not finite.
    pub fn new(normal: impl Into<[f64; D]>, d: f64) -> Result<Self, PlaneError> {
        let normal = normal.into();
        direction_length("normal", &normal)?;
        Ok(Self::with_defaults(normal, finite("d", d)?))
    }

    pub(crate) fn with_defaults(normal: [f64; D], d: f64) -> Self {
        Self {
            law: Law {
                normal,
                d,
                stiffness: 500.0,
                damping: 5.0,
                limit: f64::INFINITY,
                bilateral: false,
                damping_law: DampingLaw::Signed,
            },
            first: 0,
            end: usize::MAX,
            rayleigh_stiffness: 0.0,
            show_plane: false,
            plane_color: [0.0, 0.5, 0.2, 1.0],
            show_plane_size: 10.0,
        }
    }

    /// Sets `k`, in N/m for each point. The default is 500.
    ///
    /// # Errors
    /// Fails if it is negative or not finite.
    pub fn with_stiffness(mut self, stiffness: f64) -> Result<Self, PlaneError> {
        self.law.stiffness = non_negative("stiffness", stiffness)?;
        Ok(self)
    }

    /// Sets `c`, in N·s/m²: force per depth and per speed. It slows sliding too. The default is 5.
    ///
    /// # Errors
    /// Fails if it is negative or not finite.
    pub fn with_damping(mut self, damping: f64) -> Result<Self, PlaneError> {
        self.law.damping = non_negative("damping", damping)?;
        Ok(self)
    }

    /// Limits spring and damper together, in newtons for each point; a heavier point falls through.
    /// The default, 0, means no limit.
    ///
    /// # Errors
    /// Fails if it is negative or not finite.
    pub fn with_max_force(mut self, max_force: f64) -> Result<Self, PlaneError> {
        let limited = non_negative("max_force", max_force)? > 0.0;
        self.law.limit = if limited { max_force } else { f64::INFINITY };
        Ok(self)
    }

    /// Attracts points from both sides. Off by default.
    ///
    /// Use it with [`DampingLaw::Dissipative`], since the default law adds energy on the free side.
    #[must_use]
    pub fn with_bilateral(mut self, bilateral: bool) -> Self {
        self.law.bilateral = bilateral;
        self
    }

    /// Chooses how damping acts on the free side. The default is [`DampingLaw::Signed`].
    #[must_use]
    pub fn with_damping_law(mut self, damping_law: DampingLaw) -> Self {
        self.law.damping_law = damping_law;
        self
    }

    /// Acts only on these indices, such as `10..=19` or `4..`. The range may reach past the last
    /// point. The default is `..`.
    ///
    /// # Errors
    /// Fails if the range starts after it ends.
    pub fn with_local_range(
        mut self,
        indices: impl RangeBounds<usize>,
    ) -> Result<Self, PlaneError> {
        let first = match indices.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let (last, end) = match indices.end_bound() {
            Bound::Included(&last) => (last, last.saturating_add(1)),
            Bound::Excluded(&end) => (end, end),
            Bound::Unbounded => (usize::MAX, usize::MAX),
        };
        if first > last {
            return Err(PlaneError::ReversedRange { first, last });
        }
        (self.first, self.end) = (first, end);
        Ok(self)
    }

    /// Sets Rayleigh's `β`, in seconds. It enters [`stiffness_factor`](Self::stiffness_factor) and
    /// never the force. The default is 0.
    ///
    /// # Errors
    /// Fails if it is negative or not finite.
    pub fn with_rayleigh_stiffness(mut self, seconds: f64) -> Result<Self, PlaneError> {
        self.rayleigh_stiffness = non_negative("rayleigh_stiffness", seconds)?;
        Ok(self)
    }

    /// Whether [`drawing`](Self::drawing) gives anything. Off by default.
    #[must_use]
    pub fn with_show_plane(mut self, show_plane: bool) -> Self {
        self.show_plane = show_plane;
        self
    }

    /// Sets red, green, blue and alpha. The default is `[0, 0.5, 0.2, 1]`.
    ///
    /// # Errors
    /// Fails unless each is from 0 to 1.
    pub fn with_plane_color(mut self, color: [f32; 4]) -> Result<Self, PlaneError> {
        for channel in color {
            let holds = (0.0..=1.0).contains(&channel);
            require(
                "each channel of plane_color",
                channel.into(),
                holds,
                "from 0 to 1",
            )?;
        }
        self.plane_color = color;
        Ok(self)
    }

    /// Sets **half** the side of the drawn square, in metres. The default is 10.
    ///
    /// # Errors
    /// Fails if it is negative or not finite.
    pub fn with_show_plane_size(mut self, half_side: f64) -> Result<Self, PlaneError> {
        self.show_plane_size = non_negative("show_plane_size", half_side)?;
        Ok(self)
    }

    /// `n`, which points to the free side.
    pub fn normal(&self) -> [f64; D] {
        self.law.normal
    }

    /// The value of `x·n` on the plane.
    pub fn d(&self) -> f64 {
        self.law.d
    }

    /// `k`, in N/m.
    pub fn stiffness(&self) -> f64 {
        self.law.stiffness
    }

    /// `c`, in N·s/m².
    pub fn damping(&self) -> f64 {
        self.law.damping
    }

    /// The limit on each point's force, in newtons, if there is one.
    pub fn max_force(&self) -> Option<f64> {
        self.law.limit.is_finite().then_some(self.law.limit)
    }

    /// Whether both sides attract.
    pub fn bilateral(&self) -> bool {
        self.law.bilateral
    }

    /// How damping acts on the free side.
    pub fn damping_law(&self) -> DampingLaw {
        self.law.damping_law
    }

    /// The indices acted on among `count` points.
    pub fn local_range(&self, count: usize) -> Range<usize> {
        self.first.min(count)..self.end.min(count)
    }

    /// `β`, in seconds.
    pub fn rayleigh_stiffness(&self) -> f64 {
        self.rayleigh_stiffness
    }

    /// Whether the plane is drawn.
    pub fn show_plane(&self) -> bool {
        self.show_plane
    }

    /// Red, green, blue and alpha.
    pub fn plane_color(&self) -> [f32; 4] {
        self.plane_color
    }

    /// Half the side of the drawn square, in metres.
    pub fn show_plane_size(&self) -> f64 {
        self.show_plane_size
    }
}
