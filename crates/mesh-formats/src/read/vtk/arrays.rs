//! The arrays of a legacy file, which are text or binary between lines of text.

use crate::error::Result;
use crate::read::cursor::{Cursor, Encoding, Scalar, parse_real};

/// The type of an array's values.
#[derive(Clone, Copy)]
pub(super) enum Values {
    Numbers(Scalar),
    Bits,
    Strings,
    Variants,
}

pub(super) struct Arrays<'a> {
    pub(super) cursor: Cursor<'a>,
    pub(super) encoding: Encoding,
}

impl<'a> Arrays<'a> {
    pub(super) fn values(&mut self) -> Result<Values> {
        let name = self.cursor.word();
        Ok(Values::Numbers(match &name.to_ascii_lowercase()[..] {
            b"bit" => return Ok(Values::Bits),
            b"string" | b"utf8_string" => return Ok(Values::Strings),
            b"variant" => return Ok(Values::Variants),
            b"char" | b"signed_char" | b"vtktypeint8" => Scalar::I8,
            b"unsigned_char" | b"vtktypeuint8" => Scalar::U8,
            b"short" | b"vtktypeint16" => Scalar::I16,
            b"unsigned_short" | b"vtktypeuint16" => Scalar::U16,
            b"int" | b"vtkidtype" | b"vtktypeint32" => Scalar::I32,
            b"unsigned_int" | b"vtktypeuint32" => Scalar::U32,
            b"long" | b"unsigned_long" | b"vtktypeint64" | b"vtktypeuint64" => Scalar::I64,
            b"float" | b"vtktypefloat32" => Scalar::F32,
            b"double" | b"vtktypefloat64" => Scalar::F64,
            _ => return Err(self.cursor.unexpected("a type such as `double`", name)),
        }))
    }

    pub(super) fn scalar(&mut self) -> Result<Scalar> {
        match self.values()? {
            Values::Numbers(scalar) => Ok(scalar),
            _ => Err(self.cursor.error("this array must have a numeric type")),
        }
    }

    /// Reads the `count` items of an array with so many `components`.
    pub(super) fn read<T>(
        &mut self,
        count: usize,
        components: usize,
        item: impl Fn(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        // Text may begin on the keyword's line.
        if self.encoding != Encoding::Text
            || parse_real(self.cursor.clone().word_in_line()).is_none()
        {
            self.cursor.line();
        }
        self.cursor.encoding = self.encoding;
        let items = (0..count)
            .map(|_| item(&mut self.cursor))
            .collect::<Result<_>>()?;
        self.cursor.encoding = Encoding::Text;
        self.skip_metadata(components);
        Ok(items)
    }

    pub(super) fn integers(&mut self, count: usize, scalar: Scalar) -> Result<Vec<i64>> {
        self.read(count, 1, |cursor| cursor.integer(scalar, "a whole number"))
    }

    pub(super) fn skip(&mut self, values: Values, tuples: usize, components: usize) -> Result<()> {
        let count = tuples.saturating_mul(components);
        let number = |scalar| move |cursor: &mut Cursor| cursor.real(scalar, "a number").map(drop);
        match (values, self.encoding) {
            (Values::Numbers(scalar), _) => self.read(count, components, number(scalar)),
            (Values::Bits, Encoding::Text) => self.read(count, components, number(Scalar::U8)),
            (Values::Bits, _) => self.read(count.div_ceil(8), components, number(Scalar::U8)),
            (Values::Variants, _) | (Values::Strings, Encoding::Text) => {
                self.read(count, components, skip_line)
            }
            (Values::Strings, _) => self.read(count, components, skip_string),
        }
        .map(drop)
    }

    /// Metadata ends at a blank line, but each component has a line for its name even if it has none.
    fn skip_metadata(&mut self, components: usize) {
        if !self.cursor.accept("METADATA") {
            return;
        }
        self.cursor.line();
        while let line @ [_, ..] = self.cursor.line() {
            if line.eq_ignore_ascii_case(b"COMPONENT_NAMES") {
                for _ in 0..components.min(self.cursor.rest().len()) {
                    self.cursor.line();
                }
            }
        }
    }
}

fn skip_line(cursor: &mut Cursor) -> Result<()> {
    if cursor.rest().is_empty() {
        return Err(cursor.error("the file ends where a string should be"));
    }
    cursor.line();
    Ok(())
}

/// The first two bits say whether the length takes 8, 4, 2 or 1 bytes.
fn skip_string(cursor: &mut Cursor) -> Result<()> {
    let [first] = cursor.bytes("a string")?;
    let mut length = u64::from(first & 0x3F);
    for _ in 1..8 >> (first >> 6) {
        let [next] = cursor.bytes("a string")?;
        length = length << 8 | u64::from(next);
    }
    cursor.skip(usize::try_from(length).unwrap_or(usize::MAX), "a string")
}
