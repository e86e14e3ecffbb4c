use std::collections::VecDeque;

use crate::framing::Message;
use crate::resume::FrameKind;

/// More than a client holds after an outage: 8 MiB unacknowledged, and 2 MiB in its default outbox. So its
/// acknowledgements never get stuck behind its data.
const READ_AHEAD_BYTES: usize = 12 << 20;

/// A payload's slot in a queue that may be half empty, and the allocator's share.
const ENTRY_BYTES: usize = 96;

/// The memory that a queued message takes.
pub fn message_cost(message: &Message) -> usize {
    let (Message::Binary(payload) | Message::Text(payload)) = message;
    payload.capacity() + ENTRY_BYTES
}

/// What was read from a socket ahead of the backend.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    payloads: VecDeque<(FrameKind, Vec<u8>)>,
    memory: usize,
}

impl Backlog {
    pub(super) fn push(&mut self, kind: FrameKind, payload: Vec<u8>) {
        self.memory += payload.capacity() + ENTRY_BYTES;
        self.payloads.push_back((kind, payload));
    }

    pub(super) fn pop(&mut self) -> Option<(FrameKind, Vec<u8>)> {
        let (kind, payload) = self.payloads.pop_front()?;
        self.memory -= payload.capacity() + ENTRY_BYTES;
        if self.payloads.len() < self.payloads.capacity() / 4 {
            self.payloads.shrink_to(4.max(self.payloads.len() * 2));
        }
        Some((kind, payload))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.payloads.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.memory >= READ_AHEAD_BYTES
    }

    pub(super) fn memory(&self) -> usize {
        self.memory
    }
}
