//! Does what the connection asks for, and feeds it the socket's events in between.

use tickwire_proto::error;
use tickwire_proto::internal::{Action, Connection, pop_front};
use wasm_bindgen::JsValue;

use super::socket::{self, Socket, SocketEvent};
use super::{Driver, Game};

impl<G: Game> Driver<G> {
    pub(super) fn perform_actions(&self) {
        let mut socket = self.socket.take();
        while let Some(action) = self.next_action(socket.as_deref()) {
            match action {
                Action::FindUrl(attempt) => G::find_url(self, attempt),
                Action::OpenSocket(url) => socket = self.open_socket(&url),
                Action::LogIn(attempt) => match self.game.start_transform() {
                    Ok(()) => G::log_in(self, attempt),
                    failure => self.with(|connection| connection.handle_login(attempt, failure)),
                },
                Action::CloseSocket { code, reason } => {
                    if let Some(socket) = socket.take() {
                        socket.close(code, &reason);
                    }
                    self.socket_events.take();
                }
                Action::AskToReconnect(cause, attempt) => {
                    let (reconnect, random) = (self.game.should_reconnect(&cause, attempt), js_sys::Math::random());
                    self.with(|connection| connection.handle_verdict(cause, reconnect, random));
                }
                Action::Transmit(message) => {
                    if socket.as_ref().is_some_and(|socket| socket.send(&message).is_err()) {
                        self.with(|connection| connection.handle_transmit_failure());
                    }
                }
                Action::Compose(signal) => {
                    if let Some(packet) = G::compose(self, signal) {
                        self.with(|connection| connection.handle_signal(signal, packet));
                    }
                }
                Action::Settle(ticket, result) => self.game.settle(ticket, result.map(|()| None)),
                Action::Transform(direction, packet) => {
                    let result = self.game.transform(direction, *packet);
                    self.with(|connection| connection.handle_transformed(direction, result));
                }
            }
        }
        self.socket.set(socket);
    }

    fn next_action(&self, socket: Option<&Socket>) -> Option<Action> {
        loop {
            if let Some(action) = self.with(Connection::poll_action) {
                return Some(action);
            }
            let Some(event) = pop_front(&mut self.socket_events.borrow_mut()) else { break };
            self.with(|connection| self.handle_socket_event(connection, event));
        }
        let status = socket.filter(|_| self.with(|connection| connection.wants_transmit()))?.status();
        self.with(|connection| connection.poll_transmit(status))
    }

    fn handle_socket_event(&self, connection: &mut Connection, event: SocketEvent) {
        match event {
            SocketEvent::Open => connection.handle_open(),
            SocketEvent::Message(message, buffer) => {
                self.last_message.set(buffer);
                connection.handle_message(message);
            }
            SocketEvent::Unreadable => {
                connection.warn(error!(BadMessage, "skipped a message that is neither bytes nor text"));
            }
            SocketEvent::Close(code, reason) => connection.handle_close(code, &reason),
        }
    }

    fn open_socket(&self, url: &str) -> Option<Box<Socket>> {
        let listeners = [
            self.listener(|driver, _| driver.report(SocketEvent::Open)),
            self.listener(|driver, event| driver.report(socket::read_message(event))),
            self.listener(|driver, event| driver.report(socket::read_close(&event))),
            // An error is always the end, and Node 22 sends no close after it.
            self.listener(|driver, _| driver.report(socket::read_close(&JsValue::NULL))),
        ];
        let opened = Socket::open(url, &self.endpoint.protocols, self.endpoint.factory.as_ref(), listeners);
        let socket = opened.map_err(|error| self.with(|connection| connection.handle_open_failure(error))).ok()?;
        if socket.is_open() {
            self.report(SocketEvent::Open);
        }
        Some(socket)
    }

    fn report(&self, event: SocketEvent) {
        if !matches!(event, SocketEvent::Message(..)) || !self.with(|connection| connection.is_timeless()) {
            self.look_at_clock();
        }
        self.look_at_page();
        self.socket_events.borrow_mut().push(event);
        self.drive();
        self.last_message.set(None);
    }
}
