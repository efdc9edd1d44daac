//! Hands the tree's values to serde, so that a mismatch comes with its place and in the terms of a
//! scene file.

use std::fmt::Display;
use std::ops::Range;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, Expected, IntoDeserializer, MapAccess,
    SeqAccess, Unexpected, VariantAccess, Visitor,
};
use toml::Spanned;
use toml::de::{DeInteger, DeString, DeValue};

use super::Node;
use super::wording::unknown;

type Result<T> = std::result::Result<T, Fault>;
type Names = &'static [&'static str];

/// Why a value cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Fault {
    message: String,
    pub(super) span: Option<Range<usize>>,
}

impl Fault {
    /// The innermost place counts.
    fn at<T>(mut self, place: &Spanned<T>) -> Self {
        self.span.get_or_insert(place.span());
        self
    }
}

impl Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self {
            message: message.to_string(),
            span: None,
        }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Map => Unexpected::Other("a table"),
            Unexpected::Seq => Unexpected::Other("a list"),
            other => other,
        };
        Self::custom(format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(found: usize, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("expected {expected}, found a list of {found}"))
    }

    fn unknown_variant(found: &str, known: Names) -> Self {
        Self::custom(unknown("choice", found, known))
    }

    fn unknown_field(found: &str, known: Names) -> Self {
        Self::custom(unknown("key", found, known))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format_args!("the key `{key}` is missing"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'n>(pub(super) &'n Node<'n>);

impl Reader<'_> {
    pub(super) fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|fault| fault.at(self.0))
    }

    fn mismatch(self, expected: &str) -> Fault {
        let found = match self.0.get_ref() {
            DeValue::String(text) => format!("string {text:?}"),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Datetime(_) => "a date or time".into(),
            DeValue::Array(_) => "a list".into(),
            DeValue::Table(_) => "a table".into(),
        };
        Fault::invalid_type(Unexpected::Other(&found), &expected).at(self.0)
    }
}

/// Methods that take only values of the given pattern.
macro_rules! expecting {
    ($expected:literal, $pattern:pat => $($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.0.get_ref() {
                $pattern => self.deserialize_any(visitor),
                _ => Err(self.mismatch($expected)),
            }
        }
    )+};
}

