//! A backend's side of a session.

use std::{future::poll_fn, sync::Arc};

use tickwire_proto::{Error, ErrorCode};
use tokio::time::{Instant, timeout_at};

use super::{
    Ending,
    bucket::TokenBucket,
    inbox::{Event, Inbox},
    outbox::Outbox,
    party::Party,
};
use crate::{memory::Charge, quota::Subscriber};

/// What one player may send in a second.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub(crate) packets: usize,
    pub(crate) bytes: usize,
}

/// A backend ends the session by closing the outbox, and must do so once [`receive`](Self::receive) fails.
pub(crate) struct Channel {
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) inbox: Arc<Inbox>,
    /// For what the backend itself keeps of the player's bytes.
    pub(crate) charge: Charge,
    packets: TokenBucket,
    bytes: TokenBucket,
    /// `None` at the gateway.
    sender: Option<Sender>,
}

/// A player's room, and their address.
type Sender = (Arc<Party>, Subscriber);

impl Channel {
    pub(super) fn new(
        outbox: Arc<Outbox>,
        inbox: Arc<Inbox>,
        charge: Charge,
        rates: Rates,
        sender: Option<Sender>,
    ) -> Self {
        // Bytes can fill others' queues. If a new session came with savings, a rejoin would renew them.
        let (packets, bytes) = (TokenBucket::full(rates.packets), TokenBucket::nearly_empty(rates.bytes));
        Self { outbox, inbox, charge, packets, bytes, sender }
    }

    /// The player's address, unless this is the gateway.
    pub(crate) fn subscriber(&self) -> Option<Subscriber> {
        self.sender.as_ref().map(|&(_, subscriber)| subscriber)
    }

    /// The next event, or after the last one why there are no more. Cancel safe.
    pub(crate) fn receive(&self) -> impl Future<Output = Result<Event, Ending>> {
        poll_fn(|cx| self.inbox.poll_receive(cx))
    }

    /// Waits until the player's rates allow this much. It fails if the session is over and cannot wait so long.
    pub(crate) async fn pace(&mut self, packets: usize, bytes: usize) -> Result<(), Ending> {
        let now = Instant::now();
        let (packets_due, bytes_due) = (self.packets.take(now, packets), self.bytes.take(now, bytes));
        if packets_due.max(bytes_due) <= now {
            return Ok(());
        }
        // Boxed, so that a player who is never slowed down holds no timer.
        Box::pin(self.slow_down(now, packets_due, bytes_due)).await
    }

    async fn slow_down(&mut self, now: Instant, packets_due: Instant, bytes_due: Instant) -> Result<(), Ending> {
        let _turn = match &self.sender {
            Some((party, subscriber)) if bytes_due > now => Some(party.take_turn(*subscriber).await),
            _ => None,
        };
        let queued = now.elapsed();
        self.bytes.earn_nothing_for(queued);
        let due = packets_due.max(bytes_due + queued);
        match timeout_at(due, self.inbox.hung_up(|hang_up| hang_up.deadline < due)).await {
            Ok(Ending::Normal) => {
                Err(Error::new(ErrorCode::RateLimited, "closed with more unhandled than the rate limits allow").into())
            }
            // The player counts it as received, and no more can follow.
            Ok(Ending::Dropped(error)) if error.code() == ErrorCode::ShuttingDown => Ok(()),
            Ok(ending) => Err(ending),
            Err(_due) => Ok(()),
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.inbox.clear();
    }
}
