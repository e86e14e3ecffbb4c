//! Accepts connections and speaks HTTP on them. `axum::serve` would wait for ever for a request's headers.

use std::{convert::Infallible, io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    http::Request,
    serve::{Listener, ListenerExt},
};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::SockRef;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::Instant,
};
use tracing::{debug, warn};

use super::connection::Connection;
use crate::{
    admission::Gate,
    quota::{Quota, Share},
};

/// Connections that the kernel completes ahead of the server, if it allows so many. After an outage, all come at once.
const BACKLOG: i32 = 65_535;

/// The size of a request's head.
const MAX_HEAD_BYTES: usize = 32 << 10;

/// A browser opens six connections for a page's files, and then its WebSocket.
const SOCKETS_PER_PLAYER: usize = 8;

const WARN_EVERY: Duration = Duration::from_secs(10);

/// Sets a listener, and what it accepts, up for games.
pub(crate) fn tune(listener: TcpListener) -> io::Result<impl Listener<Addr = SocketAddr>> {
    SockRef::from(&listener).listen(BACKLOG)?;
    Ok(listener.tap_io(|stream| tune_stream(stream).unwrap_or_else(|error| debug!(%error, "cannot set up a socket"))))
}

fn tune_stream(stream: &TcpStream) -> io::Result<()> {
    // What waits for a slow player stays in the server, where it is counted, and not in the kernel.
    #[cfg(target_os = "linux")]
    SockRef::from(stream).set_tcp_notsent_lowat(256 << 10)?;
    stream.set_nodelay(true)
}

/// Serves up to `max_sockets` connections at a time. Each request gets its peer's `SocketAddr` as an extension.
pub(crate) async fn accept(
    mut listener: impl Listener<Addr = SocketAddr>,
    router: Router,
    max_sockets: usize,
    gate: &Gate,
) -> Infallible {
    let limits = &gate.sessions.limits;
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.handshake_timeout).max_buf_size(MAX_HEAD_BYTES);
    let sockets = Arc::new(Semaphore::new(max_sockets));
    let quota = Quota::new(limits.max_per_address.saturating_mul(SOCKETS_PER_PLAYER));
    let mut next_warning = Instant::now();
    loop {
        if sockets.available_permits() == 0 && Instant::now() >= next_warning {
            warn!(max_sockets, "all sockets are in use, so new connections wait");
            next_warning = Instant::now() + WARN_EVERY;
        }
        let permit = sockets.clone().acquire_owned().await.expect("nothing closes the semaphore");
        let (stream, peer) = listener.accept().await;
        let share = if gate.proxies.is_trusted(peer.ip()) { Some(Share::default()) } else { quota.take(peer.ip()) };
        let Some(share) = share else {
            debug!(%peer, "dropped a connection from an address that has too many");
            continue;
        };
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(peer);
            routes.call(request)
        });
        // Longer than a session waits, which has a close code for it.
        let stream = Connection::new(stream, limits.idle_timeout + limits.close_timeout, (permit, share));
        let connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();
        let shutdown = gate.shutdown.clone();
        gate.sessions.tasks.spawn(async move {
            let mut connection = pin!(connection);
            let outcome = tokio::select! {
                outcome = &mut connection => outcome,
                () = shutdown.cancelled() => {
                    connection.as_mut().graceful_shutdown();
                    connection.await
                }
            };
            if let Err(error) = outcome {
                debug!(%peer, %error, "an HTTP connection failed");
            }
        });
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Linux ignores a connection beyond the backlog, so with the default of 128 this would time out.
    #[tokio::test]
    async fn a_crowd_can_connect_before_any_is_accepted() {
        let listener = tune(TcpListener::bind("127.0.0.1:0").await.unwrap()).unwrap();
        let (address, mut crowd) = (listener.local_addr().unwrap(), Vec::new());
        for _ in 0..300 {
            crowd.push(std::net::TcpStream::connect_timeout(&address, Duration::from_secs(5)).unwrap());
        }
    }
}
