//! Accepts connections and speaks HTTP on them. `axum::serve` would wait for ever for a request's headers.

use std::{convert::Infallible, net::SocketAddr, pin::pin, sync::Arc};

use axum::{Router, http::Request, serve::Listener};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tracing::debug;

use crate::{admission::gate::Gate, transport::linger::Lingering};

pub(crate) async fn accept(
    mut listener: impl Listener<Addr = SocketAddr>,
    router: Router,
    gate: &Arc<Gate>,
) -> Infallible {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(gate.limits.handshake_timeout);
    loop {
        let (stream, peer) = listener.accept().await;
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(peer);
            routes.call(request)
        });
        let stream = TokioIo::new(Lingering::new(stream, gate.limits.close_timeout));
        let connection = http.serve_connection(stream, service).with_upgrades();
        let shutdown = gate.shutdown.clone();
        gate.tasks.spawn(async move {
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
