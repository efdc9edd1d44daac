// The kinematics of a tetrahedron whose first nine coefficients are b₁, b₂ and b₃.

const N = 4u;

fn gradients() -> mat3x3f {
    return mat3x3f(coefficients(0), coefficients(3), coefficients(6));
}

fn deformation_gradient(x: Points) -> mat3x3f {
    return mat3x3f(x[1], x[2], x[3]) * transpose(gradients());
}

// P bᵢ at each corner.
fn nodal_forces(stress: mat3x3f) -> Points {
    let f = stress * gradients();
    return Points(-(f[0] + f[1] + f[2]), f[0], f[1], f[2]);
}
