//! The builder, and a server's life from its first connection to its shutdown.

use std::{collections::HashMap, future, io, net::SocketAddr, path::PathBuf, sync::Arc};

use axum::serve::{Listener, ListenerExt};
use tickwire_proto::Error;
use tokio::{net::TcpListener, sync::Semaphore, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::{debug, info, warn};

use crate::{
    Cluster, Limits, Origin, RoomKind, Visitor,
    admission::{Hook, gate::Gate},
    cluster::lease,
    http::{listener, routes},
    metrics::Metrics,
    rooms::Directory,
    session::resume::Registry,
};

/// A server's rooms, gateway and static files, and its rules for who gets in. It also answers at
/// `/healthz` and `/metrics`.
#[derive(Debug, Default)]
#[must_use]
pub struct Server {
    kinds: HashMap<String, Arc<RoomKind>>,
    folders: HashMap<String, PathBuf>,
    target: Option<String>,
    limits: Limits,
    origins: Vec<Origin>,
    hook: Option<Hook>,
    cluster: Option<Arc<Cluster>>,
}

impl Server {
    /// A server with no rooms and no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Offers rooms of this kind at `/rooms/{name}/ANY_ROOM_NAME`. `/rooms/{name}` finds one with a free seat.
    ///
    /// # Panics
    ///
    /// If `name` is empty, holds a `/`, or is already registered.
    #[track_caller]
    pub fn room(mut self, name: &str, kind: RoomKind) -> Self {
        let is_segment = !name.is_empty() && !name.contains('/');
        assert!(is_segment, "room kind {name:?} is not one path segment");
        let earlier = self.kinds.insert(name.to_owned(), Arc::new(kind));
        assert!(earlier.is_none(), "room kind {name:?} is registered twice");
        self
    }

    /// Serves the files in `folder` under a URL prefix such as `/` or `/assets`. If there is no such folder,
    /// serving fails.
    ///
    /// # Panics
    ///
    /// If `prefix` does not start with `/`, is one of the server's own paths, or is already registered.
    #[track_caller]
    pub fn files(mut self, prefix: &str, folder: impl Into<PathBuf>) -> Self {
        assert!(prefix.starts_with('/'), "{prefix:?} must start with a /");
        let trimmed = prefix.trim_end_matches('/');
        assert!(!matches!(trimmed, "/rooms" | "/healthz" | "/metrics"), "{prefix:?} is the server's own path");
        let earlier = self.folders.insert(trimmed.to_owned(), folder.into());
        assert!(earlier.is_none(), "{prefix:?} is registered twice");
        self
    }

    /// Gives each WebSocket that is not for a room its own TCP connection to `target`, a `HOST:PORT`,
    /// and carries the bytes both ways unchanged. The host is looked up for every player.
    pub fn gateway(mut self, target: impl Into<String>) -> Self {
        self.target = Some(target.into());
        self
    }

    /// Shares the rooms with the other nodes of a cluster, so that a player can reach any room, and resume,
    /// through any node. They should all have the same kinds, limits and admission hook.
    ///
    /// ```no_run
    /// # use tickwire_server::{Cluster, Error, Server};
    /// # async fn example(secret: &str) -> Result<Server, Error> {
    /// let cluster = Cluster::connect("redis://10.0.0.2", "10.0.0.5:8084", secret).await?;
    /// # Ok(
    /// Server::new().cluster(cluster)
    /// # ) }
    /// ```
    pub fn cluster(mut self, cluster: Cluster) -> Self {
        self.cluster = Some(Arc::new(cluster));
        self
    }

    /// Replaces the default limits.
    ///
    /// # Panics
    ///
    /// If one of them is zero.
    #[track_caller]
    pub fn limits(mut self, limits: Limits) -> Self {
        if let Some(name) = limits.first_zero() {
            panic!("{name} must be above zero");
        }
        self.limits = Limits { max_connections: limits.max_connections.min(Semaphore::MAX_PERMITS), ..limits };
        self
    }

    /// Lets one more site's pages connect. Those on the server's own host and on loopback always may.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.origins.push(origin);
        self
    }

    /// Has `hook` decide who may join, use the gateway or list the rooms. It returns the player's
    /// identity, which a room reads with [`Context::identity`](crate::Context::identity), or the error
    /// that the player is closed with. It runs before a seat is taken or the target is dialled.
    ///
    /// ```
    /// # use tickwire_server::{Error, ErrorCode, Server};
    /// # async fn account_of(ticket: Option<String>) -> Option<String> { ticket }
    /// let server = Server::new().admit(|visitor| async move {
    ///     let account = account_of(visitor.query("ticket")).await;
    ///     account.ok_or_else(|| Error::new(ErrorCode::Forbidden, "log in first"))
    /// });
    /// ```
    pub fn admit<F>(mut self, hook: impl Fn(Visitor) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, Error>> + Send + 'static,
    {
        self.hook = Some(Hook::new(hook));
        self
    }

    /// Serves for as long as the future is polled. Dropping it closes the players with `SHUTTING_DOWN`.
    pub async fn serve(self, listener: TcpListener) -> io::Result<()> {
        self.serve_until(listener, future::pending()).await
    }

    /// Serves until `stop` completes, which is usually [`shutdown_signal`](crate::shutdown_signal). Then
    /// it stops listening, closes every player with `SHUTTING_DOWN` after their queued packets, and
    /// waits up to [`Limits::close_timeout`] for the connections and rooms to finish.
    pub async fn serve_until(self, listener: TcpListener, stop: impl Future<Output = ()>) -> io::Result<()> {
        if let Some(missing) = self.folders.values().find(|folder| !folder.is_dir()) {
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no folder {}", missing.display())));
        }
        let listener = listener.tap_io(|stream| {
            if let Err(error) = stream.set_nodelay(true) {
                debug!(%error, "could not turn off Nagle's algorithm");
            }
        });
        self.run(listener, stop).await;
        Ok(())
    }

    pub(crate) async fn run(self, listener: impl Listener<Addr = SocketAddr>, stop: impl Future<Output = ()>) {
        let Self { kinds, folders, target, limits, origins, hook, cluster } = self;
        debug!(?limits, "starting");
        let tasks = TaskTracker::new();
        let gate = Arc::new(Gate {
            directory: Directory::new(kinds, limits, tasks.clone(), cluster.is_some()),
            slots: Arc::new(Semaphore::new(limits.max_connections)),
            resumable: Registry::default(),
            metrics: Metrics::default(),
            shutdown: CancellationToken::new(),
            limits,
            origins,
            hook,
            target,
            cluster,
            tasks,
        });
        if let Some(cluster) = &gate.cluster {
            gate.tasks.spawn(lease::keep(cluster.clone(), gate.directory.clone(), gate.shutdown.clone()));
        }
        let shut_down_on_drop = gate.shutdown.clone().drop_guard();
        tokio::select! {
            never = listener::accept(listener, routes::router(gate.clone(), folders), &gate) => match never {},
            () = stop => {}
        }
        info!(connections = gate.connections(), "shutting down");
        drop(shut_down_on_drop);
        gate.tasks.close();
        if timeout(limits.close_timeout, gate.tasks.wait()).await.is_err() {
            warn!("some connections did not finish in time");
        }
    }
}
