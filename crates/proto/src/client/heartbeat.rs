//! When a heartbeat is due, and when silence means that the link is dead.

use crate::Cmd;
use crate::config::Millis;

/// How often in one silence a late timer is excused. A throttled tab's timers are all late, so there must be an
/// end; and by the third, an answer that was waiting behind a long frame has been delivered.
const MAX_PROBES: u8 = 2;

/// How late a timer can be with nothing amiss.
const JITTER: Millis = 20.0;

/// The game's heartbeat.
#[derive(Clone, Debug)]
pub struct HeartbeatConfig {
    /// The command of the server's answers.
    pub reply: Cmd,
    /// The time between heartbeats.
    pub interval: Millis,
    /// The silence that ends the connection. By default three intervals, once the server has shown that it answers.
    pub timeout: Option<Millis>,
}

impl HeartbeatConfig {
    /// The defaults, for a heartbeat that the server answers with `reply`.
    pub fn new(reply: Cmd) -> Self {
        Self { reply, interval: 2000.0, timeout: None }
    }
}

/// How often a heartbeat is sent, and how long a silence may last.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timing {
    pub(crate) interval: Millis,
    pub(crate) timeout: Millis,
}

/// The heartbeat's state on one open link.
#[derive(Debug, Default)]
pub(crate) struct Liveness {
    last_beat: Millis,
    /// The last sign of life, or the last probe.
    silent_since: Millis,
    probes: u8,
    /// The last heartbeat has had no answer yet.
    is_timing: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Beat,
    Dead,
}

impl Liveness {
    pub(crate) fn new(now: Millis) -> Self {
        Self { last_beat: now, silent_since: now, ..Self::default() }
    }

    pub(crate) fn deadline(&self, timing: Timing) -> Millis {
        (self.last_beat + timing.interval).min(self.silent_since + timing.timeout)
    }

    /// Anything at all arrived.
    pub(crate) fn heard(&mut self, now: Millis) {
        (self.silent_since, self.probes) = (now, 0);
    }

    /// The link is back after an outage, which counts as no silence and spoils the last heartbeat's round trip.
    pub(crate) fn resumed(&mut self, now: Millis) {
        self.heard(now);
        self.is_timing = false;
    }

    /// An answer arrived. The first after a heartbeat is taken for its own, since servers may skip some.
    pub(crate) fn answered(&mut self, now: Millis) -> Option<Millis> {
        std::mem::take(&mut self.is_timing).then_some(now - self.last_beat)
    }

    /// What to do at `now`, which is at or past the deadline.
    pub(crate) fn check(&mut self, now: Millis, timing: Timing) -> Verdict {
        let lateness = now - self.deadline(timing);
        let is_overdue = now >= self.silent_since + timing.timeout;
        // Any long frame may hide an answer from a verdict; only a longer one robs a heartbeat of its time.
        let tolerance =
            if is_overdue { JITTER } else { ((timing.timeout - timing.interval) / 2.0).clamp(JITTER, 250.0) };
        if lateness > tolerance && self.probes < MAX_PROBES {
            self.probes += 1;
            self.silent_since = now;
        } else if is_overdue {
            return Verdict::Dead;
        }
        self.beat(now);
        Verdict::Beat
    }

    pub(crate) fn beat(&mut self, now: Millis) {
        (self.last_beat, self.is_timing) = (now, true);
    }
}
