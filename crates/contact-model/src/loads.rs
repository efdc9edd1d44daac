use contact_math::lists::Lists;
use contact_math::space::lift;

/// A force that presses two points together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NormalLoad<'a> {
    /// `(vertex, weight)`. The positive weights sum to 1 and give one point. The negative ones sum
    /// to −1 and give the other; with none, the other point is fixed in space.
    pub stencil: &'a [(u32, f64)],
    /// Unit, towards the first point.
    pub normal: [f64; 3],
    /// In N; positive.
    pub force: f64,
}

/// The normal forces of a set of contacts, from which [`Friction`](crate::Friction) is lagged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NormalLoads {
    stencils: Lists<(u32, f64)>,
    normals_and_forces: Vec<([f64; 3], f64)>,
}

impl NormalLoads {
    /// Adds a load, laid out as in [`NormalLoad`]. A force of zero or less carries no friction and is
    /// dropped, so a model with negative terms must net them against its positive ones first.
    pub fn push<const D: usize>(
        &mut self,
        stencil: impl IntoIterator<Item = (u32, f64)>,
        normal: [f64; D],
        force: f64,
    ) {
        if force > 0.0 || force.is_nan() {
            self.stencils.push(stencil);
            self.normals_and_forces
                .push((lift(normal).to_array(), force));
        }
    }

    /// The loads, in the order added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = NormalLoad<'_>> + Clone {
        (self.stencils.iter().zip(&self.normals_and_forces)).map(|(stencil, &(normal, force))| {
            NormalLoad {
                stencil,
                normal,
                force,
            }
        })
    }

    /// Forgets all loads and keeps the memory.
    pub fn clear(&mut self) {
        self.stencils.clear();
        self.normals_and_forces.clear();
    }
}
