//! The ways in which servers count and encode a string.

use super::{Reader, Writer};
use crate::{ErrorCode, Result, error};

/// How a string with a count in front lies in a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strings {
    /// A 16-bit byte count, then UTF-8, as Egret writes it.
    #[default]
    U16,
    /// A 32-bit byte count, then UTF-8.
    U32,
    /// A byte count in groups of 7 bits, then UTF-8, as .NET's `BinaryWriter` writes it.
    DotNet,
    /// A 16-bit byte count, then modified UTF-8, as Java's `DataOutput.writeUTF` writes it.
    Java,
}

impl Strings {
    pub(super) fn read(self, reader: &mut Reader<'_>) -> Result<String> {
        let count = match self {
            Self::U16 | Self::Java => reader.read_u16()?.into(),
            Self::U32 => reader.read_u32()? as usize,
            Self::DotNet => read_dotnet_count(reader)? as usize,
        };
        if self != Self::Java {
            return reader.read_utf_bytes(count);
        }
        let invalid = || error!(BadString, "a string of {} bytes is not Java's modified UTF-8", count);
        decode_java(reader.read_bytes(count)?).ok_or_else(invalid)
    }

    pub(super) fn write(self, text: &str, writer: &mut Writer) -> Result<()> {
        let java = (self == Self::Java).then(|| encode_java(text));
        let bytes = java.as_deref().unwrap_or(text.as_bytes());
        let count = bytes.len();
        let limit = if matches!(self, Self::U16 | Self::Java) { u16::MAX.into() } else { i32::MAX as usize };
        if count > limit {
            return Err(error!(OutOfRange, "a string of {} bytes is over the limit of {}", count, limit));
        }
        match self {
            Self::U16 | Self::Java => writer.write_u16(count as u16),
            Self::U32 => writer.write_u32(count as u32),
            Self::DotNet => writer.write_varint(count as u32),
        }
        .write_bytes(bytes);
        Ok(())
    }
}

fn read_dotnet_count(reader: &mut Reader<'_>) -> Result<u32> {
    reader.read_varint().map_err(|error| match error.code() {
        ErrorCode::OutOfRange => error!(BadString, "{}", error.message()),
        _ => error,
    })
}

/// Each UTF-16 unit stands alone, and NUL takes two bytes.
fn encode_java(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in text.encode_utf16() {
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    bytes
}

fn decode_java(bytes: &[u8]) -> Option<String> {
    let mut bytes = bytes.iter().map(|byte| u16::from(*byte));
    let mut units = Vec::with_capacity(bytes.len());
    while let Some(lead) = bytes.next() {
        let (mut unit, tails) = match lead {
            0..0x80 => (lead, 0),
            0xc0..0xe0 => (lead & 0x1f, 1),
            0xe0..0xf0 => (lead & 0x0f, 2),
            _ => return None,
        };
        for _ in 0..tails {
            unit = unit << 6 | bytes.next().filter(|tail| tail & 0xc0 == 0x80)? & 0x3f;
        }
        units.push(unit);
    }
    String::from_utf16(&units).ok()
}
