//! The builder, and a server's life from its first connection to its shutdown.

use std::{collections::HashMap, future, io, mem::take, net::SocketAddr, path::PathBuf, sync::Arc};

use axum::serve::Listener;
use prometheus_client::registry::Registry;
use tickwire_proto::Error;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::debug;

#[cfg(feature = "redis")]
use crate::cluster::{Cluster, lease};
use crate::{
    Limits,
    admission::{Gate, Hook, Origin, Origins, Proxies, TrustedProxy, Visitor},
    clock,
    descriptors::Capacity,
    gateway::{Gateway, ProxyProtocol},
    http::{Pages, admin, listener, routes},
    lobby::{Codes, Guesses},
    random,
    rooms::{Directory, RoomKind},
    session::Sessions,
};

/// A server's rooms, gateway and static files, and its rules for who gets in. It also answers at `/healthz`.
#[derive(Debug, Default)]
#[must_use]
pub struct Server {
    kinds: HashMap<String, Arc<RoomKind>>,
    folders: HashMap<String, PathBuf>,
    target: Option<String>,
    proxy_protocol: Option<ProxyProtocol>,
    pub(crate) limits: Limits,
    origins: Vec<Origin>,
    proxies: Vec<TrustedProxy>,
    hook: Option<Hook>,
    pub(crate) pages: Pages,
    admin: Option<TcpListener>,
    pub(crate) monitor: Option<admin::Monitor>,
    registry: Registry,
    #[cfg(feature = "redis")]
    cluster: Option<Arc<Cluster>>,
    #[cfg(feature = "host")]
    pub(crate) store: Option<Arc<crate::store::Store>>,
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
    /// serving fails. Names that start with a dot, except `.well-known`, and links that leave the folder are not served.
    ///
    /// # Panics
    ///
    /// If `prefix` does not start with `/`, is one of the server's own paths, or is already registered.
    #[track_caller]
    pub fn files(mut self, prefix: &str, folder: impl Into<PathBuf>) -> Self {
        assert!(prefix.starts_with('/'), "{prefix:?} must start with a /");
        let trimmed = prefix.trim_end_matches('/');
        assert!(!matches!(trimmed, "/rooms" | "/healthz"), "{prefix:?} is the server's own path");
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

    /// Has the gateway tell the game server each player's address, ahead of their bytes. The game server must expect it.
    pub fn proxy_protocol(mut self, version: ProxyProtocol) -> Self {
        self.proxy_protocol = Some(version);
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
    #[cfg(feature = "redis")]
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
        self.limits = limits.with_finite_times();
        self
    }

    /// Lets one more site's pages connect, and the server be reached by that site's host name. Without one, it answers
    /// only to IP addresses and localhost, and to pages from there.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.origins.push(origin);
        self
    }

    /// Believes one more proxy's `X-Forwarded-For`, for the limit by address, the log and [`Visitor::address`].
    pub fn trust_proxy(mut self, proxy: TrustedProxy) -> Self {
        self.proxies.push(proxy);
        self
    }

    /// Answers `/metrics` and `/healthz` on a listener of its own. It asks for no credentials, so keep it private.
    pub fn admin(mut self, listener: TcpListener) -> Self {
        self.admin = Some(listener);
        self
    }

