//! Opens the connection to a room's owner.

use std::{io, time::Duration};

use axum::{
    body::Body,
    http::{Request, Response, StatusCode},
};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use socket2::{SockRef, TcpKeepalive};
use tickwire_proto::{Error, ErrorCode};
use tokio::{net::TcpStream, time::timeout};
use tracing::warn;

use super::ticket;
use crate::transport::websocket::Wire;

/// Short enough that matchmaking can still try another node.
const DIAL_TIMEOUT: Duration = Duration::from_millis(2500);
const PROBE_EVERY: Duration = Duration::from_secs(2);
/// Gives up a vanished machine after 8 s. A limit on unsent data would also give up an owner who paces the player.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new().with_time(PROBE_EVERY).with_interval(PROBE_EVERY).with_retries(3);

pub(super) enum Failure {
    Unreachable(io::ErrorKind),
    Refused(Error),
}

/// It reaches the player, so it names no address.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unreachable(why) => {
                Self::new(ErrorCode::UpstreamFailed, format!("the room's node cannot be reached: {why}"))
            }
            Failure::Refused(refusal) => refusal,
        }
    }
}

/// Presents a ticket to the node at `address`.
pub(super) async fn dial(address: &str, request: Request<Body>) -> Result<Wire, Failure> {
    let unreachable = |error: io::Error| {
        warn!(?address, %error, "cannot reach another node");
        Failure::Unreachable(error.kind())
    };
    let asking = async { ask(connect(address).await?, request).await.map_err(io::Error::other) };
    let response = timeout(DIAL_TIMEOUT, asking).await.unwrap_or_else(|late| Err(late.into())).map_err(unreachable)?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(Failure::Refused(ticket::read_refusal(response.status(), response.headers())));
    }
    hyper::upgrade::on(response).await.map(TokioIo::new).map_err(io::Error::other).map_err(unreachable)
}

async fn connect(address: &str) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    SockRef::from(&stream).set_tcp_keepalive(&KEEPALIVE)?;
    Ok(stream)
}

/// The response's head. Its connection has by then been upgraded or closed.
async fn ask(stream: TcpStream, request: Request<Body>) -> hyper::Result<Response<()>> {
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let asking = async move { Ok(sender.send_request(request).await?.map(drop)) };
    tokio::join!(asking, connection.with_upgrades()).0
}
