use std::ops::Range;

use super::json_scan::Scan;
use super::{Description, Format, Kind, Message, json, text};
use crate::packet::Batch;
use crate::quote::Quoted;
use crate::{Error, Result, error};

/// Cuts a stream of messages into packets. One message may hold several packets, or part of one.
#[derive(Debug)]
pub struct Deframer {
    format: Format,
    /// The start of a packet whose end has not arrived.
    partial: Vec<u8>,
    /// How far `partial` has been searched for that end, so that a packet in many pieces takes linear time.
    scan: Scan,
    /// How many packets the last message had, as a guess at the room that the next one needs.
    last_count: usize,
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

/// One pass of a format over the bytes at hand.
pub(super) struct Split<'a> {
    pub(super) format: &'a Description,
    pub(super) bytes: &'a [u8],
    pub(super) scan: &'a mut Scan,
    pub(super) batch: &'a mut Batch,
    /// How many of `bytes` are done with.
    pub(super) taken: usize,
    skipped: Option<Error>,
    more_skipped: usize,
}

impl Deframer {
    /// A deframer at the start of a stream.
    pub fn new(format: Format) -> Self {
        Self { format, partial: Vec::new(), scan: Scan::default(), last_count: 0 }
    }

    /// Whether the stream so far ends inside a packet.
    pub fn is_mid_packet(&self) -> bool {
        !self.partial.is_empty()
    }

    /// Takes the next message.
    pub fn push(&mut self, message: Message) -> Deframed {
        let format = &*self.format.0;
        let is_text = matches!(message, Message::Text(_));
        let (Message::Binary(bytes) | Message::Text(bytes)) = message;
        let mut batch = Batch::new(self.format.clone(), self.last_count.min(bytes.len()) + 1);
        if is_text && format.kind == Kind::Binary {
            let skipped = error!(BadMessage, "skipped {}: it is text, and the format is binary", Quoted::bytes(&bytes));
            return Deframed { batch, skipped: Some(skipped), fault: None };
        }
        batch.is_message = self.partial.is_empty();
        if batch.is_message {
            self.partial = bytes;
        } else {
            self.partial.extend_from_slice(&bytes);
        }

        let (bytes, scan) = (&self.partial, &mut self.scan);
        let mut split = Split { format, bytes, scan, batch: &mut batch, taken: 0, skipped: None, more_skipped: 0 };
        let outcome = match format.kind {
            Kind::Binary => format.receive.split(&mut split),
            Kind::Json => json::split(&mut split),
            Kind::Text => text::split(&mut split),
        };
        let Split { taken, mut skipped, more_skipped, .. } = split;
        if let (Some(first), 1..) = (&skipped, more_skipped) {
            skipped = Some(error!(BadMessage, "{}; and {} more in that message", first.message(), more_skipped));
        }

        if taken > 0 {
            // The packets keep the buffer; only the unfinished tail is copied.
            let tail = self.partial[taken..].to_vec();
            self.partial.truncate(taken);
            batch.set_bytes(std::mem::replace(&mut self.partial, tail));
            self.scan.at = self.scan.at.saturating_sub(taken);
        }
        self.last_count = batch.len();
        Deframed { batch, skipped, fault: outcome.err() }
    }
}

impl Split<'_> {
    pub(super) fn skip(&mut self, range: Range<usize>, why: &str) {
        match self.skipped {
            Some(_) => self.more_skipped += 1,
            None => self.skipped = Some(error!(BadMessage, "skipped {}: {}", Quoted::bytes(&self.bytes[range]), why)),
        }
    }

    /// Bounds a packet that declares no length, whether it is finished or not.
    pub(super) fn check_size(&self, size: usize) -> Result<()> {
        let limit = self.format.max_packet;
        if size > limit {
            return Err(error!(PacketTooLarge, "received {} bytes of one packet, over maxPacket {}", size, limit));
        }
        Ok(())
    }
}
