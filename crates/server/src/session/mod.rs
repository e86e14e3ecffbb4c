//! One player's stay on the server, between a socket and a backend that know nothing of each other.
//!
//! ```text
//! link ── Session ── messages ──▶ Port ── backend: a seat in a room, or a TCP connection
//!             ◀───── Outbox, and its Ending ─────┘
//! ```
//!
//! The backend is a task of its own, and a link only borrows the [`Session`]. So a session lasts
//! until it is ended or dropped, whatever becomes of a socket.

pub(crate) mod allowance;
pub(crate) mod outbox;
pub(crate) mod resume;

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;
use tickwire_proto::{Error, ErrorCode, Format, Frames, internal::Message};
use tokio::{
    sync::{OwnedSemaphorePermit, mpsc},
    time::sleep,
};
use tokio_util::sync::CancellationToken;

use crate::Limits;
use allowance::Allowance;
pub(crate) use outbox::Outbox;
use outbox::{GATHER_BYTES, Next};

/// More than a client holds after an outage: 8 MiB unacknowledged, and 2 MiB in its default outbox.
pub(crate) const BACKLOG_BYTES: usize = 12 << 20;

/// Why a session ends.
#[derive(Clone, Debug)]
pub(crate) enum Ending {
    /// The player went, or the gateway's target hung up in good order.
    Normal,
    /// The server ends it, and tells the player why.
    Dropped(Error),
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        Self::Dropped(error)
    }
}

pub(crate) fn shutting_down() -> Error {
    Error::new(ErrorCode::ShuttingDown, "the server is shutting down")
}

/// The player's side. It holds their connection slot, and dropping it ends it.
pub(crate) struct Session {
    incoming: mpsc::Sender<Message>,
    outbox: Arc<Outbox>,
    stop: Arc<Stop>,
    gather: usize,
    frames: Frames,
    backlog: Arc<AtomicUsize>,
    slot: Option<OwnedSemaphorePermit>,
}

/// The backend's side. A backend ends the session by closing the outbox, and must do so once
/// [`receive`](Self::receive) fails.
pub(crate) struct Port {
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) stop: Arc<Stop>,
    incoming: mpsc::Receiver<Message>,
    packets: Allowance,
    bytes: Allowance,
    /// How many more bytes count as the backlog of a resume.
    backlog: Arc<AtomicUsize>,
    is_paced: bool,
    shutdown: CancellationToken,
}

/// The request to a backend to finish, from the player's side or from a shutdown.
pub(crate) struct Stop {
    requested: CancellationToken,
    ending: OnceLock<Ending>,
}

/// Makes both sides. Without a `format`, what the backend sends leaves as binary messages, one for one.
pub(crate) fn open(
    slot: OwnedSemaphorePermit,
    format: Option<&Format>,
    limits: &Limits,
    shutdown: &CancellationToken,
) -> (Session, Port) {
    let (sender, receiver) = mpsc::channel(1);
    let outbox = Arc::new(Outbox::new(limits.max_queued));
    let stop = Arc::new(Stop { requested: shutdown.child_token(), ending: OnceLock::new() });
    let backlog = Arc::new(AtomicUsize::new(0));
    let session = Session {
        incoming: sender,
        outbox: outbox.clone(),
        stop: stop.clone(),
        gather: if format.is_some_and(Format::is_self_delimiting) { GATHER_BYTES } else { 0 },
        frames: format.map_or(Frames::Binary, Format::frames),
        backlog: backlog.clone(),
        slot: Some(slot),
    };
    let packets = Allowance::new(limits.max_packet_rate, "packets");
    let bytes = Allowance::new(limits.max_byte_rate, "bytes");
    (
        session,
        Port { outbox, stop, incoming: receiver, packets, bytes, backlog, is_paced: false, shutdown: shutdown.clone() },
    )
}

impl Session {
    /// Hands a message to the backend, waiting while that is busy. If cancelled, it was not handed
    /// over. False if the backend takes no more.
    pub(crate) async fn deliver(&self, message: Message) -> bool {
        self.incoming.send(message).await.is_ok()
    }

    /// Waits until the backend can take a message. `None` if it takes no more. Cancel safe.
    pub(crate) async fn reserve(&self) -> Option<mpsc::OwnedPermit<Message>> {
        self.incoming.clone().reserve_owned().await.ok()
    }

