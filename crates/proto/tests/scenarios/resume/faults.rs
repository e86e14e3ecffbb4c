//! The promise under seeded faults: every packet once and in order, or `RESUME_FAILED` and an honest count.

use std::collections::BTreeMap;

use fastrand::Rng;
use tickwire_proto::internal::{Expectation, FrameKind, Marks, Millis, Ticket};
use tickwire_proto::{Dispatch, ErrorCode, Flush, Format, Frames, State, TextFormat};

use super::network::{DOWN, Network, UP};
use super::server::{ANSWER, DATA, QUESTION, Server, body, long_body, number_in};
use crate::harness::{Game, Harness};
use crate::streams::pick;
use crate::transforms::xor;

const SCHEDULES: u64 = 10_000;
const NUMBERED: [FrameKind; 2] = [FrameKind::Binary, FrameKind::Text];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sent {
    Plain,
    Request(Ticket),
    Latest,
    Perishable,
}

struct Schedule {
    rng: Rng,
    network: Network,
    /// By the number in the packet's body.
    sent: Vec<Sent>,
    received: Vec<usize>,
    endings: Vec<Option<ErrorCode>>,
    /// A fault has come that no session need survive.
    may_fail: bool,
    reached: Vec<&'static str>,
}

impl Schedule {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (format, transforms) = match rng.u8(..5) {
            0 => (Format::short(), rng.bool()),
            1 => (Format::int32le(), rng.bool()),
            2 => (Format::json(), false),
            3 => (TextFormat::new().frames(Frames::Text).build().unwrap(), false),
            _ => (TextFormat::new().delimiter("\n").build().unwrap(), false),
        };
        let mut client = Harness::with(|config| {
            (config.resume, config.transforms, config.format) = (true, transforms, format.clone());
            config.dispatch = pick(&mut rng, &[Dispatch::Immediate, Dispatch::Manual]);
            config.flush = pick(&mut rng, &[None, Some(Flush::Immediate), Some(Flush::Manual)]);
            config.max_batch = pick(&mut rng, &[30, 16 << 10]);
            config.max_buffered = pick(&mut rng, &[20, 64 << 10]);
            // Short enough that a few brief faults in a row stay within the grace time.
            (config.connect_timeout, config.request_timeout) = (2000.0, 60_000.0);
        })
        .handling_routed(DATA);
        if transforms {
            client = client.through(xor);
        }
        client.hooks.random = rng.f64();
        let server = Server::new(format, transforms.then(|| xor().unwrap()));
        let network = Network::new(client, server, rng.u8(1..150).into());
        let (sent, received, endings, may_fail, reached) = Default::default();
        Self { rng, network, sent, received, endings, may_fail, reached }
    }

    fn note(&mut self, what: &'static str, happened: bool) {
        self.reached.extend(happened.then_some(what));
    }

    fn wait(&mut self, below: u32) {
        self.network.run(self.rng.u32(..below).into());
    }

    /// One frame of a game on both sides.
    fn play(&mut self) {
        for _ in 0..self.rng.u8(..4) {
            self.send();
        }
        for _ in 0..self.rng.u8(..3) {
            let body = self.body(self.network.server.sent.len());
            self.network.server.send(DATA, body, self.rng.bool());
        }
        if self.rng.u8(..4) > 0 {
            self.end_frame();
        }
        self.network.collect();
    }

    /// Now and then one that leaves in pieces.
    fn body(&mut self, number: usize) -> Vec<u8> {
        if self.rng.u8(..200) == 0 { long_body(number, 8200) } else { body(number) }
    }

    fn send(&mut self) {
        let (body, client) = (self.body(self.sent.len()), &mut self.network.client);
        if client.state() == State::Closed {
            return;
        }
        let (kind, marks) = match self.rng.u8(..7) {
            0 => return self.sent.push(Sent::Request(client.request(QUESTION, &body, Expectation::default()))),
            1 => (Sent::Latest, Marks { latest: Some(DATA.into()), ..Marks::default() }),
            2 => (Sent::Perishable, Marks { ttl: Some(200.0), ..Marks::default() }),
            _ => (Sent::Plain, Marks::default()),
        };
        assert_eq!(client.send_marked(DATA, &body, marks), Ok(true));
        self.sent.push(kind);
    }

    fn end_frame(&mut self) {
        let client = &mut self.network.client;
        client.microtask();
        client.flush();
        loop {
            client.next_task();
            client.pump(usize::MAX);
            let seen = client.game();
            if seen.is_empty() {
                return;
            }
            for step in seen {
                assert_eq!(self.endings, [], "{step:?} came after the close");
                match step {
                    Game::Called(_, body) => self.received.push(number_in(&body)),
                    Game::Reply(ticket, body) => {
                        assert_eq!(self.sent[number_in(&body) - ANSWER], Sent::Request(ticket));
                        self.received.push(number_in(&body));
                    }
                    Game::Close(code) => self.endings.push(code),
                    Game::Unhandled(cmd) => panic!("nothing handled {cmd}"),
                    Game::Open | Game::Reconnecting(..) => {}
                }
            }
        }
    }

    fn cut(&mut self) {
        self.note("cut with a piece in flight", self.network.carries(&[FrameKind::Piece]));
        let tells = [self.rng.bool(), self.rng.u8(..4) > 0];
        self.network.cut(&mut self.rng, tells);
    }

    /// Cuts, plays on, and runs until the next socket carries a hello.
    fn start_resuming(&mut self) -> bool {
        self.cut();
        self.play();
        self.network.run_until(10_000.0, |network| network.carries(&[FrameKind::Hello]))
    }

    fn fault(&mut self) {
        let (now, latency) = (self.network.client.now(), self.network.latency);
        match self.rng.u8(..22) {
            0..3 => self.note("cut with packets in flight", self.network.carries(&NUMBERED)),
            3..6 => {
                self.start_resuming();
                self.wait(2 * latency as u32);
                self.note("cut of a hello", self.network.carries(&[FrameKind::Hello]));
                self.note("cut of a welcome", self.network.carries(&[FrameKind::Welcome]));
            }
            6..9 => {
                let is_open = |network: &Network| network.client.state() == State::Open;
                let resumed = self.start_resuming() && self.network.run_until(1000.0, is_open);
                self.note("cut of a replay", resumed && self.network.carries(&NUMBERED));
            }
            9..11 => {
                self.network.run(2500.0);
                let is_open = self.network.client.state() == State::Open;
                self.note("cut of an idle link", is_open && !self.network.carries(&NUMBERED));
            }
            11..13 => {
                let millis = Millis::from(self.rng.u32(..9000));
                self.network.stall(pick(&mut self.rng, &[UP, DOWN]), millis);
                return self.note(if millis > 6000.0 { "long stall" } else { "short stall" }, true);
            }
            13..15 => return self.fill_socket(),
            15..18 => self.network.refuses_until = now + Millis::from(self.rng.u32(..4000)),
            18 => {
                (self.network.ignores_until, self.may_fail) = (now + Millis::from(self.rng.u32(25_000..45_000)), true);
                self.note("outage past the grace time", self.network.ignores_until > now + 36_000.0);
            }
            19..21 => {
                self.network.server.busy_until = Some(now + Millis::from(self.rng.u32(1000..9000)));
                let sent = self.sent.len();
                self.play();
                self.end_frame();
                self.network.run(500.0);
                let is_open = self.network.client.state() == State::Open;
                self.note("cut of what a busy backend has yet to take", is_open && self.sent.len() > sent);
            }
            _ => {
                self.network.server.restart();
                self.may_fail = true;
                self.note("restart", true);
            }
        }
        self.cut();
    }

    fn fill_socket(&mut self) {
        self.network.client.network_stalls();
        self.network.stall(UP, 40.0);
        self.play();
        self.play();
        self.end_frame();
        let client = &self.network.client;
        self.note("full socket", client.state() == State::Open && client.stats().outbox.packets > 0);
        if self.rng.bool() {
            self.cut();
        }
        self.network.run(40.0);
        self.network.client.network_drains();
    }

    fn run(&mut self) {
        self.network.client.connect();
        self.play();
        assert!(self.network.run_until(2000.0, |network| network.client.state() == State::Open));
        for _ in 0..self.rng.u8(1..4) {
            self.play();
            self.wait(200);
            self.play();
            self.fault();
            self.play();
            self.wait(1500);
        }
        self.end_frame();
        // A link that has lasted for the longest stall and then the silence is sound.
        let is_closed = |network: &Network| network.client.state() == State::Closed;
        self.network.run_until(15_500.0, is_closed);
        self.network.run_until(60_000.0, |network| network.client.state() != State::Reconnecting);
        self.network.run_until(1000.0, is_closed);
        self.end_frame();
        if self.endings.is_empty() {
            self.check_survival()
        } else {
            self.check_failure()
        }

        let Network { client, server, refusals, .. } = &mut self.network;
        assert_eq!((client.hooks.logins, client.warnings()), (1, Vec::new()));
        // A `latest` packet takes an older one's place, so those are in order only among themselves.
        for is_latest in [false, true] {
            let numbers = server.received.iter().filter(|n| matches!(self.sent[**n], Sent::Latest) == is_latest);
            assert!(numbers.is_sorted_by(|a, b| a < b), "repeated or reordered: {:?}", server.received);
        }
        let (takeovers, refusals) = (server.takeovers, *refusals);
        self.note("resume while the server believes in the old socket", takeovers > 0);
        self.note("refused connect", refusals > 0);
    }

    /// What the client sent that the server does not have, with its number.
    fn missing(&self) -> impl Iterator<Item = (usize, Sent)> {
        self.sent.iter().copied().enumerate().filter(|(number, _)| !self.network.server.received.contains(number))
    }

    fn check_survival(&mut self) {
        let server = &mut self.network.server;
        server.send(DATA, body(server.sent.len()), false);
        server.finish(self.network.client.now());
        self.network.run(4.0 * self.network.latency);
        self.end_frame();
        assert_eq!((&self.endings[..], self.network.client.unsent), (&[None][..], 0));
        assert_eq!(self.received, self.network.server.sent);
        for (number, sent) in self.missing() {
            let is_replaced = sent == Sent::Latest && self.sent[number + 1..].contains(&Sent::Latest);
            assert!(is_replaced || sent == Sent::Perishable, "{sent:?} {number} was lost");
        }
        let is_answered = |sent: &Sent| match sent {
            Sent::Request(ticket) => self.network.client.outcome(*ticket) == Some(Ok(())),
            _ => true,
        };
        assert!(self.sent.iter().all(is_answered));
        self.note("survival", self.network.client.stats().reconnects > 0);
        self.note("survival of a long outage", self.may_fail);
        let dropped_some = self.missing().next().is_some();
        self.note("marked packet dropped", dropped_some);
    }

    fn check_failure(&mut self) {
        let Network { client, server, .. } = &self.network;
        assert_eq!(self.endings, [Some(ErrorCode::ResumeFailed)]);
        assert!(self.may_fail, "it gave up on a session that it could have resumed");
        assert!(server.sent.starts_with(&self.received), "a gap in {:?}", self.received);
        let mut lost = 0;
        for (number, sent) in self.missing().filter(|(_, sent)| matches!(sent, Sent::Plain | Sent::Request(_))) {
            assert!(server.received.last() < Some(&number), "a gap at {number}");
            lost += usize::from(sent == Sent::Plain);
        }
        assert!((lost..=self.sent.len()).contains(&client.unsent), "{lost} lost, {} unsent", client.unsent);
        for (number, sent) in self.sent.iter().enumerate() {
            let Sent::Request(ticket) = sent else { continue };
            let is_answered = self.received.contains(&(number + ANSWER));
            let expected = if is_answered { Ok(()) } else { Err(ErrorCode::ConnectionLost) };
            assert_eq!(client.outcome(*ticket), Some(expected));
        }
        self.note("failure with packets lost", lost > 0);
    }
}

#[test]
fn every_packet_arrives_once_and_in_order_or_the_game_is_told() {
    let mut reached = BTreeMap::<_, usize>::new();
    for seed in 0..SCHEDULES {
        let outcome = std::panic::catch_unwind(|| {
            let mut schedule = Schedule::new(seed);
            schedule.run();
            schedule.reached
        });
        for what in outcome.unwrap_or_else(|_| panic!("seed {seed} failed")) {
            *reached.entry(what).or_default() += 1;
        }
    }
    println!("{reached:#?}");
    assert_eq!(reached.len(), 18, "a fault or an outcome was never reached");
    assert!(reached.values().all(|count| *count >= 100), "a fault or an outcome was hardly reached");
}
