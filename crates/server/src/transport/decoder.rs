//! Gives tungstenite whole messages only. Reading for itself, it would reserve a frame's length on its header, keep
//! its largest buffer for good, and queue a pong for every ping.

use std::{
    io::{self, Cursor, Read, Write},
    mem,
};

use tungstenite::{
    Error, Message,
    error::CapacityError,
    protocol::{
        Role, WebSocketConfig, WebSocketContext,
        frame::{FrameHeader, coding::OpCode},
    },
};

/// What the headers of one message's fragments may add up to.
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Holds what a client has sent until it is a message.
#[derive(Default)]
pub(super) struct Decoder {
    input: Vec<u8>,
    /// How much of `input` is done with.
    start: usize,
    /// The frames of a fragmented message so far, and the size of their payloads.
    fragments: Vec<u8>,
    fragmented_size: usize,
}

impl Decoder {
    pub(super) fn extend(&mut self, bytes: &[u8]) {
        self.input.extend_from_slice(bytes);
    }

    /// The next message, if all of it has arrived. One of over `limit` bytes fails on its header.
    pub(super) fn decode(&mut self, limit: usize) -> Result<Option<Message>, Error> {
        loop {
            let mut unread = Cursor::new(&self.input[self.start..]);
            let Some((header, size)) = FrameHeader::parse(&mut unread)? else { break };
            let (header_size, size) = (unread.position() as usize, usize::try_from(size).unwrap_or(usize::MAX));
            let is_data = matches!(header.opcode, OpCode::Data(_));
            self.check_size(size, is_data, limit)?;
            let Some(frame) = unread.into_inner().get(..header_size.saturating_add(size)) else { break };
            self.start += frame.len();
            if !is_data || (header.is_final && self.fragments.is_empty()) {
                return read_message(frame, header_size).map(Some);
            }
            self.fragments.extend_from_slice(frame);
            self.fragmented_size += size;
            if header.is_final {
                self.fragmented_size = 0;
                return read_message(&mem::take(&mut self.fragments), 0).map(Some);
            }
        }
        if self.start > 0 {
            self.input = self.take_unread();
        }
        Ok(None)
    }

    /// What has arrived behind the last message.
    pub(super) fn take_unread(&mut self) -> Vec<u8> {
        mem::take(&mut self.input)[mem::take(&mut self.start)..].to_vec()
    }

    pub(super) fn memory(&self) -> usize {
        self.input.capacity() + self.fragments.capacity()
    }

    fn check_size(&self, frame_size: usize, is_data: bool, limit: usize) -> Result<(), Error> {
        // A control frame has up to 125 bytes, however small the limit. The library refuses a longer one.
        let (size, max_size) = if is_data {
            (frame_size.saturating_add(self.fragmented_size), limit)
        } else {
            (frame_size, limit.max(125))
        };
        if size > max_size || self.fragments.len() - self.fragmented_size > MAX_HEADER_BYTES {
            return Err(CapacityError::MessageTooLong { size, max_size }.into());
        }
        Ok(())
    }
}

/// Checks and unmasks the frames of one message. Given a header alone first, the library needs no second buffer.
fn read_message(frames: &[u8], header_size: usize) -> Result<Message, Error> {
    let config = WebSocketConfig::default().read_buffer_size(frames.len()).max_message_size(None).max_frame_size(None);
    let (header, rest) = frames.split_at(header_size);
    WebSocketContext::new(Role::Server, Some(config)).read(&mut ReadOnly(header.chain(rest)))
}

/// Drops what the library writes by itself.
struct ReadOnly<R>(R);

impl<R: Read> Read for ReadOnly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R> Write for ReadOnly<R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A frame with a mask of zeros.
    fn frame(first_byte: u8, payload: &[u8]) -> Vec<u8> {
        [&[first_byte, 0x80 | payload.len() as u8, 0, 0, 0, 0][..], payload].concat()
    }

    fn decode(stream: &[u8], cut: usize, limit: usize) -> Result<Vec<Message>, Error> {
        let (mut decoder, mut messages) = (Decoder::default(), Vec::new());
        for bytes in stream.chunks(cut) {
            decoder.extend(bytes);
            while let Some(message) = decoder.decode(limit)? {
                messages.push(message);
            }
        }
        assert_eq!(decoder.memory(), 0);
        Ok(messages)
    }

    #[test]
    fn joins_fragments_around_a_ping_however_the_stream_is_cut() {
        let stream = [frame(0x01, b"\xc3"), frame(0x89, b"ping"), frame(0x80, b"\xa9"), frame(0x82, b"")].concat();
        for cut in 1..=stream.len() {
            let expected = [Message::Ping("ping".into()), Message::text("é"), Message::binary("")];
            assert_eq!(decode(&stream, cut, 2).unwrap(), expected);
            assert!(matches!(decode(&stream, cut, 1), Err(Error::Capacity(_))));
        }
    }

    #[test]
    fn empty_fragments_do_not_pile_up() {
        let stream = [frame(0x02, b""), frame(0x00, b"").repeat(20_000)].concat();
        assert!(matches!(decode(&stream, 1000, 1 << 20), Err(Error::Capacity(_))));
    }

    #[test]
    fn a_header_reserves_nothing() {
        let mut decoder = Decoder::default();
        decoder.extend(&[0x82, 0xFF, 0, 0, 0, 0, 0, 0x80, 0, 0, 0, 0, 0, 0, 1]);
        assert!(decoder.decode(8 << 20).unwrap().is_none() && decoder.memory() < 100);
    }
}
