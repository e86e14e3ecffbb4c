//! Framing, bad input, and players who do not keep up.

use tokio::io::AsyncWriteExt;
use tokio_tungstenite::{
    connect_async,
    tungstenite::{Message, client::IntoClientRequest},
};

use crate::support::*;

#[tokio::test]
async fn packets_may_be_cut_at_any_byte() {
    let (mut sender, mut receiver) = Peer::pair(start_relay().await).await;
    let stream = [frame(1, b"one"), frame(2, b"")].concat();
    for cut in 0..=stream.len() {
        sender.send_message(&stream[..cut]).await;
        sender.send_message(&stream[cut..]).await;
        receiver.expect(1, b"\0\0\0\x01one").await;
        receiver.expect(2, &ids(&[1])).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_burst_sent_just_before_leaving_arrives_whole_and_in_order() {
    let (mut sender, mut receiver) = Peer::pair(start_relay().await).await;
    let burst: Vec<_> = (0..20_000).flat_map(|cmd| frame(cmd, b"")).collect();
    sender.send_message(burst).await;
    sender.leave().await;
    for cmd in 0..20_000 {
        receiver.expect(cmd, &ids(&[1])).await;
    }
    receiver.expect(LEFT, &ids(&[1])).await;
}

#[tokio::test]
async fn a_bad_length_closes_after_the_good_packets() {
    let (mut sender, mut receiver) = Peer::pair(start_relay().await).await;
    sender.send_message([frame(1, b""), vec![0, 3, 0, 1], frame(2, b"")].concat()).await;
    sender.expect_close(4006, "BAD_LENGTH").await;
    receiver.expect(1, &ids(&[1])).await;
    receiver.expect(LEFT, &ids(&[1])).await;
}

#[tokio::test]
async fn text_in_a_binary_format_is_a_bad_message() {
    let mut peer = Peer::join(start_relay().await, "test/a").await;
    peer.send_message("hello").await;
    peer.expect_close(4008, "BAD_MESSAGE").await;
}

#[tokio::test]
async fn an_oversized_message_is_refused_on_its_header() {
    let mut peer = Peer::join(start_relay().await, "test/a").await;
    let length = (8_u64 << 20) + 1;
    let masked_binary_frame = [&[0x82, 0xFF][..], &length.to_be_bytes(), &[0; 4]].concat();
    peer.socket.get_mut().write_all(&masked_binary_frame).await.unwrap();
    peer.expect_close(4007, "PACKET_TOO_LARGE").await;
}

#[tokio::test]
async fn the_sender_of_an_oversized_message_can_finish_it_and_hear_why() {
    let mut peer = Peer::join(start_relay().await, "test/a").await;
    peer.send_message(vec![0; 20 << 20]).await;
    peer.expect_close(4007, "PACKET_TOO_LARGE").await;
}

#[tokio::test]
async fn faults_of_the_websocket_itself_close_with_its_own_codes() {
    let address = start_relay().await;
    let (unmasked, reserved_opcode, stray_continuation) = (b"\x82\0", b"\x83\x80mask", b"\x80\x80mask");
    let not_utf8 = b"\x81\x81\0\0\0\0\xff";
    for (bytes, code) in [(&unmasked[..], 1002), (reserved_opcode, 1002), (stray_continuation, 1002), (not_utf8, 1007)]
    {
        let mut peer = Peer::join(address, "test/a").await;
        peer.socket.get_mut().write_all(bytes).await.unwrap();
        peer.expect_close(code, "BAD_MESSAGE").await;
    }
}

#[tokio::test]
async fn a_games_own_subprotocol_is_selected() {
    let address = start_relay().await;
    for (offers, selected) in [("mygame.v1, other", "mygame.v1"), ("base64, binary", "binary"), ("tickwire.v9, a", "a")]
    {
        let mut request = format!("ws://{address}/rooms/test").into_client_request().unwrap();
        request.headers_mut().insert("sec-websocket-protocol", offers.parse().unwrap());
        assert_eq!(soon(connect_async(request)).await.unwrap().1.headers()["sec-websocket-protocol"], selected);
    }
}

#[tokio::test]
async fn a_ping_is_answered() {
    let mut peer = Peer::join(start_relay().await, "test/a").await;
    peer.send_message(Message::Ping("there?".into())).await;
    assert_eq!(peer.next_message().await, Message::Pong("there?".into()));
}

#[tokio::test]
async fn a_player_who_stops_reading_is_dropped_and_the_rest_play_on() {
    let address = start_relay().await;
    let (mut sender, mut reader) = Peer::pair(address).await;
    let mut stalled = Peer::join(address, "test/pair").await;
    reader.expect(JOINED, &ids(&[3])).await;

    // In lockstep, so only the stalled player falls behind: by the outbox's limit plus TCP's buffers.
    let mut sent = 0;
    loop {
        sender.send(1, &[0; 60_000]).await;
        sent += 60_000;
        match reader.receive().await {
            (1, _) => assert!(sent < 100 << 20, "the stalled player was never dropped"),
            news => break assert_eq!(news, (LEFT, ids(&[3]))),
        }
    }
    assert!(sent > 16 << 20, "dropped after only {sent} bytes");
    assert_eq!(reader.receive().await.0, 1);

    assert_eq!(stalled.close_code().await, 4004);
}
