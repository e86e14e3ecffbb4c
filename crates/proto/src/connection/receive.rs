//! A packet's way from the socket to the inbox.

use super::{Action, Connection, Direction, Phase};
use crate::format::{Deframed, Message};
use crate::packet::Batch;
use crate::{PacketParts, Result, error};

impl Connection {
    /// The socket delivered a message.
    pub fn handle_message(&mut self, message: Message) {
        self.newest_is_last_message = false;
        // A message that is dispatched at once never waits, however large it is.
        let must_wait = self.inbox.bytes() > 0 || self.is_held();
        let Phase::Open(link) = &mut self.phase else { return };
        let Deframed { batch, skipped, fault } = link.deframer.push(message);
        (link.fault, link.must_wait) = (fault, must_wait);
        self.warnings.extend(skipped);
        if self.config.transforms {
            link.untransformed = Some((batch, 0));
        } else {
            self.newest_is_last_message = batch.is_message && !batch.is_empty();
            self.accept(batch);
        }
    }

    /// Answers an [`Action::Transform`], or a failed [`Action::StartTransform`]. An error ends the connection,
    /// since a cipher that has missed a packet cannot read the next.
    pub fn handle_transformed(&mut self, direction: Direction, result: Result<PacketParts>) {
        let Phase::Open(_) = self.phase else { return };
        let format = &self.config.format;
        match (direction, result) {
            (Direction::Incoming, Ok(packet)) => self.accept(Batch::of_parts(format, packet)),
            (Direction::Outgoing, Ok(packet)) => match format.frame(&packet) {
                Ok(framed) => self.actions.push(Action::Transmit(format.message(framed))),
                Err(error) => self.fail(error),
            },
            (_, Err(error)) => self.fail(error),
        }
    }

    /// Goes on with the last message: its next packet for the transform, then what is wrong with it, if anything.
    pub(super) fn advance_receiving(&mut self) {
        let Phase::Open(link) = &mut self.phase else { return };
        if let Some((batch, next)) = &mut link.untransformed {
            if *next < batch.len() {
                self.actions.push(Action::Transform(Direction::Incoming, batch.parts(*next)));
                *next += 1;
                return;
            }
            link.untransformed = None;
        }
        let limit = self.config.max_inbox;
        if let Some(fault) = link.fault.take() {
            self.fail(fault);
        } else if std::mem::take(&mut link.must_wait) && self.inbox.bytes() > limit {
            self.fail(error!(InboxFull, "more than maxInbox, {limit} bytes, waited for the game"));
        }
    }

    fn accept(&mut self, mut batch: Batch) {
        self.requests.match_replies(&self.config.format, &mut batch);
        self.inbox.push_packets(batch);
    }
}
