//! The WebSocket handshake. axum has one too, but its socket never gives back the stream beneath, which a
//! node of a cluster forwards.

use axum::{
    body::Body,
    extract::FromRequestParts,
    http::{HeaderValue, Request, StatusCode, header::SEC_WEBSOCKET_PROTOCOL, request::Parts},
    response::Response,
};
use futures_util::SinkExt;
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tickwire_proto::internal::SUBPROTOCOL;
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Message,
        handshake::server::create_response_with_body,
        protocol::{Role, WebSocketConfig},
    },
};

use crate::Limits;

/// The library's default of 128 KiB is allocated for every connection, however quiet. This holds a TCP segment.
const READ_BUFFER_BYTES: usize = 1536;

/// What the resume layer adds to each message.
const TRAILER_BYTES: usize = 5;

/// An HTTP connection after its upgrade.
pub(crate) type Wire = TokioIo<Upgraded>;
pub(crate) type WebSocket = WebSocketStream<Wire>;

/// A valid request for a WebSocket.
pub(crate) struct Handshake {
    pub(crate) response: Response,
    /// Completes once the response has been sent.
    pub(crate) upgrade: OnUpgrade,
    /// Whether the client speaks `tickwire.v1`.
    pub(crate) resumes: bool,
}

impl<S: Sync> FromRequestParts<S> for Handshake {
    type Rejection = (StatusCode, String);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let rejection = |why: String| (StatusCode::BAD_REQUEST, format!("expected a WebSocket: {why}\n"));
        let mut response = create_response_with_body(&Request::from_parts(parts.clone(), ()), Body::empty)
            .map_err(|error| rejection(error.to_string()))?;
        let upgrade = parts.extensions.remove().ok_or_else(|| rejection("the connection cannot upgrade".into()))?;
        let offers = parts.headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|list| list.to_str().ok());
        let offers: Vec<_> = offers.flat_map(|list| list.split(',')).map(str::trim).collect();
        // Clients written for websockify offer "binary", and a browser gives up unless it is selected.
        let selected = [SUBPROTOCOL, "binary"].into_iter().find(|protocol| offers.contains(protocol));
        response.headers_mut().extend(selected.map(|name| (SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(name))));
        Ok(Self { response, upgrade, resumes: selected == Some(SUBPROTOCOL) })
    }
}

/// The server's end of a WebSocket. `None` if the peer left before the upgrade.
pub(crate) async fn open(upgrade: OnUpgrade, resumes: bool, limits: &Limits) -> Option<WebSocket> {
    let max_message = Some(limits.max_message.saturating_add(if resumes { TRAILER_BYTES } else { 0 }));
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(max_message)
        .max_frame_size(max_message);
    Some(WebSocket::from_raw_socket(TokioIo::new(upgrade.await.ok()?), Role::Server, Some(config)).await)
}

/// Writes a message between the frames of a stream that has no socket here. If that fails, so will the stream.
pub(crate) async fn send_once(wire: &mut Wire, role: Role, message: Message) {
    let config = WebSocketConfig::default().read_buffer_size(0);
    let _ = WebSocketStream::from_raw_socket(wire, role, Some(config)).await.send(message).await;
}
