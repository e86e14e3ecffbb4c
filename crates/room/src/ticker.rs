//! When a room ticks.

use std::time::Duration;

pub(crate) struct Ticker {
    interval: Duration,
    previous: Duration,
    pub(crate) deadline: Duration,
}

impl Ticker {
    pub(crate) fn new(interval: Duration, now: Duration) -> Self {
        Self { interval, previous: now, deadline: now.saturating_add(interval) }
    }

    /// If a tick is due, the time since the one before. Missed ticks are skipped, and the later ones keep their times.
    pub(crate) fn tick(&mut self, now: Duration) -> Option<Duration> {
        let late = now.checked_sub(self.deadline)?;
        let since_latest = Duration::from_nanos((late.as_nanos() % self.interval.as_nanos()) as u64);
        self.deadline = now - since_latest + self.interval;
        Some(now - std::mem::replace(&mut self.previous, now))
    }
}
