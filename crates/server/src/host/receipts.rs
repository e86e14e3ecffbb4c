//! Backpressure: a player's messages fill their window until the host has handled them.

use std::collections::HashMap;

use super::events::PlayerKey;
use crate::session::Receipt;

#[derive(Default)]
pub(super) struct Receipts {
    /// Of the batch that the host is working on.
    taken: Vec<(PlayerKey, Receipt)>,
    /// Of the players whose packets wait behind a handler.
    paused: HashMap<PlayerKey, Vec<Receipt>>,
}

impl Receipts {
    pub(super) fn add(&mut self, receipts: Vec<(PlayerKey, Receipt)>) {
        self.taken.extend(receipts);
    }

    pub(super) fn pause(&mut self, player: PlayerKey) {
        self.paused.entry(player).or_default();
    }

    pub(super) fn resume(&mut self, player: PlayerKey) {
        self.paused.remove(&player);
    }

    /// The host has been through all that it took.
    pub(super) fn release(&mut self) {
        for (player, receipt) in self.taken.drain(..) {
            if let Some(kept) = self.paused.get_mut(&player) {
                kept.push(receipt);
            }
        }
    }
}
