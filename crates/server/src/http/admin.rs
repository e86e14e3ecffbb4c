//! The routes of the admin listener.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use prometheus_client::{encoding::text::encode, registry::Registry};

use crate::admission::Gate;

/// How many connections it takes at a time.
pub(crate) const MAX_SOCKETS: usize = 16;

/// Makes the routes of a monitor.
pub(crate) struct Monitor(pub(crate) Box<dyn FnOnce(Arc<Gate>) -> Router + Send + Sync>);

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Monitor")
    }
}

/// Serves the server's metrics along with those that are in `registry`.
pub(crate) fn router(gate: Arc<Gate>, mut registry: Registry, monitor: Option<Monitor>) -> Router {
    let monitor = monitor.map_or_else(Router::new, |Monitor(routes)| routes(gate.clone()));
    let ours = registry.sub_registry_with_prefix("tickwire");
    gate.sessions.metrics.register(ours);
    #[cfg(feature = "redis")]
    gate.cluster.iter().for_each(|cluster| cluster.metrics.register(ours));
    #[cfg(feature = "host")]
    gate.directory.store.iter().for_each(|store| store.metrics.register(ours));
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(metrics))
        .with_state((gate, Arc::new(registry)))
        .merge(monitor)
}

async fn metrics(State((gate, registry)): State<(Arc<Gate>, Arc<Registry>)>) -> Result<impl IntoResponse, StatusCode> {
    let (sessions, metrics) = (&gate.sessions, &gate.sessions.metrics);
    metrics.connections.set(sessions.connections() as i64);
    metrics.awaiting_resume.set(sessions.absent() as i64);
    metrics.kept_seats.set(sessions.kept_seats() as i64);
    metrics.memory.set(sessions.memory() as i64);
    metrics.rooms.set(gate.directory.room_count() as i64);
    #[cfg(feature = "redis")]
    gate.cluster.iter().for_each(|cluster| cluster.update_metrics());
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
