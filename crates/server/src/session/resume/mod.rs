//! Clients that speak `tickwire.v1`, whose session outlives its sockets.
//!
//! The task of a session's first socket keeps it to the end, and later sockets are handed to that
//! task. So one owner decides which socket is read, and a takeover needs no lock.

mod registry;
mod socket;
mod stay;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tickwire_proto::{
    Error, ErrorCode,
    internal::{Frame, FrameKind},
};
use tokio::time::timeout;
use tracing::{debug, info};

use crate::{
    Cluster,
    admission::gate::Gate,
    random,
    session::{Session, shutting_down},
    transport::{link, websocket::WebSocket},
};
pub(crate) use registry::Registry;
use registry::{Arrival, Token};
use socket::{Heard, Socket};
use stay::Stay;

/// A token starts with these. In a cluster, the way to its node follows.
pub(crate) const RANDOM_TOKEN_BYTES: usize = 16;

/// What a client's first frame asks for.
pub(crate) enum Hello {
    New,
    Back(Return),
    /// The client left before its hello.
    Gone,
}

/// The hello of a player who returns. It travels between the nodes of a cluster.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Return {
    pub(crate) token: Vec<u8>,
    pub(crate) ack: u32,
}

/// Reads a socket's first frame, and gives the socket back.
pub(crate) async fn await_hello(socket: WebSocket, gate: &Gate) -> (WebSocket, Result<Hello, Error>) {
    let mut socket = Socket::new(socket, &gate.limits);
    let patience = gate.limits.handshake_timeout;
    let hello = match gate.shutdown.run_until_cancelled(timeout(patience, socket.exchange(|| None, true))).await {
        Some(Ok(heard)) => hello(heard),
        Some(Err(_)) => Err(Error::new(ErrorCode::IdleTimeout, format!("no hello arrived within {patience:?}"))),
        None => Err(shutting_down()),
    };
    (socket.into_inner(), hello)
}

fn hello(heard: Heard) -> Result<Hello, Error> {
    match heard {
        Heard::Frame(Frame { kind: FrameKind::Hello, ack, payload: token }) if !token.is_empty() => {
            Ok(Hello::Back(Return { token, ack }))
        }
        Heard::Frame(Frame { kind: FrameKind::Hello, ack: 0, .. }) => Ok(Hello::New),
        Heard::Frame(_) => Err(Error::new(ErrorCode::BadMessage, "expected a hello with a token, or with an ack of 0")),
        Heard::Fault(error) => Err(error),
        Heard::Goodbye | Heard::Lost => Ok(Hello::Gone),
    }
}

/// Welcomes a new player, and keeps their session to its end.
pub(crate) fn begin(socket: WebSocket, gate: Arc<Gate>, session: Session) -> BoxFuture<'static, ()> {
    // Not an async fn, whose arguments would take up memory for as long as the session lasts.
    match new_token(&gate) {
        Ok(token) => Box::pin(Stay::new(Socket::new(socket, &gate.limits), gate, session, token).run()),
        Err(refusal) => Box::pin(async move { link::refuse(socket, &gate, refusal).await }),
    }
}

/// Hands the socket to the session that it asks for.
pub(crate) async fn rejoin(socket: WebSocket, gate: Arc<Gate>, Return { token, ack }: Return) {
    match gate.resumable.hand_over(&token, Arrival { socket: Socket::new(socket, &gate.limits), ack }).await {
        Ok(()) => debug!("asked to resume"),
        Err(arrival) => turn_away(arrival.socket, &gate, unknown_session()).await,
    }
}

fn new_token(gate: &Gate) -> Result<Token, Error> {
    let way_back = gate.cluster.as_deref().map_or(Ok(Vec::new()), Cluster::return_address)?;
    Ok(random::bytes::<RANDOM_TOKEN_BYTES>()?.into_iter().chain(way_back).collect())
}

fn failed(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::ResumeFailed, why)
}

fn unknown_session() -> Error {
    failed("the session has ended, or the server has restarted")
}

/// Refuses a resume. The session, if there is one, is not touched.
async fn turn_away(socket: Socket, gate: &Gate, refusal: Error) {
    gate.metrics.count_refused_resume();
    info!(cause = ?refusal.to_string(), "refused to resume");
    socket.close(&refusal.into(), gate).await;
}
