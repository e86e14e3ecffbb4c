//! Takes a new socket to where it belongs: a new session, the session that it resumes, or another node.

use std::{future::poll_fn, sync::Arc};

use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tickwire_proto::{
    Error, ErrorCode,
    internal::server::{Hello, Input},
};
use tokio::time::timeout;

use crate::{
    admission::{Destination, Gate, Visitor},
    session,
    transport::{self, Transport, websocket::WebSocket},
};

/// Serves a socket that comes straight from a player. A refusal is a close frame, since a browser cannot read
/// an HTTP one.
pub(super) async fn arrive(upgrade: OnUpgrade, resumes: bool, gate: Arc<Gate>, visitor: Result<Visitor, Error>) {
    let Ok(upgraded) = upgrade.await else { return };
    let mut socket = WebSocket::new(TokioIo::new(upgraded));
    let finding = async {
        let visitor = visitor?;
        match if resumes { await_hello(&mut *socket, &gate).await? } else { Some(Hello::Begin) } {
            Some(Hello::Begin) => gate.admit(visitor, resumes).await.map(Some),
            Some(Hello::Resume { token, ack }) => gate.readmit(&visitor, token, ack).await.map(Some),
            None => Ok(None),
        }
    };
    // Each destination gets a task of its own size, so that a player does not keep the memory that arriving took.
    match gate.unless_shutting_down(finding).await {
        Ok(Some(Destination::NewSession(session))) => session::serve(session, socket),
        Ok(Some(Destination::OldSession { token, ack })) => gate.sessions.resume(&token, ack, socket),
        #[cfg(feature = "redis")]
        Ok(Some(Destination::Node(route))) => {
            route.forward(socket, resumes, gate.sessions.clone(), gate.shutdown.clone())
        }
        Ok(None) => socket.abandon(),
        Err(refusal) => {
            let refusal = refusal.into();
            gate.sessions.metrics.record(&refusal);
            transport::refuse(&mut *socket, &refusal).await;
        }
    }
}

/// `None` if the client left before its hello.
async fn await_hello(socket: &mut dyn Transport, gate: &Gate) -> Result<Option<Hello>, Error> {
    let reading = async {
        loop {
            match poll_fn(|cx| socket.poll_receive(cx)).await {
                Input::Alive => {}
                Input::Message(message) => return Hello::parse(message).map(Some),
                Input::Fault(error) => return Err(error),
                _ => return Ok(None),
            }
        }
    };
    let patience = gate.sessions.limits.handshake_timeout;
    let late = |_| Error::new(ErrorCode::IdleTimeout, format!("no hello arrived within {patience:?}"));
    timeout(patience, reading).await.map_err(late)?
}
