//! Geometry that is generated and not read.

use std::sync::Arc;

use convex_support::Support;
use deformable_model::Mesh;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Shelf;
use crate::error::PluginError;
use crate::values::Positive;

/// The default `max_error`, as a share of a shape's least width.
const RELATIVE_ERROR: f64 = 1e-3;

pub(crate) struct Shape {
    pub(crate) form: Form,
    /// The exact shape, if it is convex.
    pub(crate) convex: Option<Arc<dyn Support>>,
}

/// What its mesh is made from.
pub(crate) enum Form {
    Mesh(Mesh),
    Grid {
        size: [f64; 3],
        cells: [usize; 3],
        towards: [f64; 3],
        ratio: f64,
    },
    /// Facets within `max_error` of the shape.
    Facets {
        shape: Arc<dyn Support>,
        max_error: f64,
    },
}

impl From<Mesh> for Shape {
    fn from(mesh: Mesh) -> Self {
        Self {
            form: Form::Mesh(mesh),
            convex: None,
        }
    }
}

impl Shelf<Shape> {
    pub(crate) fn add_convex<P: DeserializeOwned + Serialize, S: Support + 'static>(
        &mut self,
        name: &str,
        build: impl Fn(P) -> Result<S, PluginError> + Send + Sync + 'static,
    ) {
        self.add_reader(name, move |document, key, _| {
            let parameters = document.read_without(key, &["max_error"])?;
            let shape = build(parameters).map_err(|cause| document.blame(key, cause))?;
            let error_key = key.join("max_error");
            let max_error = match document.has(&error_key) {
                true => document.read::<Positive>(&error_key)?.0,
                false => default_error(&shape),
            };
            document.record(&error_key, max_error);
            let shape: Arc<dyn Support> = Arc::new(shape);
            Ok(Shape {
                convex: Some(Arc::clone(&shape)),
                form: Form::Facets { shape, max_error },
            })
        });
    }
}

pub(crate) fn default_error(shape: &dyn Support) -> f64 {
    let widths = glam::DVec3::from(std::array::from_fn(|axis| {
        let reach =
            |sign| shape.support(std::array::from_fn(|k| if k == axis { sign } else { 0.0 }))[axis];
        reach(1.0) - reach(-1.0) + 2.0 * shape.rounding()
    }));
    RELATIVE_ERROR * widths.min_element().max(widths.max_element() / 100.0)
}
