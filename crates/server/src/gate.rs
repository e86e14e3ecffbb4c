//! The way in: the checks that a visitor passes to get a session, and the state that connections share.

use std::sync::Arc;

use tickwire_proto::{Error, ErrorCode};
use tokio::sync::Semaphore;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::debug;

use crate::{
    Limits, Origin, Visitor,
    admission::Hook,
    gateway,
    metrics::Metrics,
    origin,
    resume::Registry,
    rooms::{self, Directory},
    session::{self, Session, shutting_down},
};

pub(crate) struct Gate {
    pub(crate) limits: Limits,
    pub(crate) origins: Vec<Origin>,
    pub(crate) hook: Option<Hook>,
    pub(crate) directory: Arc<Directory>,
    /// The gateway's `HOST:PORT`.
    pub(crate) target: Option<String>,
    pub(crate) slots: Arc<Semaphore>,
    pub(crate) resumable: Registry,
    pub(crate) metrics: Metrics,
    pub(crate) shutdown: CancellationToken,
    /// What a shutdown waits for: sockets, backends and rooms.
    pub(crate) tasks: TaskTracker,
}

impl Gate {
    pub(crate) fn check_origin(&self, visitor: &Visitor) -> Result<(), Error> {
        origin::check(&visitor.headers, &self.origins)
    }

    /// Asks the admission hook, if there is one, who the visitor is.
    pub(crate) async fn identify(&self, visitor: Visitor) -> Result<Option<String>, Error> {
        match &self.hook {
            Some(hook) => hook.ask(visitor, self.limits.handshake_timeout).await.map(Some),
            None => Ok(None),
        }
    }

    /// Takes all that a new player needs: a connection slot, admission, and a seat or a connection
    /// to the target. No socket is involved, and the session keeps all three.
    pub(crate) async fn open_session(&self, visitor: Visitor) -> Result<Session, Error> {
        tokio::select! {
            biased;
            () = self.shutdown.cancelled() => Err(shutting_down()),
            session = self.admit(visitor) => session,
        }
    }

    pub(crate) fn connections(&self) -> usize {
        self.limits.max_connections - self.slots.available_permits()
    }

    async fn admit(&self, visitor: Visitor) -> Result<Session, Error> {
        // The slot comes first, so that it also bounds the calls to the hook.
        let slot = self.slots.clone().try_acquire_owned().map_err(|_| {
            let message = format!("the server has its limit of {} connections", self.limits.max_connections);
            Error::new(ErrorCode::ServerFull, message)
        })?;
        let (kind, room) = (visitor.kind.clone(), visitor.room.clone());
        let identity = self.identify(visitor).await?;
        let session = match (kind, &self.target) {
            (Some(kind), _) => {
                let booking = self.directory.book(&kind, room.as_deref())?;
                debug!(player = booking.player.get(), "seated");
                let (session, port) = session::open(slot, Some(&booking.kind.format), &self.limits, &self.shutdown);
                self.tasks.spawn(rooms::play(port, booking, identity));
                session
            }
            (None, Some(target)) => {
                let upstream = gateway::connect(target, self.limits.handshake_timeout).await?;
                debug!(from = ?upstream.local_addr().ok(), "connected to the game server");
                let (session, port) = session::open(slot, None, &self.limits, &self.shutdown);
                self.tasks.spawn(gateway::run(port, upstream, self.limits));
                session
            }
            (None, None) => {
                return Err(Error::new(ErrorCode::BadRoom, "rooms are at /rooms/KIND and /rooms/KIND/NAME"));
            }
        };
        self.metrics.count_admission();
        Ok(session)
    }
}
