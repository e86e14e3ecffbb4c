//! The fixed-size header of a binary packet.

use byteorder::{BigEndian, ByteOrder, LittleEndian};

use super::deframer::Split;
use crate::packet::Span;
use crate::quote::{Hex, Quoted};
use crate::{Cmd, Endian, Error, PacketParts, Result, error};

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
    const NAMES: [&str; 7] = ["u8", "u16", "u24", "u32", "i8", "i16", "i32"];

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

    fn write(self, name: &str, value: i64, header: &mut [u8]) -> Result<()> {
        if !self.int.holds(value) {
            return Err(error!(
                OutOfRange,
                "{} {} does not fit the header's {}",
                name,
                value,
                Int::NAMES[self.int as usize]
            ));
        }
        // Byte by byte, since in wasm a copy of unknown length is a call into the engine.
        let size = self.end() - self.offset;
        for place in 0..size {
            let at = if self.endian == Endian::Big { size - 1 - place } else { place };
            header[self.offset + at] = (value >> (8 * place)) as u8;
        }
        Ok(())
    }
}

/// A field other than the length and the command.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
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
    /// The name of each of `fields`.
    pub(super) names: Vec<String>,
    /// Whether it lies as the default format's does, for which there is a shortcut.
    pub(super) is_short: bool,
}

impl Header {
    pub(super) fn max_body(&self, max_packet: usize) -> usize {
        match self.length {
            Some(slot) => slot.int.max().min(max_packet as i64) as usize - self.counted,
            None => max_packet - self.size,
        }
    }

    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.names.iter().position(|field| field == name)?)
    }

    pub(super) fn frame(&self, packet: &PacketParts) -> Result<Vec<u8>> {
        let mut framed = Vec::with_capacity(self.size + packet.body.len());
        framed.resize(self.size, 0);
        match (self.cmd, packet.cmd.number()) {
            (Some(slot), Some(number)) => slot.write("command", number, &mut framed)?,
            (None, Some(0)) => {}
            _ => return Err(error!(OutOfRange, "the header has no place for command {}", packet.cmd)),
        }
        if let Some(slot) = self.length {
            slot.write("length", (self.counted + packet.body.len()) as i64, &mut framed)?;
        }
        for (name, field) in self.names.iter().zip(&self.fields) {
            field.slot.write(name, packet.field(name).unwrap_or(field.default), &mut framed)?;
        }
        if let Some((name, _)) = packet.header.iter().find(|(name, _)| self.field(name).is_none()) {
            return Err(error!(BadArgument, "the header has no field {} to set", Quoted(name)));
        }
        framed.extend_from_slice(&packet.body);
        Ok(framed)
    }

    pub(super) fn split(&self, split: &mut Split<'_>) -> Result<()> {
        let (bytes, max_packet) = (split.bytes, split.format.max_packet);
        let Some(length) = self.length else {
            split.check_size(bytes.len())?;
            if bytes.len() < self.size {
                return Err(error!(BadLength, "a message of {} bytes is shorter than the header", bytes.len()));
            }
            self.take(split, bytes.len());
            return Ok(());
        };
        if self.is_short && max_packet >= usize::from(u16::MAX) {
            split.taken = split_short(bytes, split.batch.spans_mut());
        }
        while let Some(head) = bytes.get(split.taken..split.taken + self.size) {
            let declared = length.read(head);
            if declared < self.counted as i64 || declared > max_packet as i64 {
                return Err(self.length_error(declared, head, max_packet));
            }
            let size = self.size + declared as usize - self.counted;
            if size > bytes.len() - split.taken {
                break;
            }
            self.take(split, split.taken + size);
        }
        Ok(())
    }

    fn take(&self, split: &mut Split<'_>, end: usize) {
        let head = &split.bytes[split.taken..];
        split.batch.push(Cmd::from(self.cmd.map_or(0, |slot| slot.read(head))), split.taken + self.size..end);
        for field in &self.fields {
            split.batch.push_field(field.slot.read(head));
        }
        split.taken = end;
    }

    /// The usual cause is a wrong description, so it shows the bytes.
    fn length_error(&self, length: i64, header: &[u8], max_packet: usize) -> Error {
        let (hex, hint) = (Hex(header), "check the format's endian and lengthCounts");
        if length < self.counted as i64 {
            error!(BadLength, "the header {} declares an impossible length, {}: {}", hex, length, hint)
        } else {
            error!(
                PacketTooLarge,
                "the header {} declares {} bytes, over maxPacket {}: {}", hex, length, max_packet, hint
            )
        }
    }
}

/// A shortcut through the whole, valid packets of the default header; the general loop does the rest.
///
/// The npm package is compiled for size, which inlines nothing, so the inner loop makes no call.
#[inline(never)]
fn split_short(bytes: &[u8], spans: &mut Vec<Span>) -> usize {
    let (mut taken, mut count) = (0, 0);
    while count == spans.len() {
        spans.resize(spans.capacity().max(count * 2 + 1), Span::default());
        let room = &mut spans[..];
        while count < room.len() && taken + 3 < bytes.len() {
            let end = taken + (usize::from(bytes[taken]) << 8 | usize::from(bytes[taken + 1]));
            if end < taken + 4 || end > bytes.len() {
                break;
            }
            let key = i64::from(bytes[taken + 2]) << 8 | i64::from(bytes[taken + 3]);
            room[count] = Span { key, start: taken as u32 + 4, end: end as u32 };
            (taken, count) = (end, count + 1);
        }
    }
    spans.truncate(count);
    taken
}
