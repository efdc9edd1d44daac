//! Numbers that are checked as they are read, so that an error points at them.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("exclusiveMinimum" = 0))]
pub(crate) struct Positive(pub(crate) f64);

impl TryFrom<f64> for Positive {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if value > 0.0 {
            Ok(Self(value))
        } else {
            Err(format!("must be positive, got {value}"))
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("minimum" = 0))]
pub(crate) struct NotNegative(pub(crate) f64);

impl TryFrom<f64> for NotNegative {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if value >= 0.0 {
            Ok(Self(value))
        } else {
            Err(format!("must not be negative, got {value}"))
        }
    }
}

/// Exactly `N` values. A plain array would pass over any beyond those.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fixed<const N: usize, T = f64>(pub(crate) [T; N]);

pub(crate) type Vector = Fixed<3>;

impl<const N: usize> Default for Fixed<N> {
    fn default() -> Self {
        Self([0.0; N])
    }
}

impl<'de, const N: usize, T: Deserialize<'de>> Deserialize<'de> for Fixed<N, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wrong = |found: Vec<T>| {
            serde::de::Error::custom(format!("expected {N} numbers, found {}", found.len()))
        };
        Vec::deserialize(deserializer)?
            .try_into()
            .map(Self)
            .map_err(wrong)
    }
}

impl<const N: usize, T: Serialize> Serialize for Fixed<N, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<const N: usize, T: JsonSchema> JsonSchema for Fixed<N, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("{N} of {}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let items = generator.subschema_for::<T>();
        schemars::json_schema!({ "type": "array", "items": items, "minItems": N, "maxItems": N })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "Vector")]
#[schemars(inline)]
pub(crate) struct Direction(pub(crate) Vector);

impl TryFrom<Vector> for Direction {
    type Error = &'static str;

    fn try_from(vector: Vector) -> Result<Self, Self::Error> {
        glam::DVec3::from(vector.0)
            .try_normalize()
            .map(|_| Self(vector))
            .ok_or("a direction cannot be zero")
    }
}

impl Direction {
    pub(crate) fn get(self) -> [f64; 3] {
        self.0.0
    }
}
