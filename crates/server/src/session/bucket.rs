//! A token bucket that slows a sender down.

use std::time::Duration;

use tokio::time::Instant;

/// A stalled link delivers several seconds of ordinary play at once.
const SAVED_SECONDS: f64 = 5.0;

/// Enough that a newcomer's first few messages do not each wait for a timer.
const STARTING_SECONDS: f64 = 0.02;

pub(super) struct TokenBucket {
    per_second: f64,
    tokens: f64,
    updated: Instant,
}

impl TokenBucket {
    pub(super) fn nearly_empty(per_second: usize) -> Self {
        Self::holding(STARTING_SECONDS, per_second)
    }

    pub(super) fn full(per_second: usize) -> Self {
        Self::holding(SAVED_SECONDS, per_second)
    }

    fn holding(seconds: f64, per_second: usize) -> Self {
        let per_second = per_second as f64;
        Self { per_second, tokens: per_second * seconds, updated: Instant::now() }
    }

    /// Leaves out this much of the time since the last [`take`](Self::take), which must have passed.
    pub(super) fn earn_nothing_for(&mut self, time: Duration) {
        self.updated += time;
    }

    /// Takes `amount` whatever is left, and tells when it will have been earned.
    pub(super) fn take(&mut self, now: Instant, amount: usize) -> Instant {
        let earned = (now - std::mem::replace(&mut self.updated, now)).as_secs_f64() * self.per_second;
        self.tokens = (self.tokens + earned).min(self.per_second * SAVED_SECONDS) - amount as f64;
        if self.tokens >= 0.0 { now } else { now + Duration::from_secs_f64(-self.tokens / self.per_second) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn refills_at_its_rate_and_saves_five_seconds_at_most() {
        for (seconds, saved) in [(0, 2), (1, 102), (3, 302), (3600, 500)] {
            let (mut bucket, now) = (TokenBucket::nearly_empty(100), Instant::now() + Duration::from_secs(seconds));
            assert_eq!(bucket.take(now, saved), now);
            assert_eq!(bucket.take(now, 200), now + Duration::from_secs(2));
        }
    }
}
