//! The way in: the checks that a visitor passes to get a session, and the state that connections share.

use std::{net::SocketAddr, sync::Arc};

use tickwire_proto::{Error, ErrorCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::debug;

use crate::{
    Cluster, Limits, Origin, Visitor,
    admission::{Hook, origin},
    cluster::{Joiner, Placed},
    gateway,
    metrics::Metrics,
    rooms::{self, Booking, Directory, Summary},
    session::{
        self, Session,
        resume::{Registry, Return},
        shutting_down,
    },
    transport::websocket::Wire,
};

pub(crate) struct Gate {
    pub(crate) limits: Limits,
    pub(crate) origins: Vec<Origin>,
    pub(crate) hook: Option<Hook>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) cluster: Option<Arc<Cluster>>,
    /// The gateway's `HOST:PORT`.
    pub(crate) target: Option<String>,
    pub(crate) slots: Arc<Semaphore>,
    pub(crate) resumable: Registry,
    pub(crate) metrics: Metrics,
    pub(crate) shutdown: CancellationToken,
    /// What a shutdown waits for: sockets, backends and rooms.
    pub(crate) tasks: TaskTracker,
}

/// Where a socket that was let in goes.
pub(crate) enum Destination {
    NewSession(Session),
    OldSession(Return),
    Node { owner: Wire, slot: Option<OwnedSemaphorePermit> },
}

impl Gate {
    pub(crate) fn check_origin(&self, visitor: &Visitor) -> Result<(), Error> {
        origin::check(&visitor.headers, &self.origins)
    }

    /// Asks the admission hook, if there is one, who the visitor is.
    async fn identify(&self, visitor: Visitor) -> Result<Option<String>, Error> {
        match &self.hook {
            Some(hook) => hook.ask(visitor, self.limits.handshake_timeout).await.map(Some),
            None => Ok(None),
        }
    }

    /// Takes all that a new player needs: a connection slot, admission, and a seat or a connection
    /// to the target. No socket is involved, and the destination keeps all three.
    pub(crate) async fn admit(&self, visitor: Visitor, resumes: bool) -> Result<Destination, Error> {
        self.unless_shutting_down(async {
            // The slot comes first, so that it also bounds the calls to the hook.
            let slot = self.take_slot()?;
            let (peer, kind, name) = (visitor.peer, visitor.kind.clone(), visitor.room.clone());
            let identity = self.identify(visitor).await?;
            let Some(kind) = kind.as_deref() else { return self.open_gateway(slot).await };
            let joiner = Joiner { peer, kind, name: name.as_deref(), identity: identity.as_deref(), resumes };
            Ok(match self.place(joiner).await? {
                Placed::Here(booking) => self.seat(slot, booking, identity),
                Placed::Elsewhere(owner) => Destination::Node { owner, slot: Some(slot) },
            })
        })
        .await
    }

    /// The same for a player whom another node has asked the hook about.
    pub(crate) async fn admit_forwarded(
        &self,
        cluster: &Cluster,
        kind: &str,
        name: &str,
        identity: Option<String>,
    ) -> Result<Destination, Error> {
        self.unless_shutting_down(async {
            let slot = self.take_slot()?;
            Ok(self.seat(slot, cluster.book_forwarded(&self.directory, kind, name).await?, identity))
        })
        .await
    }

    /// Finds the node of a returning player, whose token stands in for the hook, the slot and the seat.
    pub(crate) async fn readmit(&self, peer: SocketAddr, wish: Return) -> Result<Destination, Error> {
        if let Some(cluster) = &self.cluster
            && let Some(home) = cluster.home_of(&wish.token)
        {
            let owner = self.unless_shutting_down(cluster.send_home(&home, peer, wish)).await?;
            return Ok(Destination::Node { owner, slot: self.take_slot().ok() });
        }
        Ok(Destination::OldSession(wish))
    }

    /// The rooms of the kind that the visitor asks for, or of all, sorted by kind and name.
    pub(crate) async fn list(&self, visitor: Visitor) -> Result<Vec<Summary>, Error> {
        let kind = visitor.kind.clone();
        self.identify(visitor).await?;
        let kinds = match kind.as_deref() {
            Some(kind) => self.directory.kind(kind).map(|_| vec![kind])?,
            None => self.directory.kind_names(),
        };
        match &self.cluster {
            Some(cluster) => cluster.list(&kinds).await,
            None => Ok(self.directory.list(&kinds)),
        }
    }

    pub(crate) fn connections(&self) -> usize {
        self.limits.max_connections - self.slots.available_permits()
    }

    async fn unless_shutting_down<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.shutdown.run_until_cancelled(work).await.ok_or_else(shutting_down)?
    }

    fn take_slot(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.slots.clone().try_acquire_owned().map_err(|_| {
            let message = format!("the server has its limit of {} connections", self.limits.max_connections);
            Error::new(ErrorCode::ServerFull, message)
        })
    }

    async fn place(&self, joiner: Joiner<'_>) -> Result<Placed, Error> {
        match &self.cluster {
            // Boxed, so that a lone server's joins are no larger for it.
            Some(cluster) => Box::pin(cluster.place(&self.directory, joiner, self.limits.handshake_timeout)).await,
            None => self.directory.book(joiner.kind, joiner.name).map(Placed::Here),
        }
    }

    fn seat(&self, slot: OwnedSemaphorePermit, booking: Booking, identity: Option<String>) -> Destination {
        debug!(player = booking.player.get(), "seated");
        let (session, port) = session::open(slot, Some(&booking.kind.format), &self.limits, &self.shutdown);
        self.tasks.spawn(rooms::play(port, booking, identity));
        self.metrics.count_admission();
        Destination::NewSession(session)
    }

    async fn open_gateway(&self, slot: OwnedSemaphorePermit) -> Result<Destination, Error> {
        let target = (self.target.as_ref())
            .ok_or_else(|| Error::new(ErrorCode::BadRoom, "rooms are at /rooms/KIND and /rooms/KIND/NAME"))?;
        let upstream = gateway::connect(target, self.limits.handshake_timeout).await?;
        debug!(from = ?upstream.local_addr().ok(), "connected to the game server");
        let (session, port) = session::open(slot, None, &self.limits, &self.shutdown);
        self.tasks.spawn(gateway::run(port, upstream, self.limits));
        self.metrics.count_admission();
        Ok(Destination::NewSession(session))
    }
}
