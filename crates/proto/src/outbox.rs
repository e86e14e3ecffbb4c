use std::collections::VecDeque;

use crate::config::PACKET_OVERHEAD;
use crate::outgoing::Outgoing;
use crate::{Result, error};

/// Accepted packets, in order, until the socket takes them.
#[derive(Debug)]
pub(crate) struct Outbox {
    packets: VecDeque<Outgoing>,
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
    pub(crate) fn push(&mut self, packet: Outgoing) -> Result<()> {
        if !self.is_empty() && self.bytes + charge(&packet) > self.limit {
            let (cmd, limit) = (&packet.cmd, self.limit);
            return Err(error!(QueueFull, "command {cmd} was not sent: maxOutbox is {limit} bytes").about(cmd));
        }
        self.bytes += charge(&packet);
        self.packets.push_back(packet);
        Ok(())
    }

    pub(crate) fn pop(&mut self) -> Option<Outgoing> {
        let packet = self.packets.pop_front()?;
        self.bytes -= charge(&packet);
        Some(packet)
    }

    /// Drops every packet, and returns how many there were.
    pub(crate) fn clear(&mut self) -> usize {
        self.bytes = 0;
        std::mem::take(&mut self.packets).len()
    }
}

fn charge(packet: &Outgoing) -> usize {
    packet.body.len() + PACKET_OVERHEAD
}
