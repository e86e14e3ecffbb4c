//! Sends marked `latest` or `ttl`.

use tickwire_proto::Cmd;
use tickwire_proto::internal::{Marks, Millis};

use crate::harness::{Harness, Socket, sent};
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
fn a_newer_packet_removes_the_one_with_its_key_and_joins_at_the_tail() {
    let mut client = queue(Harness::new(), [latest("aim"), Marks::default(), latest(7), latest("aim")]);
    client.socket_opens();
    assert_eq!(client.socket(), [2, 3, 4].map(|cmd| sent(&[cmd])));
    assert_eq!((client.stats().drops, client.warnings()), (1, vec![]));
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