/// Methods that take only whole numbers within their type.
macro_rules! whole_numbers {
    ($($method:ident $type:ty),+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let (least, most) = (i128::from(<$type>::MIN), i128::from(<$type>::MAX));
            match self.0.get_ref().as_integer().and_then(whole::<i128>) {
                Some(number) if (least..=most).contains(&number) => self.deserialize_any(visitor),
                Some(number) if number > most => {
                    Err(self.mismatch(&format!("a whole number up to {most}")))
                }
                None if least < 0 => Err(self.mismatch("a whole number")),
                _ => Err(self.mismatch(&format!("a whole number from {least}"))),
            }
        }
    )+};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0.get_ref() {
            DeValue::String(text) => visitor.visit_str(text),
            DeValue::Boolean(flag) => visitor.visit_bool(*flag),
            DeValue::Integer(number) => match (whole::<i64>(number), whole::<u64>(number)) {
                (Some(number), _) => visitor.visit_i64(number),
                (_, Some(number)) => visitor.visit_u64(number),
                _ => Err(self.mismatch("a decimal point or exponent in so large a number")),
            },
            DeValue::Float(number) => visitor.visit_f64(
                number
                    .as_str()
                    .parse()
                    .map_err(|_| self.mismatch("a finite number"))?,
            ),
            DeValue::Datetime(_) => Err(self.mismatch("a number, or text in quotes")),
            DeValue::Array(items) => visitor.visit_seq(Items(items.iter())),
            DeValue::Table(table) => visitor.visit_map(Entries(table.iter().peekable())),
        }
    }

    expecting!("true or false", DeValue::Boolean(_) => deserialize_bool);
    expecting!("a number", DeValue::Integer(_) | DeValue::Float(_) => deserialize_f32 deserialize_f64);
    expecting!("text in quotes", DeValue::String(_) => deserialize_str deserialize_string);
    expecting!("a table", DeValue::Table(_) => deserialize_map);
    whole_numbers!(deserialize_u8 u8, deserialize_u16 u16, deserialize_u32 u32, deserialize_u64 u64);
    whole_numbers!(deserialize_i8 i8, deserialize_i16 i16, deserialize_i32 i32, deserialize_i64 i64);
    serde::forward_to_deserialize_any! {
        i128 u128 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0.get_ref() {
            DeValue::Array(_) => self.deserialize_any(visitor),
            DeValue::Table(_) => {
                Err(self.mismatch("a list, whose entries are headed with double brackets"))
            }
            _ => Err(self.mismatch("a list")),
        }
    }

    /// An absent key is `None`, so whatever is here is `Some`.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    /// Refuses unknown keys, which a plugin's type need not do itself.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        known: Names,
        visitor: V,
    ) -> Result<V::Value> {
        match self.0.get_ref() {
            DeValue::Table(table) => {
                match table
                    .keys()
                    .find(|key| !known.contains(&key.get_ref().as_ref()))
                {
                    Some(key) => Err(Fault::unknown_field(key.get_ref(), known).at(key)),
                    None => self.deserialize_any(visitor),
                }
            }
            // The values in the order of the keys.
            DeValue::Array(_) => self.deserialize_any(visitor),
            _ => Err(self.mismatch("a table")),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        known: Names,
        visitor: V,
    ) -> Result<V::Value> {
        let table = self.0.get_ref().as_table().filter(|table| table.len() == 1);
        match (
            self.0.get_ref(),
            table.and_then(|table| table.iter().next()),
        ) {
            (DeValue::String(word), _) => (visitor.visit_enum(word.as_ref().into_deserializer()))
                .map_err(|fault| match known.contains(&word.as_ref()) {
                    true => self.mismatch(&format!("`{{ {word} = … }}`")),
                    false => fault,
                }),
            (_, Some((key, value))) => visitor.visit_enum(Choice(key, Reader(value))),
            _ => Err(self.mismatch(&format!("exactly one of `{}`", known.join("`, `")))),
        }
    }
}

fn whole<T: TryFrom<i128>>(number: &DeInteger) -> Option<T> {
    let number = i128::from_str_radix(number.as_str(), number.radix()).ok()?;
    number.try_into().ok()
}

fn read_key<'de, S: DeserializeSeed<'de>>(key: &Spanned<DeString>, seed: S) -> Result<S::Value> {
    let read = seed.deserialize(key.get_ref().as_ref().into_deserializer());
    read.map_err(|fault: Fault| fault.at(key))
}

struct Items<'n>(std::slice::Iter<'n, Node<'n>>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0
            .next()
            .map(|item| Reader(item).read(seed))
            .transpose()
    }
}

struct Entries<'n>(std::iter::Peekable<toml::map::Iter<'n, Spanned<DeString<'n>>, Node<'n>>>);

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0
            .peek()
            .map(|(key, _)| read_key(key, seed))
            .transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (_, value) = self.0.next().expect("a key comes before its value");
        Reader(value).read(seed)
    }
}

/// A table whose one key names a variant.
struct Choice<'n>(&'n Spanned<DeString<'n>>, Reader<'n>);

impl<'de, 'n> EnumAccess<'de> for Choice<'n> {
    type Error = Fault;
    type Variant = Reader<'n>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Reader<'n>)> {
        Ok((read_key(self.0, seed)?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Reader<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        match self.0.get_ref() {
            DeValue::Table(table) if table.is_empty() => Ok(()),
            DeValue::Array(items) if items.is_empty() => Ok(()),
            _ => Err(self.mismatch("this word alone, in quotes")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.read(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
            .map_err(|fault| fault.at(self.0))
    }

    fn struct_variant<V: Visitor<'de>>(self, known: Names, visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", known, visitor)
            .map_err(|fault| fault.at(self.0))
    }
}
