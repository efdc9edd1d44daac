//! The binary arrays of VTK's XML formats: raw or base64, plain or compressed.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::ZlibDecoder;
use lzma_rust2::XzReader;

use crate::error::{Error, Result};
use crate::read::MAX_FILE_BYTES;
use crate::read::cursor::{Cursor, Encoding, Scalar};

/// What the root element says about every binary array.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) byte_order: Encoding,
    pub(super) header: Scalar,
    pub(super) compressor: Option<Compressor>,
}

#[derive(Clone, Copy)]
pub(super) enum Compressor {
    Zlib,
    Lz4,
    Lzma,
}

impl Compressor {
    /// Appends the content of one block, which is `most` bytes at most.
    fn unpack(self, packed: &[u8], most: usize, bytes: &mut Vec<u8>) -> std::io::Result<()> {
        // Enough for the dictionary of the highest preset, which takes 64 MiB.
        const LZMA_KIB: u32 = 80 << 10;
        match self {
            Self::Zlib => {
                ZlibDecoder::new(packed)
                    .take(most as u64)
                    .read_to_end(bytes)?;
            }
            Self::Lzma => {
                XzReader::new_mem_limit(packed, false, LZMA_KIB)
                    .take(most as u64)
                    .read_to_end(bytes)?;
            }
            Self::Lz4 => {
                // One byte of LZ4 stands for 255 at most.
                let most = most.min(packed.len().saturating_mul(255));
                bytes.extend(
                    lz4_flex::block::decompress(packed, most).map_err(std::io::Error::other)?,
                );
            }
        }
        Ok(())
    }
}

/// Bytes that begin with an array and may run on past it.
pub(super) struct Stream<'a> {
    rest: &'a [u8],
    /// Decoded but not yet taken; `None` if the stream is raw.
    pending: Option<Vec<u8>>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(bytes: &'a [u8], base64: bool) -> Self {
        Self {
            rest: bytes,
            pending: base64.then(Vec::new),
        }
    }

    /// Base64 padding may end the header, or the header may run on into the data: both work.
    fn take(&mut self, count: usize) -> Result<Cow<'a, [u8]>> {
        let cut_short = || Error::new("the array is shorter than its header says");
        let Some(pending) = &mut self.pending else {
            return self
                .rest
                .split_off(..count)
                .map(Cow::Borrowed)
                .ok_or_else(cut_short);
        };
        let characters = count
            .saturating_sub(pending.len())
            .div_ceil(3)
            .saturating_mul(4);
        let encoded = self.rest.split_off(..characters).ok_or_else(cut_short)?;
        STANDARD
            .decode_vec(encoded, pending)
            .map_err(|cause| Error::new(format!("bad base64: {cause}")))?;
        if pending.len() < count {
            return Err(cut_short());
        }
        let surplus = pending.split_off(count);
        Ok(Cow::Owned(std::mem::replace(pending, surplus)))
    }

    fn size(&mut self, layout: Layout) -> Result<usize> {
        let bytes = self.take(layout.header.size())?;
        Ok(Cursor::binary(&bytes, layout.byte_order).integer(layout.header, "a size")? as usize)
    }

    /// The content of the array.
    pub(super) fn array(mut self, layout: Layout) -> Result<Cow<'a, [u8]>> {
        let first = self.size(layout)?;
        let Some(compressor) = layout.compressor else {
            return self.take(first);
        };
        let (block_size, _last_size) = (self.size(layout)?, self.size(layout)?);
        if first.saturating_mul(block_size.min(1 << 40)) as u64 > MAX_FILE_BYTES {
            return Err(Error::new(
                "the array unpacks to more than the limit on a file's size",
            ));
        }
        let packed_sizes = (0..first)
            .map(|_| self.size(layout))
            .collect::<Result<Vec<_>>>()?;
        let mut bytes = Vec::new();
        for size in packed_sizes {
            compressor
                .unpack(&self.take(size)?, block_size, &mut bytes)
                .map_err(|cause| Error::new(format!("bad compressed data: {cause}")))?;
        }
        Ok(Cow::Owned(bytes))
    }
}
