//! Joins a stream's messages for its decoder.

use std::fmt;
use std::ops::Range;

use super::{Decoder, Format, Message};
use crate::batch::Batch;
use crate::quote::Quoted;
use crate::{Cmd, Error, PacketParts, Result, error};

/// Cuts a stream of messages into packets. One message may hold several packets, or part of one.
pub struct Deframer {
    format: Format,
    decoder: Box<dyn Decoder>,
    /// The start of a packet whose end has not arrived.
    partial: Vec<u8>,
}

/// What one message completed.
#[derive(Debug)]
pub struct Deframed {
    /// The whole packets, in order.
    pub batch: Box<Batch>,
    /// Input that was passed over, though the stream goes on.
    pub skipped: Option<Error>,
    /// Why the stream cannot be read past `batch`. The deframer is of no further use.
    pub fault: Option<Error>,
}

/// What was wrong with a message, as in [`Deframed`].
#[derive(Debug)]
pub(crate) struct Trouble {
    pub(crate) skipped: Option<Error>,
    pub(crate) fault: Option<Error>,
}

impl Deframer {
    /// A deframer at the start of a stream.
    pub fn new(format: Format) -> Self {
        Self { decoder: format.0.framing.decoder(), format, partial: Vec::new() }
    }

    /// Whether the stream so far ends inside a packet.
    pub fn is_mid_packet(&self) -> bool {
        self.buffered_bytes() > 0
    }

    /// The memory that an unfinished packet takes.
    pub fn buffered_bytes(&self) -> usize {
        self.partial.capacity() + self.decoder.buffered_bytes()
    }

    /// Takes the next message.
    pub fn push(&mut self, message: Message) -> Deframed {
        let mut batch = Box::new(Batch::new(self.format.clone()));
        let Trouble { skipped, fault } = self.push_into(message, &mut batch);
        Deframed { batch, skipped, fault }
    }

    /// The same with a used batch, whose room is used again.
    pub(crate) fn push_into(&mut self, mut message: Message, batch: &mut Batch) -> Trouble {
        batch.reset(&self.format);
        if let Err(fault) = self.decoder.decipher(&mut message) {
            return Trouble { skipped: None, fault: Some(fault) };
        }
        let is_text = matches!(message, Message::Text(_));
        let (Message::Binary(mut bytes) | Message::Text(mut bytes)) = message;
        let is_apart = is_text && self.decoder.is_text_apart();
        batch.is_message = is_apart || self.partial.is_empty();
        if !batch.is_message {
            self.partial.extend_from_slice(&bytes);
            bytes = std::mem::take(&mut self.partial);
        }

        let max_packet = self.format.max_packet();
        let mut input = Input { bytes: &bytes, taken: 0, is_text, max_packet, batch, skipped: None, more_skipped: 0 };
        let fault = self.decoder.decode(&mut input).err();
        let Input { taken, mut skipped, more_skipped, .. } = input;
        if let (Some(first), 1..) = (&skipped, more_skipped) {
            skipped = Some(error!(BadMessage, "{}; and {more_skipped} more in that message", first.message()));
        }

        // The packets keep the buffer; only an unfinished tail behind them is copied.
        if taken < bytes.len() && !is_apart {
            self.partial = if taken == 0 { std::mem::take(&mut bytes) } else { bytes.split_off(taken) };
        }
        batch.adopt(bytes);
        Trouble { skipped, fault }
    }
}

impl fmt::Debug for Deframer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deframer").field("buffered_bytes", &self.buffered_bytes()).finish_non_exhaustive()
    }
}

/// The bytes that a decoder has yet to take, and where its packets go. Ranges count from the start of
/// [`rest`](Self::rest).
#[derive(Debug)]
pub struct Input<'a> {
    bytes: &'a [u8],
    taken: usize,
    /// Whether the bytes end where a text message does.
    pub is_text: bool,
    /// The size of the largest packet.
    pub max_packet: usize,
    batch: &'a mut Batch,
    skipped: Option<Error>,
    more_skipped: usize,
}

impl<'a> Input<'a> {
    /// What is not taken yet.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.taken..]
    }

    /// Is done with `count` more bytes.
    #[inline(always)]
    pub fn take(&mut self, count: usize) {
        self.taken += count;
    }

    /// Adds a packet whose body lies in the input.
    pub fn push(&mut self, cmd: Cmd, body: Range<usize>) {
        self.batch.push(cmd, self.taken + body.start..self.taken + body.end);
    }

    /// The same for a command that is a number.
    #[inline(always)]
    pub(super) fn push_numbered(&mut self, cmd: i64, body: Range<usize>) {
        self.batch.push_numbered(cmd, self.taken + body.start..self.taken + body.end);
    }

    /// Adds the value of the next of the format's header fields.
    pub fn push_field(&mut self, value: i64) {
        self.batch.push_field(value);
    }

    /// Adds a packet that has a body of its own. A decoder does either this or [`push`](Self::push).
    pub(super) fn push_parts(&mut self, packet: PacketParts) {
        self.batch.push_parts(packet);
    }

    /// Warns that some bytes are passed over.
    pub fn skip(&mut self, bytes: &[u8], why: &str) {
        match self.skipped {
            Some(_) => self.more_skipped += 1,
            None => self.skipped = Some(error!(BadMessage, "skipped {}: {why}", Quoted::bytes(bytes))),
        }
    }

    /// Bounds a packet, whether it is finished or not.
    pub fn check_size(&self, size: usize) -> Result<()> {
        let limit = self.max_packet;
        if size > limit {
            return Err(error!(PacketTooLarge, "received a packet of {size} bytes or more, over maxPacket {limit}"));
        }
        Ok(())
    }
}
