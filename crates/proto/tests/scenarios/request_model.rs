//! Random games of requests, against a plain model of what each must come to.

use std::collections::{BTreeMap, HashSet, VecDeque};

use fastrand::Rng;
use tickwire_proto::internal::{Expectation, Millis, Ticket};
use tickwire_proto::{ErrorCode, State};

use crate::harness::{Game, Harness, Socket};
use crate::requests::{by_command, by_seq};
use crate::streams::{for_seeds, pick};
use crate::wire::{numbered, numbered_format};

const LIMIT: usize = 6;
/// The command whose requests are numbered. Those of 1 and 2 are matched in order.
const NUMBERED: u16 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unsent,
    Sent,
    /// Given up on and not numbered, so it keeps its place in the line until its deadline.
    Aborted,
    /// Past that deadline, it keeps its place for as long as the session lasts.
    Overdue,
    Answered,
}

#[derive(Clone, Copy)]
struct Request {
    cmd: u16,
    deadline: Millis,
    stage: Stage,
}

/// A request as the server got it. Its body is its ticket, which the reply repeats.
#[derive(Clone, Copy)]
struct Asked {
    cmd: u16,
    seq: u8,
    ticket: Ticket,
}

#[derive(Default)]
struct Model {
    now: Millis,
    requests: BTreeMap<Ticket, Request>,
    outcomes: BTreeMap<Ticket, Option<Result<(), ErrorCode>>>,
    server: Vec<Asked>,
    /// For each waiting packet, the request that it answers and the ticket in its body.
    inbox: VecDeque<(Option<Ticket>, Ticket)>,
    held: bool,
    yielding: bool,
}

impl Model {
    fn act(&mut self, rng: &mut Rng, client: &mut Harness) {
        match (rng.u16(..100), client.state()) {
            (..30, state) => self.request(rng, client, state),
            (30..58, State::Open) if !self.server.is_empty() => self.reply(rng, client),
            (30..58, State::Connecting) => client.socket_opens(),
            (30..58, State::Closed) => {
                client.connect();
                if !std::mem::take(&mut self.inbox).is_empty() {
                    self.reject_all(ErrorCode::Aborted, |_| true);
                    self.yielding = false;
                }
            }
            (58..64, _) => {
                let Some(&ticket) = rng.choice(self.outcomes.keys().rev().take(4)) else { return };
                client.abort(ticket);
                self.abort(ticket);
            }
            (64..72, _) => {
                let millis = f64::from(rng.u8(..40));
                client.advance(millis);
                self.advance(self.now + millis);
            }
            (72..78, _) if self.held => {
                client.release();
                self.held = false;
            }
            (72, _) => {
                client.hold();
                self.held = true;
            }
            (78, State::Open) => {
                client.socket_closes(1006, "");
                self.reject_all(ErrorCode::ConnectionLost, |request| request.stage != Stage::Answered);
                self.server.clear();
            }
            _ => {
                client.next_task();
                self.yielding = false;
            }
        }
    }

    fn advance(&mut self, end: Millis) {
        let is_waiting = |request: &Request| !matches!(request.stage, Stage::Answered | Stage::Overdue);
        loop {
            let deadlines = self.requests.values().filter(|it| is_waiting(it)).map(|it| it.deadline);
            let Some(now) = deadlines.reduce(f64::min).filter(|now| *now <= end) else { break };
            self.give_up(ErrorCode::RequestTimeout, |it| is_waiting(it) && it.deadline <= now);
            for cmd in [1, 2] {
                if self.is_overdue(cmd) {
                    self.give_up(ErrorCode::ReplyOverdue, |it| is_waiting(it) && it.cmd == cmd);
                }
            }
        }
        self.now = end;
    }

    fn is_overdue(&self, cmd: u16) -> bool {
        self.requests.values().any(|request| request.cmd == cmd && request.stage == Stage::Overdue)
    }

    /// Those that have left and have no number become overdue.
    fn give_up(&mut self, code: ErrorCode, chosen: impl Fn(&Request) -> bool) {
        let has_left = |it: &Request| chosen(it) && it.cmd != NUMBERED && it.stage != Stage::Unsent;
        let overdue: Vec<_> =
            self.requests.iter().filter(|(_, it)| has_left(it)).map(|(own, it)| (*own, *it)).collect();
        self.reject_all(code, &chosen);
        self.requests.extend(overdue.into_iter().map(|(own, it)| (own, Request { stage: Stage::Overdue, ..it })));
    }

    fn request(&mut self, rng: &mut Rng, client: &mut Harness, state: State) {
        let (cmd, timeout) = (pick(rng, &[1, 2, NUMBERED, NUMBERED]), pick(rng, &[20.0, 50.0, 200.0]));
        let expects = if cmd == NUMBERED { by_seq() } else { by_command(&[]) };
        let body = (client.last_ticket() + 1).to_be_bytes();
        let ticket = client.request(cmd, &body, Expectation { timeout: Some(timeout), ..expects });
        let refusal = match state {
            _ if self.is_overdue(cmd) => Some(ErrorCode::ReplyOverdue),
            _ if self.requests.len() == LIMIT => Some(ErrorCode::TooManyRequests),
            State::Closed => Some(ErrorCode::NotConnected),
            _ => None,
        };
        self.outcomes.insert(ticket, refusal.map(Err));
        if refusal.is_none() {
            self.requests.insert(ticket, Request { cmd, deadline: self.now + timeout, stage: Stage::Unsent });
        }
    }

