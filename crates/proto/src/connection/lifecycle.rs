//! Opening and closing.

use super::{Action, Connection, Link, Phase, Ticket};
use crate::close_codes::{self, ABNORMAL, NORMAL};
use crate::config::Millis;
use crate::event::Event;
use crate::format::Deframer;
use crate::inbox::Inbox;
use crate::{Close, Error, Result, error};

impl Connection {
    /// Starts connecting, or joins the attempt under way. `ticket` is settled exactly once.
    pub fn connect(&mut self, now: Millis, ticket: Ticket) {
        match &mut self.phase {
            Phase::Closed => {
                // Or else they, and the "close" behind them, would reach the game over the new connection.
                if self.inbox.bytes() > 0 {
                    let dropped = error!(Aborted, "connecting again dropped the last connection's waiting packets");
                    self.walk_away(&dropped);
                    self.warn(dropped);
                }
                let deadline = now + self.config.connect_timeout;
                self.phase = Phase::Connecting { deadline, failure: None, waiting: vec![ticket] };
                self.actions.push(Action::OpenSocket);
            }
            Phase::Connecting { waiting, .. } => waiting.push(ticket),
            Phase::Open(_) => self.actions.push(Action::Settle(ticket, Ok(()))),
            Phase::Destroyed => self.actions.push(Action::Settle(ticket, Err(Self::destroyed()))),
        }
    }

    /// The game's own close. Packets that it has not seen yet are dropped.
    pub fn close(&mut self, code: Option<u16>, reason: &str) -> Result<()> {
        let code = code.unwrap_or(NORMAL);
        close_codes::check_own_close(code, reason)?;
        self.walk_away(&error!(Aborted, "the game closed the client"));
        self.end(code, reason, None);
        Ok(())
    }

    /// Closes for good, and tells the game nothing more.
    pub fn destroy(&mut self) {
        self.walk_away(&Self::destroyed());
        self.end(NORMAL, "", None);
        self.inbox = Inbox::default();
        self.phase = Phase::Destroyed;
    }

    /// Whether [`destroy`](Self::destroy) has been called.
    pub fn is_destroyed(&self) -> bool {
        matches!(self.phase, Phase::Destroyed)
    }

    /// The error for using a destroyed client.
    pub fn destroyed() -> Error {
        error!(Destroyed, "the client is destroyed")
    }

    /// The socket opened.
    pub fn handle_open(&mut self) {
        if let Phase::Connecting { .. } = self.phase {
            self.settle_connect(Ok(()));
            let deframer = Deframer::new(self.config.format.clone());
            self.phase = Phase::Open(Box::new(Link { deframer, untransformed: None, fault: None, must_wait: false }));
            if self.config.transforms {
                self.actions.push(Action::StartTransform);
            }
            self.inbox.push_event(Event::Open);
        }
    }

    /// No socket could be made.
    ///
    /// The game hears of it from a timer, or else one that connects again on "close" would loop for ever.
    pub fn handle_open_failure(&mut self, now: Millis, cause: &str) {
        if let Phase::Connecting { deadline, failure, .. } = &mut self.phase {
            *deadline = now;
            *failure = Some(error!(ConnectFailed, "could not connect: {cause}"));
        }
    }

    /// The socket closed; with no code, it failed.
    pub fn handle_close(&mut self, code: Option<u16>, reason: &str) {
        let code = code.unwrap_or(ABNORMAL);
        let error = match &self.phase {
            Phase::Closed | Phase::Destroyed => return,
            Phase::Connecting { .. } => Some(error!(ConnectFailed, "the server is unreachable, or refused to connect")),
            Phase::Open(link) => close_codes::close_error(code, reason).or_else(|| {
                link.deframer
                    .is_mid_packet()
                    .then(|| error!(ConnectionLost, "the server closed in the middle of a packet"))
            }),
        };
        self.end(code, reason, error);
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn deadline(&self) -> Option<Millis> {
        let connect = if let Phase::Connecting { deadline, .. } = self.phase { deadline } else { Millis::INFINITY };
        Some(connect.min(self.request_deadline())).filter(|deadline| deadline.is_finite())
    }

    /// Does what is due at `now`. Calling early does no harm.
    pub fn handle_timeout(&mut self, now: Millis) {
        if let Phase::Connecting { deadline, failure, .. } = &mut self.phase
            && now >= *deadline
        {
            let millis = self.config.connect_timeout as usize;
            let error = failure.take().unwrap_or_else(|| error!(ConnectTimeout, "no connection after {millis} ms"));
            self.fail(error);
        }
        self.time_out_requests(now);
    }

    /// Ends the connection for a cause found on this side.
    pub(super) fn fail(&mut self, error: Error) {
        self.end(ABNORMAL, "", Some(error));
    }

    fn end(&mut self, code: u16, reason: &str, error: Option<Error>) {
        if let Phase::Closed | Phase::Destroyed = self.phase {
            return;
        }
        if let Some(error) = &error {
            self.settle_connect(Err(error.clone()));
        }
        self.phase = Phase::Closed;
        let own_code = if close_codes::check_own_close(code, reason).is_ok() { (code, reason) } else { (NORMAL, "") };
        self.actions.push(Action::CloseSocket { code: own_code.0, reason: own_code.1.to_owned() });
        let unsent = self.outbox.clear();
        self.reject_unanswered(&match &error {
            Some(error) => error!(ConnectionLost, "the connection ended: {error}"),
            None => error!(ConnectionLost, "the server closed the connection"),
        });
        self.inbox.push_event(Event::Close(Close { code, reason: reason.to_owned(), error, unsent }));
    }

    /// The game wants nothing more of this connection: not what arrived, and not what it waited for.
    fn walk_away(&mut self, cause: &Error) {
        self.discard_received();
        self.settle_connect(Err(cause.clone()));
        self.abandon_requests(&|_| true, cause);
    }

    fn settle_connect(&mut self, result: Result<()>) {
        if let Phase::Connecting { waiting, .. } = &mut self.phase {
            for ticket in std::mem::take(waiting) {
                self.actions.push(Action::Settle(ticket, result.clone()));
            }
        }
    }
}
