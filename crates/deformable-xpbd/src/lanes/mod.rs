//! Arithmetic on eight constraints at once.
//!
//! Everything is `#[cfg_attr(optimized, inline(always))]`, and uses no closures, so that it inherits the CPU features of
//! the caller that [`vectorize!`] chose. Products are fused wherever the CPU can.

mod angle;
#[cfg(target_arch = "x86_64")]
mod halves;
mod transpose;

pub(crate) use angle::{atan2, wrap};
pub(crate) use contact_math::lanes::{LANES, Packed, Vector};
pub(crate) use contact_math::three;
pub(crate) use fearless_simd::prelude::*;
pub(crate) use transpose::{Gathered, Indices, Node, gather, read, scatter};

/// One number per lane.
pub(crate) type F<S> = fearless_simd::f64x8<S>;
/// One vector per lane.
pub(crate) type V<S> = Vector<F<S>>;

/// The instruction set that every CPU of the target has, for work outside the Gauss-Seidel
/// iteration.
pub(crate) type Baseline = cfg_select! {
    all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2") => { fearless_simd::x86::Sse2 }
    all(target_arch = "aarch64", target_feature = "neon") => { fearless_simd::aarch64::Neon }
    all(target_arch = "wasm32", target_feature = "simd128") => { fearless_simd::wasm32::WasmSimd128 }
    _ => { fearless_simd::Fallback }
};

#[cfg_attr(optimized, inline(always))]
pub(crate) fn baseline() -> Baseline {
    cfg_select! {
        any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon"), target_feature = "simd128") => {
            // SAFETY: the whole program is compiled for this instruction set.
            unsafe { Baseline::assume_supported() }
        }
        _ => { Baseline::new() }
    }
}

/// Runs `$body` with the widest useful instruction set. SSE4 adds nothing that the kernels use.
macro_rules! vectorize {
    ($simd:ident => $body:expr) => {{
        let level = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        if let Some($simd) = level.as_avx512() {
            $simd.vectorize(#[cfg_attr(optimized, inline(always))] || $body)
        } else if let Some($simd) = level.as_avx2() {
            $simd.vectorize(#[cfg_attr(optimized, inline(always))] || $body)
        } else {
            let $simd = $crate::lanes::baseline();
            $body
        }
        #[cfg(not(target_arch = "x86_64"))]
        fearless_simd::dispatch!(level, $simd => $body)
    }};
}
pub(crate) use vectorize;

#[cfg_attr(optimized, inline(always))]
pub(crate) fn dot<S: Simd>(a: V<S>, b: V<S>) -> F<S> {
    a.z.mul_add(b.z, a.y.mul_add(b.y, a.x * b.x))
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn cross<S: Simd>(a: V<S>, b: V<S>) -> V<S> {
    Vector {
        x: a.y.mul_sub(b.z, a.z * b.y),
        y: a.z.mul_sub(b.x, a.x * b.z),
        z: a.x.mul_sub(b.y, a.y * b.x),
    }
}

/// `a · factor + b`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn scale_add<S: Simd>(a: V<S>, factor: F<S>, b: V<S>) -> V<S> {
    Vector {
        x: a.x.mul_add(factor, b.x),
        y: a.y.mul_add(factor, b.y),
        z: a.z.mul_add(factor, b.z),
    }
}

/// `Σ vectors[k] · factors[k]`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn combine<S: Simd>(vectors: [V<S>; 3], factors: [F<S>; 3]) -> V<S> {
    scale_add(
        vectors[2],
        factors[2],
        scale_add(vectors[1], factors[1], vectors[0] * factors[0]),
    )
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn choose<S: Simd>(mask: fearless_simd::mask64x8<S>, yes: V<S>, no: V<S>) -> V<S> {
    Vector {
        x: mask.select(yes.x, no.x),
        y: mask.select(yes.y, no.y),
        z: mask.select(yes.z, no.z),
    }
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn vector<S: Simd>([x, y, z]: [F<S>; 3]) -> V<S> {
    Vector { x, y, z }
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn components<S: Simd>(vector: V<S>) -> [F<S>; 3] {
    [vector.x, vector.y, vector.z]
}

/// Three reciprocals for one division.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn reciprocals<S: Simd>([a, b, c]: [F<S>; 3]) -> [F<S>; 3] {
    let ab = a * b;
    let all = (ab * c).recip();
    let over_ab = all * c;
    [over_ab * b, over_ab * a, all * ab]
}

/// The vectors of all lanes, for scalar code.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn unpack<S: Simd>(vector: V<S>) -> [glam::DVec3; LANES] {
    let [x, y, z] = [
        vector.x.to_array(),
        vector.y.to_array(),
        vector.z.to_array(),
    ];
    std::array::from_fn(|lane| glam::DVec3::new(x[lane], y[lane], z[lane]))
}

/// The inverse of [`unpack`].
#[cfg_attr(optimized, inline(always))]
pub(crate) fn pack<S: Simd>(simd: S, vectors: [glam::DVec3; LANES]) -> V<S> {
    vector(three!(|axis| F::load_array(
        simd,
        vectors.map(|vector| vector[axis])
    )))
}

/// `for k in 0..count`, for a constant count of at most ten. Left to itself the optimiser keeps
/// long bodies in a loop, and with it their arrays in memory.
macro_rules! unrolled {
    ($count:expr, |$k:ident| $body:expr) => {
        unrolled!($count, $k, $body, 0 1 2 3 4 5 6 7 8 9)
    };
    ($count:expr, $k:ident, $body:expr, $($index:literal)*) => {{
        const { assert!($count <= 10) };
        $(if const { $index < $count } {
            let $k = $crate::lanes::opaque($index);
            $body;
        })*
    }};
}
pub(crate) use unrolled;

/// Hides an index from the lint that checks branches which are never taken.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn opaque(index: usize) -> usize {
    index
}

/// One vector per lane, in memory.
pub(crate) type Vectors = [Packed; 3];

#[cfg_attr(optimized, inline(always))]
pub(crate) fn load<S: Simd>(simd: S, vectors: &Vectors) -> V<S> {
    vector(three!(|axis| vectors[axis].load(simd)))
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn store<S: Simd>(vectors: V<S>) -> Vectors {
    three!(|axis| Packed(components(vectors)[axis].to_array()))
}

/// The least of the lanes that are numbers.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn least_of<S: Simd>(values: F<S>) -> f64 {
    let (low, high) = values.min_precise(f64::INFINITY).split();
    let (low, high) = low.min(high).split();
    let pair = low.min(high);
    if pair[0] < pair[1] { pair[0] } else { pair[1] }
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn first_lanes<S: Simd>(simd: S, count: usize) -> fearless_simd::mask64x8<S> {
    F::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).simd_lt(count as f64)
}

/// The lanes whose bits are set, lowest first.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn set_lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}
