use std::collections::VecDeque;

use super::frame::{Frame, FrameKind, unexpected};
use crate::config::PACKET_OVERHEAD;
use crate::framing::Message;
use crate::{Result, error};

/// How much may be received before it is acknowledged alone. Less than that waits for data or a pong to ride on.
const ACK_AFTER_BYTES: usize = 16 << 10;

/// The same for a side with messages of its own under way, whose next is likely to follow soon. A browser pays as much
/// for an acknowledgement as for data.
const SENDERS_ACK_AFTER_BYTES: usize = 256 << 10;

/// What any link is trusted to carry within the silence. Only a whole frame is a sign of life, so a longer message
/// leaves in pieces, unless the link has just proved faster.
const PIECE_BYTES: usize = 8 << 10;

/// How much of the replay buffer's capacity outlasts a burst.
const KEPT_SLOTS: usize = 16;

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
    /// How much of the next message has gone out in pieces on this socket.
    written_bytes: usize,
    /// The bytes that were both numbered and acknowledged since the last ping, and how many of `replay` are older.
    proven_bytes: usize,
    before_ping: usize,
    received: u32,
    /// The start of the message that is arriving.
    pieces: Vec<u8>,
    /// The bytes received since a frame last told the other side.
    owed_bytes: usize,
}

#[derive(Debug)]
struct Numbered {
    kind: FrameKind,
    payload: Vec<u8>,
    packets: usize,
}

/// All of a [`Stream`] that another process needs to continue it. Its messages are binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedStream {
    /// How many messages it has received, modulo 2³².
    pub received: u32,
    /// How many of its own the other side has acknowledged, likewise.
    pub acknowledged: u32,
    /// Those that follow them.
    pub unacknowledged: Vec<Vec<u8>>,
}

impl From<Stream> for SavedStream {
    fn from(Stream { received, acknowledged, replay, .. }: Stream) -> Self {
        Self { received, acknowledged, unacknowledged: replay.into_iter().map(|message| message.payload).collect() }
    }
}

impl From<SavedStream> for Stream {
    fn from(SavedStream { received, acknowledged, unacknowledged }: SavedStream) -> Self {
        let mut stream = Self { received, acknowledged, ever_written: unacknowledged.len(), ..Self::default() };
        unacknowledged.into_iter().for_each(|message| stream.push(Message::Binary(message), 0));
        stream
    }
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

    /// The next frame of such a message.
    pub fn write_next(&mut self) -> Option<Vec<u8>> {
        let Numbered { kind, payload, .. } = &**self.replay.get(self.written)?;
        let (rest, most) = (&payload[self.written_bytes..], PIECE_BYTES + self.proven_bytes);
        self.owed_bytes = 0;
        if rest.len() > most {
            self.written_bytes += most;
            return Some(Frame::write(FrameKind::Piece, self.received, &rest[..most]));
        }
        (self.written, self.written_bytes) = (self.written + 1, 0);
        self.ever_written = self.ever_written.max(self.written);
        Some(Frame::write(*kind, self.received, rest))
    }

    /// A frame that is not numbered.
    pub fn write_control(&mut self, kind: FrameKind, payload: &[u8]) -> Vec<u8> {
        if matches!(kind, FrameKind::Ping | FrameKind::Hello | FrameKind::Join | FrameKind::Welcome) {
            (self.proven_bytes, self.before_ping) = (0, self.replay.len());
        }
        self.owed_bytes = 0;
        Frame::write(kind, self.received, payload)
    }

    /// The bytes that its buffers take, with the allocator's share.
    pub(super) fn memory(&self) -> usize {
        self.replay_bytes + self.replay.len() * 2 * size_of::<Numbered>() + self.pieces.capacity()
    }

    /// The size of the message that is arriving in pieces, so far.
    pub(crate) fn unfinished_bytes(&self) -> usize {
        self.pieces.len()
    }

    /// How many pieces of the smallest size would go ahead of the end of the oldest unacknowledged message.
    pub(crate) fn pieces_before_ack(&self) -> usize {
        self.replay.front().map_or(0, |message| message.payload.len() / PIECE_BYTES)
    }

    /// Frees the start of a message whose socket is gone.
    pub(super) fn drop_pieces(&mut self) {
        self.pieces = Vec::new();
    }

    /// Whether enough has arrived that an acknowledgement must go alone.
    pub(crate) fn owes_ack(&self) -> bool {
        self.owed_bytes >= if self.replay.is_empty() { ACK_AFTER_BYTES } else { SENDERS_ACK_AFTER_BYTES }
    }

    /// Moves to a new socket, on which the other side's first frame acknowledged `ack`. An error changes nothing.
    pub fn rewind(&mut self, ack: u32) -> Result<()> {
        self.acknowledge(ack, self.ever_written)?;
        (self.written, self.written_bytes) = (0, 0);
        self.drop_pieces();
        Ok(())
    }

    /// Takes a frame other than the first, and returns the message that it ends, which may have up to `limit` bytes.
    pub fn receive(&mut self, Frame { kind, ack, payload }: Frame, limit: usize) -> Result<Option<Message>> {
        self.receive_ack(ack)?;
        match kind {
            FrameKind::Binary | FrameKind::Text | FrameKind::Piece => self.assemble(kind, payload, limit),
            FrameKind::Ack | FrameKind::Ping | FrameKind::Pong => Ok(None),
            FrameKind::Hello | FrameKind::Join | FrameKind::Welcome => Err(unexpected()),
        }
    }

    /// Takes the acknowledgement of such a frame alone.
    pub(super) fn receive_ack(&mut self, ack: u32) -> Result<()> {
        self.acknowledge(ack, self.written)
    }

    /// Takes the payload of a binary, text or piece frame alone.
    pub(super) fn assemble(&mut self, kind: FrameKind, mut payload: Vec<u8>, limit: usize) -> Result<Option<Message>> {
        let size = self.pieces.len() + payload.len();
        if size > limit {
            return Err(error!(PacketTooLarge, "a message has more than {} bytes", limit));
        }
        if kind == FrameKind::Piece || !self.pieces.is_empty() {
            self.pieces.extend_from_slice(&payload);
            if kind == FrameKind::Piece {
                return Ok(None);
            }
            payload = std::mem::take(&mut self.pieces);
        }
        self.received = self.received.wrapping_add(1);
        self.owed_bytes += size + PACKET_OVERHEAD;
        Ok(Some(if kind == FrameKind::Text { Message::Text(payload) } else { Message::Binary(payload) }))
    }

    fn acknowledge(&mut self, ack: u32, sent: usize) -> Result<()> {
        // One that goes backwards wraps round to a count that is far too large.
        let count = ack.wrapping_sub(self.acknowledged) as usize;
        if count > sent {
            return Err(unexpected());
        }
        for _ in 0..count {
            let size = self.replay.pop_front().map_or(0, |message| message.payload.len());
            self.replay_bytes -= size + PACKET_OVERHEAD;
            match &mut self.before_ping {
                0 => self.proven_bytes = (self.proven_bytes + size).min(1 << 30),
                older => *older -= 1,
            }
        }
        if self.replay.is_empty() {
            self.replay.shrink_to(KEPT_SLOTS);
        }
        self.acknowledged = ack;
        self.written = self.written.saturating_sub(count);
        self.ever_written -= count;
        Ok(())
    }
}
