//! The end of a socket, and what follows it: another attempt, or the end of the connection.

use super::{Connection, Output, Phase, Signal, Stage};
use crate::client::Event;
use crate::client::requests::{Progress, Request};
use crate::close_codes::{self, ABNORMAL, NORMAL};
use crate::config::NEVER;
use crate::resume::WILL_RESUME;
use crate::{Close, Error, ErrorCode, Reconnecting, Result, error};

impl Connection {
    /// The game's own close. What it sent leaves first.
    pub(crate) fn close(&mut self, code: Option<u16>, reason: &str) -> Result<()> {
        let code = code.unwrap_or(NORMAL);
        close_codes::check_own_close(code, reason)?;
        self.give_up(&error!(Aborted, "the game closed the client"));
        self.start_closing(Close::new(code, reason, None));
        Ok(())
    }

    /// Closes for good.
    pub(crate) fn destroy(&mut self) {
        self.is_destroyed = true;
        self.give_up(&Error::destroyed());
        self.start_closing(Close::new(NORMAL, "", None));
    }

    pub(crate) fn is_destroyed(&self) -> bool {
        self.is_destroyed
    }

    /// The page is being left, and this may be the last code that runs in it.
    ///
    /// A browser that caches the page keeps its socket open, and with it the player's seat. So it is closed here.
    pub(crate) fn handle_page_left(&mut self) {
        self.page_is_away = true;
        let code = if self.resume.is_some() { ErrorCode::ResumeFailed } else { ErrorCode::ConnectionLost };
        if matches!(self.phase, Phase::Dialing { .. } | Phase::Connected(_)) {
            self.start_closing(Close::new(NORMAL, "", Some(Error::new(code, "the page was left"))));
        }
    }

    /// Whether the page was left, and the client may yet be used when it is back.
    pub(crate) fn waits_for_page(&self) -> bool {
        self.page_is_away && !self.is_destroyed
    }

    /// The page came back from the back/forward cache.
    pub(crate) fn handle_page_restored(&mut self) {
        self.page_is_away = false;
        self.handle_online();
    }

    /// The socket closed; with no code, it failed. `is_mid_packet` if the stream ends inside a packet.
    pub(crate) fn handle_close(&mut self, code: Option<u16>, reason: &str, is_mid_packet: bool) {
        let code = code.unwrap_or(ABNORMAL);
        self.finish_closing();
        let error = match &self.phase {
            Phase::Closed | Phase::Backoff { .. } => return,
            // Only a server that resumes can refuse with a code before the connection counts as open.
            Phase::Dialing { .. } => close_codes::close_error(code, reason)
                .filter(|_| code != ABNORMAL && self.resume.is_some())
                .or_else(|| Some(error!(ConnectFailed, "{} is unreachable, or refused to connect", self.address))),
            Phase::Connected(session) => close_codes::close_error(code, reason).or_else(|| match session.stage {
                Stage::LoggingIn { .. } => Some(error!(ConnectFailed, "the server closed during onConnect")),
                _ if is_mid_packet => Some(error!(ConnectionLost, "the server closed inside a packet")),
                _ => None,
            }),
        };
        self.drop_socket(Close::new(code, reason, error));
    }

    /// The socket threw at an [`Output::Transmit`].
    pub(crate) fn handle_transmit_failure(&mut self) {
        self.stats.sent.packets -= self.transmitting as u64;
        self.lose(self.transmitting);
        self.handle_close(None, "", false);
    }

    pub(super) fn lose(&mut self, packets: usize) {
        self.lost += packets;
        self.stats.drops += packets as u64;
    }

    /// Answers an [`Output::AskToReconnect`]. `random` is from 0 to 1.
    pub(crate) fn handle_verdict(&mut self, cause: Box<Close>, reconnect: bool, random: f64) {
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
        let backoff = self.resume.as_ref().map_or(backoff, |resume| resume.within_grace(backoff));
        let delay_millis = backoff.delay(attempt, random);
        *until = self.now + delay_millis;
        self.emit(Output::Event(Event::Reconnecting(Box::new(Reconnecting { attempt, delay_millis, cause: *cause }))));
    }

    /// Drops the socket for a cause found on this side.
    pub(crate) fn fail(&mut self, error: Error) {
        // A codec has passed on the server's own words.
        let reason = if error.code() == ErrorCode::Kicked { error.message() } else { "" };
        self.drop_socket(Close::new(ABNORMAL, reason, Some(error.clone())));
    }

    /// The game no longer wants what it waited for.
    pub(crate) fn give_up(&mut self, cause: &Error) {
        self.retries = None;
        self.settle_connect(Some(cause));
        self.abandon_requests(&|_| true, cause);
    }

    fn start_closing(&mut self, close: Box<Close>) {
        match self.session().map(|session| &mut session.stage) {
            Some(stage @ Stage::Open) => {
                *stage = Stage::Closing(close);
                self.flush();
                if self.config.says_goodbye {
                    self.emit(Output::Compose(Signal::Goodbye));
                }
            }
            Some(Stage::Closing(_)) => {}
            Some(Stage::LoggingIn { .. }) | None => self.drop_socket(close),
        }
    }

