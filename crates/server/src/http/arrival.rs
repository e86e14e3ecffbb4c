//! Takes a new WebSocket to where it belongs: a new session, the session that it resumes, or another node.

use std::sync::Arc;

use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tickwire_proto::Error;

use crate::{
    admission::{Gate, Visitor},
    transport::websocket::WebSocket,
};

/// Serves a socket that comes straight from a player. A refusal is a close frame, since a browser cannot read
/// an HTTP one.
pub(super) async fn arrive(upgrade: OnUpgrade, resumes: bool, gate: Arc<Gate>, visitor: Result<Visitor, Error>) {
    let Ok(upgraded) = upgrade.await else { return };
    let mut socket = WebSocket::new(TokioIo::new(upgraded));
    match gate.find_destination(&mut *socket, visitor, resumes).await {
        #[cfg(feature = "redis")]
        Ok(Some(crate::admission::Destination::Node(route))) => {
            route.forward(socket, resumes, gate.sessions.clone(), gate.shutdown.clone())
        }
        outcome => gate.hand_over(socket, outcome).await,
    }
}
