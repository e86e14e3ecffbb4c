use super::{Format, Message};
use crate::packet::Batch;
use crate::{Error, error};

/// Cuts a stream of messages into packets. One message may hold several packets, or part of one.
#[derive(Debug)]
pub struct Deframer {
    format: Format,
    /// The start of a packet whose end has not arrived.
    partial: Vec<u8>,
}

/// What one message completed.
#[derive(Debug)]
pub struct Deframed {
    /// The whole packets, in order.
    pub batch: Batch,
    /// Input that was passed over, though the stream goes on.
    pub skipped: Option<Error>,
    /// Why the stream cannot be read past `batch`. The deframer is of no further use.
    pub fault: Option<Error>,
}

impl Deframer {
    /// A deframer at the start of a stream.
    pub fn new(format: Format) -> Self {
        Self { format, partial: Vec::new() }
    }

    /// Whether the stream so far ends inside a packet.
    pub fn is_mid_packet(&self) -> bool {
        !self.partial.is_empty()
    }

    /// Takes the next message.
    pub fn push(&mut self, message: Message) -> Deframed {
        let mut found = Deframed { batch: Batch::new(self.format.clone()), skipped: None, fault: None };
        match message {
            Message::Binary(bytes) if self.partial.is_empty() => self.partial = bytes,
            Message::Binary(bytes) => self.partial.extend_from_slice(&bytes),
            Message::Text(_) => {
                found.skipped = Some(error!(BadMessage, "skipped a text message: the format is binary"));
                return found;
            }
        }

        let header = &self.format.0.header;
        let mut start = 0;
        while let Some(head) = self.partial.get(start..start + header.size) {
            match header.packet_size(head) {
                Ok(size) if size > self.partial.len() - start => break,
                Ok(size) => {
                    found.batch.push(header.cmd(head).into(), start + header.size..start + size);
                    start += size;
                }
                Err(fault) => {
                    found.fault = Some(fault);
                    break;
                }
            }
        }
        if start > 0 {
            // The packets keep the buffer; only the unfinished tail is copied.
            let tail = self.partial.split_off(start);
            found.batch.set_bytes(std::mem::replace(&mut self.partial, tail));
        }
        found
    }
}
