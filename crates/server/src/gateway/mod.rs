//! The backend that carries a session's bytes, unchanged, to and from a TCP server.

mod pipe;
mod proxy_protocol;

use std::{fmt, io, net::SocketAddr, time::Duration};

use socket2::{SockRef, TcpKeepalive};
use tickwire_proto::{Error, ErrorCode};
use tokio::{io::AsyncWriteExt, net::TcpStream, time::timeout};
use tracing::{debug, warn};

pub(crate) use pipe::run;
pub use proxy_protocol::ProxyProtocol;

/// A game server whose machine has vanished is noticed after two minutes or so of silence.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(30)).with_interval(Duration::from_secs(10));

pub(crate) struct Gateway {
    /// The game server's `HOST:PORT`.
    pub(crate) target: String,
    pub(crate) proxy_protocol: Option<ProxyProtocol>,
    /// Where players connect to.
    pub(crate) listening: SocketAddr,
}

impl Gateway {
    /// Opens the connection for the player at `player`.
    pub(crate) async fn connect(&self, player: SocketAddr, patience: Duration) -> Result<TcpStream, Error> {
        timeout(patience, self.dial(player)).await.unwrap_or_else(|late| Err(late.into())).map_err(|error| {
            warn!(target = ?self.target, %error, "cannot reach the game server");
            failure(format_args!("cannot be reached: {}", error.kind()))
        })
    }

    async fn dial(&self, player: SocketAddr) -> io::Result<TcpStream> {
        let mut stream = TcpStream::connect(&self.target).await?;
        debug!(from = ?stream.local_addr().ok(), "connected to the game server");
        stream.set_nodelay(true)?;
        SockRef::from(&stream).set_tcp_keepalive(&KEEPALIVE)?;
        if let Some(version) = self.proxy_protocol {
            stream.write_all(&version.header(player, self.listening)?).await?;
        }
        Ok(stream)
    }
}

/// The reason reaches the player, so it never names the target.
fn failure(what: impl fmt::Display) -> Error {
    Error::new(ErrorCode::UpstreamFailed, format_args!("the game server {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_quiet_game_server_is_probed() {
        let game = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = game.local_addr().unwrap();
        let gateway = Gateway { target: address.to_string(), proxy_protocol: None, listening: address };
        assert!(SockRef::from(&gateway.dial(address).await.unwrap()).keepalive().unwrap());
    }
}
