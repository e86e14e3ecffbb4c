//! Who is asking to come in, and the game's own say in that.

use std::{
    fmt,
    net::{IpAddr, SocketAddr},
    panic::AssertUnwindSafe,
    time::Duration,
};

use axum::http::{HeaderMap, Uri};
use futures_util::{FutureExt, future::BoxFuture};
use tickwire_proto::{Error, ErrorCode};
use tokio::time::timeout;

/// A request to join, to use the gateway or to list rooms, as the
/// [admission hook](crate::Server::admit) sees it.
#[derive(Clone)]
pub struct Visitor {
    pub(crate) peer: SocketAddr,
    /// The peer, or whom a trusted proxy speaks for.
    pub(crate) source: SocketAddr,
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
    pub(crate) kind: Option<String>,
    pub(crate) room: Option<String>,
    /// What came with a request to the lobby.
    pub(crate) ticket: Option<String>,
}

impl Visitor {
    /// The other end of the TCP connection. Behind a proxy, that is the proxy.
    pub fn peer(&self) -> SocketAddr {
        self.peer
    }

    /// The player's address: the peer's, or the one that a [trusted proxy](crate::Server::trust_proxy) gives.
    pub fn address(&self) -> IpAddr {
        self.source.ip().to_canonical()
    }

    /// The URL's path as it was sent, without the query.
    pub fn path(&self) -> &str {
        self.uri.path()
    }

    /// The first query parameter of this name, decoded.
    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.uri.query()?.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// The first header of this name, such as `cookie`, if it is UTF-8.
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// The `KIND` of `/rooms/KIND`, decoded. `None` at the gateway, and for the list of all rooms.
    pub fn kind(&self) -> Option<&str> {
        self.kind.as_deref()
    }

    /// The `NAME` of `/rooms/KIND/NAME`, decoded. `None` if the server is to pick the room.
    pub fn room(&self) -> Option<&str> {
        self.room.as_deref()
    }
}

/// Leaves out the query and the headers, which hold credentials.
impl fmt::Debug for Visitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visitor").field("peer", &self.peer).field("path", &self.path()).finish_non_exhaustive()
    }
}

type Verdict = Result<String, Error>;

pub(crate) struct Hook(Box<dyn Fn(Visitor) -> BoxFuture<'static, Verdict> + Send + Sync>);

impl Hook {
    pub(crate) fn new<F>(hook: impl Fn(Visitor) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Verdict> + Send + 'static,
    {
        Self(Box::new(move |visitor| hook(visitor).boxed()))
    }

    /// A hook that hangs or panics admits nobody.
    pub(crate) async fn ask(&self, visitor: Visitor, patience: Duration) -> Verdict {
        let verdict = AssertUnwindSafe(async { self.0(visitor).await }).catch_unwind();
        match timeout(patience, verdict).await {
            Ok(Ok(verdict)) => verdict,
            Ok(Err(_)) => Err(Error::new(ErrorCode::UpstreamFailed, "the admission hook panicked")),
            Err(_) => Err(Error::new(ErrorCode::UpstreamFailed, format!("the admission hook took over {patience:?}"))),
        }
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hook")
    }
}
