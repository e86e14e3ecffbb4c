//! The header of a binary packet.

use std::sync::Arc;

use super::{Decoder, Frames, Framing, Input, Int, Settings, check_sent_size};
use crate::parts::PacketRef;
use crate::quote::{Hex, Quoted};
use crate::{Endian, Error, PacketParts, Result, error};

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

/// The commands and the sizes of body that a header is sure to carry.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each bound is named, and included")]
pub struct SendLimits {
    pub min_cmd: i64,
    pub max_cmd: i64,
    pub min_body: usize,
    pub max_body: usize,
    /// The size of the header, at most.
    pub header_size: usize,
}

/// The size of the default header: a length and a command.
const SHORT_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Length,
    Cmd,
    Other,
}

pub(super) struct Field {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) int: Int,
    pub(super) default: i64,
    /// Whether the length includes this field's bytes.
    pub(super) is_counted: bool,
}

pub(super) struct Header {
    pub(super) fields: Vec<Field>,
    /// The names of the fields other than the length and the command.
    pub(super) other_names: Vec<String>,
    pub(super) endian: Endian,
    /// What is added to a received length before it is used.
    pub(super) length_adjust: i64,
}

/// The framing of a binary format.
pub struct Headers {
    pub(super) receive: Arc<Header>,
    pub(super) send: Arc<Header>,
}

impl Headers {
    pub(super) fn mirrored(&self) -> Self {
        Self { receive: Arc::clone(&self.send), send: Arc::clone(&self.receive) }
    }
}

impl Framing for Headers {
    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(HeaderDecoder { is_short: self.receive.is_short(), header: Arc::clone(&self.receive) })
    }

    fn encode(&self, settings: &Settings, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames> {
        self.send.encode(settings.max_packet, packet, out).map(|()| Frames::Binary)
    }

    fn field_names(&self) -> &[String] {
        &self.receive.other_names
    }

    fn headers(&self) -> Option<&Headers> {
        Some(self)
    }
}

impl Header {
    fn with_role(&self, role: Role) -> Option<Int> {
        self.fields.iter().find(|field| field.role == role).map(|field| field.int)
    }

    pub(super) fn has_length(&self) -> bool {
        self.with_role(Role::Length).is_some()
    }

    pub(super) fn int_of(&self, name: &str) -> Option<Int> {
        self.fields.iter().find(|field| field.role == Role::Other && field.name == name).map(|field| field.int)
    }

    pub(super) fn holds_cmd(&self, cmd: i64) -> bool {
        self.with_role(Role::Cmd).map_or(cmd == 0, |int| int.holds(cmd))
    }

    pub(super) fn fill(&self, packet: &mut PacketParts) {
        for field in self.fields.iter().filter(|field| field.role == Role::Other) {
            packet.set_field(&field.name, packet.field(&field.name).unwrap_or(field.default));
        }
    }

    /// The bytes of the chosen fields, if each holds what `value` gives.
    pub(super) fn size(&self, only_counted: bool, value: &dyn Fn(&Field) -> i64) -> i64 {
        let fields = self.fields.iter().filter(|field| field.is_counted || !only_counted);
        fields.map(|field| field.int.size(value(field)) as i64).sum()
    }

    pub(super) fn limits(&self, max_packet: usize) -> SendLimits {
        let (longest, max_packet) = (&|field: &Field| field.int.max(), max_packet as i64);
        let (min_body, max_body) = match self.with_role(Role::Length) {
            Some(int) => {
                (self.length_adjust, int.max().min(max_packet) + self.length_adjust - self.size(true, longest))
            }
            None => (0, max_packet - self.size(false, longest)),
        };
        let cmd = self.with_role(Role::Cmd);
        SendLimits {
            min_cmd: cmd.map_or(0, Int::min),
            max_cmd: cmd.map_or(0, Int::max),
            min_body: min_body.max(0) as usize,
            max_body: max_body.max(0) as usize,
            header_size: self.size(false, longest) as usize,
        }
    }

