//! A packet's way from the socket to the inbox.

use std::sync::Arc;

use super::{Direction, Driver, Game, SocketEvent};
use crate::batch::Batch;
use crate::framing::{Message, Trouble};
use crate::{Error, error, memory};

impl<G: Game> Driver<G> {
    /// Takes an event of the socket, and does all that follows from it.
    pub fn report(&self, event: SocketEvent) {
        if !matches!(event, SocketEvent::Message(_)) || !self.connection().is_timeless() {
            self.look_at_clock();
        }
        self.router().forget_last_message();
        if self.is_busy.replace(true) {
            return self.socket_events.borrow_mut().push_back(event);
        }
        self.look_at_page();
        self.handle_socket_event(event, true);
        self.is_busy.set(false);
        self.drive();
    }

    /// The buffer of a message that is done with, or else an empty one.
    pub fn spare_buffer(&self) -> Vec<u8> {
        self.router().spare_batch().as_mut().and_then(Arc::get_mut).map(Batch::take_buffer).unwrap_or_default()
    }

    /// `is_newest` unless the event has waited behind others.
    pub(super) fn handle_socket_event(&self, event: SocketEvent, is_newest: bool) {
        match event {
            SocketEvent::Open(protocol) => self.connection().handle_open(protocol.as_deref()),
            SocketEvent::Message(message) => {
                let unwrapped = self.connection().handle_message(message);
                if let Some((message, is_whole)) = unwrapped {
                    self.receive(message, is_newest && is_whole);
                }
                // A hidden tab's timers are throttled, but its messages are not.
                self.connection().check_heartbeat();
            }
            SocketEvent::Unreadable => {
                self.queue_warning(error!(BadMessage, "skipped a message that is neither bytes nor text"));
            }
            SocketEvent::OutOfMemory => self.connection().fail(error!(InboxFull, "memory is short for a message")),
            SocketEvent::Close(code, reason) => {
                let deframer = self.deframer.take();
                self.connection().handle_close(code, &reason, deframer.as_ref().is_some_and(|it| it.is_mid_packet()));
                self.deframer.set(deframer);
            }
        }
    }

    fn receive(&self, message: Message, is_last_message: bool) {
        let Some(mut deframer) = self.deframer.take() else { return };
        let mut router = self.router();
        // A message that is dispatched at once never waits, however large it is.
        let must_wait = router.depth().packets > 0 || !router.is_flowing();
        let spare = router.spare_batch().take().filter(|batch| Arc::strong_count(batch) == 1);
        drop(router);
        let mut batch = spare.unwrap_or_else(|| Arc::new(Batch::new(self.format())));
        let Some(room) = Arc::get_mut(&mut batch) else { return };
        let Trouble { skipped, mut fault } = deframer.push_into(message, room);
        self.deframer.set(Some(deframer));
        if let Some(warning) = skipped {
            self.queue_warning(warning);
        }
        if self.connection().config().transforms {
            fault = self.transform(room).or(fault);
        }

        let (mut connection, mut router) = (self.connection(), self.router());
        if !connection.is_receiving() {
            return;
        }
        connection.handle_packets(&mut batch);
        router.push_packets(batch, is_last_message);
        let (waiting, limit) = (router.charge(), connection.config().max_inbox);
        if let Some(fault) = fault {
            connection.fail(fault);
        } else if must_wait && waiting > limit {
            connection.fail(error!(InboxFull, "more than maxInbox, {limit} bytes, waited for the game"));
        } else if must_wait && !memory::allows(waiting) {
            connection.fail(error!(InboxFull, "memory is short, with {waiting} bytes waiting for the game"));
        }
    }

    /// Replaces the packets by what the transform makes of them, up to its first error. That ends the connection,
    /// since a cipher that has missed a packet cannot read the next.
    fn transform(&self, batch: &mut Batch) -> Option<Error> {
        let original = std::mem::replace(batch, Batch::new(self.format()));
        for index in (0..original.len()).take_while(|_| self.connection().is_receiving()) {
            match self.game.transform(Direction::Incoming, original.parts(index)) {
                Ok(packet) => batch.push_parts(packet),
                Err(error) => return Some(error),
            }
        }
        None
    }
}
