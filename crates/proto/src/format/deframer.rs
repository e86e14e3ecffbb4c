use super::header::{Header, Slot};
use super::{Format, Message};
use crate::packet::{Batch, Span};
use crate::{Cmd, Error, Result, error};

/// Cuts a stream of messages into packets. One message may hold several packets, or part of one.
#[derive(Debug)]
pub struct Deframer {
    format: Format,
    /// The start of a packet whose end has not arrived.
    partial: Vec<u8>,
    /// How many packets the last message had, as a guess at the room that the next one needs.
    last_count: usize,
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
        Self { format, partial: Vec::new(), last_count: 0 }
    }

    /// Whether the stream so far ends inside a packet.
    pub fn is_mid_packet(&self) -> bool {
        !self.partial.is_empty()
    }

    /// Takes the next message.
    pub fn push(&mut self, message: Message) -> Deframed {
        let Message::Binary(bytes) = message else {
            let skipped = Some(error!(BadMessage, "skipped a text message: the format is binary"));
            return Deframed { batch: Batch::new(self.format.clone(), 0), skipped, fault: None };
        };
        let mut batch = Batch::new(self.format.clone(), self.last_count.min(bytes.len()));
        batch.is_message = self.partial.is_empty();
        if batch.is_message {
            self.partial = bytes;
        } else {
            self.partial.extend_from_slice(&bytes);
        }

        let (header, max_packet) = (&self.format.0.receive, self.format.0.max_packet);
        let mut taken = 0;
        let fault = match header.length {
            Some(length) => split_by_length(header, length, max_packet, &self.partial, &mut taken, &mut batch),
            None => take_whole(header, max_packet, &self.partial, &mut taken, &mut batch),
        };
        if taken > 0 {
            // The packets keep the buffer; only the unfinished tail is copied.
            let tail = self.partial[taken..].to_vec();
            self.partial.truncate(taken);
            batch.set_bytes(std::mem::replace(&mut self.partial, tail));
        }
        self.last_count = batch.len();
        Deframed { batch, skipped: None, fault: fault.err() }
    }
}

fn split_by_length(
    header: &Header,
    length: Slot,
    max_packet: usize,
    bytes: &[u8],
    taken: &mut usize,
    batch: &mut Batch,
) -> Result<()> {
    if header.is_short && max_packet >= usize::from(u16::MAX) {
        *taken = split_short(bytes, batch.spans_mut());
    }
    while let Some(head) = bytes.get(*taken..*taken + header.size) {
        let declared = length.read(head);
        if declared < header.counted as i64 || declared > max_packet as i64 {
            return Err(header.length_error(declared, head, max_packet));
        }
        let body_start = *taken + header.size;
        let body_size = declared as usize - header.counted;
        if body_size > bytes.len() - body_start {
            break;
        }
        *taken = body_start + body_size;
        push(header, head, body_start, *taken, batch);
    }
    Ok(())
}

/// A shortcut through the whole, valid packets of the default header; the general loop does the rest.
#[inline(never)]
fn split_short(bytes: &[u8], spans: &mut Vec<Span>) -> usize {
    let mut taken = 0;
    while let Some(&[a, b, c, d]) = bytes.get(taken..taken + 4) {
        let end = taken + usize::from(u16::from_be_bytes([a, b]));
        if end < taken + 4 || end > bytes.len() {
            break;
        }
        spans.push(Span { key: u16::from_be_bytes([c, d]).into(), start: taken as u32 + 4, end: end as u32 });
        taken = end;
    }
    taken
}

fn take_whole(header: &Header, max_packet: usize, bytes: &[u8], taken: &mut usize, batch: &mut Batch) -> Result<()> {
    let size = bytes.len();
    if size > max_packet {
        return Err(error!(PacketTooLarge, "a message of {size} bytes is over maxPacket {max_packet}"));
    }
    if size < header.size {
        return Err(error!(BadLength, "a message of {size} bytes is shorter than the header"));
    }
    *taken = size;
    push(header, bytes, header.size, size, batch);
    Ok(())
}

fn push(header: &Header, head: &[u8], body_start: usize, body_end: usize, batch: &mut Batch) {
    batch.push(Cmd::from(header.cmd.map_or(0, |slot| slot.read(head))), body_start..body_end);
    for field in &header.fields {
        batch.push_field(field.slot.read(head));
    }
}
