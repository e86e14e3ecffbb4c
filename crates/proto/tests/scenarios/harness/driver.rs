//! Does what the connection asks for, in the order that the browser's driver does.

use tickwire_proto::internal::{Action, Connection, Event, Message, Run, Signal, SocketStatus, Step, Ticket};
use tickwire_proto::{Close, Error, ErrorCode, PacketParts, Result};

use super::{BEAT, GOODBYE, Game, Harness, Socket};

impl Harness {
    pub(super) fn update<T>(&mut self, change: impl FnOnce(&mut Connection) -> T) -> T {
        self.connection.set_time(self.now);
        let result = change(&mut self.connection);
        while let Some(action) = self.next_action() {
            self.perform(action);
        }
        while let Some(warning) = self.connection.poll_warning() {
            self.warnings.push(warning.code());
        }
        self.pump(if self.connection.dispatches_by_itself() { usize::MAX } else { 0 });
        result
    }

    fn next_action(&mut self) -> Option<Action> {
        self.connection.poll_action().or_else(|| {
            let status = SocketStatus { closing: self.socket_closing, buffered: self.stalled.unwrap_or(0) };
            (self.has_socket && self.connection.wants_transmit()).then(|| self.connection.poll_transmit(status))?
        })
    }

    fn perform(&mut self, action: Action) {
        self.hooks.logins += usize::from(matches!(action, Action::LogIn(_)));
        match action {
            Action::FindUrl(attempt) => {
                self.hooks.attempt = attempt;
                if !self.hooks.slow_url {
                    self.connection.handle_url(attempt, Ok("ws://game.invalid".into()));
                }
            }
            Action::OpenSocket(_) => {
                assert!(!self.has_socket, "a second socket was opened beside the first");
                (self.has_socket, self.socket_closing, self.stalled) = (true, false, None);
                self.socket.push(Socket::Opened);
            }
            Action::LogIn(attempt) => match self.make_transform.as_ref().map(|make| make()).transpose() {
                Ok(transform) => {
                    self.transform = transform;
                    if !self.hooks.slow_login {
                        self.connection.handle_login(attempt, Ok(()));
                    }
                }
                Err(error) => self.connection.handle_login(attempt, Err(error)),
            },
            Action::CloseSocket { code, reason } => {
                if std::mem::take(&mut self.has_socket) {
                    self.socket.push(Socket::Closed(code, reason));
                }
            }
            Action::AskToReconnect(cause, attempt) => {
                self.hooks.asked.push((code_of(&cause), attempt));
                self.connection.handle_verdict(cause, !self.hooks.refuses_to_reconnect, self.hooks.random);
            }
            Action::Transmit(message) => self.transmit(message),
            Action::Compose(signal) => {
                let cmd = if signal == Signal::Heartbeat { BEAT } else { GOODBYE };
                self.connection.handle_signal(signal, PacketParts::new(cmd, Vec::new()));
            }
            Action::Transform(direction, mut packet) => {
                let result = self.transform.as_mut().expect("a started transform")(direction, &mut packet);
                self.connection.handle_transformed(direction, result.map(|()| *packet));
            }
            Action::Settle(ticket, result) => self.settle(ticket, result),
        }
    }

    fn transmit(&mut self, message: Message) {
        assert!(self.has_socket && !self.socket_closing, "a message went to a socket that would drop it");
        let (Message::Binary(bytes) | Message::Text(bytes)) = &message;
        self.stalled = self.stalled.map(|buffered| buffered + bytes.len());
        self.socket.push(match message {
            Message::Binary(bytes) => Socket::Sent(bytes),
            Message::Text(text) => Socket::SentText(text.try_into().unwrap()),
        });
    }

    fn settle(&mut self, ticket: Ticket, result: Result<()>) {
        assert_eq!(self.outcomes.insert(ticket, result), None, "ticket {ticket} was settled twice");
    }

    /// Dispatches up to `max_packets`, and returns how many that was.
    pub(crate) fn pump(&mut self, max_packets: usize) -> usize {
        if std::mem::replace(&mut self.dispatching, true) {
            return 0;
        }
        let (first, mut count) = (self.connection.dispatched(), 0);
        while let Some(step) = self.connection.poll_step(max_packets - count) {
            self.take_step(step);
            count = self.connection.dispatched() - first;
        }
        self.dispatching = false;
        count
    }

    fn take_step(&mut self, step: Step) {
        match step {
            Step::Run(run) => self.deliver(run),
            Step::Reply(ticket, reply) => {
                let result = reply.map(|packet| self.game.push(Game::Reply(ticket, packet.body().to_vec())));
                self.settle(ticket, result);
            }
            Step::Tap(..) | Step::Event(Event::Pong(_)) => panic!("nothing here taps or asks for the time"),
            Step::Unhandled(packet) => self.game.push(Game::Unhandled(packet.cmd().clone())),
            Step::Skip => {}
            Step::Event(Event::Open) => self.game.push(Game::Open),
            Step::Event(Event::Reconnecting(next)) => {
                self.game.push(Game::Reconnecting(next.attempt, next.delay_millis, code_of(&next.cause)));
            }
            Step::Event(Event::Close(close)) => {
                self.game.push(Game::Close(code_of(&close)));
                self.unsent += close.unsent;
                self.last_close = Some(*close);
            }
        }
    }

    fn deliver(&mut self, run: Run) {
        let mut last = run.calls[0][1];
        for &[id, index, start, end] in &run.calls {
            if index != last && self.connection.is_run_stale() {
                break;
            }
            last = index;
            let body = &run.batch.bytes()[start as usize..end as usize];
            assert_eq!(run.batch.reader(index as usize).read_rest(), body, "Rust and JavaScript get one body");
            if run.in_last_message {
                assert!(self.last_message.get(start as usize..end as usize) == Some(body), "it is not in place");
            }
            self.game.push(Game::Called(id, body.to_vec()));
            if let Some(reaction) = self.reactions.remove(&id) {
                reaction(self);
            }
        }
        self.connection.finish_run(run, last as usize);
    }
}

fn code_of(close: &Close) -> Option<ErrorCode> {
    close.error.as_ref().map(Error::code)
}
