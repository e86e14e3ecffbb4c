//! The whole server in paused time. It listens on in-memory pipes, since that clock would run ahead
//! of bytes that are still in the kernel.

mod gathering;
mod pacing;
mod timeouts;

use std::{future, io, net::SocketAddr, time::Duration};

use axum::serve::Listener;
use futures_util::{SinkExt, StreamExt};
use tokio::{
    io::{DuplexStream, duplex},
    sync::mpsc,
    time::{Instant, sleep, timeout},
};
use tokio_tungstenite::{WebSocketStream, client_async, tungstenite::Message};

use crate::{Relay, RoomKind, Server};

struct Pipes(mpsc::UnboundedReceiver<DuplexStream>);

impl Listener for Pipes {
    type Io = DuplexStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (DuplexStream, SocketAddr) {
        (self.0.recv().await.unwrap(), self.local_addr().unwrap())
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(([127, 0, 0, 1], 0).into())
    }
}

struct Dialler(mpsc::UnboundedSender<DuplexStream>);
type Socket = WebSocketStream<DuplexStream>;

impl Dialler {
    fn pipe(&self) -> DuplexStream {
        let (ours, theirs) = duplex(4096);
        self.0.send(theirs).unwrap();
        ours
    }

    async fn join(&self) -> Socket {
        self.join_kind("relay").await
    }

    async fn join_kind(&self, kind: &str) -> Socket {
        client_async(format!("ws://localhost/rooms/{kind}/a"), self.pipe()).await.unwrap().0
    }
}

fn relay(server: Server, stop: impl Future<Output = ()>) -> (Dialler, impl Future<Output = ()>) {
    let (sender, pipes) = mpsc::unbounded_channel();
    let running = server.room("relay", RoomKind::new(|_| Relay::default())).run(Pipes(pipes), |_| {}, stop);
    (Dialler(sender), async { running.await.unwrap() })
}

fn start(server: Server) -> Dialler {
    let (dialler, running) = relay(server, future::pending());
    tokio::spawn(running);
    dialler
}

/// How many seconds `future` takes, and its output.
async fn timed<T>(future: impl Future<Output = T>) -> (u64, T) {
    let start = Instant::now();
    let output = timeout(Duration::from_secs(3600), future).await.unwrap();
    (start.elapsed().as_secs(), output)
}

async fn close_code(socket: &mut Socket) -> u16 {
    loop {
        if let Message::Close(close) = socket.next().await.unwrap().unwrap() {
            return close.unwrap().code.into();
        }
    }
}
