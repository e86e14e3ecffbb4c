use futures_util::SinkExt;
use tickwire_server::{Limits, Server};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use super::*;
use crate::{
    gateway::{FAR_TOO_MUCH, STUCK, pattern},
    support::limits,
};

async fn behind_gateway(limits: Limits) -> (Resumer, TcpStream) {
    let (game, target) = game_server().await;
    let player = Resumer::begin(serve(Server::new().gateway(target).limits(limits)).await, "/").await;
    (player, soon(game.accept()).await.unwrap().0)
}

/// Writes the pattern until the gateway stops reading, and tells how much that was.
async fn fill(upstream: &mut TcpStream) -> usize {
    let (block, mut sent) = (pattern(251 * 256), 0);
    while let Ok(written) = timeout(STUCK, upstream.write(&block[sent % 251..])).await {
        sent += written.unwrap();
        assert!(sent < FAR_TOO_MUCH, "the server was never held back");
    }
    sent
}

#[tokio::test]
async fn the_upstream_connection_lasts_through_an_outage_and_ends_with_the_grace() {
    let (mut player, mut upstream) =
        behind_gateway(limits(|limits| limits.resume_grace = Duration::from_secs(2))).await;
    player.cut().await;
    upstream.write_all(b"down").await.unwrap();
    player.resume().await;
    player.write(TEXT, b"up").await;
    assert_eq!(player.bytes(4).await, b"down");
    assert_eq!(soon(upstream.read_u16()).await.unwrap().to_be_bytes(), *b"up");
    player.cut().await;
    assert_eq!(soon(upstream.read(&mut [0])).await.unwrap(), 0);
    player.expect_failure().await;
}

#[tokio::test]
async fn a_full_replay_buffer_holds_the_server_back_and_its_last_bytes_survive_cuts() {
    let (mut player, mut upstream) = behind_gateway(Limits::default()).await;
    let sent = fill(&mut upstream).await;
    drop(upstream);
    player.cut().await;
    player.resume().await;
    let mut received = player.bytes(sent - 100_000).await;
    player.cut().await;
    player.resume().await;
    let (rest, code) = player.rest().await;
    received.extend(rest);
    assert!(received == pattern(sent) && code == 4014);
}

#[tokio::test]
async fn a_server_that_closes_is_a_goodbye_only_if_the_player_is_there() {
    for (is_away, last_bytes, code) in [(false, &b"bye"[..], 1000), (true, b"bye", 4014), (true, b"", 4014)] {
        let (mut player, mut upstream) = behind_gateway(Limits::default()).await;
        player.cut().await;
        if !is_away {
            player.resume().await;
        }
        upstream.write_all(last_bytes).await.unwrap();
        drop(upstream);
        if is_away {
            player.resume().await;
        }
        assert_eq!(player.rest().await, (last_bytes.to_vec(), code));
    }
}

#[tokio::test]
async fn short_memory_slows_a_download_and_drops_nobody() {
    let (mut player, mut upstream) = behind_gateway(limits(|limits| limits.max_memory = 2 << 20)).await;
    let sent = fill(&mut upstream).await;
    assert!(player.bytes(sent).await == pattern(sent));
}

/// Sends the pattern, at most 1 MiB ahead of the acknowledgements, until those stop. Tells how much that was.
async fn send_until_held(player: &mut Resumer) -> usize {
    let (block, mut count) = (pattern(251 * 256), 0);
    loop {
        assert!(count as usize * block.len() < FAR_TOO_MUCH, "the player was never held back");
        let has_room = async {
            while count - player.acknowledged >= 16 {
                player.next().await.unwrap();
            }
        };
        if timeout(STUCK * 4, has_room).await.is_err() {
            return count as usize * block.len();
        }
        player.write(BINARY, &block).await;
        count += 1;
    }
}

#[tokio::test]
async fn a_player_who_is_held_back_still_has_acknowledgements_and_pongs_read() {
    let limits = limits(|limits| limits.resume_silence = Duration::from_millis(900));
    let (mut player, mut upstream) = behind_gateway(limits).await;
    let sent = send_until_held(&mut player).await;
    // Like many old servers, this one reads nothing while it is stuck in a write.
    let download = pattern(16 << 20);
    let (written, downloaded) = tokio::join!(soon(upstream.write_all(&download)), player.bytes(download.len()));
    assert!(written.is_ok() && downloaded == download);
    player.close(1000).await;
    soon(upstream.write_all(&download)).await.unwrap();
    let mut uploaded = Vec::new();
    soon(upstream.read_to_end(&mut uploaded)).await.unwrap();
    assert!(uploaded == pattern(sent));
}

#[tokio::test]
async fn a_socket_that_the_gateway_does_not_read_is_not_silent() {
    let limits = limits(|limits| limits.resume_silence = Duration::from_millis(900));
    let (mut player, mut upstream) = behind_gateway(limits).await;
    let (block, mut sent) = (pattern(251 * 256), 0);
    loop {
        let socket = &mut player.peer().socket;
        socket.feed(layered(&block, 0, BINARY).into()).await.unwrap();
        sent += block.len();
        assert!(sent < FAR_TOO_MUCH, "the player was never held back");
        if timeout(STUCK * 6, socket.flush()).await.is_err() {
            break;
        }
    }
    let mut uploaded = Vec::new();
    tokio::join!(player.close(1000), soon(upstream.read_to_end(&mut uploaded))).1.unwrap();
    assert!(uploaded == pattern(sent));
}

#[tokio::test]
async fn a_backlog_of_messages_is_paced() {
    let (mut player, mut upstream) = behind_gateway(limits(|limits| limits.max_packet_rate = 200)).await;
    player.resume().await;
    for byte in pattern(1100) {
        player.write(BINARY, &[byte]).await;
    }
    let mut received = vec![0; 1100];
    soon(upstream.read_exact(&mut received)).await.unwrap();
    assert_eq!(received, pattern(1100));
}