    /// The server answers in any order, and however late.
    fn reply(&mut self, rng: &mut Rng, client: &mut Harness) {
        let Asked { cmd, seq, ticket } = self.server.remove(rng.usize(..self.server.len()));
        client.receive(&numbered(cmd, seq, &ticket.to_be_bytes()));
        let answered = self.requests.iter_mut().find(|(own, request)| {
            request.cmd == cmd && request.stage != Stage::Answered && (cmd != NUMBERED || **own == ticket)
        });
        let answered = answered.map(|(&own, request)| (own, std::mem::replace(&mut request.stage, Stage::Answered)));
        if let Some((own, Stage::Aborted | Stage::Overdue)) = answered {
            self.requests.remove(&own);
        }
        self.inbox.push_back((answered.map(|(own, _)| own), ticket));
    }

    fn abort(&mut self, ticket: Ticket) {
        let Some(request) = self.requests.get_mut(&ticket).filter(|it| it.stage != Stage::Overdue) else { return };
        self.outcomes.insert(ticket, Some(Err(ErrorCode::Aborted)));
        if request.cmd != NUMBERED && matches!(request.stage, Stage::Sent | Stage::Aborted) {
            request.stage = Stage::Aborted;
        } else {
            self.requests.remove(&ticket);
        }
    }

    fn reject_all(&mut self, code: ErrorCode, chosen: impl Fn(&Request) -> bool) {
        for (ticket, _) in self.requests.iter().filter(|(_, request)| chosen(request)) {
            self.outcomes.get_mut(ticket).unwrap().get_or_insert(Err(code));
        }
        self.requests.retain(|_, request| !chosen(request));
    }

    /// Exactly the requests that are still wanted leave, in order.
    fn check_sent(&mut self, client: &mut Harness) {
        let mut sent = client.socket().into_iter().filter_map(|event| match event {
            Socket::Sent(bytes) => Some(bytes),
            _ => None,
        });
        for (&ticket, Request { cmd, stage, .. }) in &mut self.requests {
            if *stage == Stage::Unsent && client.state() == State::Open {
                let bytes = sent.next().expect("a request's packet");
                let seq = if *cmd == NUMBERED { bytes[4].clamp(1, 127) } else { 0 };
                assert_eq!(bytes, numbered(*cmd, seq, &ticket.to_be_bytes()));
                *stage = Stage::Sent;
                // Nothing could tell apart two replies with one number.
                self.server.retain(|asked| seq == 0 || asked.seq != seq || self.outcomes[&asked.ticket].is_none());
                self.server.push(Asked { cmd: *cmd, seq, ticket });
            }
        }
        assert_eq!(sent.next(), None);
    }

    fn check_outcomes(&mut self, client: &mut Harness) {
        let mut expected = Vec::new();
        while !self.held && !self.yielding {
            let Some((answered, body)) = self.inbox.pop_front() else { break };
            if let Some(ticket) = answered.filter(|ticket| self.requests.remove(ticket).is_some()) {
                self.outcomes.insert(ticket, Some(Ok(())));
                expected.push(Game::Reply(ticket, body.to_be_bytes().into()));
                self.yielding = true;
            }
        }
        let replies: Vec<_> = client.game().into_iter().filter(|seen| matches!(seen, Game::Reply(..))).collect();
        assert_eq!(replies, expected);
        for (&ticket, &outcome) in self.outcomes.iter().rev().take(40) {
            assert_eq!(client.outcome(ticket), outcome, "ticket {ticket}");
        }
    }
}

#[test]
fn every_request_is_settled_once_and_as_the_model_says() {
    let (mut endings, mut wraps) = (HashSet::new(), 0);
    for_seeds(40, |rng| {
        let configured = Harness::with(|config| (config.format, config.max_requests) = (numbered_format(), LIMIT));
        let (mut client, mut model) = (configured.opened(), Model::default());
        let mut highest_seq = 0;
        for _ in 0..2500 {
            model.act(rng, &mut client);
            model.check_sent(&mut client);
            model.check_outcomes(&mut client);
            highest_seq = model.server.iter().fold(highest_seq, |highest, asked| asked.seq.max(highest));
        }
        client.destroy();
        for (ticket, outcome) in model.outcomes {
            let ending = outcome.unwrap_or(Err(ErrorCode::Destroyed));
            assert_eq!(client.outcome(ticket), Some(ending));
            endings.insert(format!("{ending:?}"));
        }
        wraps += usize::from(highest_seq == 127);
    });
    assert!(endings.len() == 8 && wraps > 10, "the games were too tame: {wraps} wraps, {endings:?}");
}
