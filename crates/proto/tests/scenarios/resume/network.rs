//! Sockets with latency between the client and the server, and the clock of both.

use std::collections::VecDeque;

use fastrand::Rng;
use tickwire_proto::internal::{FrameKind, Millis};

use super::server::Server;
use crate::harness::{Harness, Socket};

pub(super) type SocketId = usize;

/// The code of a socket that ended with no close frame.
pub(super) const LOST: u16 = 1006;
const GOING_AWAY: u16 = 1001;
pub(super) const UP: usize = 0;
pub(super) const DOWN: usize = 1;

pub(super) enum Traffic {
    Open,
    Frame(Vec<u8>),
    /// The socket's own ping, or on the way up its pong.
    Ping,
    Close(u16, String),
}

impl Traffic {
    pub(super) fn lost() -> Self {
        Self::Close(LOST, String::new())
    }
}

/// One direction of a socket.
#[derive(Default)]
struct Lane {
    in_flight: VecDeque<(Millis, Traffic)>,
    stalled_until: Millis,
    is_ended: bool,
    millis_per_byte: Millis,
}

impl Lane {
    fn put(&mut self, arrival: Millis, traffic: Traffic) {
        if !self.is_ended {
            self.is_ended = matches!(traffic, Traffic::Close(..));
            let size = if let Traffic::Frame(bytes) = &traffic { bytes.len() } else { 0 };
            let start = self.in_flight.back().map_or(arrival, |(last, _)| arrival.max(*last));
            self.in_flight.push_back((start + size as Millis * self.millis_per_byte, traffic));
        }
    }

    fn next_arrival(&self) -> Option<Millis> {
        Some(self.in_flight.front()?.0.max(self.stalled_until))
    }
}

pub(super) struct Network {
    pub(super) client: Harness,
    pub(super) server: Server,
    pub(super) latency: Millis,
    /// Until then, a connect is refused.
    pub(super) refuses_until: Millis,
    /// Until then, a connect gets no answer.
    pub(super) ignores_until: Millis,
    pub(super) refusals: usize,
    /// The client holds the last one, if any.
    sockets: Vec<[Lane; 2]>,
}

impl Network {
    pub(super) fn new(client: Harness, server: Server, latency: Millis) -> Self {
        Self { client, server, latency, refuses_until: 0.0, ignores_until: 0.0, refusals: 0, sockets: Vec::new() }
    }

    /// Breaks the newest socket. Only the first part of what is in flight arrives, and only some ends are told.
    pub(super) fn cut(&mut self, rng: &mut Rng, tells: [bool; 2]) {
        let arrival = self.client.now() + self.latency;
        for (lane, tells) in self.sockets.last_mut().unwrap().iter_mut().zip(tells) {
            lane.in_flight.truncate(rng.usize(..=lane.in_flight.len()));
            if tells {
                // A proxy that restarts says so.
                lane.put(arrival, Traffic::Close(if rng.bool() { LOST } else { GOING_AWAY }, String::new()));
            }
            lane.is_ended = true;
        }
    }

    pub(super) fn stall(&mut self, direction: usize, millis: Millis) {
        self.sockets.last_mut().unwrap()[direction].stalled_until = self.client.now() + millis;
    }

    /// Limits one direction of the newest socket.
    pub(super) fn throttle(&mut self, direction: usize, bytes_a_second: f64) {
        self.sockets.last_mut().unwrap()[direction].millis_per_byte = 1000.0 / bytes_a_second;
    }

    /// Whether a frame of one of these kinds is on its way through the newest socket.
    pub(super) fn carries(&self, kinds: &[FrameKind]) -> bool {
        let is_chosen = |bytes: &[u8]| kinds.iter().any(|kind| bytes.last() == Some(&(*kind as u8)));
        let mut in_flight = self.sockets.last().unwrap().iter().flat_map(|lane| &lane.in_flight);
        in_flight.any(|(_, traffic)| matches!(traffic, Traffic::Frame(bytes) if is_chosen(bytes)))
    }

    pub(super) fn run(&mut self, millis: Millis) {
        self.run_until(millis, |_| false);
    }

    /// Lets up to `millis` pass, and returns whether `is_done` stopped it.
    pub(super) fn run_until(&mut self, millis: Millis, is_done: impl Fn(&Self) -> bool) -> bool {
        let end = self.client.now() + millis;
        for _ in 0..100_000 {
            self.collect();
            let now = self.client.now();
            if is_done(self) || now >= end {
                return is_done(self);
            }
            let arrivals = self.sockets.iter().flatten().filter_map(Lane::next_arrival);
            let next = arrivals.chain(self.client.deadline()).chain(self.server.deadline()).fold(end, Millis::min);
            self.client.advance((next - now).max(0.0));
            self.collect_from_client();
            self.deliver();
        }
        panic!("time stands still");
    }

    /// Puts on the network what both sides have sent.
    pub(super) fn collect(&mut self) {
        self.collect_from_client();
        let now = self.client.now();
        for (socket, traffic) in self.server.poll(now) {
            self.sockets[socket][DOWN].put(now + self.latency, traffic);
        }
    }

    fn collect_from_client(&mut self) {
        let arrival = self.client.now() + self.latency;
        for order in self.client.socket() {
            let traffic = match order {
                Socket::Opened => {
                    self.dial();
                    continue;
                }
                Socket::Sent(bytes) => Traffic::Frame(bytes),
                Socket::Closed(code, reason) => Traffic::Close(code, reason),
                Socket::SentText(text) => panic!("{text} left outside a frame"),
            };
            self.sockets.last_mut().unwrap()[UP].put(arrival, traffic);
        }
    }

    fn dial(&mut self) {
        let (now, mut lanes) = (self.client.now(), <[Lane; 2]>::default());
        if now >= self.ignores_until {
            let is_refused = now < self.refuses_until;
            self.refusals += usize::from(is_refused);
            lanes[DOWN].put(now + 2.0 * self.latency, if is_refused { Traffic::lost() } else { Traffic::Open });
        }
        self.sockets.push(lanes);
    }

    fn deliver(&mut self) {
        let now = self.client.now();
        for id in 0..self.sockets.len() {
            while let Some(traffic) = self.arrived(id, UP, now) {
                self.server.take(now, id, traffic);
            }
            while let Some(traffic) = self.arrived(id, DOWN, now) {
                match traffic {
                    _ if id + 1 < self.sockets.len() || !self.client.has_socket() => {}
                    Traffic::Open => self.client.socket_opens(),
                    Traffic::Ping => self.sockets[id][UP].put(now + self.latency, Traffic::Ping),
                    Traffic::Frame(bytes) => self.client.receive(&bytes),
                    Traffic::Close(code, reason) => self.client.socket_closes(code, &reason),
                }
            }
        }
    }

    fn arrived(&mut self, id: SocketId, direction: usize, now: Millis) -> Option<Traffic> {
        let lane = &mut self.sockets[id][direction];
        lane.next_arrival().filter(|arrival| *arrival <= now)?;
        Some(lane.in_flight.pop_front()?.1)
    }
}
