//! The count in front of a sequence, a map or bytes.

use crate::{Reader, Result, Writer, error};

#[derive(Clone, Copy)]
pub(super) enum Count {
    U8,
    U16,
    U32,
    Varint,
}

impl Count {
    /// Every element takes at least a byte, so the bytes left bound the count before anything is allocated.
    pub(super) fn read(self, reader: &mut Reader<'_>) -> Result<usize> {
        let count = match self {
            Self::U8 => reader.read_u8()?.into(),
            Self::U16 => reader.read_u16()?.into(),
            Self::U32 => reader.read_u32()?,
            Self::Varint => reader.read_varint()?,
        };
        let left = reader.bytes_available();
        let fitting = usize::try_from(count).ok().filter(|&count| count <= left);
        fitting.ok_or_else(|| error!(ReadPastEnd, "a count of {count} is more than the {left} bytes left"))
    }

    pub(super) fn write(self, writer: &mut Writer, count: usize) -> Result<()> {
        let too_large = |width| error!(OutOfRange, "a count of {count} does not fit a {width}");
        match self {
            Self::U8 => writer.write_u8(count.try_into().map_err(|_| too_large("u8"))?),
            Self::U16 => writer.write_u16(count.try_into().map_err(|_| too_large("u16"))?),
            Self::U32 => writer.write_u32(count.try_into().map_err(|_| too_large("u32"))?),
            Self::Varint => writer.write_varint(count.try_into().map_err(|_| too_large("varint"))?),
        };
        Ok(())
    }
}
