//! An attempt to connect: the address, the socket, then the login hook.

use super::{Action, Attempt, Connection, Link, Phase, Stage, Ticket};
use crate::config::{Millis, NEVER};
use crate::event::Event;
use crate::format::Deframer;
use crate::heartbeat::Liveness;
use crate::{Error, Result, State, error};

impl Connection {
    /// Starts connecting, or joins the attempts under way and cuts a wait between them short.
    /// `ticket` is settled exactly once.
    pub fn connect(&mut self, ticket: Ticket) {
        if self.destroyed {
            return self.actions.push(Action::Settle(ticket, Err(Self::destroyed())));
        }
        self.finish_closing();
        if self.state() == State::Closed {
            // Or else they, and the "close" behind them, would reach the game over the new connection.
            if self.inbox.depth().packets > 0 {
                let dropped = error!(Aborted, "connecting again dropped the last connection's waiting packets");
                self.walk_away(&dropped);
                self.warn(dropped);
            }
            self.dial();
        }
        self.handle_online();
        self.waiting.push(ticket);
        if self.state() == State::Open {
            self.settle_connect(None);
        }
    }

    /// Answers an [`Action::FindUrl`].
    pub fn handle_url(&mut self, attempt: Attempt, url: Result<String>) {
        if attempt == self.attempt && matches!(self.phase, Phase::Dialing { .. }) {
            match url {
                Ok(url) => self.actions.push(Action::OpenSocket(url)),
                Err(error) => self.handle_open_failure(error),
            }
        }
    }

    /// No socket could be made.
    ///
    /// The game hears of it from a timer, or else one that connects again on "close" would loop for ever.
    pub fn handle_open_failure(&mut self, error: Error) {
        if let Phase::Dialing { deadline, failure } = &mut self.phase {
            (*deadline, *failure) = (self.now, Some(error));
        }
    }

    /// The socket opened.
    pub fn handle_open(&mut self) {
        match self.phase {
            Phase::Dialing { .. } if self.config.resume => self.say_hello(),
            _ => self.start_link(),
        }
    }

    pub(super) fn start_link(&mut self) {
        let Phase::Dialing { deadline, .. } = self.phase else { return };
        self.phase = Phase::Linked(Box::new(Link {
            stage: Stage::LoggingIn { deadline },
            opened_at: NEVER,
            deframer: Deframer::new(self.config.format.clone()),
            untransformed: None,
            fault: None,
            must_wait: false,
            batch: Vec::new(),
            batch_packets: 0,
            retry_at: NEVER,
            liveness: Liveness::default(),
        }));
        self.actions.push(Action::LogIn(self.attempt));
    }

    /// Answers an [`Action::LogIn`].
    pub fn handle_login(&mut self, attempt: Attempt, outcome: Result<()>) {
        if attempt == self.attempt && matches!(self.stage(), Some(Stage::LoggingIn { .. })) {
            match outcome {
                Ok(()) => self.opened(),
                Err(error) => self.fail(error),
            }
        }
    }

    pub(super) fn opened(&mut self) {
        let now = self.now;
        let Some(link) = self.link() else { return };
        (link.stage, link.opened_at, link.liveness) = (Stage::Open, now, Liveness::new(now));
        self.stats.reconnects += u64::from(self.retries.is_some());
        self.retries.get_or_insert(0);
        self.settle_connect(None);
        self.inbox.push_event(Event::Open);
    }

    /// The network is back, so a wait between attempts ends.
    pub fn handle_online(&mut self) {
        if let Phase::Backoff { .. } = self.phase {
            self.dial();
        }
    }

    fn dial(&mut self) {
        self.attempt += 1;
        self.phase = Phase::Dialing { deadline: self.now + self.config.connect_timeout, failure: None };
        self.actions.push(Action::FindUrl(self.attempt));
    }

    pub(super) fn opening_deadline(&self) -> Millis {
        match (&self.phase, self.stage()) {
            (Phase::Backoff { until: deadline } | Phase::Dialing { deadline, .. }, _)
            | (_, Some(Stage::LoggingIn { deadline })) => *deadline,
            _ => NEVER,
        }
    }

    pub(super) fn time_out_opening(&mut self) {
        if self.now < self.opening_deadline() {
            return;
        }
        let failure = match &mut self.phase {
            Phase::Backoff { .. } => return self.dial(),
            Phase::Dialing { failure, .. } => failure.take(),
            _ => None,
        };
        let millis = self.config.connect_timeout as usize;
        self.fail(failure.unwrap_or_else(|| error!(ConnectTimeout, "no connection after {} ms", millis)));
    }

    pub(super) fn settle_connect(&mut self, error: Option<&Error>) {
        while let Some(ticket) = super::pop_front(&mut self.waiting) {
            self.actions.push(Action::Settle(ticket, error.cloned().map_or(Ok(()), Err)));
        }
    }
}
