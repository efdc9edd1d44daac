//! The dense step of the multifrontal method, by built-in kernels or by faer's.
//!
//! Both offer `eliminate(panel, own, border, update)`. The column-major `panel` holds the first
//! `own` columns `[A; B]` of a frontal matrix, and becomes `[L; C]`, where `L Lᵀ = A` and
//! `C = B L⁻ᵀ`. The `border × border` matrix `update` becomes `−C Cᵀ`. Both sizes are multiples of
//! three, and only lower triangles count. The error is the index of a pivot that is not positive.

#[cfg(any(test, not(feature = "faer")))]
mod portable;
#[cfg(test)]
mod tests;
#[cfg(feature = "faer")]
mod tiled;

#[cfg(not(feature = "faer"))]
pub(crate) use portable::eliminate;
#[cfg(feature = "faer")]
pub(crate) use tiled::eliminate;