    /// Serves the game's own metrics on the [admin listener](Self::admin), beside the server's.
    ///
    /// ```
    /// use tickwire_server::prometheus_client::{metrics::counter::Counter, registry::Registry};
    ///
    /// let (mut registry, goals) = (Registry::default(), Counter::<u64>::default());
    /// registry.register("goals", "Goals that were scored", goals.clone());
    /// let server = tickwire_server::Server::new().metrics(registry);
    /// goals.inc();
    /// ```
    pub fn metrics(mut self, registry: Registry) -> Self {
        self.registry = registry;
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
    ///
    /// It raises the process's limit of open files as far as it may.
    pub async fn serve(self, listener: TcpListener) -> io::Result<()> {
        self.serve_until(listener, future::pending()).await
    }

    /// Serves until `stop` completes, which is usually [`shutdown_signal`](crate::shutdown_signal). Then
    /// it stops listening, closes every player with `SHUTTING_DOWN` after their queued packets, and
    /// waits up to [`Limits::close_timeout`] for the connections and rooms to finish.
    pub async fn serve_until(self, listener: TcpListener, stop: impl Future<Output = ()>) -> io::Result<()> {
        self.serve_with(listener, |_| {}, stop).await
    }

    /// The same, and `on_start` gets the gate before the first connection does.
    pub(crate) async fn serve_with(
        self,
        listener: TcpListener,
        on_start: impl FnOnce(&Arc<Gate>),
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        if let Some(missing) = self.folders.values().find(|folder| !folder.is_dir()) {
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no folder {}", missing.display())));
        }
        self.run(listener::tune(listener)?, on_start, stop).await
    }

    pub(crate) async fn run(
        mut self,
        public: impl Listener<Addr = SocketAddr>,
        on_start: impl FnOnce(&Arc<Gate>),
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        debug!(limits = ?self.limits, "starting");
        let capacity = Capacity::claim(self.limits.max_connections, self.target.is_some() || self.is_clustered());
        self.limits.max_connections = capacity.players;
        let (folders, private, registry) = (take(&mut self.folders), self.admin.take(), take(&mut self.registry));
        let seed = random::bytes().map_err(io::Error::other)?;
        let (pages, monitor) = (take(&mut self.pages), self.monitor.take());
        let gate = self.into_gate(public.local_addr()?, seed, clock::now());
        on_start(&gate);
        let administering = async {
            let Some(private) = private else { return future::pending().await };
            listener::accept(private, admin::router(gate.clone(), registry, monitor), admin::MAX_SOCKETS, &gate).await
        };
        let _shut_down_on_drop = ShutDown(&gate);
        tokio::select! {
            never = listener::accept(public, routes::router(gate.clone(), folders, pages), capacity.sockets, &gate) => match never {},
            never = administering => match never {},
            never = gate.sessions.shed_memory() => match never {},
            () = stop => {}
        }
        gate.shut_down().await;
        Ok(())
    }

    fn is_clustered(&self) -> bool {
        #[cfg(feature = "redis")]
        return self.cluster.is_some();
        #[cfg(not(feature = "redis"))]
        false
    }

    /// `seed` decides the rooms' codes, and the server's clock counts on from `start_time`.
    pub(crate) fn into_gate(self, listening: SocketAddr, seed: [u8; 32], start_time: f64) -> Arc<Gate> {
        let (tasks, shutdown, is_clustered) = (TaskTracker::new(), CancellationToken::new(), self.is_clustered());
        let sessions = Sessions::new(self.limits, tasks, start_time);
        #[cfg_attr(not(feature = "host"), expect(unused_mut))]
        let mut directory = Directory::new(self.kinds, sessions.clone(), Codes::new(seed), is_clustered);
        #[cfg(feature = "host")]
        {
            directory.store = self.store;
        }
        let directory = Arc::new(directory);
        #[cfg(feature = "redis")]
        if let Some(cluster) = &self.cluster {
            sessions.tasks.spawn(lease::keep(cluster.clone(), directory.clone(), shutdown.clone()));
        }
        Arc::new(Gate {
            origins: Origins(self.origins),
            proxies: Proxies::new(self.proxies),
            hook: self.hook,
            sessions,
            guesses: Guesses::default(),
            directory,
            gateway: self.target.map(|target| Gateway { target, proxy_protocol: self.proxy_protocol, listening }),
            #[cfg(feature = "redis")]
            cluster: self.cluster,
            shutdown,
        })
    }
}

/// Begins the shutdown on drop.
struct ShutDown<'a>(&'a Gate);

impl Drop for ShutDown<'_> {
    fn drop(&mut self) {
        self.0.begin_shutdown();
    }
}
