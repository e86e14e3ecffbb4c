//! Opens the connection to a room's owner.

use std::{io, time::Duration};

use axum::{
    body::Body,
    http::{Request, StatusCode},
};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use socket2::{SockRef, TcpKeepalive};
use tickwire_proto::Error;
use tokio::{net::TcpStream, time::timeout};

use super::ticket;
use crate::websocket::Wire;

/// Short enough that matchmaking can still try another node.
const PATIENCE: Duration = Duration::from_millis(2500);
const PROBE_EVERY: Duration = Duration::from_secs(2);
/// How long the owner's machine may acknowledge nothing. The kernel answers for a process that is only paused.
#[cfg(target_os = "linux")]
const MACHINE_SILENCE: Duration = Duration::from_secs(8);

/// The connection, or the owner's refusal.
pub(super) async fn dial(address: &str, request: Request<Body>) -> io::Result<Result<Wire, Error>> {
    timeout(PATIENCE, async { upgrade(connect(address).await?, request).await.map_err(io::Error::other) }).await?
}

async fn connect(address: &str) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let socket = SockRef::from(&stream);
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE_EVERY).with_interval(PROBE_EVERY))?;
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(MACHINE_SILENCE))?;
    Ok(stream)
}

async fn upgrade(stream: TcpStream, request: Request<Body>) -> hyper::Result<Result<Wire, Error>> {
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let asking = async move {
        let response = sender.send_request(request).await?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Ok(Err(ticket::read_refusal(response.status(), response.headers())));
        }
        Ok(Ok(TokioIo::new(hyper::upgrade::on(response).await?)))
    };
    tokio::join!(asking, connection.with_upgrades()).0
}
