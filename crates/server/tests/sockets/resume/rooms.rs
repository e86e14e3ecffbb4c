use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_util::{SinkExt, StreamExt};
use tickwire_server::{Context, Error, ErrorCode, Packet, PlayerId, Relay, Room, RoomKind, Server, TextFormat};

use super::*;
use crate::support::limits;

fn relayed(from: u32, cmds: impl IntoIterator<Item = u16>) -> Vec<u8> {
    cmds.into_iter().flat_map(|cmd| frame(cmd, &ids(&[from]))).collect()
}

#[tokio::test]
async fn cuts_lose_and_repeat_nothing_and_the_room_sees_no_leave() {
    let address = start_relay().await;
    let (mut player, mut other) = Resumer::pair(address).await;
    for round in 0..20 {
        // Each side has a packet on its way at the cut, and one from during the outage.
        let (first, second) = (round * 2, round * 2 + 1);
        player.write(BINARY, &frame(first, b"")).await;
        other.send(first, b"").await;
        player.cut().await;
        other.send(second, b"").await;
        player.resume().await;
        for cmd in player.acknowledged as u16..=second {
            player.write(BINARY, &frame(cmd, b"")).await;
        }
        assert_eq!(player.bytes(16).await, relayed(2, [first, second]));
        other.expect(first, &ids(&[1])).await;
        other.expect(second, &ids(&[1])).await;
    }
    metric(address, "resumes_total 20").await;
}

#[tokio::test]
async fn a_resume_needs_no_slot_seat_or_admission_but_a_good_origin() {
    static ADMITTED: AtomicBool = AtomicBool::new(false);
    let server = Server::new().room("test", RoomKind::new(|_| Relay::default()).seats(1)).admit(|_| async {
        if ADMITTED.swap(true, Relaxed) { Err(Error::new(ErrorCode::Forbidden, "used")) } else { Ok(String::new()) }
    });
    let address = serve(server.limits(limits(|limits| limits.max_connections = 1))).await;
    let mut player = Resumer::begin(address, ROOM).await;
    player.cut().await;
    // One who is refused costs nobody their place.
    hello(address, ROOM, &[], 0).await.expect_close(4010, "FORBIDDEN: used").await;
    let mut foreign = Peer::open(address, ROOM, &[OFFER, ("origin", "https://other.test")]).await;
    foreign.send_message(layered(&player.welcome[8..], 0, HELLO)).await;
    foreign.expect_close(4010, "FORBIDDEN").await;
    player.resume().await;
    assert_eq!(player.data().await, frame(WELCOME, &ids(&[1])));
}

#[tokio::test]
async fn a_resume_takes_over_and_the_old_socket_is_not_read() {
    let (mut player, mut other) = Resumer::pair(start_relay().await).await;
    let mut old = player.resume().await.unwrap();
    old.send_message(layered(&frame(1, b""), 2, BINARY)).await;
    player.write(BINARY, &frame(2, b"")).await;
    other.expect(2, &ids(&[1])).await;
    assert!(soon(old.socket.next()).await.unwrap().is_err(), "it ends with no close frame");
}

#[tokio::test]
async fn a_bad_hello_ends_only_its_own_socket() {
    let address = start_relay().await;
    let (mut player, mut other) = Resumer::pair(address).await;
    player.knock(3).await.expect_close(4008, "BAD_MESSAGE").await;
    for token in [&[0; 16][..], &player.welcome[9..]] {
        hello(address, ROOM, token, 0).await.expect_close(RESUME_FAILED, "RESUME_FAILED").await;
    }
    for first in [layered(b"", 1, HELLO).into(), layered(b"", 0, PING).into(), vec![5].into(), Message::text("hello")] {
        let mut peer = Peer::open(address, ROOM, &[OFFER]).await;
        peer.send_message(first).await;
        peer.expect_close(4008, "BAD_MESSAGE").await;
    }
    player.write(BINARY, &frame(1, b"")).await;
    other.expect(1, &ids(&[1])).await;
    metric(address, "refused_resumes_total 3").await;
}

#[tokio::test]
async fn a_close_frees_the_seat_after_the_last_packets_unless_it_promises_a_resume() {
    let address = start_relay().await;
    let (mut player, mut other) = Resumer::pair(address).await;
    for code in [WILL_RESUME, 1001] {
        player.close(code).await;
        assert_eq!(player.peer().close_code().await, code);
        metric(address, "awaiting_resume 1").await;
        player.resume().await;
    }
    for cmd in 0..500 {
        player.peer().socket.feed(layered(&frame(cmd, b""), 2, BINARY).into()).await.unwrap();
    }
    player.close(1000).await;
    for cmd in 0..500 {
        other.expect(cmd, &ids(&[1])).await;
    }
    other.expect(LEFT, &ids(&[1])).await;
    assert_eq!(player.peer().close_code().await, 1000);
    player.expect_failure().await;
    memory(address, 0..1).await;
}

