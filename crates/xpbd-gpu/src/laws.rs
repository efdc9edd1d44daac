//! The element shaders for any hyperelastic law, whose code is recorded from its one definition.

use deformable_xpbd::backend::{Equivalent, Hyperelastic, hardening};

use crate::recorder::{Recorded, Tape};
use crate::shaders::{self, Shader};

/// The shader of tetrahedra; `None` is Hooke's law.
pub(crate) fn solid(law: Option<Hyperelastic>) -> Shader {
    law.map_or(shaders::SOLID, |law| {
        shaders::HYPERELASTIC_SOLID.with(of_solid(law))
    })
}

/// That of quadratic ones.
pub(crate) fn quadratic(law: Option<Hyperelastic>) -> Shader {
    law.map_or(shaders::QUADRATIC, |law| {
        shaders::HYPERELASTIC_QUADRATIC.with(of_solid(law))
    })
}

fn of_solid(law: Hyperelastic) -> String {
    let tape = Tape::default();
    let strains = ["e.x", "e.y", "e.z"].map(|strain| tape.input(strain));
    functions(&tape, law.solid(strains))
}

/// The shader of membrane triangles, likewise.
pub(crate) fn membrane(law: Option<Hyperelastic>) -> Shader {
    law.map_or(shaders::MEMBRANE, |law| {
        let tape = Tape::default();
        let strains = ["e.x", "e.y"].map(|strain| tape.input(strain));
        shaders::HYPERELASTIC_MEMBRANE.with(functions(&tape, law.membrane(strains)))
    })
}

/// `principal_law` gives the equivalent strains, and then the excess.
fn functions<const D: usize>(tape: &Tape, equivalent: Equivalent<Recorded<'_>, D>) -> String {
    let results = [&equivalent.strains[..], &[equivalent.excess]].concat();
    let [excess, compliance, mobility] =
        ["excess", "compliance", "mobility"].map(|name| tape.input(name));
    tape.function(&format!("principal_law(e: vec{D}f)"), &results)
        + &tape.function(
            "law_hardening(excess: f32, compliance: f32, mobility: f32)",
            &[hardening(excess, compliance, mobility)],
        )
}
