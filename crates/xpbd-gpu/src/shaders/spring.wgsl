// C = |x₁ − x₀| − L, with the compliance `constants.x + constants.y · L`. The coefficient is L.

const N = 2u;
const C = 1u;
const R = 1u;

struct Linear {
    values: Rows,
    direction: vec3f,
}

fn linearize(x: Points, at_start: bool) -> Linear {
    let direction = unit_or(x[1], vec3f(1, 0, 0));
    return Linear(rows(vec3f(length(x[1]) - c[0], 0, 0)), direction);
}

fn compliance() -> f32 {
    return law.constants.x + law.constants.y * c[0];
}

fn comply(lambda: Rows) -> Rows {
    return lambda * compliance();
}

fn solve(linear: Linear, b: Rows) -> Rows {
    return b * inverse_or_zero((w(0) + w(1)) * inertial + slack_of(vec3f(compliance())).x);
}

fn impulses(linear: Linear, lambda: Rows) -> Points {
    let impulse = linear.direction * lambda[0].x;
    return Points(-impulse, impulse);
}

fn leverage(linear: Linear) -> f32 {
    return 1.0;
}
