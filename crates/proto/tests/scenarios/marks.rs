//! Sends marked `latest` or `ttl`.

use std::collections::VecDeque;

use tickwire_proto::Cmd;
use tickwire_proto::internal::{Marks, Millis};

use crate::harness::{Harness, Socket, sent};
use crate::streams::for_seeds;
use crate::transforms::xor;
use crate::wire::packet;

pub(crate) fn latest(key: impl Into<Cmd>) -> Marks {
    Marks { latest: Some(key.into()), ..Marks::default() }
}

pub(crate) fn ttl(millis: Millis) -> Marks {
    Marks { ttl: Some(millis), ..Marks::default() }
}

/// Starts connecting, and sends commands 1, 2 and so on with these marks.
fn queue<const N: usize>(mut client: Harness, marks: [Marks; N]) -> Harness {
    client.connect();
    client.socket();
    for (cmd, marks) in (1_u16..).zip(marks) {
        assert_eq!(client.send_marked(cmd, &[], marks), Ok(true));
    }
    client
}

#[test]
fn a_newer_packet_takes_the_place_of_the_one_with_its_key() {
    let mut client = queue(Harness::new(), [latest("aim"), Marks::default(), latest(7), latest("aim")]);
    client.socket_opens();
    assert_eq!(client.socket(), [4, 2, 3].map(|cmd| sent(&[cmd])));
    assert_eq!((client.stats().drops, client.warnings()), (1, vec![]));
}

#[test]
fn the_latest_packet_gets_its_turn_behind_a_backlog_that_never_ends() {
    let mut client = Harness::with(|config| config.max_buffered = 1).opened();
    client.network_stalls();
    (0..50).for_each(|_| assert_eq!(client.send(1, &[]), Ok(true)));
    // The link carries one packet a frame, and each frame adds a move and one more packet.
    for frame in 0..600_u16 {
        client.send_marked(2, &frame.to_be_bytes(), latest("move")).unwrap();
        client.send(1, &[]).unwrap();
        client.network_drains();
        client.network_stalls();
        client.advance(5.0);
    }
    let is_move = |event: &&Socket| matches!(event, Socket::Sent(bytes) if bytes[3] == 2);
    assert!(client.socket().iter().filter(is_move).count() >= 10);
}

/// Against a plain list, through enough bytes and keys that the outbox moves and forgets some.
#[test]
fn replacing_keeps_every_other_packet_whole_and_in_order() {
    for_seeds(20, |rng| {
        let (mut client, mut expected) = (Harness::with(|config| config.max_buffered = 1).opened(), VecDeque::new());
        client.network_stalls();
        client.send(0, &[]).unwrap();
        client.socket();
        for number in 1..3000_u16 {
            let (key, body) = (rng.bool().then(|| rng.u16(..number.min(600))), vec![number as u8; rng.usize(..300)]);
            client.send_marked(number, &body, key.map(latest).unwrap_or_default()).unwrap();
            match expected.iter().position(|(waiting, _)| key.is_some() && *waiting == key) {
                Some(place) => expected[place].1 = packet(number, &body),
                None => expected.push_back((key, packet(number, &body))),
            }
            if rng.u8(..10) < 8 {
                client.network_drains();
                client.network_stalls();
                client.advance(5.0);
                assert_eq!(client.socket(), [Socket::Sent(expected.pop_front().unwrap().1)]);
            }
        }
    });
}

#[test]
fn on_a_free_socket_marks_drop_nothing() {
    let mut client = Harness::new().opened();
    assert_eq!([latest(1), latest(1), ttl(0.0)].map(|marks| client.send_marked(1, &[], marks)), [Ok(true); 3]);
    assert_eq!(client.socket().len(), 3);
}

#[test]
fn a_packet_past_its_ttl_never_leaves() {
    let mut client = queue(Harness::new(), [ttl(99.0), Marks::default(), ttl(100.0)]);
    client.advance(100.0);
    client.socket_opens();
    assert_eq!((client.socket(), client.stats().drops), (vec![sent(&[2]), sent(&[3])], 1));
}

#[test]
fn replaced_and_stale_packets_make_room_in_a_full_outbox() {
    let mut client = queue(Harness::with(|config| config.max_outbox = 72), [ttl(10.0), latest(1), latest(1)]);
    assert_eq!(client.send(4, &[]), Ok(false));
    client.advance(11.0);
    assert_eq!(client.send(5, &[]), Ok(true));
    client.socket_opens();
    assert_eq!(client.socket(), [sent(&[3]), sent(&[5])]);
}

#[test]
fn a_dropped_packet_never_reaches_the_transform() {
    let mut client = queue(Harness::transforming(xor), [latest(1), ttl(1.0)]);
    client.send_marked(3, &[0], latest(1)).unwrap();
    client.advance(2.0);
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Sent(packet(3, &[1]))]);
}

#[test]
fn the_close_counts_only_unmarked_packets() {
    let mut client = queue(Harness::new(), [latest(1), ttl(60_000.0), Marks::default()]);
    client.close();
    assert_eq!((client.last_close().unsent, client.stats().drops), (1, 3));
}
