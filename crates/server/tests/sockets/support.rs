//! A server to test against, and a client that frames packets by hand so as to share no code with it.

use std::{collections::BTreeMap, net::SocketAddr, sync::Mutex, time::Duration};

use futures_util::{SinkExt, StreamExt};
use tickwire_server::{Limits, Relay, RoomKind, Server};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{Message, client::IntoClientRequest},
};

pub(crate) const WELCOME: u16 = 0xFF00;
pub(crate) const JOINED: u16 = 0xFF01;
pub(crate) const LEFT: u16 = 0xFF02;

/// Serves `kind` under the name "test" until the test ends.
pub(crate) async fn start(kind: RoomKind) -> SocketAddr {
    serve(Server::new().room("test", kind)).await
}

pub(crate) async fn serve(server: Server) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(with_admin(server, address).await.serve(listener));
    address
}

/// Each server's admin address, by its public one.
pub(crate) static ADMINS: Mutex<BTreeMap<SocketAddr, SocketAddr>> = Mutex::new(BTreeMap::new());

/// Lets [`metrics`] find a server that will listen at `address`.
pub(crate) async fn with_admin(server: Server, address: SocketAddr) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    ADMINS.lock().unwrap().insert(address, listener.local_addr().unwrap());
    server.admin(listener)
}

pub(crate) async fn metrics(address: SocketAddr) -> String {
    let admin = ADMINS.lock().unwrap()[&address];
    get(admin, "/metrics", &[]).await.1
}

/// Waits until the metrics have this line, less its prefix.
pub(crate) async fn metric(address: SocketAddr, figure: &str) {
    let line = format!("\ntickwire_{figure}\n");
    soon(async {
        while !metrics(address).await.contains(&line) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

/// Waits until the memory that is held for players is in this range.
pub(crate) async fn memory(address: SocketAddr, range: std::ops::Range<usize>) {
    let held = |text: String| text.split_once("\ntickwire_memory_bytes ")?.1.lines().next()?.parse().ok();
    soon(async {
        while !range.contains(&held(metrics(address).await).unwrap()) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

pub(crate) async fn start_relay() -> SocketAddr {
    serve(relay()).await
}

/// Its byte rate holds no test up.
pub(crate) fn relay() -> Server {
    Server::new().room("test", RoomKind::new(|_| Relay::default()).max_byte_rate(1 << 30))
}

pub(crate) fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    change(&mut limits);
    limits
}

/// The head and the body of the response. Each of `headers` is a whole line.
pub(crate) async fn get(address: SocketAddr, path: &str, headers: &[&str]) -> (String, String) {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let headers: String = headers.iter().flat_map(|line| [line, "\r\n"]).collect();
    stream.write_all(format!("GET {path} HTTP/1.0\r\n{headers}\r\n").as_bytes()).await.unwrap();
    let mut response = Vec::new();
    soon(stream.read_to_end(&mut response)).await.unwrap();
    let response = String::from_utf8_lossy(&response);
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.to_owned(), body.to_owned())
}

/// A stand-in for a TCP game server, and its `HOST:PORT`.
pub(crate) async fn game_server() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let target = listener.local_addr().unwrap().to_string();
    (listener, target)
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
        Self::open(address, &format!("/rooms/{path}"), &[]).await
    }

    pub(crate) async fn open(address: SocketAddr, path: &str, headers: &[(&'static str, &str)]) -> Self {
        let mut request = format!("ws://{address}{path}").into_client_request().unwrap();
        for &(name, value) in headers {
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        let (socket, _) = soon(connect_async(request)).await.unwrap();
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
        assert!(self.unread.is_empty(), "packets were left unread");
        let message = self.next_message().await;
        let Message::Close(Some(close)) = &message else { panic!("expected a close, got {message:?}") };
        assert!(u16::from(close.code) == code && close.reason.starts_with(reason), "got {close:?}");
    }

    /// Passes over everything up to the close, and gives its code.
    pub(crate) async fn close_code(&mut self) -> u16 {
        loop {
            if let Message::Close(close) = self.next_message().await {
                return close.unwrap().code.into();
            }
        }
    }

    /// Closes, and waits for the server to answer and hang up.
    pub(crate) async fn leave(mut self) {
        self.socket.close(None).await.unwrap();
        while let Some(message) = soon(self.socket.next()).await {
            message.expect("the close was not clean");
        }
    }
}
