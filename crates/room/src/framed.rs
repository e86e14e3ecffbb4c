//! A packet as it goes on the wire.

use bytes::Bytes;
use tickwire_proto::{Cmd, Error, Format, Frames, PacketParts, Writer};

/// An encoded packet, which all its receivers share. Each session applies its own cipher later.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Framed {
    /// The packet, with its header or delimiter.
    pub bytes: Bytes,
    /// The kind of message that it needs.
    pub frames: Frames,
    /// Whether it may share a message with its neighbours.
    pub can_join: bool,
}

impl Framed {
    pub(crate) fn encode(
        format: &Format,
        cmd: Cmd,
        header: &[(&str, i64)],
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<Self, Error> {
        let (mut packet, mut bytes) = (PacketParts::write(format, cmd, fill)?, Vec::new());
        header.iter().for_each(|(name, value)| packet.set_field(name, *value));
        let frames = format.encode(packet.borrowed(), &mut bytes)?;
        Ok(Self { bytes: bytes.into(), frames, can_join: format.can_join(frames) })
    }
}
