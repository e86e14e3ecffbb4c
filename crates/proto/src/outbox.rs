use std::collections::VecDeque;

use crate::config::PACKET_OVERHEAD;
use crate::connection::Ticket;
use crate::{PacketParts, Result, error};

#[derive(Debug)]
pub(crate) struct Queued {
    /// Unless a transform must see it first, its body is already the whole framed packet.
    pub(crate) packet: PacketParts,
    pub(crate) request: Option<Ticket>,
}

/// Accepted packets, in order, until the socket takes them.
#[derive(Debug)]
pub(crate) struct Outbox {
    packets: VecDeque<Queued>,
    bytes: usize,
    limit: usize,
}

impl Outbox {
    pub(crate) fn new(limit: usize) -> Self {
        Self { packets: VecDeque::new(), bytes: 0, limit }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    /// An empty outbox takes any packet, so that no limit can shut out the largest one.
    pub(crate) fn push(&mut self, queued: Queued) -> Result<()> {
        if !self.is_empty() && self.bytes + charge(&queued) > self.limit {
            let (cmd, limit) = (&queued.packet.cmd, self.limit);
            return Err(error!(QueueFull, "command {cmd} was not sent: maxOutbox is {limit} bytes").about(cmd));
        }
        self.bytes += charge(&queued);
        self.packets.push_back(queued);
        Ok(())
    }

    pub(crate) fn pop(&mut self) -> Option<Queued> {
        let queued = self.packets.pop_front()?;
        self.bytes -= charge(&queued);
        Some(queued)
    }

    /// Removes a request's packet, if it is still here.
    pub(crate) fn withdraw(&mut self, ticket: Ticket) {
        // Once round the ring, since `VecDeque::remove` would add half a kilobyte to the download.
        for _ in 0..self.packets.len() {
            if let Some(kept) = self.pop().filter(|queued| queued.request != Some(ticket)) {
                self.bytes += charge(&kept);
                self.packets.push_back(kept);
            }
        }
    }

    /// Drops every packet, and returns how many there were.
    pub(crate) fn clear(&mut self) -> usize {
        self.bytes = 0;
        std::mem::take(&mut self.packets).len()
    }
}

fn charge(queued: &Queued) -> usize {
    queued.packet.body.len() + PACKET_OVERHEAD
}
