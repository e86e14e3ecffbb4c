use std::mem;

use super::backlog::Backlog;
use super::protocol::{Config, Ending, Input, Protocol, Status, Transmit};
use crate::config::Millis;
use crate::framing::Message;
use crate::resume::FrameKind;
use crate::{Error, ErrorCode, Result};

const PINGS_PER_IDLE_TIMEOUT: Millis = 3.0;

/// A session that lasts as long as its socket.
#[derive(Debug)]
pub struct Plain {
    config: Config,
    stage: Stage,
    backlog: Backlog,
    outgoing: Option<Message>,
    last_heard: Millis,
    last_ping: Millis,
    owes_ping: bool,
    unflushed_since: Option<Millis>,
    is_broken: bool,
}

#[derive(Debug)]
enum Stage {
    Open,
    /// The backend has ended, and its last messages have until then to leave.
    Draining(Ending, Millis),
    Over(Ending),
}

impl Plain {
    /// A session on a socket that has just opened.
    pub fn new(now: Millis, config: Config) -> Self {
        Self {
            config,
            stage: Stage::Open,
            backlog: Backlog::default(),
            outgoing: None,
            last_heard: now,
            last_ping: now,
            owes_ping: false,
            unflushed_since: None,
            is_broken: false,
        }
    }

    fn receive(&mut self, message: Message) {
        match (&mut self.stage, message) {
            (Stage::Draining(ending, _), _) => ending.cut_short(&self.config),
            (_, Message::Binary(payload)) => self.backlog.push(FrameKind::Binary, payload),
            (_, Message::Text(payload)) => self.backlog.push(FrameKind::Text, payload),
        }
    }

    /// A backend's error stands.
    fn end(&mut self, ending: Ending) {
        self.stage = Stage::Over(match &self.stage {
            Stage::Draining(first @ Ending::Dropped(_), _) => first.clone(),
            _ => ending,
        });
    }

    fn check_time(&mut self, now: Millis) {
        let Config { idle_timeout, close_timeout, .. } = self.config;
        if !self.can_receive() {
            self.last_heard = now;
        }
        let (code, what, patience) = match self.stage {
            Stage::Draining(_, until) if now >= until => {
                (ErrorCode::TooSlow, "the last bytes went unread", close_timeout)
            }
            _ if now >= self.last_heard + idle_timeout => (ErrorCode::IdleTimeout, "nothing arrived", idle_timeout),
            _ if now >= self.stall_deadline() => (ErrorCode::TooSlow, "nothing was read", idle_timeout),
            _ if now >= self.ping_deadline() => return (self.last_ping, self.owes_ping) = (now, true),
            _ => return,
        };
        self.end(Error::new(code, format_args!("{what} for {patience} ms")).into());
    }

    fn ping_deadline(&self) -> Millis {
        self.last_ping + self.config.idle_timeout / PINGS_PER_IDLE_TIMEOUT
    }

    fn stall_deadline(&self) -> Millis {
        self.unflushed_since.map_or(Millis::INFINITY, |since| since + self.config.idle_timeout)
    }
}

impl Protocol for Plain {
    fn handle(&mut self, now: Millis, input: Input) {
        if let Stage::Over(_) = self.stage {
            return;
        }
        match input {
            Input::Message(message) => {
                self.last_heard = now;
                self.receive(message);
            }
            Input::Alive => self.last_heard = now,
            Input::Closed(_) | Input::Lost => self.end(Ending::Normal),
            Input::Fault(error) => self.end(error.into()),
            Input::Flushed => self.unflushed_since = None,
            Input::Broken => self.is_broken = true,
            Input::BackendEnded(mut ending) => {
                if !mem::take(&mut self.backlog).is_empty() {
                    ending.cut_short(&self.config);
                }
                self.stage = Stage::Draining(ending, now + self.config.close_timeout);
            }
            Input::BackendDrained => self.end(Ending::Normal),
            Input::Timeout => self.check_time(now),
        }
        if self.is_broken && self.backlog.is_full() {
            self.end(Ending::Normal);
        }
    }

    fn resume(&mut self, _: Millis, _: u32) -> Result<()> {
        Err(Error::new(ErrorCode::ResumeFailed, "the session is a plain one"))
    }

    /// A broken socket is read to its end, so that a player who has gone is not taken for one who is held back.
    fn can_receive(&self) -> bool {
        !matches!(self.stage, Stage::Over(_)) && (self.backlog.is_empty() || self.is_broken)
    }

    fn poll_message(&mut self, _: Millis) -> Option<Message> {
        let (kind, payload) = self.backlog.pop()?;
        Some(if kind == FrameKind::Text { Message::Text(payload) } else { Message::Binary(payload) })
    }

    fn can_push(&self, _: bool) -> bool {
        !matches!(self.stage, Stage::Over(_)) && self.outgoing.is_none()
    }

    fn push(&mut self, _: Millis, message: Message) {
        self.outgoing = Some(message);
    }

    fn poll_transmit(&mut self, now: Millis) -> Option<Transmit> {
        let transmit = match self.outgoing.take() {
            Some(message) => Transmit::Message(message),
            None => mem::take(&mut self.owes_ping).then_some(Transmit::Ping)?,
        };
        self.unflushed_since.get_or_insert(now);
        Some(transmit)
    }

    fn deadline(&self) -> Millis {
        let closing = if let Stage::Draining(_, until) = self.stage { until } else { Millis::INFINITY };
        closing.min(self.last_heard + self.config.idle_timeout).min(self.stall_deadline()).min(self.ping_deadline())
    }

    fn status(&self) -> Status<'_> {
        if let Stage::Over(ending) = &self.stage { Status::Over(ending) } else { Status::Connected }
    }

    fn memory(&self) -> usize {
        self.backlog.memory()
    }
}
