//! Floods against the default limits. `command` tests each limit through its flag.

use futures_util::SinkExt;
use tokio_tungstenite::tungstenite::Message;

use crate::support::*;

/// The bystanders read nothing until the flood is over, as if they were on the slowest of links.
async fn only_the_flooder_is_dropped(message: Vec<u8>) {
    let address = start_relay().await;
    let (mut first, mut second) = Peer::pair(address).await;
    let mut flooder = Peer::join(address, "test/pair").await;
    for _ in 0..(40 << 20) / message.len() {
        flooder.send_message(message.clone()).await;
    }
    flooder.expect_close(4011, "RATE_LIMITED").await;
    for bystander in [&mut first, &mut second] {
        while bystander.receive().await.0 != LEFT {}
    }
    first.send(2, b"").await;
    second.expect(2, &ids(&[1])).await;
}

#[tokio::test]
async fn a_flood_of_small_packets_drops_only_its_sender() {
    only_the_flooder_is_dropped(frame(1, b"").repeat(15_000)).await;
}

#[tokio::test]
async fn a_flood_of_large_packets_drops_only_its_sender() {
    only_the_flooder_is_dropped(frame(1, &[0; 60_000])).await;
}

#[tokio::test]
async fn empty_messages_and_pings_count_as_packets() {
    let address = serve(relay().limits(limits(|limits| limits.max_packet_rate = 10))).await;
    for message in [Message::binary(Vec::new()), Message::Ping("".into()), Message::Pong("".into())] {
        let mut peer = Peer::join(address, "test").await;
        for _ in 0..500 {
            peer.socket.feed(message.clone()).await.unwrap();
        }
        peer.socket.flush().await.unwrap();
        assert_eq!(peer.close_code().await, 4011);
    }
}

#[test]
#[should_panic = "idle_timeout must be above zero"]
fn zero_does_not_turn_a_limit_off() {
    let _ = relay().limits(limits(|limits| limits.idle_timeout = std::time::Duration::ZERO));
}
