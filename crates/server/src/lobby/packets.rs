//! The format of a room with a protocol, and the packets that the server itself sends in it.

use std::fmt;

use tickwire_proto::{BinaryFormat, Error, Format, HeaderFields, Int, LengthCounts, PacketParts, Strings, Writer};

use super::meta::Meta;

const FAILED: u8 = 1;
const LIST: u8 = 2;
/// An update's last piece. From a player, an acknowledgement.
#[cfg(feature = "host")]
pub(crate) const STATE: u8 = 4;

/// A body of 1 MiB, and the longest header.
const MAX_PACKET: usize = (1 << 20) + 15;
/// At the largest meta, so many rooms still fit in a packet.
const MAX_LISTED: usize = 500;

pub(crate) fn format() -> Format {
    let header = HeaderFields::new().field("length", Int::Varint).field("cmd", Int::Varint).field("seq", Int::Varint);
    let format = BinaryFormat::new(header).length_counts(LengthCounts::Rest).strings(Strings::DotNet);
    format.max_packet(MAX_PACKET).build().expect("the header is a valid one")
}

/// One line of the list of rooms.
pub(crate) struct Listed<'a> {
    pub(crate) code: &'a str,
    pub(crate) players: usize,
    pub(crate) seats: usize,
    pub(crate) meta: &'a Meta,
}

/// Those with a free seat come first, so that it is the full ones which a long list leaves out.
pub(crate) fn list_packet(mut rooms: Vec<Listed>) -> Result<Vec<u8>, Error> {
    rooms.sort_by_key(|room| room.players >= room.seats);
    packet(LIST, |writer| {
        rooms.iter().take(MAX_LISTED).fold(writer, |writer, room| {
            room.meta.write(writer.write_utf(room.code).write_u32(room.players as u32).write_u32(room.seats as u32))
        })
    })
}

/// An update of the shared state, in pieces. The `seq` of the last has 1 set if it asks to be acknowledged, and 2 if it
/// builds on no earlier one.
#[cfg(feature = "host")]
pub(crate) fn state_packets(update: &[u8], asks: bool, is_first: bool) -> Vec<tickwire_room::internal::Framed> {
    const STATE_PIECE: u8 = 5;
    const PIECE_BYTES: usize = 64 << 10;

    let pieces = update.chunks(PIECE_BYTES);
    let last = pieces.len() - 1;
    let frame = |(index, piece): (usize, &[u8])| {
        let head = if index == last { [STATE, u8::from(asks) | u8::from(is_first) << 1] } else { [STATE_PIECE, 0] };
        let mut writer = Writer::new();
        writer.write_varint((head.len() + piece.len()) as u32).write_bytes(&head).write_bytes(piece);
        let bytes = writer.into_bytes().expect("these writes cannot fail").into();
        tickwire_room::internal::Framed { bytes, frames: tickwire_proto::Frames::Binary, can_join: true }
    };
    pieces.enumerate().map(frame).collect()
}

/// The game's own word for why it does not admit a visitor, as the source of the hook's error.
#[derive(Debug)]
pub(crate) struct Refusal(pub(crate) String);

impl Refusal {
    /// The packet that tells of `error`, if it is the game's refusal, for which a close has too little space.
    pub(crate) fn packet_for(error: &Error) -> Option<Vec<u8>> {
        let Self(code) = std::error::Error::source(error)?.downcast_ref()?;
        packet(FAILED, |w| {
            w.write_varint(0).write_utf(error.code().as_str()).write_utf(code).write_utf(error.message())
        })
        .ok()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

fn packet(cmd: u8, fill: impl FnOnce(&mut Writer) -> &mut Writer) -> Result<Vec<u8>, Error> {
    let format = format();
    format.frame(&PacketParts::write(&format, cmd, fill)?)
}
