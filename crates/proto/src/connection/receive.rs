//! A packet's way from the socket to the inbox.

use std::sync::Arc;

use super::{Action, Connection, Direction, Phase, Stage};
use crate::format::{Deframed, Message};
use crate::packet::Batch;
use crate::{Packet, PacketParts, Result, State, error};

impl Connection {
    /// The socket delivered a message.
    pub fn handle_message(&mut self, message: Message) {
        self.newest_is_last_message = false;
        if self.state() == State::Closed {
            return;
        }
        let (Message::Binary(bytes) | Message::Text(bytes)) = &message;
        self.last_message_at = self.now;
        self.stats.received.count_message(bytes.len());
        let is_whole = self.session.as_ref().is_none_or(|session| session.stream.unfinished_bytes() == 0);
        match self.unwrap_frame(message) {
            Ok(Some(message)) => self.deframe(message, is_whole),
            Ok(None) => {}
            Err(error) => self.fail(error),
        }
        // A hidden tab's timers are throttled, but its messages are not.
        self.check_heartbeat();
    }

    /// `is_whole` unless the message was joined from the resume layer's pieces.
    fn deframe(&mut self, message: Message, is_whole: bool) {
        // A message that is dispatched at once never waits, however large it is.
        let must_wait = self.inbox.depth().packets > 0 || !self.is_flowing();
        let Phase::Linked(link) = &mut self.phase else { return };
        link.liveness.heard(self.now);

        let Deframed { batch, skipped, fault } = link.deframer.push(message);
        self.stats.received.packets += batch.len() as u64;
        (link.fault, link.must_wait) = (fault, must_wait);
        if self.config.transforms {
            link.untransformed = Some((batch, 0));
        } else {
            self.newest_is_last_message = is_whole && batch.is_message && !batch.is_empty();
            self.accept(batch);
        }
        if let Some(warning) = skipped {
            self.warn(warning);
        }
    }

    /// Answers an [`Action::Transform`]. An error ends the connection,
    /// since a cipher that has missed a packet cannot read the next.
    pub fn handle_transformed(&mut self, direction: Direction, result: Result<PacketParts>) {
        let Some(stage) = self.stage() else { return };
        let (format, is_closing) = (&self.config.format, matches!(stage, Stage::Closing(_)));
        let outcome = match direction {
            Direction::Incoming if is_closing => return,
            Direction::Incoming => result.map(|packet| Batch::of_parts(format, packet)).map(|batch| self.accept(batch)),
            Direction::Outgoing => {
                result.and_then(|packet| format.frame(&packet)).map(|framed| self.add_to_batch(framed))
            }
        };
        if let Err(error) = outcome {
            self.lose(usize::from(direction == Direction::Outgoing));
            self.fail(error);
        }
    }

    /// Goes on with the last message: its next packet for the transform, then what is wrong with it, if anything.
    pub(super) fn advance_receiving(&mut self) {
        let Phase::Linked(link) = &mut self.phase else { return };
        if let Some((batch, next)) = &mut link.untransformed
            && *next < batch.len()
        {
            self.actions.push(Action::Transform(Direction::Incoming, Box::new(batch.parts(*next))));
            *next += 1;
            return;
        }
        link.untransformed = None;
        let limit = self.config.max_inbox;
        if let Some(fault) = link.fault.take() {
            self.fail(fault);
        } else if std::mem::take(&mut link.must_wait) && self.inbox.is_over(limit) {
            self.fail(error!(InboxFull, "more than maxInbox, {} bytes, waited for the game", limit));
        }
    }

    fn accept(&mut self, mut batch: Box<Batch>) {
        self.note_heartbeat_answers(&batch);
        self.requests.match_replies(&self.config.format, &mut batch);
        let batch = Arc::new(*batch);
        for &(index, ticket) in &batch.replies {
            if let Some(request) = self.requests.find(Some(ticket)) {
                request.reply = Some(Packet::new(&batch, index));
            }
        }
        self.inbox.push_packets(batch);
    }
}
