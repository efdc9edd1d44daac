// The functions that a recorded law calls. All are finite for any finite argument.

fn reciprocal(x: f32) -> f32 {
    return 1 / select(x, TINY, abs(x) < TINY);
}

// WGSL bounds only the absolute error of `log` near one, so there it is the series of 2 atanh z.
fn ln_1p(x: f32) -> f32 {
    let near = clamp(x, -0.5, 1.0);
    let z = near / (2 + near);
    let s = z * z;
    let series = 2 * z * (1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11 + s / 13))))));
    return select(log(max(1 + x, TINY)), series, x == near);
}

// Taylor's series near zero. e⁶⁹ is 1 / TINY.
fn exp_m1(x: f32) -> f32 {
    let z = clamp(x, -0.5, 0.5);
    let tail = 1.0 / 120 + z * (1.0 / 720 + z * (1.0 / 5040 + z / 40320));
    let series = z * (1 + z * (1.0 / 2 + z * (1.0 / 6 + z * (1.0 / 24 + z * tail))));
    return select(exp(clamp(x, -69.0, 69.0)) - 1, series, x == z);
}
