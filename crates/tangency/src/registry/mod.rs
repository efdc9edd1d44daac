//! What the names in a scene file stand for.

pub(crate) mod shape;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use barrier_core::Barrier;
use contact_math::ForceField;
use contact_model::ContactModel;
use convex_support::Support;
use deformable_model::Body;
use deformable_xpbd::Constraints;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::document::{Document, Key, wording};
use crate::error::{Error, PluginError, Result};
use shape::Shape;

/// Builds a thing from the table at a key, passing over the listed keys.
type Constructor<T> = Arc<dyn Fn(&Document, &Key, &[&str]) -> Result<T> + Send + Sync>;

pub(crate) type ContactFactory = Box<
    dyn Fn(&ContactSetup) -> std::result::Result<Box<dyn ContactModel>, PluginError> + Send + Sync,
>;

type ConstraintFactory =
    Box<dyn Fn(&Body) -> std::result::Result<Arc<dyn Constraints>, PluginError>>;

/// What a scene tells every contact model, beside the model's own parameters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContactSetup {
    /// The gap below which contact acts, in metres.
    pub range: f64,
    /// The barrier, if the scene names one.
    pub barrier: Option<Arc<dyn Barrier>>,
}

impl ContactSetup {
    /// With no barrier. A scene makes its own, so this is for tests.
    pub fn new(range: f64) -> Self {
        Self {
            range,
            barrier: None,
        }
    }

    /// Names a barrier.
    #[must_use]
    pub fn with_barrier(self, barrier: Arc<dyn Barrier>) -> Self {
        Self {
            barrier: Some(barrier),
            ..self
        }
    }
}

/// The things of one kind, by name.
pub(crate) struct Shelf<T> {
    what: &'static str,
    constructors: BTreeMap<String, Constructor<T>>,
}

/// The barriers, shapes, force fields, contact models and constraints that a scene may name.
///
/// [`Registry::default`] holds the built-in ones. A plugin is added under a name of the form
/// `vendor.name`, with a function that builds it from its parameters: the other keys of its table
/// in the scene file. Keys that the parameters lack are errors, and the values used go into
/// `summary.json`.
///
/// ```
/// #[derive(serde::Deserialize, serde::Serialize)]
/// struct Steep {
///     steepness: f64,
/// }
///
/// let mut registry = tangency::Registry::default();
/// // barrier = { kind = "acme.steep", steepness = 2 }
/// registry.add_barrier("acme.steep", |given: Steep| {
///     Ok(barrier_core::InversePower::new(2.0 * given.steepness)?)
/// })?;
/// # Ok::<(), tangency::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Registry {
    pub(crate) barriers: Shelf<Arc<dyn Barrier>>,
    pub(crate) shapes: Shelf<Shape>,
    pub(crate) forces: Shelf<Arc<dyn ForceField>>,
    pub(crate) contact_models: Shelf<ContactFactory>,
    pub(crate) constraints: Shelf<ConstraintFactory>,
}

/// Each of these fails if the name is taken or is not of the form `vendor.name`.
impl Registry {
    /// Adds a barrier, for `contact.barrier.kind`.
    pub fn add_barrier<P: DeserializeOwned + Serialize, B: Barrier + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> std::result::Result<B, PluginError> + Send + Sync + 'static,
    ) -> Result<()> {
        self.barriers
            .vacant(name)
            .map(|shelf| shelf.add_barrier(name, build))
    }

    /// Adds a convex shape, for `shape = { "vendor.name" = { ... } }`. The key `max_error` is taken.
    pub fn add_shape<P: DeserializeOwned + Serialize, S: Support + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> std::result::Result<S, PluginError> + Send + Sync + 'static,
    ) -> Result<()> {
        self.shapes
            .vacant(name)
            .map(|shelf| shelf.add_convex(name, build))
    }

    /// Adds a force field, for `force.kind`. The keys `name`, `kind` and `bodies` are taken.
    pub fn add_force_field<P: DeserializeOwned + Serialize, F: ForceField + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> std::result::Result<F, PluginError> + Send + Sync + 'static,
    ) -> Result<()> {
        self.forces
            .vacant(name)
            .map(|shelf| shelf.add_force_field(name, build))
    }

    /// Adds constraints for `[[body.constraint]] kind`. They are built on the
    /// body as it is placed, in its own vertex numbers.
    pub fn add_constraints<P: DeserializeOwned + Serialize + 'static, C: Constraints + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(&P, &Body) -> std::result::Result<C, PluginError> + Send + Sync + 'static,
    ) -> Result<()> {
        let build = Arc::new(build);
        self.constraints
            .vacant(name)?
            .add(name, move |parameters: P| {
                let build = Arc::clone(&build);
                Ok(Box::new(move |body| {
                    Ok(Arc::new(build(&parameters, body)?))
                }))
            });
        Ok(())
    }

    /// Adds a contact model, for `contact.model`. Its parameters are in `[contact."vendor.name"]`.
    pub fn add_contact_model<
        P: DeserializeOwned + Serialize + Send + Sync + 'static,
        C: ContactModel + 'static,
    >(
        &mut self,
        name: &str,
        build: impl Fn(&P, &ContactSetup) -> std::result::Result<C, PluginError> + Send + Sync + 'static,
    ) -> Result<()> {
        self.contact_models
            .vacant(name)
            .map(|shelf| shelf.add_contact_model(name, build))
    }
}