#[tokio::test]
async fn a_protocol_error_frees_the_seat() {
    for fault in [layered(b"", 3, ACK), layered(b"", 2, HELLO), layered(b"", 2, 99), vec![0]] {
        let (mut player, mut other) = Resumer::pair(start_relay().await).await;
        player.peer().send_message(fault).await;
        other.expect(LEFT, &ids(&[1])).await;
        assert_eq!(player.rest().await.1, 4008);
        player.expect_failure().await;
    }
}

/// Kicks everyone but the sender of a packet.
struct Bouncer;

impl Room for Bouncer {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, _: &Packet) -> Result<(), Error> {
        cx.broadcast(9, |w| w)?;
        let others: Vec<_> = cx.players().filter(|&player| player != from).collect();
        others.into_iter().for_each(|player| cx.kick(player, "out"));
        Ok(())
    }

    fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        cx.send(player, WELCOME, |w| w)
    }
}

#[tokio::test]
async fn a_kick_frees_the_seat_at_once_and_is_told_after_the_outage() {
    let address = start(RoomKind::new(|_| Bouncer).seats(2)).await;
    let mut player = Resumer::begin(address, ROOM).await;
    player.data().await;
    let mut other = Peer::join(address, "test/pair").await;
    player.cut().await;
    other.send(1, b"").await;
    other.expect(9, b"").await;
    let _successor = Peer::join(address, "test/pair").await;
    player.resume().await;
    assert_eq!(player.rest().await, (frame(9, b""), 4003));
    // The close was not answered, so it may have been lost.
    player.cut().await;
    player.resume().await;
    assert_eq!(player.rest().await, (Vec::new(), 4003));
}

struct Echo;

impl Room for Echo {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        cx.send(from, packet.cmd(), |w| w)
    }
}

#[tokio::test]
async fn text_frames_and_their_boundaries_survive_a_replay() {
    let format = TextFormat::new().frames(tickwire_server::Frames::Text).build().unwrap();
    let mut player = Resumer::begin(start(RoomKind::new(|_| Echo).format(format)).await, ROOM).await;
    for word in ["one", "two"] {
        player.write(TEXT, word.as_bytes()).await;
    }
    for _ in 0..2 {
        player.received = 0;
        for word in ["one", "two"] {
            assert_eq!(player.numbered().await, Ok((TEXT, word.into())));
        }
        player.received = 0;
        player.resume().await;
    }
}

#[tokio::test]
async fn a_ping_that_asks_for_the_time_gets_it() {
    let mut resumer = Resumer::begin(start_relay().await, ROOM).await;
    resumer.data().await;
    resumer.write(PING, b"8 bytes!").await;
    let (kind, payload) = resumer.next().await.unwrap();
    assert_eq!((kind, &payload[..8]), (PONG, &b"8 bytes!"[..]));
    let since_1970 = Duration::from_secs_f64(f64::from_be_bytes(payload[8..].try_into().unwrap()) / 1000.0);
    assert!(std::time::UNIX_EPOCH.elapsed().unwrap().abs_diff(since_1970) < Duration::from_secs(60));
}

/// Tells everyone who is away, and who is back.
struct Doorman;

impl Room for Doorman {
    fn away(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        cx.broadcast(1, |w| w.write_u32(player.get()))
    }

    fn back(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        cx.broadcast(2, |w| w.write_u32(player.get()))
    }

    fn packet(&mut self, cx: &mut Context, _: PlayerId, packet: &Packet) -> Result<(), Error> {
        cx.broadcast(packet.cmd(), |w| w)
    }
}

#[tokio::test]
async fn the_room_hears_of_an_outage_but_not_of_a_takeover() {
    let address = start(RoomKind::new(|_| Doorman)).await;
    let mut player = Resumer::begin(address, ROOM).await;
    let mut other = Peer::connect(address, "test/pair").await;
    other.send(3, b"").await;
    other.expect(3, b"").await;
    let _old = player.resume().await;
    player.write(BINARY, &frame(4, b"")).await;
    other.expect(4, b"").await;
    player.cut().await;
    other.expect(1, &ids(&[1])).await;
    player.resume().await;
    player.write(BINARY, &frame(5, b"")).await;
    other.expect(2, &ids(&[1])).await;
    other.expect(5, b"").await;
}
