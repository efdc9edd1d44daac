//! One plugin of each kind. `docs/plugins.md` explains them.

mod barrier;
mod constraint;
mod contact;
mod force;
mod shape;

pub use barrier::Steep;
pub use constraint::{Leash, Leashes};
pub use contact::Beads;
pub use force::Fan;
pub use shape::Gem;

/// The built-in things, and ours under the vendor name `acme`.
///
/// # Errors
/// Fails if a name is taken.
pub fn registry() -> Result<tangency::Registry, tangency::Error> {
    let mut registry = tangency::Registry::default();
    registry.add_barrier("acme.steep", Steep::checked)?;
    registry.add_shape("acme.gem", Gem::checked)?;
    registry.add_force_field("acme.fan", Fan::checked)?;
    registry.add_constraints("acme.leash", Leashes::new)?;
    registry.add_contact_model("acme.beads", |_: &NoKeys, setup| Beads::new(setup))?;
    Ok(registry)
}

#[derive(serde::Deserialize, serde::Serialize)]
struct NoKeys {}

/// An error is shown at the plugin's place in the scene file.
fn positive(name: &str, value: f64) -> Result<(), tangency::plugin::PluginError> {
    if value.is_finite() && value > 0.0 {
        return Ok(());
    }
    Err(format!("{name} must be finite and positive, got {value}").into())
}
