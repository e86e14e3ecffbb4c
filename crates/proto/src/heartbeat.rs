//! When a heartbeat is due, and when silence means that the link is dead.

use crate::config::{Millis, Pulse, earliest, latest};

/// How often in one silence a late timer is excused. A throttled tab's timers are all late, so there must be an
/// end; and by the third, an answer that was waiting behind a long frame has been delivered.
const MAX_PROBES: u8 = 2;

/// How late a timer can be with nothing amiss.
const JITTER: Millis = 20.0;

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

    pub(crate) fn deadline(&self, pulse: &Pulse) -> Millis {
        earliest(self.last_beat + pulse.interval, self.silent_since + pulse.timeout)
    }

    /// Anything at all arrived.
    pub(crate) fn heard(&mut self, now: Millis) {
        (self.silent_since, self.probes) = (now, 0);
    }

    /// An answer arrived. The first after a heartbeat is taken for its own, since servers may skip some.
    pub(crate) fn answered(&mut self, now: Millis) -> Option<Millis> {
        std::mem::take(&mut self.is_timing).then_some(now - self.last_beat)
    }

    /// What to do at `now`, which is at or past the deadline.
    pub(crate) fn check(&mut self, now: Millis, pulse: &Pulse) -> Verdict {
        let lateness = now - self.deadline(pulse);
        let is_overdue = now >= self.silent_since + pulse.timeout;
        // Any long frame may hide an answer from a verdict; only a longer one robs a heartbeat of its time.
        let tolerance =
            if is_overdue { JITTER } else { latest(earliest((pulse.timeout - pulse.interval) / 2.0, 250.0), JITTER) };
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
