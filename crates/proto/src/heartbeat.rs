//! When a heartbeat is due, and when silence means that the link is dead.

use crate::config::{Millis, Pulse, earliest, latest};

/// How often in one silence a late timer is excused. A throttled tab's timers are all late, so there must be an
/// end; and by the third, an answer that was waiting behind a long frame has been delivered.
const MAX_PROBES: u8 = 2;

/// The heartbeat's state on one open link.
#[derive(Debug, Default)]
pub(crate) struct Liveness {
    last_beat: Millis,
    /// The last sign of life, or the last probe.
    silent_since: Millis,
    probes: u8,
    unanswered: u32,
    /// When the heartbeat that is being timed left.
    timed_from: Option<Millis>,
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

    /// An answer arrived. Returns the round trip, if it is known which heartbeat that answers.
    pub(crate) fn answered(&mut self, now: Millis) -> Option<Millis> {
        self.unanswered = self.unanswered.saturating_sub(1);
        Some(now - self.timed_from.take()?)
    }

    /// What to do at `now`, which is at or past the deadline.
    pub(crate) fn check(&mut self, now: Millis, pulse: &Pulse) -> Verdict {
        let lateness = now - self.deadline(pulse);
        // Late enough to have used up half of the time that an answer has.
        let tolerance = earliest(latest((pulse.timeout - pulse.interval) / 2.0, 20.0), 250.0);
        if lateness > tolerance && self.probes < MAX_PROBES {
            self.probes += 1;
            self.silent_since = now;
        } else if now >= self.silent_since + pulse.timeout {
            return Verdict::Dead;
        }
        self.beat(now);
        Verdict::Beat
    }

    pub(crate) fn beat(&mut self, now: Millis) {
        if self.unanswered == 0 {
            self.timed_from = Some(now);
        }
        self.unanswered = self.unanswered.saturating_add(1);
        self.last_beat = now;
    }
}
