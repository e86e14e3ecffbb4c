//! The route by which another node of the cluster brings a player.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Extension,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use hyper_util::rt::TokioIo;
use tracing::{Instrument, info_span, warn};

use crate::{
    admission::Gate,
    cluster::{
        Intent, Ticket, read_query,
        ticket::{acceptance, refusal},
    },
    rooms::Joiner,
    session,
    transport::websocket::WebSocket,
};

pub(super) async fn receive(
    State(gate): State<Arc<Gate>>,
    Extension(node): Extension<SocketAddr>,
    mut request: Request,
) -> Response {
    let cluster = gate.cluster.as_deref();
    let Some((cluster, Ticket { peer, intent })) =
        cluster.and_then(|cluster| Some((cluster, cluster.read_ticket(request.headers())?)))
    else {
        warn!(%node, "refused a request that was not sealed with this cluster's secret");
        return StatusCode::FORBIDDEN.into_response();
    };
    let span = info_span!("connection", %peer, through = %node);
    let (upgrade, sessions) = (hyper::upgrade::on(&mut request), gate.sessions.clone());
    let socket = async { upgrade.await.map(|upgraded| WebSocket::new(TokioIo::new(upgraded))) };
    match intent {
        Intent::Join { kind, name, identity, resumes, request } => {
            let admitting = async {
                let query = read_query(kind, &name, request.as_deref())?;
                gate.admit_forwarded(cluster, Joiner { peer, query, identity, resumes }, &name).await
            };
            match gate.unless_shutting_down(admitting).instrument(span.clone()).await {
                Ok(session) => {
                    let serving = async { socket.await.map(|socket| session::serve(session, socket)) };
                    gate.sessions.tasks.spawn(serving.instrument(span));
                }
                Err(error) => return refusal(&error),
            }
        }
        #[cfg_attr(not(feature = "host"), expect(unused_variables))]
        Intent::Resume { token, ack, room } => {
            #[cfg(feature = "host")]
            if let Some((kind, name)) = room {
                let address = crate::rooms::Address::new(&kind, name);
                if let Err(error) = gate.unless_shutting_down(gate.restore_forwarded(cluster, &token, &address)).await {
                    return refusal(&error);
                }
            }
            let resuming = async move { socket.await.map(|socket| sessions.resume(token, ack, socket)) };
            gate.sessions.tasks.spawn(resuming.instrument(span));
        }
    }
    acceptance()
}
