const PI = 3.14159265358979;

// The angle of (x, y) to the last digits. The built-in may be 4096 units off.
fn angle_of(y: f32, x: f32) -> f32 {
    let low = min(abs(x), abs(y));
    let high = max(max(abs(x), abs(y)), 1e-37);
    // atan(t) = π/4 + atan((t − 1) / (t + 1))
    let turned = low > 0.41421356 * high;
    let t = select(low, low - high, turned) / select(high, low + high, turned);
    let z = t * t;
    let series = -1 / 3.0 + z * (0.2 + z * (-1 / 7.0 + z * (1 / 9.0 + z * (-1 / 11.0 + z * (1 / 13.0 - z / 15.0)))));
    var angle = t + t * z * series + select(0.0, PI / 4, turned);
    angle = select(angle, PI / 2 - angle, abs(y) > abs(x));
    angle = select(angle, PI - angle, x < 0.0);
    return select(angle, -angle, y < 0.0);
}

// Into [−π, π].
fn wrap(angle: f32) -> f32 {
    return select(angle, angle - 2 * PI * sign(angle), abs(angle) > PI);
}
