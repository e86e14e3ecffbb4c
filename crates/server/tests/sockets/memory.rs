//! The budget for all that players can make the server hold.

use tokio::io::AsyncWriteExt;

use crate::support::*;

/// Sends the first `sent` bytes of a message of 1 MiB.
async fn begin_message(peer: &mut Peer, sent: usize) {
    let header = [&[0x82, 0xFF][..], &(1_u64 << 20).to_be_bytes(), &[0; 4]].concat();
    soon(peer.socket.get_mut().write_all(&[header, vec![0; sent]].concat())).await.unwrap();
}

#[tokio::test]
async fn a_quiet_player_holds_nothing_whatever_they_have_sent() {
    let address = start_relay().await;
    let (mut sender, mut reader) = Peer::pair(address).await;
    sender.send(1, &[0; 60_000]).await;
    reader.receive().await;
    memory(address, 0..1).await;
    begin_message(&mut sender, 10).await;
    memory(address, 24..100).await;
}

#[tokio::test]
async fn the_largest_holder_is_dropped_first_and_not_who_came_last() {
    let address = serve(relay().limits(limits(|limits| limits.max_memory = 1_200_000))).await;
    let mut largest = Peer::join(address, "test/largest").await;
    begin_message(&mut largest, 500_000).await;
    memory(address, 500_000..1_000_000).await;
    let mut others = Vec::new();
    for room in 0..30 {
        others.push(Peer::join(address, &format!("test/{room}")).await);
        begin_message(&mut others[room], 25_000).await;
    }
    largest.expect_close(4009, "SERVER_FULL: see --max-memory").await;
    memory(address, 750_000..1_200_000).await;
    metric(address, "connections 30").await;
}

#[tokio::test]
async fn the_queues_of_players_who_do_not_read_count_together() {
    let server = relay().limits(limits(|limits| limits.max_memory = 3 << 20));
    let address = serve(server).await;
    let (mut sender, mut reader) = Peer::pair(address).await;
    let _deaf = [Peer::join(address, "test/pair").await, Peer::join(address, "test/pair").await];
    let mut left = 0;
    // Less than one player's own limit.
    for _ in 0..250 {
        sender.send(1, &[0; 60_000]).await;
        while let cmd @ (JOINED | LEFT) = reader.receive().await.0 {
            left += usize::from(cmd == LEFT);
        }
    }
    assert_eq!(left, 2);
}

#[tokio::test]
async fn the_start_of_a_packet_counts() {
    let address = start_relay().await;
    let mut peer = Peer::join(address, "test").await;
    peer.send_message(&frame(1, &[0; 60_000])[..50_000]).await;
    memory(address, 50_000..50_100).await;
    peer.send_message(vec![0; 10_004]).await;
    memory(address, 0..1).await;
}
