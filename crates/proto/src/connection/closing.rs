//! The end of a socket, and what follows it: another attempt, or the end of the connection.

use super::{Action, Connection, Phase, Signal, Stage};
use crate::close_codes::{self, ABNORMAL, NORMAL};
use crate::config::NEVER;
use crate::event::Event;
use crate::requests::{Progress, Request};
use crate::resume::WILL_RESUME;
use crate::{Close, Error, ErrorCode, Reconnecting, Result, State, error};

impl Connection {
    /// The game's own close. What it sent leaves first; packets that it has not seen yet are dropped.
    pub fn close(&mut self, code: Option<u16>, reason: &str) -> Result<()> {
        let code = code.unwrap_or(NORMAL);
        close_codes::check_own_close(code, reason)?;
        self.walk_away(&error!(Aborted, "the game closed the client"));
        self.start_closing(Close::new(code, reason, None));
        Ok(())
    }

    /// Closes for good, and tells the game nothing more.
    pub fn destroy(&mut self) {
        self.destroyed = true;
        self.walk_away(&Self::destroyed());
        self.start_closing(Close::new(NORMAL, "", None));
    }

    /// Whether [`destroy`](Self::destroy) has been called.
    pub fn is_destroyed(&self) -> bool {
        self.destroyed
    }

    /// The error for using a destroyed client.
    pub fn destroyed() -> Error {
        error!(Destroyed, "the client is destroyed")
    }

    /// The page is being left, and this may be the last code that runs in it.
    pub fn handle_page_leaving(&mut self) {
        self.flush();
        if self.config.says_goodbye && self.state() == State::Open {
            // The page may come back, but after a goodbye the server is done with this socket.
            self.start_closing(Close::new(NORMAL, "", Some(error!(ConnectionLost, "the page was left"))));
        }
    }

    /// The socket closed; with no code, it failed.
    pub fn handle_close(&mut self, code: Option<u16>, reason: &str) {
        let code = code.unwrap_or(ABNORMAL);
        self.finish_closing();
        let error = match &self.phase {
            Phase::Closed | Phase::Backoff { .. } => return,
            // Only a server that resumes can refuse with a code before the connection counts as open.
            Phase::Dialing { .. } => close_codes::close_error(code, reason)
                .filter(|_| code != ABNORMAL && self.session.is_some())
                .or_else(|| Some(error!(ConnectFailed, "the server is unreachable, or refused to connect"))),
            Phase::Linked(link) => close_codes::close_error(code, reason).or_else(|| match link.stage {
                Stage::LoggingIn { .. } => Some(error!(ConnectFailed, "the server closed during onConnect")),
                _ if link.deframer.is_mid_packet() => Some(error!(ConnectionLost, "the server closed inside a packet")),
                _ => None,
            }),
        };
        self.drop_socket(Close::new(code, reason, error));
    }

    /// The socket threw at an [`Action::Transmit`].
    pub fn handle_transmit_failure(&mut self) {
        self.stats.sent.packets -= self.transmitting as u64;
        self.lose(self.transmitting);
        self.handle_close(None, "");
    }

    pub(super) fn lose(&mut self, packets: usize) {
        self.lost += packets;
        self.stats.drops += packets as u64;
    }

    /// Answers an [`Action::AskToReconnect`]. `random` is from 0 to 1.
    pub fn handle_verdict(&mut self, cause: Box<Close>, reconnect: bool, random: f64) {
        // The game may have closed the client while it was being asked.
        let (Phase::Backoff { until }, Some(attempt), Some(backoff)) =
            (&mut self.phase, self.retries, self.config.reconnect)
        else {
            return;
        };
        if !reconnect {
            // The game has judged this cause, so it is not turned into a failed resume, after which games connect anew.
            self.retries = None;
            return self.end(cause);
        }
        let backoff = self.session.as_ref().map_or(backoff, |session| session.within_grace(backoff));
        let delay_millis = if std::mem::take(&mut self.skip_backoff) { 0.0 } else { backoff.delay(attempt, random) };
        *until = self.now + delay_millis;
        self.inbox.push_event(Event::Reconnecting(Box::new(Reconnecting { attempt, delay_millis, cause: *cause })));
    }

    /// Drops the socket for a cause found on this side.
    pub(super) fn fail(&mut self, error: Error) {
        self.drop_socket(Close::new(ABNORMAL, "", Some(error)));
    }

    /// The game wants nothing more of this connection: not what arrived, and not what it waited for.
    pub(super) fn walk_away(&mut self, cause: &Error) {
        self.retries = None;
        self.discard_received();
        self.settle_connect(Some(cause));
        self.abandon_requests(&|_| true, cause);
    }

    fn start_closing(&mut self, close: Box<Close>) {
        let Some(link) = self.link() else { return self.drop_socket(close) };
        match link.stage {
            Stage::LoggingIn { .. } => self.drop_socket(close),
            Stage::Open => {
                (link.stage, link.untransformed) = (Stage::Closing(close), None);
                self.flush();
                if self.config.says_goodbye {
                    self.actions.push(Action::Compose(Signal::Goodbye));
                }
            }
            Stage::Closing(_) => {}
        }
    }

