//! The JSON Schema of the scene file, with the keys of the built-in plugins.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::builtin::{barriers, contact, plane, shapes};
use crate::values::{Positive, Vector};

/// A table with one of these keys, or with a plugin's name.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Shape {
    /// A block of tetrahedra.
    r#box: Option<shapes::Cuboid>,
    /// A rectangle in the plane y = 0.
    sheet: Option<shapes::Sheet>,
    /// A round sheet in the plane y = 0.
    disc: Option<shapes::Disc>,
    /// A straight rod along x.
    line: Option<shapes::Line>,
    /// Loose points, in metres.
    points: Option<Vec<Vector>>,
    /// A ball.
    sphere: Option<shapes::Sphere>,
    /// A ball stretched along the axes.
    ellipsoid: Option<shapes::Ellipsoid>,
    /// The convex hull of some points.
    hull: Option<shapes::Hull>,
    /// With its axis along z.
    cylinder: Option<shapes::Round>,
    /// With its axis along z.
    capsule: Option<shapes::Round>,
    /// With its tip towards +z.
    cone: Option<shapes::Round>,
    /// The union of several closed shapes, which may overlap.
    compound: Option<Vec<super::body::Piece>>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Curved {
    /// How far the mesh may lie inside the true surface, in metres; by default a thousandth of the
    /// shape's least width.
    max_error: Option<Positive>,
}

/// The JSON Schema (draft 7) of the scene file, for editors.
pub fn scene_schema() -> String {
    let mut generator = SchemaSettings::draft07().into_generator();
    let curved = Curved::json_schema(&mut generator);
    let further_keys = [
        ("Barrier", barriers::Power::json_schema(&mut generator)),
        ("Contact", contact::Tables::json_schema(&mut generator)),
        ("Force", plane::PlaneForce::json_schema(&mut generator)),
        ("Sphere", curved.clone()),
        ("Ellipsoid", curved.clone()),
        ("Round", curved),
    ];
    let mut schema = generator.into_root_schema_for::<super::Scene>().to_value();
    for (table, further) in further_keys {
        let keys = further.to_value()["properties"].take();
        crate::document::merge(
            &mut schema["definitions"][table],
            json!({ "properties": keys }),
        );
    }
    drop_nulls(&mut schema);
    format!("{schema:#}\n")
}

/// TOML has no null: an optional key is left out.
fn drop_nulls(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            items.retain(|item| !item.is_null() && item != "null" && item["type"] != "null");
            items.iter_mut().for_each(drop_nulls);
        }
        Value::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
