//! A position in a file, from which words and binary numbers are taken.

use std::borrow::Cow;
use std::fmt::Display;

use crate::error::{Error, Place, Result};

/// How the numbers at the cursor are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// The type of a number in a binary file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
}

impl Scalar {
    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64)
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    offset: usize,
    /// Where the last word or number began; errors point there.
    pub(crate) mark: usize,
    pub(crate) encoding: Encoding,
}

impl<'a> Cursor<'a> {
    /// A cursor on text, past any byte-order mark.
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let offset = if bytes.starts_with(b"\xEF\xBB\xBF") {
            3
        } else {
            0
        };
        Self {
            bytes,
            offset,
            mark: offset,
            encoding: Encoding::Text,
        }
    }

    /// A cursor on bare data.
    pub(crate) fn binary(bytes: &'a [u8], encoding: Encoding) -> Self {
        Self {
            bytes,
            offset: 0,
            mark: 0,
            encoding,
        }
    }

    /// Ends the text before the NUL or Ctrl-Z bytes that some programs put after it.
    pub(crate) fn drop_padding(&mut self) {
        let padding = self
            .rest()
            .iter()
            .rev()
            .take_while(|&&byte| is_padding(byte));
        self.bytes = &self.bytes[..self.bytes.len() - padding.count()];
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.offset..]
    }

    #[cold]
    pub(crate) fn error(&self, cause: impl Display) -> Error {
        self.error_at(self.mark, cause)
    }

    #[cold]
    pub(crate) fn error_at(&self, offset: usize, cause: impl Display) -> Error {
        let ends_line = |&i: &usize| match self.bytes[i] {
            b'\r' => self.bytes.get(i + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        Error::new(cause).at(match self.encoding {
            Encoding::Text => Place::Line(1 + (0..offset).filter(ends_line).count()),
            _ => Place::Offset(offset),
        })
    }

    #[cold]
    pub(crate) fn unexpected(&self, expected: &str, found: &[u8]) -> Error {
        if found.is_empty() {
            let ended = if self.rest().trim_ascii().is_empty() {
                "file"
            } else {
                "line"
            };
            return self.error(format!("the {ended} ends where {expected} should be"));
        }
        let shown = text(&found[..found.len().min(40)]);
        self.error(format!(
            "expected {expected}, found `{}`",
            shown.escape_debug()
        ))
    }

    #[inline]
    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest
            .iter()
            .position(|&byte| !keep(byte))
            .unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    /// The next word, on whatever line; empty at the end of the file.
    #[inline]
    pub(crate) fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_whitespace());
        self.take_word()
    }

    /// The next word on this line, which a backslash may continue; empty at its end or at a `#`.
    #[inline]
    pub(crate) fn word_in_line(&mut self) -> &'a [u8] {
        self.word_before(|rest| rest.first() == Some(&b'#'))
    }

    /// A [`Self::word_in_line`] that may be like `#2`: only a `#` on its own begins a comment.
    pub(crate) fn name_in_line(&mut self) -> &'a [u8] {
        self.word_before(|rest| {
            let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
            hashes > 0 && rest.get(hashes).is_none_or(u8::is_ascii_whitespace)
        })
    }

    #[inline]
    fn word_before(&mut self, is_comment: impl Fn(&[u8]) -> bool) -> &'a [u8] {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t'));
            if is_comment(self.rest()) {
                return &[];
            }
            let word = self.take_word();
            let Some(before) = word.strip_suffix(b"\\") else {
                return word;
            };
            self.take_while(|byte| matches!(byte, b' ' | b'\t'));
            if !matches!(self.rest().first(), Some(b'\r' | b'\n')) {
                return word;
            }
            self.line();
            if !before.is_empty() {
                return before;
            }
        }
    }

    #[inline]
    fn take_word(&mut self) -> &'a [u8] {
        if self.offset < self.bytes.len() {
            self.mark = self.offset;
        }
        self.take_while(|byte| !byte.is_ascii_whitespace())
    }

    /// What is left of this line, trimmed. Moves to the start of the next.
    #[inline]
    pub(crate) fn line(&mut self) -> &'a [u8] {
        let line = self.take_while(|byte| !matches!(byte, b'\r' | b'\n'));
        self.offset += match self.rest() {
            [b'\r', b'\n', ..] => 2,
            [] => 0,
            _ => 1,
        };
        line.trim_ascii()
    }

    pub(crate) fn expect(&mut self, keyword: &str) -> Result<()> {
        let word = self.word();
        if word.eq_ignore_ascii_case(keyword.as_bytes()) {
            return Ok(());
        }
        Err(self.unexpected(&format!("`{keyword}`"), word))
    }

    /// Moves past the next word if it is `keyword`, in either case.
    pub(crate) fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.word().eq_ignore_ascii_case(keyword.as_bytes());
        if found {
            *self = ahead;
        }
        found
    }

    /// Moves past `count` bytes.
    pub(crate) fn skip(&mut self, count: usize, what: &str) -> Result<()> {
        if count > self.rest().len() {
            return Err(self.error(format!("the file ends where {what} should be")));
        }
        self.offset += count;
        Ok(())
    }

    /// Moves past the next occurrence of `end`.
    pub(crate) fn skip_past(&mut self, end: &[u8]) -> Result<()> {
        let found = self
            .rest()
            .windows(end.len())
            .position(|window| window == end);
        let distance = found.ok_or_else(|| self.error(format!("`{}` is missing", text(end))))?;
        self.offset += distance + end.len();
        Ok(())
    }

    /// The next `N` bytes, least significant first.
    #[inline]
    pub(crate) fn bytes<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        self.mark = self.offset;
        let Some(&(mut bytes)) = self.rest().first_chunk::<N>() else {
            return Err(self.error(format!("the file ends where {what} should be")));
        };
        self.offset += N;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    /// A whole number, stored as `scalar` if the file is binary.
    #[inline]
    pub(crate) fn integer(&mut self, scalar: Scalar, what: &str) -> Result<i64> {
        if self.encoding == Encoding::Text {
            let word = self.word();
            return parse_integer(word).ok_or_else(|| self.unexpected(what, word));
        }
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.bytes(what)?).into(),
            Scalar::U8 => u8::from_le_bytes(self.bytes(what)?).into(),
            Scalar::I16 => i16::from_le_bytes(self.bytes(what)?).into(),
            Scalar::U16 => u16::from_le_bytes(self.bytes(what)?).into(),
            Scalar::I32 => i32::from_le_bytes(self.bytes(what)?).into(),
            Scalar::U32 => u32::from_le_bytes(self.bytes(what)?).into(),
            Scalar::I64 => i64::from_le_bytes(self.bytes(what)?),
            Scalar::F32 | Scalar::F64 => {
                return Err(self.error(format!("{what} must have an integer type")));
            }
        })
    }

    /// An [`Self::integer`] that only names something, and so may take all 64 bits.
    pub(crate) fn label(&mut self, scalar: Scalar) -> Result<i64> {
        if self.encoding != Encoding::Text {
            return self.integer(scalar, "a whole number");
        }
        let word = self.word();
        parse_integer(word)
            .or_else(|| Some(text(word).parse::<i128>().ok()? as i64))
            .ok_or_else(|| self.unexpected("a whole number", word))
    }

    /// Any number, stored as `scalar` if the file is binary.
    #[inline]
    pub(crate) fn real(&mut self, scalar: Scalar, what: &str) -> Result<f64> {
        if self.encoding == Encoding::Text {
            let word = self.word();
            return parse_real(word).ok_or_else(|| self.unexpected(what, word));
        }
        Ok(match scalar {
            Scalar::F32 => f32::from_le_bytes(self.bytes(what)?).into(),
            Scalar::F64 => f64::from_le_bytes(self.bytes(what)?),
            _ => self.integer(scalar, what)? as f64,
        })
    }

    #[inline]
    pub(crate) fn coordinate(&mut self, scalar: Scalar) -> Result<f64> {
        let value = self.real(scalar, "a coordinate")?;
        self.finite(value)
    }

    #[inline]
    pub(crate) fn point(&mut self, scalar: Scalar) -> Result<[f64; 3]> {
        Ok([
            self.coordinate(scalar)?,
            self.coordinate(scalar)?,
            self.coordinate(scalar)?,
        ])
    }

    #[inline]
    pub(crate) fn finite(&self, value: f64) -> Result<f64> {
        if value.is_finite() {
            return Ok(value);
        }
        Err(self.error(format!("a coordinate must be finite, found {value}")))
    }

    /// The number of `items` to come, each of which takes at least `least_bytes` of the file.
    ///
    /// A count that the file cannot hold is refused, so it is safe to allocate for the result.
    #[inline]
    pub(crate) fn count(
        &mut self,
        scalar: Scalar,
        items: &str,
        least_bytes: usize,
    ) -> Result<usize> {
        let count = self.integer(scalar, "a count")?;
        let room = self.rest().len();
        usize::try_from(count)
            .ok()
            .filter(|&count| count <= room / least_bytes)
            .ok_or_else(|| {
                self.error(format!(
                    "{count} {items} are promised but only {room} bytes follow; \
                 the file is cut short or damaged"
                ))
            })
    }

    /// A [`Self::count`] that is written as text even in a binary file, on a line of its own.
    pub(crate) fn text_count(&mut self, items: &str, least_bytes: usize) -> Result<usize> {
        let encoding = std::mem::replace(&mut self.encoding, Encoding::Text);
        let count = self.count(Scalar::I64, items, least_bytes);
        self.encoding = encoding;
        self.line();
        count
    }
}

pub(crate) fn is_padding(byte: u8) -> bool {
    matches!(byte, 0 | 0x1A) || byte.is_ascii_whitespace()
}

pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

#[inline]
pub(crate) fn parse_real(word: &[u8]) -> Option<f64> {
    let word = std::str::from_utf8(word).ok()?;
    // Microsoft's C library has its own spellings of values that are not finite.
    const NOT_FINITE: [&str; 5] = ["nan(", ".#QNAN", ".#SNAN", ".#IND", ".#INF"];
    let not_finite = || NOT_FINITE.iter().any(|spelling| word.contains(spelling));
    word.parse()
        .ok()
        .or_else(|| not_finite().then_some(f64::NAN))
}

/// Several times faster than `str::parse` with its UTF-8 check; indices are most of a mesh file.
#[inline]
pub(crate) fn parse_integer(word: &[u8]) -> Option<i64> {
    let (sign, digits) = match word {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    // Eighteen digits cannot overflow.
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let append = |value: i64, digit: &u8| {
        digit
            .is_ascii_digit()
            .then(|| 10 * value + i64::from(digit - b'0'))
    };
    Some(sign * digits.iter().try_fold(0, append)?)
}
