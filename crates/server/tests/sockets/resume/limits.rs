use futures_util::StreamExt;
use tokio::time::sleep;

use super::*;
use crate::support::limits;

#[tokio::test]
async fn a_hello_must_come_within_the_handshake_time() {
    let address = serve(relay().limits(limits(|limits| limits.handshake_timeout = Duration::from_millis(500)))).await;
    Peer::open(address, ROOM, &[OFFER]).await.expect_close(4012, "IDLE_TIMEOUT").await;
}

#[tokio::test]
async fn a_silent_socket_gets_no_close_frame_and_its_seat_goes_with_the_grace() {
    let second = Duration::from_secs(1);
    let server = relay().limits(limits(|limits| (limits.resume_silence, limits.resume_grace) = (second, second)));
    let (mut player, mut other) = Resumer::pair(serve(server).await).await;
    metric(player.address, "awaiting_resume 1").await;
    let mut pings = 0;
    while let Some(Ok(message)) = soon(player.peer().socket.next()).await {
        assert!(message.is_ping() || message == Message::binary(layered(b"", 0, PING)), "{message:?}");
        pings += 1;
    }
    assert!(pings > 0);
    player.resume().await;
    other.expect(LEFT, &ids(&[1])).await;
    player.expect_failure().await;
}

#[tokio::test]
async fn a_socket_that_answers_only_its_own_pings_keeps_the_session() {
    let server = relay().limits(limits(|limits| limits.resume_silence = Duration::from_millis(1500)));
    let mut player = Resumer::begin(serve(server).await, ROOM).await;
    // Reading answers them. Four take longer than the silence.
    for _ in 0..4 {
        while !player.peer().next_message().await.is_ping() {}
    }
}

#[tokio::test]
async fn a_player_who_never_acknowledges_is_given_up() {
    let time = Duration::from_millis(600);
    let server = relay().limits(limits(|limits| (limits.resume_silence, limits.idle_timeout) = (time, time)));
    let mut player = Resumer::begin(serve(server).await, ROOM).await;
    player.data().await;
    player.received = 0;
    assert_eq!(player.rest().await.1, RESUME_FAILED);
}

/// The server sends `owed` bytes, and for longer than its patience the player sends only these frames.
async fn expect_patience(owed: usize, kind: u8, part: &[u8]) {
    let time = Duration::from_millis(600);
    let server = relay().limits(limits(|limits| (limits.resume_silence, limits.idle_timeout) = (time, time)));
    let (mut player, mut other) = Resumer::pair(serve(server).await).await;
    other.send(1, &vec![0; owed]).await;
    player.write(PIECE, &frame(1, &part.repeat(20))[..4]).await;
    for _ in 0..20 {
        player.write(kind, part).await;
        sleep(Duration::from_millis(100)).await;
    }
    player.write(BINARY, b"").await;
    while player.acknowledged == 0 {
        player.next().await.expect("the session goes on");
    }
}

#[tokio::test]
async fn an_acknowledgement_may_wait_for_a_long_message_to_come_down() {
    expect_patience(60_000, PONG, b"").await;
}

#[tokio::test]
async fn an_acknowledgement_may_wait_behind_a_long_message_that_goes_up() {
    expect_patience(0, PIECE, &[0; 2000]).await;
}

#[tokio::test]
async fn an_unfinished_message_counts_as_memory_and_goes_with_its_socket() {
    let (mut player, _other) = Resumer::pair(serve(relay()).await).await;
    player.write(PIECE, &[0; 50_000]).await;
    memory(player.address, 50_000..60_000).await;
    player.cut().await;
    memory(player.address, 0..1).await;
}

#[tokio::test]
async fn an_overflow_of_the_queue_or_of_all_memory_fails_the_resume() {
    for limits in [limits(|limits| limits.max_queued = 100_000), limits(|limits| limits.max_memory = 100_000)] {
        let address = serve(relay().limits(limits)).await;
        let (mut player, mut other) = Resumer::pair(address).await;
        player.cut().await;
        // One at a time, so that the absent player is the one who holds the most.
        for _ in 0..60 {
            other.send(1, &[0; 2000]).await;
            sleep(Duration::from_millis(2)).await;
        }
        other.expect(LEFT, &ids(&[1])).await;
        player.expect_failure().await;
        memory(address, 0..1).await;
    }
}

#[tokio::test]
async fn the_trailer_does_not_count_towards_the_size_limit() {
    let (mut player, mut other) =
        Resumer::pair(serve(relay().limits(limits(|limits| limits.max_message = 100))).await).await;
    player.write(BINARY, &frame(1, &[0; 96])).await;
    assert_eq!(other.receive().await.0, 1);
    player.write(BINARY, &frame(1, &[0; 97])).await;
    assert_eq!(player.rest().await.1, 4007);
}

#[tokio::test]
async fn pieces_count_together_towards_the_size_limit() {
    let (mut player, mut other) =
        Resumer::pair(serve(relay().limits(limits(|limits| limits.max_message = 100))).await).await;
    for size in [96, 97] {
        let packet = frame(1, &vec![0; size]);
        player.write(PIECE, &packet[..60]).await;
        player.write(BINARY, &packet[60..]).await;
    }
    assert_eq!(other.receive().await.0, 1);
    assert_eq!(player.rest().await.1, 4007);
}

#[tokio::test]
async fn a_message_in_pieces_arrives_although_a_close_follows_at_once() {
    let (mut player, mut other) = Resumer::pair(serve(relay()).await).await;
    let packet = frame(1, b"farewell");
    for _ in 0..20 {
        player.write(PIECE, &packet[..6]).await;
        player.write(BINARY, &packet[6..]).await;
    }
    player.close(1000).await;
    for _ in 0..20 {
        other.expect(1, &[&ids(&[1])[..], b"farewell"].concat()).await;
    }
}

#[tokio::test]
async fn a_backlog_is_paced_and_loses_nothing() {
    // The player answers no ping while the other reads.
    let server = relay().limits(limits(|limits| limits.resume_silence = Duration::from_secs(60)));
    let (mut player, mut other) = Resumer::pair(serve(server).await).await;
    player.resume().await;
    // The default rate lets a burst have 100,000.
    for _ in 0..60 {
        player.write(BINARY, &frame(1, b"").repeat(2000)).await;
    }
    for _ in 0..120_000 {
        assert_eq!(other.receive().await.0, 1);
    }
}

#[tokio::test]
async fn a_closed_players_backlog_does_not_keep_the_room() {
    let address = serve(relay().limits(limits(|limits| limits.max_packet_rate = 10))).await;
    let mut player = Resumer::begin(address, ROOM).await;
    player.write(BINARY, &frame(1, b"").repeat(100_000)).await;
    player.close(1000).await;
    assert_eq!(player.peer().close_code().await, 4011);
    metric(address, "rooms 0").await;
    memory(address, 0..1).await;
}
