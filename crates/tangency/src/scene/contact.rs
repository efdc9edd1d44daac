//! The `[contact]` table.

use contact_model::ContactModel;
use deformable_model::Model;

use crate::builtin::contact::{DEFAULT_MODEL, default_barrier};
use crate::document::wording::unknown;
use crate::document::{Document, Key};
use crate::error::{Error, Result};
use crate::format;
use crate::registry::{ContactFactory, ContactSetup, Registry};

pub(crate) struct Contact {
    factory: ContactFactory,
    setup: ContactSetup,
    pub(crate) stiffness: Option<f64>,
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
        let name = given.model.as_deref().unwrap_or(DEFAULT_MODEL);
        let factory = read(name)?;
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
        let range = given.range.map_or_else(
            || deformable_implicit::default_range(model),
            |range| range.0,
        );
        let setup = ContactSetup {
            range,
            barrier: barrier.transpose()?,
        };
        factory(&setup)
            .map(drop)
            .map_err(|cause| document.blame(&key.join(name), cause))?;
        Ok(Self {
            factory,
            setup,
            stiffness: given.stiffness.map(|stiffness| stiffness.0),
        })
    }

    pub(crate) fn model(&self) -> Result<Box<dyn ContactModel>> {
        (self.factory)(&self.setup).map_err(Error::input)
    }
}
