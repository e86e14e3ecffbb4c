//! A player whose room is on another node.

use std::sync::Arc;

use prometheus_client::{metrics::gauge::Gauge, registry::Registry};
use tickwire_proto::ErrorCode;
use tokio::{
    io::{AsyncWriteExt, copy, sink},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};
use tracing::{Instrument, debug};

use super::splice;
use crate::{
    session::{Sessions, Slot},
    transport::{
        Transport,
        websocket::{WebSocket, Wire},
    },
};

/// The way to the owner, who has seated the player and waits for their frames.
pub(crate) struct Route {
    pub(super) owner: Wire,
    pub(super) slot: Option<Slot>,
    pub(super) counted: TaskTrackerToken,
}

/// What only a node of a cluster reports.
#[derive(Default)]
pub(crate) struct Metrics {
    pub(super) forwarded: Gauge,
    pub(super) redis_up: Gauge,
}

impl Metrics {
    pub(crate) fn register(&self, registry: &mut Registry) {
        registry.register("forwarded", "Sockets that are carried to another node", self.forwarded.clone());
        registry.register("redis_up", "Whether this node reaches Redis", self.redis_up.clone());
    }
}

impl Route {
    /// Carries the socket's bytes both ways, in a task of its own.
    pub(crate) fn forward(
        self,
        socket: Box<WebSocket>,
        resumes: bool,
        sessions: Arc<Sessions>,
        shutdown: CancellationToken,
    ) {
        debug!("forwarded");
        let tasks = sessions.tasks.clone();
        let forwarding = async move {
            let (Self { mut owner, slot, counted }, limits) = (self, &sessions.limits);
            // A close may have been read along with the hello.
            let (mut player, unread) = socket.into_wire();
            let _ = owner.write_all(&unread).await;
            drop(unread);
            let outcome = splice::run(&mut player, owner, limits, &shutdown).await;
            drop((slot, counted));
            // An owner drops a resuming player's socket with no close whenever it is replaced.
            let error = outcome.err().filter(|error| !resumes || error.code() == ErrorCode::ShuttingDown);
            let ending = error.map(Into::into).inspect(|ending| sessions.metrics.record(ending));
            let farewell = async {
                if let Some(ending) = ending {
                    let mut socket = WebSocket::mid_stream(player);
                    return std::future::poll_fn(|cx| socket.poll_close(cx, &ending)).await;
                }
                // Unread input would turn the drop into a reset, which can destroy the owner's close.
                let _ = player.shutdown().await;
                let _ = copy(&mut player, &mut sink()).await;
            };
            let _ = Box::pin(timeout(limits.close_timeout, farewell)).await;
        };
        tasks.spawn(forwarding.in_current_span());
    }
}
