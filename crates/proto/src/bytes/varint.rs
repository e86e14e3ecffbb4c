//! Seven bits a byte, the lowest first; a set top bit says that more follow.

use super::{Reader, Writer};
use crate::{Result, error};

const MORE: u8 = 0x80;

impl Reader<'_> {
    /// Reads an unsigned 32-bit varint. One that holds more, or runs past five bytes, is `OutOfRange`.
    pub fn read_varint(&mut self) -> Result<u32> {
        self.read_varint_within(u32::BITS).map(|value| value as u32)
    }

    /// Reads an unsigned 64-bit varint. One that holds more, or runs past ten bytes, is `OutOfRange`.
    pub fn read_varint64(&mut self) -> Result<u64> {
        self.read_varint_within(u64::BITS)
    }

    /// Reads a signed 32-bit varint, in which 0, 1, 2, 3 stand for 0, -1, 1, -2.
    pub fn read_zigzag(&mut self) -> Result<i32> {
        self.read_varint().map(|folded| unfold(folded.into()) as i32)
    }

    /// Reads a signed 64-bit varint, in which 0, 1, 2, 3 stand for 0, -1, 1, -2.
    pub fn read_zigzag64(&mut self) -> Result<i64> {
        self.read_varint64().map(unfold)
    }

    fn read_varint_within(&mut self, bits: u32) -> Result<u64> {
        self.atomically(|reader| {
            let (mut value, mut shift) = (0, 0);
            loop {
                let byte = reader.read_u8()?;
                // The last byte has room for fewer than seven bits, and so for no `MORE`.
                let room = bits - shift;
                if room < 7 && byte >> room != 0 {
                    return Err(error!(OutOfRange, "a varint does not fit {bits} bits"));
                }
                value |= u64::from(byte & !MORE) << shift;
                if byte < MORE {
                    return Ok(value);
                }
                shift += 7;
            }
        })
    }
}

impl Writer {
    /// Writes a varint, in one to five bytes.
    pub fn write_varint(&mut self, value: u32) -> &mut Self {
        self.write_varint64(value.into())
    }

    /// Writes a varint, in one to ten bytes.
    pub fn write_varint64(&mut self, mut value: u64) -> &mut Self {
        while value >= MORE.into() {
            self.write_u8(value as u8 | MORE);
            value >>= 7;
        }
        self.write_u8(value as u8)
    }

    /// Writes a signed varint, in which 0, 1, 2, 3 stand for 0, -1, 1, -2.
    pub fn write_zigzag(&mut self, value: i32) -> &mut Self {
        self.write_zigzag64(value.into())
    }

    /// Writes a signed varint, folded as by [`write_zigzag`](Self::write_zigzag).
    pub fn write_zigzag64(&mut self, value: i64) -> &mut Self {
        self.write_varint64(((value << 1) ^ (value >> 63)).cast_unsigned())
    }
}

fn unfold(folded: u64) -> i64 {
    (folded >> 1).cast_signed() ^ -(folded & 1).cast_signed()
}
