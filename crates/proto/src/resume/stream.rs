use std::collections::VecDeque;

use super::frame::{Frame, FrameKind, unexpected};
use crate::Result;
use crate::config::PACKET_OVERHEAD;
use crate::format::Message;

/// How much may be received before it is acknowledged alone. Less than that waits for data or a pong to ride on.
const ACK_AFTER_BYTES: usize = 16 << 10;

/// One side's half of a session: what it has received, and what it has sent that the other may not have.
#[derive(Debug, Default)]
pub struct Stream {
    /// The numbered messages that are not acknowledged, oldest first.
    replay: VecDeque<Box<Numbered>>,
    replay_bytes: usize,
    /// How many messages came before `replay`, modulo 2³².
    acknowledged: u32,
    /// How many of `replay` have gone out on this socket, and on any.
    written: usize,
    ever_written: usize,
    received: u32,
    /// The bytes received since a frame last told the other side.
    owed_bytes: usize,
}

#[derive(Debug)]
struct Numbered {
    kind: FrameKind,
    payload: Vec<u8>,
    packets: usize,
}

impl Stream {
    /// A stream whose counts start at `count` in place of 0, for a test of their wrapping round.
    pub fn starting_at(count: u32) -> Self {
        Self { acknowledged: count, received: count, ..Self::default() }
    }

    /// The memory that unacknowledged messages are charged for.
    pub fn replay_bytes(&self) -> usize {
        self.replay_bytes
    }

    /// How many packets the unacknowledged messages hold.
    pub fn unacknowledged_packets(&self) -> usize {
        self.replay.iter().map(|message| message.packets).sum()
    }

    /// Numbers a message of `packets` packets, and keeps it until it is acknowledged.
    pub fn push(&mut self, message: Message, packets: usize) {
        let kind = if let Message::Text(_) = message { FrameKind::Text } else { FrameKind::Binary };
        let (Message::Binary(payload) | Message::Text(payload)) = message;
        self.replay_bytes += payload.len() + PACKET_OVERHEAD;
        self.replay.push_back(Box::new(Numbered { kind, payload, packets }));
    }

    /// Whether a numbered message has yet to go out on this socket.
    pub fn has_unwritten(&self) -> bool {
        self.written < self.replay.len()
    }

    /// The frame of the next such message.
    pub fn write_next(&mut self) -> Option<Vec<u8>> {
        let Numbered { kind, payload, .. } = &**self.replay.get(self.written)?;
        self.written += 1;
        self.ever_written = self.ever_written.max(self.written);
        self.owed_bytes = 0;
        Some(Frame::write(*kind, self.received, payload))
    }

    /// A frame that is not numbered.
    pub fn write_control(&mut self, kind: FrameKind, payload: &[u8]) -> Vec<u8> {
        self.owed_bytes = 0;
        Frame::write(kind, self.received, payload)
    }

    /// Whether enough has arrived that an acknowledgement must go alone.
    pub fn owes_ack(&self) -> bool {
        self.owed_bytes >= ACK_AFTER_BYTES
    }

    /// Moves to a new socket, on which the other side's first frame acknowledged `ack`. An error changes nothing.
    pub fn rewind(&mut self, ack: u32) -> Result<()> {
        self.acknowledge(ack, self.ever_written)?;
        self.written = 0;
        Ok(())
    }

    /// Takes a frame other than the first, and returns its message if it is a numbered one.
    pub fn receive(&mut self, Frame { kind, ack, payload }: Frame) -> Result<Option<Message>> {
        self.acknowledge(ack, self.written)?;
        let size = payload.len();
        let message = match kind {
            FrameKind::Binary => Message::Binary(payload),
            FrameKind::Text => Message::Text(payload),
            FrameKind::Ack | FrameKind::Ping | FrameKind::Pong => return Ok(None),
            FrameKind::Hello | FrameKind::Welcome => return Err(unexpected()),
        };
        self.received = self.received.wrapping_add(1);
        self.owed_bytes += size + PACKET_OVERHEAD;
        Ok(Some(message))
    }

    fn acknowledge(&mut self, ack: u32, sent: usize) -> Result<()> {
        // One that goes backwards wraps round to a count that is far too large.
        let count = ack.wrapping_sub(self.acknowledged) as usize;
        if count > sent {
            return Err(unexpected());
        }
        for _ in 0..count {
            self.replay_bytes -= self.replay.pop_front().map_or(0, |message| message.payload.len() + PACKET_OVERHEAD);
        }
        self.acknowledged = ack;
        self.written = self.written.saturating_sub(count);
        self.ever_written -= count;
        Ok(())
    }
}
