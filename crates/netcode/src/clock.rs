use crate::error::{Error, check_number};
use crate::window::Window;

const SAMPLES: usize = 96;
const QUICK_PINGS: u32 = 80;
const QUICK_INTERVAL: f64 = 55.0;
const SLOW_INTERVAL: f64 = 2000.0;
/// A sample contradicts the estimate if no split of its round trip comes this close to it.
const TOLERANCE: f64 = 25.0;
/// So many contradictions in a row mean that a clock was set, or that the machine slept.
const CONTRADICTIONS: usize = 3;
/// Smaller errors are made up by running fast or slow; a clock that is further behind jumps.
const JUMP: f64 = 250.0;

/// Estimates the server's time from round trips.
///
/// No client can see whether one direction is always slower than the other: half of such a difference stays as error.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// The offset plus each ping's time on the way.
    outward: Window<SAMPLES>,
    /// Each pong's time on the way, minus the offset.
    homeward: Window<SAMPLES>,
    round_trips: Window<16>,
    contradictions: usize,
    pings: u32,
    last_reading: Option<Reading>,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    local: f64,
    server: f64,
}

impl Clock {
    /// A clock with no samples.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a round trip: when the question left, the server's time in the answer, and when that arrived.
    pub fn add_sample(&mut self, sent_at: f64, server_time: f64, received_at: f64) -> Result<(), Error> {
        check_number(sent_at, "the time of sending")?;
        check_number(server_time, "the server's time")?;
        check_number(received_at, "the time of receipt")?;
        if received_at < sent_at {
            return Err(Error::BadArgument("a sample cannot be received before it was sent"));
        }
        let possible = server_time - received_at - TOLERANCE..=server_time - sent_at + TOLERANCE;
        let contradicts = self.offset().is_some_and(|offset| !possible.contains(&offset));
        self.contradictions = if contradicts { self.contradictions + 1 } else { 0 };
        self.outward.push(server_time - sent_at);
        self.homeward.push(received_at - server_time);
        self.round_trips.push(received_at - sent_at);
        if self.contradictions == CONTRADICTIONS {
            self.outward.keep_latest(CONTRADICTIONS);
            self.homeward.keep_latest(CONTRADICTIONS);
            self.contradictions = 0;
            self.hurry();
        }
        Ok(())
    }

    /// The server's time, never less than the last answer; `None` before the first sample.
    pub fn now(&mut self, now: f64) -> Result<Option<f64>, Error> {
        check_number(now, "now")?;
        let Some(offset) = self.offset() else { return Ok(None) };
        let mut reading = Reading { local: now, server: now + offset };
        if let Some(last) = self.last_reading {
            reading.local = now.max(last.local);
            let elapsed = reading.local - last.local;
            let error = reading.local + offset - (last.server + elapsed);
            let limit = if error.abs() > JUMP { elapsed * 0.9 } else { elapsed * 0.25 };
            let correction = if error > JUMP { error } else { error.max(-limit).min(limit) };
            reading.server = last.server + (elapsed + correction);
        }
        self.last_reading = Some(reading);
        Ok(Some(reading.server))
    }

    /// The best estimate of server time minus local time. Unlike [`now`](Self::now), it moves in steps.
    pub fn offset(&self) -> Option<f64> {
        // Congestion only ever adds time, so the quicker trips of each direction are the ones to trust.
        // The very quickest are left out, for a wrong timestamp would be among them.
        Some((self.outward.mean(10, 60)? - self.homeward.mean(10, 60)?) / 2.0)
    }

    /// The median of the latest 16 round trips.
    pub fn round_trip(&self) -> Option<f64> {
        self.round_trips.percentile(50)
    }

    /// Counts a ping as sent, and returns how long to wait before the next: briefly at first, then seconds.
    pub fn next_ping(&mut self) -> f64 {
        self.pings = self.pings.saturating_add(1);
        if self.pings < QUICK_PINGS { QUICK_INTERVAL } else { SLOW_INTERVAL }
    }

    /// Goes back to quick pings. Call it after reconnecting, since the route may have changed.
    pub fn hurry(&mut self) {
        self.pings = 0;
    }
}
