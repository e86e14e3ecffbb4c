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
use tower_http::services::ServeDir;
use tracing::{Instrument, info_span, warn};

use crate::{Visitor, admission::gate::Gate, cluster::ticket, http::arrival, transport::websocket::Handshake};

/// Characters of a path that go into the logs.
const LOGGED_PATH_CHARS: usize = 200;

/// Each request must carry its peer's `SocketAddr` as an extension.
pub(crate) fn router(gate: Arc<Gate>, folders: HashMap<String, PathBuf>) -> Router {
    let mut router = Router::new().fallback(StatusCode::NOT_FOUND);
    for (prefix, folder) in folders {
        router = match prefix.as_str() {
            "" => router.fallback_service(ServeDir::new(folder)),
            _ => router.nest_service(&prefix, ServeDir::new(folder)),
        };
    }
    // A layer covers only the routes added before it.
    router = router.layer(middleware::from_fn_with_state(gate.clone(), any_other_socket));
    if !gate.directory.kind_names().is_empty() {
        router = router.route("/rooms", get(rooms)).route("/rooms/{*path}", get(rooms));
    }
    if gate.cluster.is_some() {
        router = router.route(ticket::PATH, get(forwarded));
    }
    router.route("/healthz", get("ok\n")).route("/metrics", get(metrics)).with_state(gate)
}

async fn metrics(State(gate): State<Arc<Gate>>) -> impl IntoResponse {
    let text = gate.metrics.render(&gate);
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

/// A WebSocket outside `/rooms` is the gateway's, or is told where the rooms are.
async fn any_other_socket(
    State(gate): State<Arc<Gate>>,
    Extension(peer): Extension<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    match parts.extract().await {
        Ok(socket) => upgrade(socket, gate, peer, &parts, Ok(visitor(peer, &parts, None))),
        Err(_) => next.run(Request::from_parts(parts, body)).await,
    }
}

/// A WebSocket joins a room, and a plain request lists them.
async fn rooms(State(gate): State<Arc<Gate>>, Extension(peer): Extension<SocketAddr>, mut parts: Parts) -> Response {
    let visitor = match parts.extract::<Option<Path<String>>>().await {
        Ok(path) => Ok(visitor(peer, &parts, path.as_ref().map(|path| path.as_str()))),
        Err(_) => Err(Error::new(ErrorCode::BadRoom, "the room's address is not UTF-8")),
    };
    match (parts.extract().await, visitor) {
        (Ok(socket), visitor) => upgrade(socket, gate, peer, &parts, visitor),
        (Err(_), Ok(visitor)) if visitor.room.is_none() => list(&gate, visitor).await,
        (Err(not_a_socket), _) => not_a_socket.into_response(),
    }
}

/// `room_path` is `KIND` or `KIND/NAME`.
fn visitor(peer: SocketAddr, parts: &Parts, room_path: Option<&str>) -> Visitor {
    let mut segments = room_path.into_iter().flat_map(|path| path.splitn(2, '/')).map(str::to_owned);
    Visitor {
        peer,
        uri: parts.uri.clone(),
        headers: parts.headers.clone(),
        kind: segments.next(),
        room: segments.next(),
    }
}

fn upgrade(
    Handshake { response, upgrade, resumes }: Handshake,
    gate: Arc<Gate>,
    peer: SocketAddr,
    parts: &Parts,
    visitor: Result<Visitor, Error>,
) -> Response {
    let visitor = visitor.and_then(|visitor| gate.check_origin(&visitor).map(|()| visitor));
    let path: String = parts.uri.path().chars().take(LOGGED_PATH_CHARS).collect();
    let span = info_span!("connection", %peer, ?path);
    gate.tasks.spawn(arrival::from_player(upgrade, resumes, gate.clone(), visitor).instrument(span));
    response
}

/// Another node brings a player.
async fn forwarded(
    State(gate): State<Arc<Gate>>,
    Extension(node): Extension<SocketAddr>,
    mut request: Request,
) -> Response {
    let cluster = gate.cluster.as_deref();
    let Some((cluster, ticket)) = cluster.and_then(|cluster| Some((cluster, cluster.read_ticket(request.headers())?)))
    else {
        warn!(%node, "refused a request that was not sealed with this cluster's secret");
        return StatusCode::FORBIDDEN.into_response();
    };
    let span = info_span!("connection", peer = %ticket.peer, through = %node);
    let arriving = arrival::from_node(hyper::upgrade::on(&mut request), gate.clone(), cluster, ticket.wish);
    match arriving.instrument(span.clone()).await {
        Ok(serving) => {
            gate.tasks.spawn(serving.instrument(span));
            ticket::acceptance()
        }
        Err(refusal) => ticket::refusal(&refusal),
    }
}

async fn list(gate: &Gate, visitor: Visitor) -> Response {
    if let Err(error) = gate.check_origin(&visitor) {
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
