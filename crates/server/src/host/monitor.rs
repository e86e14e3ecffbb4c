//! Guards the monitor, which shows all that a game keeps secret. Its pages are the host's.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Extension, Router,
    extract::State,
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::get,
};

use super::{events::Event, hooks::respond, link::Link};
use crate::{
    admission::{Gate, names_loopback},
    session::hash_token,
};

/// No other site may frame it, embed it or run anything in it.
const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         frame-ancestors 'none'; form-action 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

struct Monitor {
    gate: Arc<Gate>,
    link: Arc<Link>,
    token: Option<String>,
}

pub(super) fn router(gate: Arc<Gate>, link: Arc<Link>, token: Option<String>) -> Router {
    Router::new().fallback(get(answer)).with_state(Arc::new(Monitor { gate, link, token }))
}

async fn answer(
    State(monitor): State<Arc<Monitor>>,
    Extension(peer): Extension<SocketAddr>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let is_data = uri.path().starts_with("/api/");
    let mut response = match check(monitor.token.as_deref(), peer, &headers, is_data) {
        Ok(()) => {
            let traffic = if is_data { monitor.gate.directory.traffic() } else { Vec::new() };
            let target = uri.path_and_query().map_or("/", |target| target.as_str()).to_owned();
            let answer = monitor.link.clone().ask(|call| Event::Monitor { call, target, traffic }).await;
            respond(answer).unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
        }
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// With a token, anyone may have the empty page, which asks for it.
fn check(
    token: Option<&str>,
    peer: SocketAddr,
    headers: &HeaderMap,
    is_data: bool,
) -> Result<(), (StatusCode, &'static str)> {
    let sent = |name: &str| headers.get(name).map(HeaderValue::as_bytes);
    if is_data && sent("sec-fetch-site").is_some_and(|site| site != b"same-origin" && site != b"none") {
        return Err((StatusCode::FORBIDDEN, "no other site may read the monitor\n"));
    }
    let Some(token) = token else {
        // A proxy's requests come from loopback too, and a page can point its own name there.
        let is_proxied = sent("x-forwarded-for").or(sent("forwarded")).is_some();
        let is_local = peer.ip().to_canonical().is_loopback() && names_loopback(headers) && !is_proxied;
        return is_local
            .then_some(())
            .ok_or((StatusCode::FORBIDDEN, "beyond loopback, the monitor needs admin.token\n"));
    };
    // Hashes are compared, so that the time which that takes tells nothing.
    let given = sent(header::AUTHORIZATION.as_str()).and_then(|value| value.strip_prefix(b"Bearer "));
    let is_allowed = !is_data || given.is_some_and(|given| hash_token(given) == hash_token(token.as_bytes()));
    is_allowed.then_some(()).ok_or((StatusCode::UNAUTHORIZED, "the monitor needs its token\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stranger_needs_the_token() {
        let status = |token, peer: &str, authorization: &'static str| {
            let headers = [(header::HOST, "localhost"), (header::AUTHORIZATION, authorization)];
            let headers = headers.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value))).collect();
            check(token, peer.parse().unwrap(), &headers, true).map_or_else(|(status, _)| status.as_u16(), |()| 200)
        };
        assert_eq!(status(None, "[::ffff:127.0.0.1]:1", ""), 200);
        assert_eq!(status(None, "10.0.0.7:1", "Bearer "), 403);
        assert_eq!(status(Some("key"), "10.0.0.7:1", "Bearer key"), 200);
        assert_eq!(status(Some("key"), "127.0.0.1:1", "Bearer ke"), 401);
    }
}
