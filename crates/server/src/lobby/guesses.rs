//! Slows down an address that keeps asking for rooms that do not exist.

use std::{collections::HashMap, time::Duration};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::time::{Instant, sleep_until};

use crate::quota::Subscriber;

/// How long one wrong code counts against its sender.
const PENALTY: Duration = Duration::from_secs(1);
/// So many wrong codes in a row cost no wait.
const FREE_GUESSES: u32 = 20;
/// Well under a client's timeout for connecting.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// When each address will have paid for its wrong codes.
#[derive(Default)]
pub(crate) struct Guesses(Mutex<HashMap<Subscriber, Instant>>);

impl Guesses {
    /// Runs the look-up of a code when the address may try one, and counts a miss.
    pub(crate) async fn judge<T>(
        &self,
        sender: Subscriber,
        lookup: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.take_turn(sender).await?;
        let outcome = lookup.await;
        // Again, since a cluster's look-up takes time, in which any number of others may have started.
        self.take_turn(sender).await?;
        if outcome.as_ref().is_err_and(|refusal| refusal.code() == ErrorCode::NoSuchRoom) {
            self.count_miss(sender);
        }
        outcome
    }

    /// A right code waits too, or else the wait would tell it from a wrong one.
    async fn take_turn(&self, sender: Subscriber) -> Result<(), Error> {
        let deadline = Instant::now() + LONGEST_WAIT;
        while let Some(due) = self.next_turn(sender) {
            if due > deadline {
                return Err(Error::new(ErrorCode::RateLimited, "too many wrong codes; try again in a moment"));
            }
            sleep_until(due).await;
        }
        Ok(())
    }

    fn count_miss(&self, sender: Subscriber) {
        let (mut paid, now) = (self.0.lock(), Instant::now());
        if paid.len() == paid.capacity() {
            paid.retain(|_, time| *time > now);
        }
        let time = paid.entry(sender).or_insert(now);
        *time = now.max(*time) + PENALTY;
    }

    /// `None` if that is now.
    fn next_turn(&self, sender: Subscriber) -> Option<Instant> {
        let due = self.0.lock().get(&sender)?.checked_sub(PENALTY * (FREE_GUESSES - 1))?;
        (due > Instant::now()).then_some(due)
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use futures_util::future::join_all;

    use super::*;

    fn address(last: u8) -> Subscriber {
        IpAddr::from([203, 0, 113, last]).into()
    }

    #[tokio::test(start_paused = true)]
    async fn twenty_guesses_are_free_and_then_one_a_second() {
        let (guesses, start) = (Guesses::default(), Instant::now());
        for count in 1..=30_u64 {
            guesses.take_turn(address(1)).await.unwrap();
            assert_eq!(start.elapsed().as_secs(), count.saturating_sub(20));
            guesses.count_miss(address(1));
        }
        guesses.take_turn(address(2)).await.unwrap();
        assert_eq!(start.elapsed().as_secs(), 10);
    }

    #[tokio::test(start_paused = true)]
    async fn guessing_in_parallel_gains_nothing() {
        let guesses = Guesses::default();
        let slow_miss = async || {
            tokio::time::sleep(Duration::from_millis(5)).await;
            Err::<(), _>(Error::new(ErrorCode::NoSuchRoom, ""))
        };
        let outcomes = join_all((0..500).map(|_| guesses.judge(address(1), slow_miss()))).await;
        let answered = outcomes.into_iter().filter_map(Result::err).filter(|it| it.code() == ErrorCode::NoSuchRoom);
        assert_eq!(answered.count(), 23);
    }
}