impl<T> Shelf<T> {
    pub(crate) fn new(what: &'static str) -> Self {
        Self {
            what,
            constructors: BTreeMap::new(),
        }
    }

    fn vacant(&mut self, name: &str) -> Result<&mut Self> {
        let what = self.what;
        if name
            .split_once('.')
            .is_none_or(|(vendor, own)| vendor.is_empty() || own.is_empty())
        {
            return Err(Error::input(format!(
                "the {what} `{name}` needs a name of the form `vendor.name`"
            )));
        }
        if self.constructors.contains_key(name) {
            return Err(Error::input(format!(
                "the {what} `{name}` is registered twice"
            )));
        }
        Ok(self)
    }

    pub(crate) fn add_reader(
        &mut self,
        name: &str,
        read: impl Fn(&Document, &Key, &[&str]) -> Result<T> + Send + Sync + 'static,
    ) {
        self.constructors.insert(name.to_owned(), Arc::new(read));
    }

    pub(crate) fn add<P: DeserializeOwned + Serialize>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> std::result::Result<T, PluginError> + Send + Sync + 'static,
    ) {
        self.add_reader(name, move |document, key, taken| {
            build(document.read_without(key, taken)?).map_err(|cause| document.blame(key, cause))
        });
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.constructors.keys().map(String::as_str)
    }

    /// Builds the thing called `name`, which stands at `named_at`, from the table at `table`.
    pub(crate) fn build(
        &self,
        document: &Document,
        (name, named_at): (&str, &Key),
        table: &Key,
        taken: &[&str],
    ) -> Result<T> {
        let unknown = || document.error(named_at, wording::unknown(self.what, name, self.names()));
        self.constructors.get(name).ok_or_else(unknown)?(document, table, taken)
    }
}

impl Shelf<Arc<dyn Barrier>> {
    pub(crate) fn add_barrier<P: DeserializeOwned + Serialize, B: Barrier + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> std::result::Result<B, PluginError> + Send + Sync + 'static,
    ) {
        self.add(name, move |parameters| Ok(Arc::new(build(parameters)?)));
    }
}

impl Shelf<Arc<dyn ForceField>> {
    pub(crate) fn add_force_field<P: DeserializeOwned + Serialize, F: ForceField + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> std::result::Result<F, PluginError> + Send + Sync + 'static,
    ) {
        self.add(name, move |parameters| Ok(Arc::new(build(parameters)?)));
    }
}

impl Shelf<ContactFactory> {
    pub(crate) fn add_contact_model<
        P: DeserializeOwned + Serialize + Send + Sync + 'static,
        C: ContactModel + 'static,
    >(
        &mut self,
        name: &str,
        build: impl Fn(&P, &ContactSetup) -> std::result::Result<C, PluginError> + Send + Sync + 'static,
    ) {
        let build = Arc::new(build);
        self.add(name, move |parameters: P| {
            let build = Arc::clone(&build);
            Ok(Box::new(move |setup| {
                Ok(Box::new(build(&parameters, setup)?))
            }))
        });
    }
}

impl<T> Clone for Shelf<T> {
    fn clone(&self) -> Self {
        Self {
            what: self.what,
            constructors: self.constructors.clone(),
        }
    }
}

impl<T> fmt::Debug for Shelf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
