//! What resumable sessions share: the table of their tokens, and the limits on all of them together.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tickwire_proto::Error;
use tokio::sync::mpsc;

use super::{failed, socket::Socket};
use crate::admission::gate::Gate;

/// Whoever has it is the player, so it goes into no log.
pub(super) type Token = Arc<[u8]>;

/// A socket that asks for a session, and what its hello acknowledged.
pub(super) struct Arrival {
    pub(super) socket: Socket,
    pub(super) ack: u32,
}

#[derive(Default)]
pub(crate) struct Registry {
    sessions: Mutex<HashMap<Token, mpsc::Sender<Box<Arrival>>>>,
    awaiting: AtomicUsize,
    bytes: AtomicUsize,
}

impl Registry {
    /// How many sessions have no socket.
    pub(crate) fn awaiting(&self) -> usize {
        self.awaiting.load(Relaxed)
    }

    /// The memory that all sessions are charged for.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Passes a socket to the session with this token, or gives it back if there is none.
    pub(super) async fn hand_over(&self, token: &[u8], arrival: Arrival) -> Result<(), Box<Arrival>> {
        let session = self.sessions.lock().get(token).cloned();
        match session {
            Some(session) => session.send(Box::new(arrival)).await.map_err(|refused| refused.0),
            None => Err(Box::new(arrival)),
        }
    }
}

/// One session's place in the registry. Dropping it gives back the token and all that it is charged for.
pub(super) struct Entry {
    pub(super) arrivals: mpsc::Receiver<Box<Arrival>>,
    gate: Arc<Gate>,
    token: Token,
    bytes: usize,
    is_awaiting: bool,
}

impl Entry {
    pub(super) fn new(gate: Arc<Gate>, token: Token) -> Self {
        let (sender, arrivals) = mpsc::channel(1);
        gate.resumable.sessions.lock().insert(token.clone(), sender);
        Self { arrivals, gate, token, bytes: 0, is_awaiting: false }
    }

    /// Counts the session among those with no socket, if the limit allows one more.
    pub(super) fn start_waiting(&mut self) -> Result<(), Error> {
        let limit = self.gate.limits.max_awaiting;
        (self.gate.resumable.awaiting.fetch_update(Relaxed, Relaxed, |count| (count < limit).then_some(count + 1)))
            .map_err(|_| failed(format_args!("the server has its limit of {limit} players awaiting a resume")))?;
        self.is_awaiting = true;
        Ok(())
    }

    pub(super) fn stop_waiting(&mut self) {
        if std::mem::take(&mut self.is_awaiting) {
            self.gate.resumable.awaiting.fetch_sub(1, Relaxed);
        }
    }

    /// Sets what the session holds.
    pub(super) fn charge(&mut self, bytes: usize) {
        let before = std::mem::replace(&mut self.bytes, bytes);
        if bytes != before {
            // The addition wraps, so it also subtracts.
            self.gate.resumable.bytes.fetch_add(bytes.wrapping_sub(before), Relaxed);
        }
    }

    /// Whether memory is short and this session holds more than an equal share, so that those who
    /// hold little do not pay for the others.
    pub(super) fn is_over_its_share(&self) -> bool {
        let limit = self.gate.limits.max_replay_memory;
        self.gate.resumable.bytes() > limit && self.bytes > limit / self.gate.connections().max(1)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.gate.resumable.sessions.lock().remove(&self.token);
        self.stop_waiting();
        self.charge(0);
    }
}
