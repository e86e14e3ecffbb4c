//! Takes a new socket to where it belongs: a new session, the session that it resumes, or another node.

use std::sync::Arc;

use futures_util::{FutureExt, StreamExt};
use hyper::upgrade::OnUpgrade;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::OwnedSemaphorePermit;
use tokio_tungstenite::tungstenite::protocol::Role;
use tracing::{Instrument, debug};

use crate::{
    Cluster, Visitor,
    admission::gate::{Destination, Gate},
    cluster::{Wish, splice},
    session::{
        Ending,
        resume::{self, Hello},
    },
    transport::{
        link,
        websocket::{self, WebSocket, Wire},
    },
};

/// Serves a socket that comes straight from a player. A refusal is a close frame, since a browser cannot read
/// an HTTP one.
pub(crate) async fn from_player(upgrade: OnUpgrade, resumes: bool, gate: Arc<Gate>, visitor: Result<Visitor, Error>) {
    let Some(mut socket) = websocket::open(upgrade, resumes, &gate.limits).await else { return };
    let mut hello = Ok(Hello::New);
    if resumes && visitor.is_ok() {
        (socket, hello) = resume::await_hello(socket, &gate).await;
    }
    let destination = match (visitor, hello) {
        (Err(refusal), _) | (_, Err(refusal)) => Err(refusal),
        (Ok(visitor), Ok(Hello::New)) => gate.admit(visitor, resumes).await,
        (Ok(visitor), Ok(Hello::Back(wish))) => gate.readmit(visitor.peer, wish).await,
        (_, Ok(Hello::Gone)) => return,
    };
    match destination {
        Ok(destination) => hand_on(socket, resumes, gate, destination),
        Err(refusal) => link::refuse(socket, &gate, refusal).await,
    }
}

/// Grants the wish of a player whom another node has admitted, and returns the task that serves their socket.
pub(crate) async fn from_node(
    upgrade: OnUpgrade,
    gate: Arc<Gate>,
    cluster: &Cluster,
    wish: Wish,
) -> Result<impl Future<Output = ()> + use<>, Error> {
    let (destination, resumes) = match wish {
        Wish::Join { kind, name, identity, resumes } => {
            (gate.admit_forwarded(cluster, &kind, &name, identity).await?, resumes)
        }
        Wish::Resume(wish) => (Destination::OldSession(wish), true),
    };
    Ok(async move {
        if let Some(socket) = websocket::open(upgrade, resumes, &gate.limits).await {
            hand_on(socket, resumes, gate, destination);
        }
    })
}

/// Each destination gets a task of its own size, so that a connection does not keep the memory that opening it took.
fn hand_on(socket: WebSocket, resumes: bool, gate: Arc<Gate>, destination: Destination) {
    let tasks = gate.tasks.clone();
    match destination {
        Destination::NewSession(session) if resumes => {
            tasks.spawn(resume::begin(socket, gate, session).in_current_span())
        }
        Destination::NewSession(session) => tasks.spawn(link::run(socket, gate, session).in_current_span()),
        Destination::OldSession(wish) => tasks.spawn(resume::rejoin(socket, gate, wish).in_current_span()),
        Destination::Node { owner, slot } => tasks.spawn(forward(socket, owner, resumes, gate, slot).in_current_span()),
    };
}

async fn forward(
    mut socket: WebSocket,
    mut owner: Wire,
    resumes: bool,
    gate: Arc<Gate>,
    slot: Option<OwnedSemaphorePermit>,
) {
    debug!("forwarded");
    let counted = gate.metrics.forwarded.token();
    // Only a close may follow a hello before the welcome, and it may have been read along with it.
    if resumes && let Some(Some(Ok(close))) = socket.next().now_or_never() {
        Box::pin(websocket::send_once(&mut owner, Role::Client, close)).await;
    }
    let mut player = socket.into_inner();
    let outcome = splice::run(&mut player, owner, &gate.limits, &gate.shutdown).await;
    drop((slot, counted));
    // An owner drops a resuming player's socket with no close whenever it is replaced.
    if let Some(error) = outcome.err().filter(|error| !resumes || error.code() == ErrorCode::ShuttingDown) {
        let ending = Ending::Dropped(error);
        link::record(&gate, &ending);
        Box::pin(link::dismiss_unread(player, &ending, &gate)).await;
    }
}