    /// Has the next [`BACKLOG_BYTES`] slowed down to the player's rates, where they would be refused.
    pub(crate) fn expect_backlog(&self) {
        self.backlog.store(BACKLOG_BYTES, Relaxed);
    }

    /// What the backend has sent that was not yet taken.
    pub(crate) fn queued_bytes(&self) -> usize {
        self.outbox.charged()
    }

    /// Gives back the connection slot ahead of the drop.
    pub(crate) fn free_slot(&mut self) {
        self.slot = None;
    }

    /// The next message for the player, or after the last one the ending. Cancel safe.
    pub(crate) async fn next(&self) -> Next {
        self.outbox.next(self.gather).await
    }

    /// The next message, if it need not be waited for.
    pub(crate) fn ready_message(&self) -> Option<Bytes> {
        match self.outbox.try_next(self.gather)? {
            Next::Message(message) => Some(message),
            Next::Close(_) => None,
        }
    }

    /// The kind of WebSocket message that the player expects.
    pub(crate) fn frames(&self) -> Frames {
        self.frames
    }

    /// Has the backend finish, after the messages already delivered. The first ending stands.
    pub(crate) fn end(&self, ending: Ending) {
        self.stop.ending.get_or_init(|| ending);
        self.stop.requested.cancel();
    }

    /// Waits for the backend to finish, and tells how it did. Messages may still be queued.
    pub(crate) async fn ended(&self) -> Ending {
        self.outbox.closed().await;
        self.outbox.ending().unwrap_or(Ending::Normal)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.end(Ending::Normal);
    }
}

impl Port {
    /// The player's next message, or after the last one why there are no more. Cancel safe.
    pub(crate) async fn receive(&mut self) -> Result<Message, Ending> {
        let message = self.next_message().await?;
        let cost = charge(payload(&message));
        self.is_paced =
            self.backlog.fetch_update(Relaxed, Relaxed, |left| (left > 0).then(|| left.saturating_sub(cost))).is_ok();
        Ok(message)
    }

    /// Whether the message last received is of a backlog, so that spending waits and does not refuse.
    pub(crate) fn is_paced(&self) -> bool {
        self.is_paced
    }

    async fn next_message(&mut self) -> Result<Message, Ending> {
        // A stop comes first, or a player who never pauses would outlast a shutdown.
        if !self.stop.requested.is_cancelled()
            && let Some(Some(message)) = self.stop.requested.run_until_cancelled(self.incoming.recv()).await
        {
            return Ok(message);
        }
        self.incoming.close();
        match self.incoming.recv().await {
            Some(message) => Ok(message),
            None => Err(self.stop.wait().await),
        }
    }

    /// Charges the packets of one message to the player. A message with none costs as much as one.
    pub(crate) async fn spend_packets(&mut self, count: usize) -> Result<(), Error> {
        spend(&mut self.packets, count.max(1), self.is_paced, &self.shutdown).await
    }

    /// Charges a message's size to the player.
    pub(crate) async fn spend_bytes(&mut self, message: &Message) -> Result<(), Error> {
        spend(&mut self.bytes, payload(message).len(), self.is_paced, &self.shutdown).await
    }
}

async fn spend(
    allowance: &mut Allowance,
    amount: usize,
    is_paced: bool,
    shutdown: &CancellationToken,
) -> Result<(), Error> {
    if !is_paced {
        return allowance.spend(amount);
    }
    let wait = allowance.borrow(amount);
    if wait.is_zero() {
        return Ok(());
    }
    Box::pin(shutdown.run_until_cancelled(sleep(wait))).await.ok_or_else(shutting_down)
}

impl Stop {
    /// Completes as soon as the stop is requested, whether or not messages are left to receive.
    pub(crate) async fn wait(&self) -> Ending {
        self.requested.cancelled().await;
        self.ending.get_or_init(|| shutting_down().into()).clone()
    }
}

/// What queued bytes count as. Their place in the queue is charged too, so that tiny packets count.
pub(crate) fn charge(bytes: &[u8]) -> usize {
    bytes.len() + size_of::<Bytes>()
}

pub(crate) fn payload(message: &Message) -> &[u8] {
    let (Message::Binary(bytes) | Message::Text(bytes)) = message;
    bytes
}
