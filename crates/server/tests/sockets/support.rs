//! A server to test against, and a client that frames packets by hand so as to share no code with it.

use std::{net::SocketAddr, time::Duration};

use futures_util::{SinkExt, StreamExt};
use tickwire_server::{Relay, RoomKind, Server};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async, tungstenite::Message};

pub(crate) const WELCOME: u16 = 0xFF00;
pub(crate) const JOINED: u16 = 0xFF01;
pub(crate) const LEFT: u16 = 0xFF02;

/// Serves `kind` under the name "test" until the test ends.
pub(crate) async fn start(kind: RoomKind) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(Server::new().room("test", kind).serve(listener));
    address
}

pub(crate) async fn start_relay() -> SocketAddr {
    start(RoomKind::new(|_| Relay::default())).await
}

/// Turns a hang into a failure.
pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(20), future).await.expect("timed out")
}

pub(crate) fn frame(cmd: u16, body: &[u8]) -> Vec<u8> {
    let length = u16::try_from(body.len() + 4).unwrap();
    [&length.to_be_bytes(), &cmd.to_be_bytes(), body].concat()
}

pub(crate) fn ids(ids: &[u32]) -> Vec<u8> {
    ids.iter().flat_map(|id| id.to_be_bytes()).collect()
}

pub(crate) struct Peer {
    pub(crate) socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    unread: Vec<u8>,
}

impl Peer {
    pub(crate) async fn connect(address: SocketAddr, path: &str) -> Self {
        let (socket, _) = soon(connect_async(format!("ws://{address}/rooms/{path}"))).await.unwrap();
        Self { socket, unread: Vec::new() }
    }

    /// Connects and waits for the welcome, so that the order of joins is known.
    pub(crate) async fn join(address: SocketAddr, path: &str) -> Self {
        let mut peer = Self::connect(address, path).await;
        assert_eq!(peer.receive().await.0, WELCOME);
        peer
    }

    /// The players 1 and 2 of a relay room, with the news of their joining already read.
    pub(crate) async fn pair(address: SocketAddr) -> (Self, Self) {
        let mut first = Self::join(address, "test/pair").await;
        let second = Self::join(address, "test/pair").await;
        first.expect(JOINED, &ids(&[2])).await;
        (first, second)
    }

    pub(crate) async fn send_message(&mut self, message: impl Into<Message>) {
        soon(self.socket.send(message.into())).await.unwrap();
    }

    pub(crate) async fn send(&mut self, cmd: u16, body: &[u8]) {
        self.send_message(frame(cmd, body)).await;
    }

    pub(crate) async fn next_message(&mut self) -> Message {
        soon(self.socket.next()).await.expect("the stream ended").unwrap()
    }

    pub(crate) async fn receive(&mut self) -> (u16, Vec<u8>) {
        if self.unread.is_empty() {
            match self.next_message().await {
                Message::Binary(bytes) => self.unread = bytes.into(),
                other => panic!("expected a packet, got {other:?}"),
            }
        }
        let length = u16::from_be_bytes([self.unread[0], self.unread[1]]);
        let packet: Vec<_> = self.unread.drain(..usize::from(length)).collect();
        (u16::from_be_bytes([packet[2], packet[3]]), packet[4..].to_vec())
    }

    #[track_caller]
    pub(crate) fn expect(&mut self, cmd: u16, body: &[u8]) -> impl Future<Output = ()> {
        let (expected, caller) = ((cmd, body.to_vec()), std::panic::Location::caller());
        async move { assert_eq!(self.receive().await, expected, "at {caller}") }
    }

    /// Expects the very next thing to be a close with this code and a reason that starts so.
    pub(crate) async fn expect_close(&mut self, code: u16, reason: &str) {
        assert_eq!(self.unread, [], "packets were left unread");
        let message = self.next_message().await;
        let Message::Close(Some(close)) = &message else { panic!("expected a close, got {message:?}") };
        assert!(u16::from(close.code) == code && close.reason.starts_with(reason), "got {close:?}");
    }

    /// Closes, and waits for the server to answer and hang up.
    pub(crate) async fn leave(mut self) {
        self.socket.close(None).await.unwrap();
        while let Some(message) = soon(self.socket.next()).await {
            message.expect("the close was not clean");
        }
    }
}
