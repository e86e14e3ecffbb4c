//! A packet's way from the socket to the inbox.

use super::{Connection, Phase};
use crate::error;
use crate::format::{Deframed, Message};

impl Connection {
    /// The socket delivered a message.
    pub fn handle_message(&mut self, message: Message) {
        self.newest_is_last_message = false;
        let Phase::Open { deframer } = &mut self.phase else { return };
        let Deframed { batch, skipped, fault } = deframer.push(message);
        if let Some(warning) = skipped {
            self.warn(warning);
        }
        // A message that is dispatched at once never waits, however large it is.
        let must_wait = self.inbox.bytes() > 0 || self.is_held();
        self.newest_is_last_message = batch.is_message && !batch.is_empty();
        self.inbox.push_packets(batch);

        let limit = self.config.max_inbox;
        if let Some(fault) = fault {
            self.fail(fault);
        } else if must_wait && self.inbox.bytes() > limit {
            self.fail(error!(InboxFull, "more than maxInbox, {limit} bytes, waited for the game"));
        }
    }
}
