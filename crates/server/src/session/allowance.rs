//! A token bucket that tells a flood from a burst.

use std::time::Duration;

use tickwire_proto::{Error, ErrorCode};
use tokio::time::Instant;

/// A stalled link delivers several seconds of ordinary play at once.
const SAVED_SECONDS: f64 = 5.0;

pub(crate) struct Allowance {
    unit: &'static str,
    per_second: f64,
    left: f64,
    updated: Instant,
}

impl Allowance {
    /// Starts full.
    pub(crate) fn new(per_second: usize, unit: &'static str) -> Self {
        let per_second = per_second as f64;
        Self { unit, per_second, left: per_second * SAVED_SECONDS, updated: Instant::now() }
    }

    /// Takes `amount`, or fails with `RATE_LIMITED` if less is left.
    pub(crate) fn spend(&mut self, amount: usize) -> Result<(), Error> {
        self.refill();
        if self.left < amount as f64 {
            let message = format!("more than {} {} a second were sent", self.per_second, self.unit);
            return Err(Error::new(ErrorCode::RateLimited, message));
        }
        self.left -= amount as f64;
        Ok(())
    }

    /// Takes `amount` whatever is left, and tells how long to wait before going on. The wait keeps
    /// half the savings, for what the player sends in the meantime.
    pub(crate) fn borrow(&mut self, amount: usize) -> Duration {
        self.refill();
        self.left -= amount as f64;
        Duration::from_secs_f64((SAVED_SECONDS / 2.0 - self.left / self.per_second).max(0.0))
    }

    fn refill(&mut self) {
        let now = Instant::now();
        let earned = (now - std::mem::replace(&mut self.updated, now)).as_secs_f64() * self.per_second;
        self.left = (self.left + earned).min(self.per_second * SAVED_SECONDS);
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn refills_at_its_rate_and_saves_five_seconds_at_most() {
        let mut allowance = Allowance::new(10, "packets");
        for (seconds, available) in [(0, 50), (1, 10), (3, 30), (3600, 50)] {
            advance(Duration::from_secs(seconds)).await;
            allowance.spend(available).unwrap();
            assert_eq!(allowance.spend(1).unwrap_err().code(), ErrorCode::RateLimited);
        }
    }
}
