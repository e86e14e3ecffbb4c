//! Does what the connection asks for, and feeds it the socket's events in between.

use super::{Direction, Driver, Game, Platform};
use crate::client::connection::Output;
use crate::framing::{Deframer, Message};
use crate::{PacketParts, Result};

impl<G: Game> Driver<G> {
    pub(super) fn carry_out_outputs(&self) {
        while let Some(output) = self.next_output() {
            self.carry_out(output);
        }
    }

    fn next_output(&self) -> Option<Output> {
        loop {
            if let Some(output) = self.connection().poll_output() {
                return Some(output);
            }
            let Some(event) = self.socket_events.borrow_mut().pop_front() else { break };
            self.handle_socket_event(event, false);
        }
        if !self.connection().wants_transmit() {
            return None;
        }
        let status = self.platform.socket_status()?;
        self.connection().poll_transmit(status)
    }

    fn carry_out(&self, output: Output) {
        match output {
            Output::FindUrl(attempt) => G::find_url(self, attempt),
            Output::OpenSocket(url) => {
                if let Err(error) = self.platform.open_socket(&url) {
                    self.connection().handle_open_failure(error);
                }
            }
            Output::StartSession(attempt) => {
                self.deframer.set(Some(Box::new(Deframer::new(self.format()))));
                G::start_session(self, attempt);
            }
            Output::EndSession => {
                self.deframer.set(None);
                self.game.end_session();
            }
            Output::CloseSocket(code, reason) => {
                self.platform.close_socket(code, &reason);
                self.socket_events.take();
            }
            Output::AskToReconnect(cause, attempt) => {
                // Each attempt adds an event, so a game that never pumps must not go on for ever.
                let has_room = self.router().charge() <= self.connection().config().max_inbox;
                let (reconnect, random) =
                    (has_room && self.game.should_reconnect(&cause, attempt), self.platform.random());
                self.connection().handle_verdict(cause, reconnect, random);
            }
            Output::Transmit(message) => {
                if !self.platform.send(&message) {
                    self.connection().handle_transmit_failure();
                }
            }
            Output::Compose(signal) => {
                if let Some(packet) = G::compose(self, signal) {
                    self.connection().handle_signal(signal, packet.borrowed());
                }
            }
            Output::Transform(packet) => {
                let framed = self.transform_and_frame(*packet);
                self.connection().handle_framed(framed);
            }
            Output::Encipher(packet) => {
                let enciphered = self.format().encipher(packet);
                self.connection().handle_framed(enciphered);
            }
            Output::Settle(ticket, result) => self.game.settle(ticket, result.map(|()| None)),
            Output::Event(event) => self.router().push_event(event),
            Output::Warn(warning) => self.queue_warning(warning),
        }
    }

    fn transform_and_frame(&self, packet: PacketParts) -> Result<Message> {
        let (packet, mut bytes) = (self.game.transform(Direction::Outgoing, packet)?, Vec::new());
        self.format().encode(packet.borrowed(), &mut bytes).map(|frames| Message::new(frames, bytes))
    }
}
