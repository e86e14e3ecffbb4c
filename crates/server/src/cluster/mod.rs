//! Several nodes as one server. Redis says which node owns a room, and the others forward its players there.

mod dial;
mod join;
mod labels;
pub(crate) mod lease;
mod placement;
mod route;
mod seal;
mod splice;
mod store;
pub(crate) mod ticket;

use std::{fmt, io, net::SocketAddr};

use axum::http::{HeaderMap, uri::Authority};
use redis::RedisError;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::Mutex;
use tokio_util::task::TaskTracker;
use tracing::{debug, info, warn};

use crate::{
    lobby::Request,
    random,
    rooms::Summary,
    session::{Slot, Token},
    transport::websocket::Wire,
};
use dial::{Failure, dial};
pub(crate) use join::read_query;
#[cfg(feature = "host")]
pub(crate) use placement::Owner;
pub(crate) use placement::Placed;
use route::Metrics;
pub(crate) use route::Route;
use seal::{Purpose, Seal};
use store::Store;
pub(crate) use ticket::{Intent, Ticket};

/// Below this, a player could guess the secret from their own resume token.
const SAFE_SECRET_BYTES: usize = 24;

/// One node's membership of a cluster, for [`Server::cluster`](crate::Server::cluster).
pub struct Cluster {
    store: Store,
    seal: Seal,
    /// Nothing, sealed. It lies in Redis for a starting node to try its secret on.
    witness: Vec<u8>,
    /// Anyone may ask for the list of rooms, and renewals must not queue behind a crowd who do.
    listing: Mutex<()>,
    /// Each route to another node holds a token.
    routes: TaskTracker,
    pub(crate) metrics: Metrics,
}

impl Cluster {
    /// Joins the nodes that use the Redis at `redis_url`, such as `redis://:PASSWORD@HOST:6379/0`, or `rediss://`
    /// for TLS. They will reach this node's listener at `advertise`, a `HOST:PORT`, and must all have the same `secret`, a long random one.
    ///
    /// It fails with `BAD_ARGUMENT`, or with `UPSTREAM_FAILED` if Redis cannot be used now. Later outages are
    /// bridged.
    pub async fn connect(redis_url: &str, advertise: &str, secret: &str) -> Result<Self, Error> {
        let bad_argument = |message: String| Error::new(ErrorCode::BadArgument, message);
        // It fails if the program has made its own choice.
        #[allow(deprecated, reason = "the other provider would add minutes to every build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // The message leaves out the URL, which may hold a password.
        let client = redis::Client::open(redis_url)
            .map_err(|error| bad_argument(format!("expected a Redis URL such as redis://127.0.0.1:6379: {error}")))?;
        if !can_be_dialled(advertise) {
            return Err(bad_argument(format!(
                "other nodes cannot dial {advertise:?}: advertise a host and a port, such as 10.0.0.5:8084"
            )));
        }
        match secret.len() {
            0 => return Err(bad_argument("the cluster's secret is empty".into())),
            1..SAFE_SECRET_BYTES => warn!("the cluster's secret is short enough to guess; use `openssl rand -hex 32`"),
            _ => {}
        }
        let node = format!("{:016x}", u64::from_be_bytes(random::bytes()?));
        let (store, theirs) = (Store::open(client, node, advertise.to_owned()).await)
            .map_err(|error| Error::new(ErrorCode::UpstreamFailed, format!("cannot use Redis: {error}")))?;
        let seal = Seal::new(secret);
        if theirs.is_some_and(|witness| seal.open(Purpose::Witness, &witness).is_none()) {
            return Err(bad_argument("the nodes that use this Redis have another secret".into()));
        }
        info!(node = store.node, advertise, "joined the cluster");
        let witness = seal.close(Purpose::Witness, &[])?;
        Ok(Self {
            store,
            witness,
            seal,
            listing: Mutex::default(),
            routes: TaskTracker::new(),
            metrics: Metrics::default(),
        })
    }

    pub(crate) fn reaches_redis(&self) -> bool {
        self.store.connection().is_some()
    }

    pub(crate) fn update_metrics(&self) {
        self.metrics.forwarded.set(self.routes.len() as i64);
        self.metrics.redis_up.set(self.reaches_redis().into());
    }

    pub(crate) fn route(&self, owner: Wire, slot: Option<Slot>) -> Route {
        Route { owner, slot, counted: self.routes.token() }
    }

    /// The rooms of these kinds on all nodes that pass the request's filter, sorted by kind and name.
    pub(crate) async fn list(&self, kinds: &[&str], request: Option<&Request>) -> Result<Vec<Summary>, Error> {
        let filter = request.map(|it| labels::write(Some(it.fingerprint), &it.meta)).unwrap_or_default();
        let _turn = self.listing.lock().await;
        let mut list = Vec::new();
        for kind in kinds {
            list.extend(self.store.list(kind, &filter).await.map_err(out_of_reach)?);
        }
        list.sort_unstable();
        list.dedup_by(|a, b| a.address == b.address);
        Ok(list)
    }

    /// The end of a resume token, which leads any node here. The player can neither read nor change it.
    pub(crate) fn return_address(&self) -> Result<Vec<u8>, Error> {
        self.seal.close(Purpose::Address, self.store.address.as_bytes())
    }

    /// The other node that gave out this token, if one did.
    pub(crate) fn home_of(&self, token: &Token) -> Option<String> {
        let address = self.seal.open(Purpose::Address, token.home)?;
        String::from_utf8(address).ok().filter(|address| *address != self.store.address)
    }

    /// Asks the node at `home` to take a returning player.
    pub(crate) async fn send_home(
        &self,
        home: &str,
        peer: SocketAddr,
        token: Vec<u8>,
        ack: u32,
    ) -> Result<Wire, Error> {
        let request = Ticket { peer, intent: Intent::Resume { token, ack, room: None } }.request(&self.seal, home)?;
        dial(home, request).await.map_err(|failure| match failure {
            // Nothing listens there, so the session is gone. Any other failure may pass, and the client tries again.
            Failure::Unreachable(io::ErrorKind::ConnectionRefused) => {
                Error::new(ErrorCode::ResumeFailed, "the session's node has stopped")
            }
            other => other.into(),
        })
    }

    /// Presents a ticket to the node at `address`.
    pub(crate) async fn send(&self, address: &str, ticket: &Ticket) -> Result<Wire, Error> {
        Ok(dial(address, ticket.request(&self.seal, address)?).await?)
    }

    #[cfg(feature = "host")]
    pub(crate) fn redis(&self) -> redis::Client {
        self.store.client.clone()
    }

    /// The ticket that another node of this cluster put in these headers.
    pub(crate) fn read_ticket(&self, headers: &HeaderMap) -> Option<Ticket> {
        Ticket::read(&self.seal, headers)
    }
}

/// Leaves out the secret and the URL.
impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("advertise", &self.store.address).finish_non_exhaustive()
    }
}

fn can_be_dialled(address: &str) -> bool {
    let is_wildcard = address.parse::<SocketAddr>().is_ok_and(|address| address.ip().is_unspecified());
    let authority = address.parse::<Authority>().ok().filter(|authority| !authority.host().is_empty());
    !is_wildcard
        && !address.contains('@')
        && authority.and_then(|authority| authority.port_u16()).is_some_and(|port| port > 0)
}

/// It reaches the player, so it names no address.
fn out_of_reach(error: RedisError) -> Error {
    debug!(%error, "a call to Redis failed");
    Error::new(ErrorCode::UpstreamFailed, "the directory of rooms, in Redis, cannot be reached")
}
