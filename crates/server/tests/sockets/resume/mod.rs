//! Sessions that outlive their sockets. The client here writes the frames by hand.

mod codecs;
mod gateway;
mod limits;
mod rooms;

use std::{net::SocketAddr, time::Duration};

use tokio_tungstenite::tungstenite::{Message, protocol::CloseFrame};

use crate::support::*;

const BINARY: u8 = 0;
const TEXT: u8 = 1;
const ACK: u8 = 2;
const PING: u8 = 3;
const PONG: u8 = 4;
const HELLO: u8 = 5;
const PIECE: u8 = 7;
const OFFER: (&str, &str) = ("sec-websocket-protocol", "tickwire.v1");
const WILL_RESUME: u16 = 4000;
const RESUME_FAILED: u16 = 4015;
const ROOM: &str = "/rooms/test/pair";

fn layered(payload: &[u8], ack: u32, kind: u8) -> Vec<u8> {
    [payload, &ack.to_be_bytes(), &[kind]].concat()
}

pub(crate) async fn hello(address: SocketAddr, path: &str, token: &[u8], ack: u32) -> Peer {
    let mut peer = Peer::open(address, path, &[OFFER]).await;
    peer.send_message(layered(token, ack, HELLO)).await;
    peer
}

pub(crate) struct Resumer {
    pub(crate) address: SocketAddr,
    peer: Option<Peer>,
    /// The silence, the grace and the token.
    pub(crate) welcome: Vec<u8>,
    received: u32,
    /// The server's newest acknowledgement.
    acknowledged: u32,
}

impl Resumer {
    pub(crate) async fn begin(address: SocketAddr, path: &str) -> Self {
        Self::begin_with(address, path, &[]).await
    }

    pub(crate) async fn begin_with(address: SocketAddr, path: &str, headers: &[(&'static str, &str)]) -> Self {
        let mut peer = Peer::open(address, path, &[headers, &[OFFER]].concat()).await;
        peer.send_message(layered(b"", 0, HELLO)).await;
        let mut resumer = Self { address, peer: Some(peer), welcome: Vec::new(), received: 0, acknowledged: 0 };
        resumer.welcome = resumer.welcomed().await;
        resumer
    }

    /// Player 1 of a relay room and a plain player 2, with the news of their joining already read.
    async fn pair(address: SocketAddr) -> (Self, Peer) {
        let mut resumer = Self::begin(address, ROOM).await;
        assert_eq!(resumer.data().await, frame(WELCOME, &ids(&[1])));
        let other = Peer::join(address, "test/pair").await;
        assert_eq!(resumer.data().await, frame(JOINED, &ids(&[2])));
        (resumer, other)
    }

    fn peer(&mut self) -> &mut Peer {
        self.peer.as_mut().unwrap()
    }

    /// Breaks the socket, and waits until the server has noticed.
    pub(crate) async fn cut(&mut self) {
        self.cut_as(1).await;
    }

    /// The same, if that makes `count` absent.
    pub(crate) async fn cut_as(&mut self, count: usize) {
        self.peer = None;
        metric(self.address, &format!("awaiting_resume {count}")).await;
    }

    async fn knock(&self, ack: u32) -> Peer {
        hello(self.address, ROOM, &self.welcome[8..], ack).await
    }

    /// Moves to a new socket, and gives back the old one.
    pub(crate) async fn resume(&mut self) -> Option<Peer> {
        let new = self.knock(self.received).await;
        let old = self.peer.replace(new);
        assert_eq!(self.welcomed().await, self.welcome);
        old
    }

    pub(crate) async fn expect_failure(&self) {
        self.knock(self.received).await.expect_close(RESUME_FAILED, "RESUME_FAILED").await;
    }

    async fn welcomed(&mut self) -> Vec<u8> {
        let (kind, payload) = self.next().await.unwrap();
        assert!(kind == 6 && payload.len() >= 8 + 16);
        payload
    }

    async fn write(&mut self, kind: u8, payload: &[u8]) {
        let message = layered(payload, self.received, kind);
        self.peer().send_message(message).await;
    }

    async fn close(&mut self, code: u16) {
        self.peer().send_message(Message::Close(Some(CloseFrame { code: code.into(), reason: "".into() }))).await;
    }

    /// The next frame's kind and payload, or the close code. It answers pings, and acknowledges as the real client does.
    async fn next(&mut self) -> Result<(u8, Vec<u8>), u16> {
        let bytes = loop {
            match self.peer().next_message().await {
                Message::Binary(bytes) => break bytes,
                Message::Close(close) => return Err(close.unwrap().code.into()),
                Message::Ping(_) => {}
                other => panic!("got {other:?}"),
            }
        };
        let (payload, &[a, b, c, d, kind]) = bytes.split_last_chunk().unwrap();
        self.acknowledged = u32::from_be_bytes([a, b, c, d]);
        self.received += u32::from(kind <= TEXT);
        if kind == PING {
            self.write(PONG, &[]).await;
        } else if payload.len() > 1000 {
            self.write(ACK, &[]).await;
        }
        Ok((kind, payload.to_vec()))
    }

    /// The next numbered frame, or the close code.
    async fn numbered(&mut self) -> Result<(u8, Vec<u8>), u16> {
        let mut message = Vec::new();
        soon(async {
            loop {
                match self.next().await? {
                    (PIECE, piece) => message.extend(piece),
                    (kind @ (BINARY | TEXT), rest) => return Ok((kind, [message, rest].concat())),
                    _ => {}
                }
            }
        })
        .await
    }

    async fn data(&mut self) -> Vec<u8> {
        self.numbered().await.unwrap().1
    }

    async fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < count {
            bytes.extend(self.data().await);
        }
        bytes
    }

    /// Everything up to the close, and its code.
    pub(crate) async fn rest(&mut self) -> (Vec<u8>, u16) {
        let mut bytes = Vec::new();
        loop {
            match self.numbered().await {
                Ok((_, payload)) => bytes.extend(payload),
                Err(code) => return (bytes, code),
            }
        }
    }
}
