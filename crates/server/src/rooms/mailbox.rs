//! How code outside a room sends it messages.

use std::{collections::HashMap, fmt, sync::Arc};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::{mpsc, oneshot};

/// Messages waiting for one room. At the limit, their senders wait.
const MAX_LETTERS: usize = 256;

/// A message, and where to say that the room has handled it.
pub(super) type Letter<M> = (M, oneshot::Sender<()>);

/// Reaches the open rooms of one kind on this server, from [`RoomKind::with_mailbox`](crate::RoomKind::with_mailbox).
/// Cheap to clone.
pub struct Mailbox<M>(Arc<Mutex<HashMap<String, mpsc::Sender<Letter<M>>>>>);

impl<M> Mailbox<M> {
    /// Gives `message` to [`Room::message`](crate::Room::message) in the room of this name, and returns once that has
    /// run. For an answer, put a oneshot channel in the message.
    ///
    /// It fails with `BAD_ROOM` if there is no such room, or if it ends first. A message opens no room.
    pub async fn send(&self, room: &str, message: M) -> Result<(), Error> {
        let not_open = || Error::new(ErrorCode::BadRoom, format!("the room {room:?} is not open on this server"));
        let letters = self.0.lock().get(room).cloned().ok_or_else(not_open)?;
        let (receipt, handled) = oneshot::channel();
        letters.send((message, receipt)).await.map_err(|_| not_open())?;
        handled.await.map_err(|_| not_open())
    }

    /// The names of the rooms that it reaches now, private ones included, in no order.
    pub fn rooms(&self) -> Vec<String> {
        self.0.lock().keys().cloned().collect()
    }

    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    /// For the one room that holds `name`.
    pub(super) fn subscribe(&self, name: &str) -> Letters<M> {
        let (sender, queue) = mpsc::channel(MAX_LETTERS);
        self.0.lock().insert(name.to_owned(), sender);
        Letters { mailbox: self.clone(), name: name.to_owned(), queue }
    }
}

impl<M> Clone for Mailbox<M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<M> fmt::Debug for Mailbox<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mailbox").finish_non_exhaustive()
    }
}

/// One room's messages. Dropping it fails those that wait, and all later ones.
pub(super) struct Letters<M> {
    mailbox: Mailbox<M>,
    name: String,
    queue: mpsc::Receiver<Letter<M>>,
}

impl<M> Letters<M> {
    /// Cancel safe.
    pub(super) async fn next(&mut self) -> Option<Letter<M>> {
        self.queue.recv().await
    }
}

impl<M> Drop for Letters<M> {
    fn drop(&mut self) {
        self.mailbox.0.lock().remove(&self.name);
    }
}
