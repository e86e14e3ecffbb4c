//! The integers of a binary header.

use byteorder::{BigEndian, ByteOrder, LittleEndian};

use crate::{Endian, Result, error};

/// The type of a header's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "most are named after their type")]
pub enum Int {
    U8,
    U16,
    U24,
    U32,
    /// Its values are given as an `i64` with the same bits.
    U64,
    I8,
    I16,
    I32,
    I64,
    /// Up to 32 bits in groups of seven, the lowest first, as protobuf has it.
    Varint,
}

const MAX_VARINT_BYTES: usize = 5;

impl Int {
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 10] = [
        ("u8", Self::U8),
        ("u16", Self::U16),
        ("u24", Self::U24),
        ("u32", Self::U32),
        ("u64", Self::U64),
        ("i8", Self::I8),
        ("i16", Self::I16),
        ("i32", Self::I32),
        ("i64", Self::I64),
        ("varint", Self::Varint),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, int)| *int == self).map_or("", |(name, _)| name)
    }

    /// The bytes that `value` takes.
    pub(super) fn size(self, value: i64) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U24 => 3,
            Self::U32 | Self::I32 => 4,
            Self::U64 | Self::I64 => 8,
            Self::Varint => (value | 1).cast_unsigned().ilog2() as usize / 7 + 1,
        }
    }

    pub(super) fn min(self) -> i64 {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::U64 => !self.max(),
            _ => 0,
        }
    }

    pub(super) fn max(self) -> i64 {
        match self {
            Self::U8 => u8::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U24 => (1 << 24) - 1,
            Self::U32 | Self::Varint => u32::MAX.into(),
            Self::I8 => i8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::I32 => i32::MAX.into(),
            Self::U64 | Self::I64 => i64::MAX,
        }
    }

    pub(super) fn holds(self, value: i64) -> bool {
        self.min() <= value && value <= self.max()
    }

    /// The value at the start of `bytes` and its size, or `None` if it has not all arrived.
    pub(super) fn read(self, endian: Endian, bytes: &[u8]) -> Result<Option<(i64, usize)>> {
        if self == Self::Varint {
            return read_varint(bytes);
        }
        let size = self.size(0);
        let Some(bytes) = bytes.get(..size) else { return Ok(None) };
        let bits = match endian {
            Endian::Big => BigEndian::read_uint(bytes, size),
            Endian::Little => LittleEndian::read_uint(bytes, size),
        }
        .cast_signed();
        Ok(Some((if bits > self.max() { bits - (1 << (8 * size)) } else { bits }, size)))
    }

    /// Appends a value that the type holds.
    pub(super) fn write(self, endian: Endian, value: i64, out: &mut Vec<u8>) {
        let size = self.size(value);
        for place in 0..size {
            out.push(match (self, endian) {
                (Self::Varint, _) => (value >> (7 * place)) as u8 & 0x7f | u8::from(place + 1 < size) << 7,
                (_, Endian::Little) => (value >> (8 * place)) as u8,
                (_, Endian::Big) => (value >> (8 * (size - 1 - place))) as u8,
            });
        }
    }
}

fn read_varint(bytes: &[u8]) -> Result<Option<(i64, usize)>> {
    let mut value = 0;
    for (place, byte) in bytes.iter().enumerate() {
        if place + 1 == MAX_VARINT_BYTES && *byte > 0x0f {
            return Err(error!(BadLength, "a varint in the header has more than 32 bits"));
        }
        value |= i64::from(byte & 0x7f) << (7 * place);
        if *byte < 0x80 {
            return Ok(Some((value, place + 1)));
        }
    }
    Ok(None)
}
