//! The HTTP routes.

use std::{collections::HashMap, net::SocketAddr, path::PathBuf, sync::Arc};

use axum::{
    Extension, Json, RequestPartsExt, Router,
    extract::{Path, Request, State},
    http::{HeaderValue, StatusCode, header, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::{Value, json};
use tickwire_proto::{Error, ErrorCode};
use tracing::{Instrument, info, info_span};

use super::{Pages, arrival, files, handshake::Handshake};
use crate::admission::{Gate, Visitor};

/// Characters of a path that go into the logs.
const LOGGED_PATH_CHARS: usize = 200;

/// Each request must carry its peer's `SocketAddr` as an extension.
pub(crate) fn router(gate: Arc<Gate>, folders: HashMap<String, PathBuf>, pages: Pages) -> Router {
    let mut router = Router::new().fallback(StatusCode::NOT_FOUND);
    for (prefix, folder) in folders {
        router = match prefix.as_str() {
            "" => router.fallback_service(files::router(folder)),
            _ => router.nest_service(&prefix, files::router(folder)),
        };
    }
    // A layer covers only the routes added before it.
    router = pages.behind(router, gate.clone());
    router = router.layer(middleware::from_fn_with_state(gate.clone(), any_other_socket));
    if !gate.directory.kind_names().is_empty() {
        router = router.route("/rooms", get(rooms)).route("/rooms/{*path}", get(rooms));
    }
    router = router.layer(middleware::from_fn_with_state(gate.clone(), check_host));
    #[cfg(feature = "redis")]
    if gate.cluster.is_some() {
        router = router.route(crate::cluster::ticket::PATH, get(super::forwarding::receive));
    }
    router.route("/healthz", get("ok\n")).with_state(gate)
}

/// Refuses a request that names another server, as one does after DNS rebinding.
async fn check_host(
    State(gate): State<Arc<Gate>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let Err(error) = gate.origins.check_host(request.headers()) else { return next.run(request).await };
    let mut parts = request.into_parts().0;
    if let Ok(socket) = parts.extract().await {
        return upgrade(socket, gate, peer, &parts, Err(error));
    }
    info!(%peer, cause = ?error.to_string(), "refused a request");
    refusal(&error)
}

/// A WebSocket outside `/rooms` is the gateway's, or is told where the rooms are.
async fn any_other_socket(
    State(gate): State<Arc<Gate>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(socket) = parts.extract().await else { return next.run(Request::from_parts(parts, body)).await };
    let visitor = visitor(&gate, peer, &parts, None);
    upgrade(socket, gate, peer, &parts, Ok(visitor))
}

/// A WebSocket joins a room, and a plain request lists them.
async fn rooms(State(gate): State<Arc<Gate>>, Extension(peer): Extension<SocketAddr>, mut parts: Parts) -> Response {
    let visitor = match parts.extract::<Option<Path<String>>>().await {
        Ok(path) => Ok(visitor(&gate, peer, &parts, path.as_ref().map(|path| path.as_str()))),
        Err(_) => Err(Error::new(ErrorCode::BadRoom, "the room's address is not UTF-8")),
    };
    match (parts.extract().await, visitor) {
        (Ok(socket), visitor) => upgrade(socket, gate, peer, &parts, visitor),
        (Err(_), Ok(visitor)) if visitor.room.is_none() => list(&gate, visitor).await,
        (Err(not_a_socket), _) => not_a_socket.into_response(),
    }
}

/// `room_path` is `KIND` or `KIND/NAME`.
fn visitor(gate: &Gate, peer: SocketAddr, parts: &Parts, room_path: Option<&str>) -> Visitor {
    let mut segments = room_path.into_iter().flat_map(|path| path.splitn(2, '/')).map(str::to_owned);
    Visitor {
        peer,
        source: gate.proxies.source(peer, &parts.headers),
        uri: parts.uri.clone(),
        headers: parts.headers.clone(),
        kind: segments.next(),
        room: segments.next(),
        ticket: None,
    }
}

fn upgrade(
    Handshake { response, upgrade, resumes }: Handshake,
    gate: Arc<Gate>,
    peer: SocketAddr,
    parts: &Parts,
    visitor: Result<Visitor, Error>,
) -> Response {
    let peer = visitor.as_ref().map_or(peer, |visitor| visitor.source);
    let visitor = visitor.and_then(|visitor| gate.origins.check_origin(&visitor.headers).map(|()| visitor));
    let path: String = parts.uri.path().chars().take(LOGGED_PATH_CHARS).collect();
    let span = info_span!("connection", %peer, ?path);
    // Boxed, since tasks are over-aligned, and glibc cannot reuse the hole that a large one leaves for the next.
    gate.sessions.tasks.spawn(Box::pin(arrival::arrive(upgrade, resumes, gate.clone(), visitor)).instrument(span));
    response
}

async fn list(gate: &Gate, visitor: Visitor) -> Response {
    if let Err(error) = gate.origins.check_origin(&visitor.headers) {
        return refusal(&error);
    }
    let origin = visitor.headers.get(header::ORIGIN).cloned();
    let mut response =
        summaries(gate, visitor).await.map_or_else(|error| refusal(&error), |list| Json(list).into_response());
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    response
}

async fn summaries(gate: &Gate, visitor: Visitor) -> Result<Value, Error> {
    let rooms = gate.list(visitor).await?.into_iter();
    Ok(rooms
        .map(|room| json!({ "kind": room.address.kind, "name": room.address.name, "players": room.players, "seats": room.seats }))
        .collect())
}

fn refusal(error: &Error) -> Response {
    let status = match error.code() {
        ErrorCode::BadRoom => StatusCode::NOT_FOUND,
        ErrorCode::UpstreamFailed => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::FORBIDDEN,
    };
    (status, format!("{error}\n")).into_response()
}
