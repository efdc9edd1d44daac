//! The `[contact]` table.

use deformable_implicit::ContactMethod;
use deformable_model::Model;

use crate::builtin::contact::default_barrier;
use crate::document::wording::unknown;
use crate::document::{Document, Key};
use crate::error::{Error, Result};
use crate::format;
use crate::registry::{ContactFactory, ContactSetup, Registry};

pub(crate) struct Contact {
    /// None where multipliers act.
    barrier_model: Option<(ContactFactory, ContactSetup)>,
    /// What multipliers hold, if the scene says.
    pub(crate) gap: Option<f64>,
    pub(crate) stiffness: Option<f64>,
    /// Whether the scene leaves a barrier's range and stiffness open.
    is_by_pair: bool,
}

impl Contact {
    pub(super) fn new(
        document: &Document,
        given: &format::Contact,
        registry: &Registry,
        model: &Model,
    ) -> Result<Self> {
        let (key, models) = (Key::new("contact"), &registry.contact_models);
        let read =
            |name: &str| models.build(document, (name, &key.join("model")), &key.join(name), &[]);
        for name in given.models.keys() {
            if models.names().all(|known| known != name) {
                let known = format::Contact::KEYS.into_iter().chain(models.names());
                return Err(document.error_at_key(&key, name, unknown("key", name, known)));
            }
            read(name).map(drop)?;
        }
        let name = given.chosen_model();
        let choices = || {
            [format::Contact::MULTIPLIERS]
                .into_iter()
                .chain(models.names())
        };
        if choices().all(|known| known != name) {
            return Err(document.error(
                &key.join("model"),
                unknown("contact model", name, choices()),
            ));
        }
        document.record(&key.join("model"), name);

        let table = key.join("barrier");
        let kind = given.barrier.as_ref().map(|barrier| barrier.kind.as_str());
        let barrier = kind.map(|kind| {
            registry
                .barriers
                .build(document, (kind, &table.join("kind")), &table, &["kind"])
        });
        if let Some(kind) = kind.or(default_barrier(name)) {
            document.record(&table.join("kind"), kind);
        }
        let barrier = barrier.transpose()?;
        if name == format::Contact::MULTIPLIERS {
            return Ok(Self {
                barrier_model: None,
                gap: given.range.map(|range| range.0 / 2.0),
                stiffness: None,
                is_by_pair: false,
            });
        }
        let factory = read(name)?;
        let range = given.range.map_or_else(
            || deformable_implicit::default_range(model),
            |range| range.0,
        );
        let setup = ContactSetup { range, barrier };
        factory(&setup)
            .map(drop)
            .map_err(|cause| document.blame(&key.join(name), cause))?;
        Ok(Self {
            barrier_model: Some((factory, setup)),
            gap: None,
            stiffness: given.stiffness.map(|stiffness| stiffness.0),
            is_by_pair: given.range.is_none() && given.stiffness.is_none(),
        })
    }

    /// Hands the implicit solver's contact to `build`.
    pub(crate) fn with_method<T>(
        &self,
        build: impl FnOnce(ContactMethod) -> Result<T>,
    ) -> Result<T> {
        let Some((factory, setup)) = &self.barrier_model else {
            return build(ContactMethod::Multipliers);
        };
        if !self.is_by_pair {
            return build(ContactMethod::Barrier(
                factory(setup).map_err(Error::input)?,
            ));
        }
        build(ContactMethod::BarrierByPair(&|range| {
            factory(&ContactSetup {
                range,
                barrier: setup.barrier.clone(),
            })
            .map_err(|cause| cause.to_string())
        }))
    }
}
