//! The fixed-size header of a binary packet.

use byteorder::{BigEndian, ByteOrder, LittleEndian};

use crate::error::{Hex, Quoted};
use crate::outgoing::Outgoing;
use crate::{Endian, Error, Result, error};

/// The type of a header's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Int {
    U8,
    U16,
    U24,
    U32,
    I8,
    I16,
    I32,
}

impl Int {
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 7] = [
        ("u8", Self::U8),
        ("u16", Self::U16),
        ("u24", Self::U24),
        ("u32", Self::U32),
        ("i8", Self::I8),
        ("i16", Self::I16),
        ("i32", Self::I32),
    ];

    fn size(self) -> usize {
        [1, 2, 3, 4, 1, 2, 4][self as usize]
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32)
    }

    pub(super) fn max(self) -> i64 {
        (1 << (8 * self.size() - usize::from(self.is_signed()))) - 1
    }

    pub(super) fn holds(self, value: i64) -> bool {
        value <= self.max() && value >= if self.is_signed() { !self.max() } else { 0 }
    }
}

/// What a header's length field counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LengthCounts {
    /// The whole packet, header included.
    Packet,
    /// All that follows the length field.
    Rest,
    /// The body alone.
    Body,
}

/// Where a number lies in a header.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) int: Int,
    pub(super) endian: Endian,
    pub(super) offset: usize,
}

impl Slot {
    pub(super) fn end(self) -> usize {
        self.offset + self.int.size()
    }

    pub(super) fn read(self, header: &[u8]) -> i64 {
        let (bytes, size) = (&header[self.offset..], self.int.size());
        let unsigned = match self.endian {
            Endian::Big => BigEndian::read_uint(bytes, size),
            Endian::Little => LittleEndian::read_uint(bytes, size),
        } as i64;
        if unsigned > self.int.max() { unsigned - (1 << (8 * size)) } else { unsigned }
    }

    fn write(self, value: i64, header: &mut [u8]) {
        let bytes = &mut header[self.offset..self.end()];
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
        if self.endian == Endian::Big {
            bytes.reverse();
        }
    }

    fn check(self, name: &str, value: i64) -> Result<i64> {
        let int = Int::NAMES[self.int as usize].0;
        let misfit = || error!(OutOfRange, "{name} {value} does not fit the header's {int}");
        self.int.holds(value).then_some(value).ok_or_else(misfit)
    }
}

/// A field other than the length and the command.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) slot: Slot,
    pub(super) default: i64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Header {
    pub(super) size: usize,
    pub(super) length: Option<Slot>,
    /// How many of the header's own bytes the length includes.
    pub(super) counted: usize,
    pub(super) cmd: Option<Slot>,
    pub(super) fields: Vec<Field>,
    /// Whether it lies as the default format's does, for which the deframer has a shortcut.
    pub(super) is_short: bool,
}

impl Header {
    /// Why `length`, read from `header`, cannot be a packet's. The usual cause is a wrong description, so it
    /// shows the bytes.
    #[cold]
    pub(super) fn length_error(&self, length: i64, header: &[u8], max_packet: usize) -> Error {
        let (hex, hint) = (Hex(header), "check the format's endian and lengthCounts");
        if length < self.counted as i64 {
            error!(BadLength, "the header {hex} declares an impossible length, {length}: {hint}")
        } else {
            error!(PacketTooLarge, "the header {hex} declares {length} bytes, over maxPacket {max_packet}: {hint}")
        }
    }

    pub(super) fn max_body(&self, max_packet: usize) -> usize {
        match self.length {
            Some(slot) => slot.int.max().min(max_packet as i64) as usize - self.counted,
            None => max_packet - self.size,
        }
    }

    pub(super) fn field(&self, name: &str) -> Result<&Field> {
        let unknown = || error!(BadArgument, "the header has no field {} to set", Quoted(name));
        self.fields.iter().find(|field| field.name == name).ok_or_else(unknown)
    }

    /// Hands `put` each value of the packet's header, once it is known to fit.
    pub(super) fn each_value(&self, packet: &Outgoing, put: &mut dyn FnMut(Slot, i64)) -> Result<()> {
        match (self.cmd, packet.cmd.number()) {
            (Some(slot), Some(number)) => put(slot, slot.check("command", number)?),
            (None, Some(0)) => {}
            _ => return Err(error!(OutOfRange, "the header has no place for command {}", packet.cmd)),
        }
        if let Some(slot) = self.length {
            put(slot, (self.counted + packet.body.len()) as i64);
        }
        for field in &self.fields {
            put(field.slot, field.default);
        }
        for (name, value) in &packet.header {
            let slot = self.field(name)?.slot;
            put(slot, slot.check(name, *value)?);
        }
        Ok(())
    }

    pub(super) fn write(&self, packet: &Outgoing, message: &mut Vec<u8>) -> Result<()> {
        let start = message.len();
        message.resize(start + self.size, 0);
        self.each_value(packet, &mut |slot, value| slot.write(value, &mut message[start..]))
    }
}