    fn encode(&self, max_packet: usize, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<()> {
        let PacketRef { cmd, header, body } = packet;
        let number = cmd.number().filter(|number| *number == 0 || self.with_role(Role::Cmd).is_some());
        let number = number.ok_or_else(|| error!(OutOfRange, "the header has no place for command {cmd}"))?;
        if let Some((name, _)) = header.iter().find(|(name, _)| self.int_of(name).is_none()) {
            return Err(error!(BadArgument, "the header has no field {} to set", Quoted(name)));
        }
        let value = |field: &Field, length| match field.role {
            Role::Length => length,
            Role::Cmd => number,
            Role::Other => packet.field(&field.name).unwrap_or(field.default),
        };

        let counted = |length| self.size(true, &|field| value(field, length)) + body.len() as i64 - self.length_adjust;
        let (mut length, length_int) = (counted(0), self.with_role(Role::Length));
        if length_int == Some(Int::Varint) {
            // A varint that counts itself can grow by being counted.
            length = counted(counted(length));
        }
        let room = match length_int {
            Some(int) => int.max().min(max_packet as i64) - length,
            None => max_packet as i64 - body.len() as i64 - self.size(false, &|field| value(field, 0)),
        };
        check_sent_size(cmd, body.len(), (body.len() as i64 + room).max(0) as usize)?;

        out.reserve(body.len() + self.fields.len() * size_of::<i64>());
        for field in &self.fields {
            let value = value(field, length);
            if !field.int.holds(value) || (field.role == Role::Length && value < 0) {
                let name = if field.role == Role::Cmd { "command" } else { &field.name };
                return Err(error!(OutOfRange, "{name} {value} does not fit the header's {}", field.int.name()));
            }
            field.int.write(self.endian, value, out);
        }
        out.extend_from_slice(body);
        Ok(())
    }

    fn is_short(&self) -> bool {
        let is_u16 = |field: &Field, role| field.role == role && field.int == Int::U16 && field.is_counted;
        matches!(&self.fields[..], [length, cmd] if is_u16(length, Role::Length) && is_u16(cmd, Role::Cmd))
            && (self.endian, self.length_adjust) == (Endian::Big, 0)
    }
}

struct HeaderDecoder {
    header: Arc<Header>,
    /// Whether it is the default format's header.
    is_short: bool,
}

impl Decoder for HeaderDecoder {
    fn decode(&mut self, input: &mut Input<'_>) -> Result<()> {
        if input.is_text {
            input.skip(input.rest(), "it is text, and the format is binary");
            return Ok(());
        }
        if self.is_short {
            take_short_packets(input);
            if input.rest().is_empty() {
                return Ok(());
            }
        }
        while self.take_packet(input)? {}
        Ok(())
    }

    fn is_text_apart(&self) -> bool {
        true
    }
}

impl HeaderDecoder {
    /// Returns whether another packet may follow.
    fn take_packet(&self, input: &mut Input<'_>) -> Result<bool> {
        let (header, bytes) = (&*self.header, input.rest());
        let (mut start, mut counted, mut cmd, mut length) = (0, 0, 0, None);
        for field in &header.fields {
            let Some((value, size)) = field.int.read(header.endian, &bytes[start..])? else {
                let too_short = || error!(BadLength, "a message of {} bytes is shorter than the header", bytes.len());
                return if header.has_length() { Ok(false) } else { Err(too_short()) };
            };
            match field.role {
                Role::Length => length = Some(value),
                Role::Cmd => cmd = value,
                Role::Other => {}
            }
            start += size;
            counted += if field.is_counted { size as i64 } else { 0 };
        }

        let end = match length {
            None => input.check_size(bytes.len()).map(|()| bytes.len())?,
            Some(length) => {
                let body = length.saturating_add(header.length_adjust - counted);
                if length < 0 || body < 0 || length > input.max_packet as i64 {
                    return Err(length_error(length, &bytes[..start], input.max_packet));
                }
                start + body as usize
            }
        };
        if end > bytes.len() {
            return Ok(false);
        }
        input.push_numbered(cmd, start..end);
        if !header.other_names.is_empty() {
            self.push_other_fields(input)?;
        }
        input.take(end);
        Ok(length.is_some())
    }

    fn push_other_fields(&self, input: &mut Input<'_>) -> Result<()> {
        let mut bytes = input.rest();
        for field in &self.header.fields {
            let (value, size) = field.int.read(self.header.endian, bytes)?.unwrap_or_default();
            if field.role == Role::Other {
                input.push_field(value);
            }
            bytes = &bytes[size..];
        }
        Ok(())
    }
}

/// The default header, read without a look at its description. It leaves what is amiss to the general loop.
fn take_short_packets(input: &mut Input<'_>) {
    let (bytes, max_packet, mut taken) = (input.rest(), input.max_packet, 0);
    while let &[length_high, length_low, cmd_high, cmd_low, ..] = &bytes[taken..] {
        let length = usize::from(length_high) << 8 | usize::from(length_low);
        if length < SHORT_BYTES || length > bytes.len() - taken || length > max_packet {
            break;
        }
        input.push_numbered(i64::from(cmd_high) << 8 | i64::from(cmd_low), taken + SHORT_BYTES..taken + length);
        taken += length;
    }
    input.take(taken);
}

fn length_error(length: i64, header: &[u8], max_packet: usize) -> Error {
    let (hex, hint) = (Hex(header), "check the format's endian and lengthCounts");
    if length > max_packet as i64 {
        error!(PacketTooLarge, "the header {hex} declares {length} bytes, over maxPacket {max_packet}: {hint}")
    } else {
        error!(BadLength, "the header {hex} declares an impossible length, {length}: {hint}")
    }
}
