//! Clients that speak `tickwire.v1`, whose session outlives its sockets.
//!
//! The task of a session's first socket keeps it to the end, and later sockets are handed to that
//! task. So one owner decides which socket is read, and a takeover needs no lock.

mod registry;
mod socket;
mod stay;

use std::sync::Arc;

use tickwire_proto::{
    Error, ErrorCode,
    internal::{Frame, FrameKind},
};
use tokio::time::timeout;
use tracing::{debug, info};

use crate::{Visitor, gate::Gate, link, session::shutting_down, websocket::WebSocket};
use registry::Arrival;
pub(crate) use registry::Registry;
use socket::{Heard, Socket};
use stay::Stay;

/// Serves one socket. A refusal is a close in place of the welcome.
pub(crate) async fn run(socket: WebSocket, gate: Arc<Gate>, visitor: Result<Box<Visitor>, Error>) {
    let mut socket = Socket::new(socket, &gate.limits);
    let refusal = match Box::pin(greet(&mut socket, &gate, visitor)).await {
        Ok(Greeting::New(stay)) => return stay.run(socket).await,
        Ok(Greeting::Gone) => return,
        Ok(Greeting::Resume(Frame { ack, payload: token, .. })) => {
            let Err(arrival) = gate.resumable.hand_over(&token, Arrival { socket, ack }).await else {
                return debug!("asked to resume");
            };
            return turn_away(arrival.socket, &gate, unknown_session()).await;
        }
        Err(refusal) => refusal.into(),
    };
    link::record(&gate, &refusal);
    socket.close(&refusal, &gate).await;
}

enum Greeting {
    New(Box<Stay>),
    Resume(Frame),
    /// The client left before its hello.
    Gone,
}

async fn greet(socket: &mut Socket, gate: &Arc<Gate>, visitor: Result<Box<Visitor>, Error>) -> Result<Greeting, Error> {
    let visitor = visitor?;
    let patience = gate.limits.handshake_timeout;
    let heard = (gate.shutdown.run_until_cancelled(timeout(patience, socket.exchange(|| None, true))).await)
        .ok_or_else(shutting_down)?
        .map_err(|_| Error::new(ErrorCode::IdleTimeout, format!("no hello arrived within {patience:?}")))?;
    match heard {
        Heard::Frame(hello @ Frame { kind: FrameKind::Hello, .. }) if !hello.payload.is_empty() => {
            Ok(Greeting::Resume(hello))
        }
        Heard::Frame(Frame { kind: FrameKind::Hello, ack: 0, .. }) => {
            let token = registry::new_token()?;
            let session = gate.open_session(*visitor).await?;
            Ok(Greeting::New(Box::new(Stay::new(gate.clone(), session, token))))
        }
        Heard::Frame(_) => Err(Error::new(ErrorCode::BadMessage, "expected a hello with a token, or with an ack of 0")),
        Heard::Fault(error) => Err(error),
        Heard::Goodbye | Heard::Lost => Ok(Greeting::Gone),
    }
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
