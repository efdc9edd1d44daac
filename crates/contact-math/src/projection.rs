/// What to do with the negative eigenvalues of each local Hessian before it is assembled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Projection {
    /// Keep them: the exact Hessian, which may be indefinite.
    #[default]
    None,
    /// Replace them by zero.
    Clamp,
    /// Replace them by their magnitude.
    Abs,
}

impl Projection {
    /// What becomes of one eigenvalue.
    pub fn apply(self, eigenvalue: f64) -> f64 {
        eigenvalue - self.lift() * eigenvalue.min(0.0)
    }

    /// The multiple of `|λ| v vᵀ` that is added for each negative eigenpair.
    pub(crate) fn lift(self) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Clamp => 1.0,
            Self::Abs => 2.0,
        }
    }
}