    pub(crate) fn finish_closing(&mut self) {
        if let Some(Stage::Closing(close)) = self.stage() {
            self.drop_socket(close.clone());
        }
    }

    fn drop_socket(&mut self, close: Box<Close>) {
        let is_silent = close.error.as_ref().is_some_and(|error| error.code() == ErrorCode::HeartbeatTimeout);
        let alive_until = if is_silent { self.last_message_at } else { self.now };
        let (open_for, was_closing, batched) = match &self.phase {
            Phase::Closed => return,
            Phase::Connected(session) => {
                (alive_until - session.opened_at, matches!(session.stage, Stage::Closing(_)), session.batch_packets)
            }
            _ => (-1.0, false, 0),
        };
        // A session that resumes ends with a goodbye from either side, and a fresh one must not pass for it.
        let said_goodbye = self.resume.is_some() && (was_closing || close.error.is_none());
        let starts_over = self.rejoins && is_resume_failure(&close);
        let mut next_attempt = None;
        if let (Some(retries), Some(backoff)) = (&mut self.retries, &self.config.reconnect)
            && (starts_over || (may_pass(close.error.as_ref()) && !said_goodbye))
        {
            *retries = if open_for >= backoff.stable_after { 1 } else { *retries + 1 };
            next_attempt = Some(*retries).filter(|attempt| *attempt <= backoff.attempts);
        }

        let (mut code, mut reason) = (close.code, close.reason.as_str());
        // The game may have chosen the code with which a server keeps the seat.
        if close_codes::check_own_close(code, reason).is_err() || (code == WILL_RESUME && self.config.resume) {
            (code, reason) = (NORMAL, if code == WILL_RESUME { reason } else { "" });
        }
        let ended = std::mem::replace(&mut self.phase, Phase::Backoff { until: NEVER });
        match (&mut self.resume, ended) {
            (Some(resume), ended) if next_attempt.is_some() && !starts_over => {
                if let Phase::Connected(session) = ended {
                    resume.park(session, self.now);
                }
                code = WILL_RESUME;
            }
            (resume, ended) => {
                resume.take_if(|resume| was_closing && !resume.stream.has_unwritten());
                self.lose(batched);
                if let Phase::Connected(_) = ended {
                    self.end_session();
                }
            }
        }
        self.emit(Output::CloseSocket(code, reason.to_owned()));
        self.stats.round_trip_millis = None;

        let Some(attempt) = next_attempt else { return self.end(close) };
        if starts_over {
            self.forget_session(&close);
        } else if self.resume.is_none() {
            // Requests that have not left can wait for the next socket, like any packet.
            let is_lost = |request: &Request| request.progress == Progress::Sent || request.expects.link.is_some();
            self.reject_requests(&is_lost, &close);
        }
        self.emit(Output::AskToReconnect(close, attempt));
    }

    fn end_session(&mut self) {
        self.format = self.config.format.for_session();
        self.emit(Output::EndSession);
    }

    fn end(&mut self, mut close: Box<Close>) {
        // The attempts ran out on a session that was worth another.
        let was_resumable = self.resume.is_some() && self.retries.is_some();
        if let Some(cause) = close.error.take_if(|cause| was_resumable && may_pass(Some(cause))) {
            close.error = Some(error!(ResumeFailed, "no further attempt was made after {cause}"));
        }
        (self.phase, self.retries) = (Phase::Closed, None);
        self.settle_connect(Some(&close.error.clone().unwrap_or_else(|| lost(&close))));
        self.forget_session(&close);
        close.unsent = std::mem::take(&mut self.lost);
        self.emit(Output::Event(Event::Close(close)));
    }

    /// Drops all that was meant for the session, which the next must not get.
    fn forget_session(&mut self, close: &Close) {
        if self.parked_since().is_some() {
            self.end_session();
        }
        self.reject_requests(&|_| true, close);
        let unsent = self.outbox.remove(&|queued| !queued.is_marked);
        self.lose(unsent);
        self.stats.drops += self.outbox.remove(&|_| true) as u64;
        self.outbox.tidy();
        self.lost += self.resume.take().map_or(0, |it| it.packets_in_doubt());
    }

    /// Ends what belonged to the session. Replies that arrived before the end still reach their requests.
    fn reject_requests(&mut self, chosen: &dyn Fn(&Request) -> bool, close: &Close) {
        let cause = if self.rejoins && is_resume_failure(close) {
            error!(OutcomeUnknown, "the session was lost, and the room may or may not have handled it")
        } else {
            lost(close)
        };
        self.abandon_requests(&|request| request.progress != Progress::Answered && chosen(request), &cause);
        self.stats.drops += self.express.remove(&|_| true) as u64;
        self.requests.forget(&Request::is_settled);
    }
}

fn is_resume_failure(close: &Close) -> bool {
    close.error.as_ref().is_some_and(|error| error.code() == ErrorCode::ResumeFailed)
}

/// A `CONNECTION_LOST` that says why.
fn lost(close: &Close) -> Error {
    Error::new(
        ErrorCode::ConnectionLost,
        close.error.as_ref().map_or("the server closed the connection", Error::message),
    )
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
