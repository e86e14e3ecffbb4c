//! An attempt to connect: the address, the socket, then the login hook.

use super::{Connection, Output, Phase, Session, Stage};
use crate::client::heartbeat::Liveness;
use crate::client::{Attempt, Event, Ticket};
use crate::config::{Millis, NEVER};
use crate::resume::SUBPROTOCOL;
use crate::{Error, Frames, Result, State, error};

impl Connection {
    /// Starts connecting, or joins the attempts under way and cuts a wait between them short.
    /// `ticket` is settled exactly once.
    pub(crate) fn connect(&mut self, ticket: Ticket) {
        if self.is_destroyed {
            return self.emit(Output::Settle(ticket, Err(Error::destroyed())));
        }
        self.finish_closing();
        if matches!(self.phase, Phase::Closed | Phase::Backoff { .. }) {
            self.dial();
        }
        self.waiting.push(ticket);
        if self.state() == State::Open {
            self.settle_connect(None);
        }
    }

    /// Answers an [`Output::FindUrl`].
    pub(crate) fn handle_url(&mut self, attempt: Attempt, url: Result<String>) {
        if attempt == self.attempt && matches!(self.phase, Phase::Dialing { .. }) {
            match url {
                Ok(url) => {
                    self.address = without_secrets(&url);
                    self.emit(Output::OpenSocket(url));
                }
                Err(error) => self.handle_open_failure(error),
            }
        }
    }

    /// No socket could be made.
    ///
    /// The game hears of it from a timer, or else one that connects again on "close" would loop for ever.
    pub(crate) fn handle_open_failure(&mut self, error: Error) {
        if let Phase::Dialing { deadline, failure } = &mut self.phase {
            (*deadline, *failure) = (self.now, Some(error));
        }
    }

    /// The socket opened, with this subprotocol if it can tell.
    pub(crate) fn handle_open(&mut self, protocol: Option<&str>) {
        let Phase::Dialing { .. } = self.phase else { return };
        if !self.config.resume {
            self.start_session();
        } else if protocol.is_none_or(|protocol| protocol == SUBPROTOCOL) {
            self.say_hello();
        } else {
            self.fail(error!(ConnectFailed, "{} is no tickwire server or gateway, which resume needs", self.address));
        }
    }

    pub(super) fn start_session(&mut self) {
        let Phase::Dialing { deadline, .. } = self.phase else { return };
        self.phase = Phase::Connected(Box::new(Session {
            attempt: self.attempt,
            stage: Stage::LoggingIn { deadline },
            opened_at: NEVER,
            batch: Vec::new(),
            batch_frames: Frames::Binary,
            batch_packets: 0,
            retry_at: NEVER,
            liveness: Liveness::default(),
        }));
        self.emit(Output::StartSession(self.attempt));
    }

    /// Answers an [`Output::StartSession`].
    pub(crate) fn handle_login(&mut self, attempt: Attempt, outcome: Result<()>) {
        let now = self.now;
        let Some(session) = self.session().filter(|session| session.attempt == attempt) else { return };
        match (&session.stage, outcome) {
            (Stage::LoggingIn { .. }, Ok(())) => {
                session.liveness = Liveness::new(now);
                self.opened();
            }
            (Stage::LoggingIn { .. }, Err(error)) => self.fail(error),
            _ => {}
        }
    }

    pub(super) fn opened(&mut self) {
        let now = self.now;
        let Some(session) = self.session() else { return };
        (session.stage, session.opened_at) = (Stage::Open, now);
        self.stats.reconnects += u64::from(self.retries.is_some());
        self.retries.get_or_insert(0);
        self.settle_connect(None);
        self.emit(Output::Event(Event::Open));
    }

    /// The network is back, so a wait between attempts ends.
    pub(crate) fn handle_online(&mut self) {
        if let Phase::Backoff { .. } = self.phase {
            self.dial();
        }
    }

    fn dial(&mut self) {
        if self.page_is_away {
            self.phase = Phase::Backoff { until: NEVER };
            return;
        }
        self.attempt += 1;
        self.phase = Phase::Dialing { deadline: self.now + self.config.connect_timeout, failure: None };
        self.emit(Output::FindUrl(self.attempt));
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
        let (address, millis) = (&self.address, self.config.connect_timeout as usize);
        let to = if address.is_empty() { "" } else { " to " };
        self.fail(failure.unwrap_or_else(|| error!(ConnectTimeout, "no connection{to}{address} after {millis} ms")));
    }

    pub(super) fn settle_connect(&mut self, error: Option<&Error>) {
        for ticket in std::mem::take(&mut self.waiting) {
            self.emit(Output::Settle(ticket, error.cloned().map_or(Ok(()), Err)));
        }
    }
}

/// An address without its query and its password, for an error to name.
fn without_secrets(url: &str) -> String {
    let start = origin_of(url).bytes().rposition(|byte| byte == b'@').map_or(0, |at| at + 1);
    let end = url.bytes().position(|byte| byte == b'?').unwrap_or(url.len());
    url.get(start..end).unwrap_or_default().to_owned()
}

/// An address up to its path or its query.
pub fn origin_of(url: &str) -> &str {
    let mut slashes = 0;
    let end = url.bytes().position(|byte| {
        slashes += u8::from(byte == b'/');
        slashes == 3 || byte == b'?'
    });
    end.and_then(|end| url.get(..end)).unwrap_or(url)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_loses_its_password_and_its_query_alone() {
        assert_eq!(super::without_secrets("ws://ada:s@cret@host/a@b?ticket=c@d"), "host/a@b");
        assert_eq!(super::without_secrets("ws://host/a@b"), "ws://host/a@b");
    }
}
