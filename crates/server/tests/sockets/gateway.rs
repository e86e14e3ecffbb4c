//! The gateway, between a WebSocket client and a TCP server.

use std::time::Duration;

use futures_util::SinkExt;
use tickwire_server::{Limits, ProxyProtocol, Server};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
    time::timeout,
};
use tokio_tungstenite::tungstenite::Message;

use crate::support::*;

/// More than the kernel buffers of two connections and a room's queue together.
pub(crate) const FAR_TOO_MUCH: usize = 128 << 20;
pub(crate) const STUCK: Duration = Duration::from_millis(300);

async fn through_gateway(limits: Limits) -> (Peer, TcpStream) {
    let (game, target) = game_server().await;
    let peer = Peer::open(serve(Server::new().gateway(target).limits(limits)).await, "/", &[]).await;
    (peer, soon(game.accept()).await.unwrap().0)
}

pub(crate) fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

/// Everything up to the close, and its code.
async fn download(peer: &mut Peer) -> (Vec<u8>, u16) {
    let mut bytes = Vec::new();
    loop {
        match peer.next_message().await {
            Message::Binary(chunk) => bytes.extend_from_slice(&chunk),
            Message::Close(close) => return (bytes, close.unwrap().code.into()),
            other => panic!("got {other:?}"),
        }
    }
}

#[tokio::test]
async fn each_player_has_a_connection_to_the_one_target_whatever_the_url_says() {
    let ((game, target), (decoy, other)) = (game_server().await, game_server().await);
    let address = serve(Server::new().gateway(target)).await;
    for path in ["/".to_owned(), "/rooms/a/b".to_owned(), format!("/{other}?to={other}")] {
        let mut peer = Peer::open(address, &path, &[("sec-websocket-protocol", "binary")]).await;
        let (mut upstream, _) = soon(game.accept()).await.unwrap();
        upstream.write_all(b"\xff").await.unwrap();
        assert_eq!(peer.next_message().await, Message::binary(&b"\xff"[..]));
        peer.send_message("é").await;
        assert_eq!(soon(upstream.read_u16()).await.unwrap(), 0xC3A9);
    }
    assert!(decoy.into_std().unwrap().accept().is_err());
}

#[tokio::test]
async fn the_players_last_bytes_arrive_while_the_server_is_still_talking() {
    let (mut peer, mut upstream) = through_gateway(Limits::default()).await;
    let sent = pattern(6 << 20);
    upstream.write_all(&[0; 50_000]).await.unwrap();
    let sending = async {
        for chunk in sent.chunks(100_000) {
            peer.send_message(chunk).await;
        }
        peer.leave().await;
    };
    let receiving = async {
        let mut received = Vec::new();
        while soon(upstream.read_buf(&mut received)).await.unwrap() > 0 {
            upstream.write_all(b"noted").await.unwrap();
        }
        received
    };
    assert!(tokio::join!(sending, receiving).1 == sent);
}

#[tokio::test]
async fn a_slow_player_holds_the_server_back_and_still_gets_its_last_bytes() {
    let (mut peer, mut upstream) = through_gateway(limits(|limits| limits.max_queued = 1)).await;
    let (block, mut sent) = (pattern(251 * 256), 0);
    while let Ok(written) = timeout(STUCK, upstream.write(&block[sent % 251..])).await {
        sent += written.unwrap();
        assert!(sent < FAR_TOO_MUCH, "the server was never held back");
    }
    drop(upstream);
    assert!(download(&mut peer).await == (pattern(sent), 1000));
}

#[tokio::test]
async fn a_slow_server_holds_the_player_back_and_loses_nothing() {
    let (mut peer, mut upstream) = through_gateway(Limits::default()).await;
    let (block, mut sent) = (pattern(251 * 256), 0);
    loop {
        peer.socket.feed(block.clone().into()).await.unwrap();
        sent += block.len();
        assert!(sent < FAR_TOO_MUCH, "the player was never held back");
        if timeout(STUCK, peer.socket.flush()).await.is_err() {
            break;
        }
    }
    let mut received = Vec::new();
    tokio::join!(peer.leave(), soon(upstream.read_to_end(&mut received))).1.unwrap();
    assert!(received == pattern(sent));
}

#[tokio::test]
async fn a_server_that_is_down_or_resets_is_an_upstream_failure() {
    // Bound but not listening, so the port is refused and stays ours.
    let down = TcpSocket::new_v4().unwrap();
    down.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = serve(Server::new().gateway(down.local_addr().unwrap().to_string())).await;
    Peer::open(address, "/", &[]).await.expect_close(4014, "UPSTREAM_FAILED: the game server cannot be").await;

    let (mut peer, mut upstream) = through_gateway(Limits::default()).await;
    peer.send_message("left unread, which makes the close a reset").await;
    soon(upstream.peek(&mut [0])).await.unwrap();
    upstream.write_all(b"bye").await.unwrap();
    drop(upstream);
    assert_eq!(download(&mut peer).await, (b"bye".to_vec(), 4014));
}

#[tokio::test]
async fn a_server_that_stops_reading_is_given_up() {
    let (mut peer, _upstream) = through_gateway(limits(|limits| limits.idle_timeout = Duration::from_secs(1))).await;
    for _ in 0..FAR_TOO_MUCH >> 22 {
        peer.send_message(vec![0; 1 << 20]).await;
    }
    assert_eq!(peer.close_code().await, 4014);
}

#[tokio::test]
async fn a_server_that_closes_with_the_players_bytes_unsent_is_no_goodbye() {
    let (mut peer, mut upstream) = through_gateway(limits(|limits| limits.max_packet_rate = 1)).await;
    for _ in 0..100 {
        peer.socket.feed("x".into()).await.unwrap();
    }
    peer.socket.flush().await.unwrap();
    soon(upstream.read_exact(&mut [0; 5])).await.unwrap();
    upstream.shutdown().await.unwrap();
    peer.expect_close(4014, "UPSTREAM_FAILED: the game server closed before").await;
}

#[tokio::test]
async fn the_proxy_protocol_names_the_player_ahead_of_their_bytes() {
    for version in [ProxyProtocol::V1, ProxyProtocol::V2] {
        let (game, target) = game_server().await;
        let server = Server::new().gateway(target).proxy_protocol(version).trust_proxy("127.0.0.1".parse().unwrap());
        let address = serve(server).await;
        let mut peer = Peer::open(address, "/", &[("x-forwarded-for", "198.51.100.1, 203.0.113.7")]).await;
        peer.send_message("hi").await;
        let (mut upstream, mut received) = (soon(game.accept()).await.unwrap().0, Vec::new());
        tokio::join!(peer.leave(), soon(upstream.read_to_end(&mut received))).1.unwrap();
        let port = address.port();
        let header = match version {
            ProxyProtocol::V1 => format!("PROXY TCP4 203.0.113.7 127.0.0.1 0 {port}\r\n").into(),
            ProxyProtocol::V2 => {
                let start = b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c";
                [&start[..], &[203, 0, 113, 7, 127, 0, 0, 1, 0, 0], &port.to_be_bytes()].concat()
            }
        };
        assert_eq!(received, [&header[..], b"hi"].concat());
    }
}