    pub(super) fn finish_closing(&mut self) {
        if let Some(Stage::Closing(close)) = self.stage() {
            self.drop_socket(close.clone());
        }
    }

    fn drop_socket(&mut self, close: Box<Close>) {
        let is_silent = close.error.as_ref().is_some_and(|error| error.code() == ErrorCode::HeartbeatTimeout);
        let alive_until = if is_silent { self.last_message_at } else { self.now };
        let (open_for, was_closing, batched) = match &self.phase {
            Phase::Closed => return,
            Phase::Linked(link) => {
                (alive_until - link.opened_at, matches!(link.stage, Stage::Closing(_)), link.batch_packets)
            }
            _ => (-1.0, false, 0),
        };
        // A session ends with a goodbye from either side, and a fresh one must not pass for it.
        let session_is_over = self.session.is_some() && (was_closing || close.error.is_none());
        let may_pass = may_pass(close.error.as_ref()) && !session_is_over && !self.inbox.is_over(self.config.max_inbox);
        let mut next_attempt = None;
        if let (Some(retries), Some(backoff), true) = (&mut self.retries, &self.config.reconnect, may_pass) {
            *retries = if open_for >= backoff.stable_after { 1 } else { *retries + 1 };
            next_attempt = Some(*retries).filter(|attempt| *attempt <= backoff.attempts);
        }

        let (mut code, mut reason) = (close.code, close.reason.as_str());
        if close_codes::check_own_close(code, reason).is_err() {
            (code, reason) = (NORMAL, "");
        }
        let ended = std::mem::replace(&mut self.phase, Phase::Backoff { until: NEVER });
        match &mut self.session {
            Some(session) if next_attempt.is_some() => {
                session.park(ended, self.now);
                code = WILL_RESUME;
            }
            session => {
                // The game may have chosen this code, which would make the server keep the seat.
                if code == WILL_RESUME && self.config.resume {
                    code = NORMAL;
                }
                session.take_if(|session| was_closing && !session.stream.has_unwritten());
                self.lose(batched);
            }
        }
        self.actions.push(Action::CloseSocket { code, reason: reason.to_owned() });
        self.stats.round_trip_millis = None;

        let Some(attempt) = next_attempt else { return self.end(close) };
        if self.session.is_none() {
            // Requests that have not left can wait for the next socket, like any packet.
            self.reject_requests(
                &|request| request.progress == Progress::Sent || request.expects.link.is_some(),
                &close,
            );
        }
        self.actions.push(Action::AskToReconnect(close, attempt));
    }

    fn end(&mut self, mut close: Box<Close>) {
        // The attempts ran out on a session that was worth another.
        let was_resumable = self.session.is_some() && self.retries.is_some();
        if let Some(cause) = close.error.take_if(|cause| was_resumable && may_pass(Some(cause))) {
            close.error = Some(error!(ResumeFailed, "no further attempt was made after {}", cause));
        }
        (self.phase, self.retries, self.skip_backoff) = (Phase::Closed, None, false);
        self.settle_connect(Some(&lost(&close, close.error.clone())));
        self.reject_requests(&|_| true, &close);
        let unsent = self.outbox.remove(&|queued| !queued.is_marked());
        self.lose(unsent);
        self.stats.drops += self.outbox.remove(&|_| true) as u64;
        close.unsent =
            std::mem::take(&mut self.lost) + self.session.take().map_or(0, |session| session.packets_in_doubt());
        self.inbox.push_event(Event::Close(close));
    }

    /// Ends what belonged to the link. Replies that arrived before the end still reach their requests.
    fn reject_requests(&mut self, chosen: &dyn Fn(&Request) -> bool, close: &Close) {
        self.abandon_requests(&|request| request.progress != Progress::Answered && chosen(request), &lost(close, None));
        self.stats.drops += self.express.remove(&|_| true) as u64;
        self.requests.forget(&|request| request.progress == Progress::Abandoned);
    }
}

/// `error`, or else a `CONNECTION_LOST` that says why.
fn lost(close: &Close, error: Option<Error>) -> Error {
    let why = close.error.as_ref().map_or("the server closed the connection", Error::message);
    error.unwrap_or_else(|| error!(ConnectionLost, "{}", why))
}

/// Whether another socket could fare better. A wrong format, a refusal or a kick would only happen again.
fn may_pass(error: Option<&Error>) -> bool {
    use ErrorCode::*;
    error.is_none_or(|error| {
        matches!(
            error.code(),
            ConnectTimeout
                | ConnectFailed
                | ConnectionLost
                | ClosedByServer
                | HeartbeatTimeout
                | TooSlow
                | RoomFailed
                | ServerFull
                | IdleTimeout
                | ShuttingDown
                | UpstreamFailed
        )
    })
}
