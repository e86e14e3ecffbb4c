//! The limit on a message, and on the limits themselves. `command` tests the flags.

use std::time::Duration;

use tickwire_server::{Context, Error, Packet, PlayerId, Room, RoomKind, Server, TextFormat};

use crate::support::*;

/// Kicks a sender, with the size of their packet's body.
struct Scales;

impl Room for Scales {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        cx.kick(from, &packet.body().len().to_string());
        Ok(())
    }
}

#[tokio::test]
async fn the_largest_message_follows_from_the_format() {
    for (max_packet, size, code) in [(9 << 20, 9 << 20, 4003), (100, 16 << 10, 4003), (100, 70_000, 4007)] {
        let format = TextFormat::new().delimiter("\n").max_packet(max_packet).build().unwrap();
        let server = Server::new().room("test", RoomKind::new(|_| Scales).format(format));
        let address = serve(server.limits(limits(|limits| limits.max_byte_rate = 1 << 30))).await;
        let mut peer = Peer::connect(address, "test").await;
        let line = format!("a {}\n", "b".repeat(max_packet - 2));
        peer.send_message(line.repeat((size / line.len()).max(1))).await;
        assert_eq!(peer.close_code().await, code);
    }
}

#[tokio::test]
async fn a_time_may_be_as_long_as_any() {
    let endless = limits(|limits| (limits.idle_timeout, limits.close_timeout) = (Duration::MAX, Duration::MAX));
    Peer::join(serve(relay().limits(endless)).await, "test").await.leave().await;
}

#[test]
#[should_panic = "idle_timeout must be above zero"]
fn zero_does_not_turn_a_limit_off() {
    let _ = relay().limits(limits(|limits| limits.idle_timeout = Duration::ZERO));
}
