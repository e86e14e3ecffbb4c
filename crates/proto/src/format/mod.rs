//! How packets lie in WebSocket messages.

mod binary;
mod deframer;
mod header;

use std::sync::Arc;

pub use binary::{BinaryFormat, HeaderFields};
pub use deframer::{Deframed, Deframer};
use header::Header;
pub use header::{Int, LengthCounts};

use crate::outgoing::Outgoing;
use crate::{Encoding, Result, Writer, error};

const DEFAULT_MAX_PACKET: usize = 1 << 20;
/// Keeps every position in a buffer within 31 bits.
const HIGHEST_MAX_PACKET: usize = 1 << 30;

/// One WebSocket message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// A binary message.
    Binary(Vec<u8>),
    /// A text message, as UTF-8.
    Text(Vec<u8>),
}

/// A wire format. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Format(Arc<Description>);

#[derive(Debug)]
struct Description {
    encoding: Encoding,
    max_packet: usize,
    receive: Header,
    send: Header,
}

impl Format {
    fn new(receive: Header, send: Header, encoding: Encoding, max_packet: usize) -> Result<Self> {
        if !(1..=HIGHEST_MAX_PACKET).contains(&max_packet) {
            return Err(error!(BadOption, "maxPacket must be from 1 to 2^30"));
        }
        Ok(Self(Arc::new(Description { encoding, max_packet, receive, send })))
    }

    /// The default format. Both fields are big-endian, and the length counts the whole packet.
    ///
    /// ```text
    /// +------------+---------+------+
    /// | length u16 | cmd u16 | body |
    /// +------------+---------+------+
    /// ```
    pub fn short() -> Self {
        let header = HeaderFields::new().field("length", Int::U16).field("cmd", Int::U16);
        BinaryFormat::new(header).length_counts(LengthCounts::Packet).build().unwrap_or_else(|_| unreachable!())
    }

    /// How this format's bodies encode their values.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.0.encoding
    }

    /// An empty writer in this format's encoding.
    pub fn writer(&self) -> Writer {
        Writer::with_encoding(self.encoding())
    }

    /// Whether a sent packet marks its own end, so that several can share a message.
    #[doc(hidden)]
    pub fn is_self_delimiting(&self) -> bool {
        self.0.send.length.is_some()
    }

    /// Appends `packet` to `message`, or leaves it as it was.
    #[doc(hidden)]
    pub fn frame(&self, packet: &Outgoing, message: &mut Vec<u8>) -> Result<()> {
        self.check(packet)?;
        message.reserve(self.0.send.size + packet.body.len());
        self.0.send.write(packet, message)?;
        message.extend_from_slice(&packet.body);
        Ok(())
    }

    /// Whether `packet` can be framed.
    pub(crate) fn check(&self, packet: &Outgoing) -> Result<()> {
        let Outgoing { cmd, body, .. } = packet;
        let (size, limit) = (body.len(), self.0.send.max_body(self.0.max_packet));
        let checked = if size > limit {
            Err(error!(PacketTooLarge, "command {cmd} has a body of {size} bytes; the limit is {limit}"))
        } else {
            self.0.send.each_value(packet, &mut |_, _| {})
        };
        checked.map_err(|error| error.about(cmd))
    }

    /// The names of a received header's fields, other than the length and the command.
    #[doc(hidden)]
    pub fn field_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.receive.fields.iter().map(|field| field.name.as_str())
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::short()
    }
}
