//! How packets lie in WebSocket messages.

mod deframer;
mod header;

use std::sync::Arc;

pub use deframer::{Deframed, Deframer};
use header::Header;

use crate::outgoing::Outgoing;
use crate::{Encoding, Result, Writer};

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
    header: Header,
}

impl Format {
    /// The default format. Both fields are big-endian, and the length counts the whole packet.
    ///
    /// ```text
    /// +------------+---------+------+
    /// | length u16 | cmd u16 | body |
    /// +------------+---------+------+
    /// ```
    pub fn short() -> Self {
        Self(Arc::new(Description { encoding: Encoding::default(), header: Header::SHORT }))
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
        true
    }

    /// Appends `packet` to `message`, or leaves it as it was.
    #[doc(hidden)]
    pub fn frame(&self, packet: &Outgoing, message: &mut Vec<u8>) -> Result<()> {
        self.check(packet)?;
        self.0.header.write(packet, message);
        message.extend_from_slice(&packet.body);
        Ok(())
    }

    /// Whether `packet` can be framed.
    pub(crate) fn check(&self, packet: &Outgoing) -> Result<()> {
        self.0.header.check(packet).map_err(|error| error.about(&packet.cmd))
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::short()
    }
}
