//! The WebSocket handshake. axum has one too, but its socket never gives back the stream beneath.

use axum::{
    body::Body,
    extract::FromRequestParts,
    http::{HeaderValue, Request, StatusCode, header::SEC_WEBSOCKET_PROTOCOL, request::Parts},
    response::Response,
};
use hyper::upgrade::OnUpgrade;
use tickwire_proto::internal::SUBPROTOCOL;
use tungstenite::handshake::server::create_response_with_body;

/// A valid request for a WebSocket.
pub(super) struct Handshake {
    pub(super) response: Response,
    /// Completes once the response has been sent.
    pub(super) upgrade: OnUpgrade,
    /// Whether the client speaks `tickwire.v1`.
    pub(super) resumes: bool,
}

impl<S: Sync> FromRequestParts<S> for Handshake {
    type Rejection = (StatusCode, String);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let rejection = |why: String| (StatusCode::BAD_REQUEST, format!("expected a WebSocket: {why}\n"));
        let mut response = create_response_with_body(&Request::from_parts(parts.clone(), ()), Body::empty)
            .map_err(|error| rejection(error.to_string()))?;
        let upgrade = parts.extensions.remove().ok_or_else(|| rejection("the connection cannot upgrade".into()))?;
        let offers = parts.headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|list| list.to_str().ok());
        let selected = select(&offers.flat_map(|list| list.split(',')).map(str::trim).collect::<Vec<_>>());
        let header = selected.and_then(|name| HeaderValue::from_str(name).ok());
        response.headers_mut().extend(header.map(|name| (SEC_WEBSOCKET_PROTOCOL, name)));
        Ok(Self { response, upgrade, resumes: selected == Some(SUBPROTOCOL) })
    }
}

/// A browser gives up unless one of its offers is selected, and a game's own name for its protocol changes nothing
/// here. Clients written for websockify may offer "base64" ahead of "binary".
fn select<'a>(offers: &[&'a str]) -> Option<&'a str> {
    let known = [SUBPROTOCOL, "binary"].into_iter().find(|name| offers.contains(name));
    known.or_else(|| offers.iter().copied().find(|name| !name.is_empty() && !name.starts_with("tickwire.")))
}
