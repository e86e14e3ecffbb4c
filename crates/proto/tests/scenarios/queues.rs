//! The outbox, the inbox and their limits.

use tickwire_proto::ErrorCode::{InboxFull, NotConnected, OutOfRange, PacketTooLarge, QueueFull};
use tickwire_proto::State;

use crate::harness::{Game, Harness, Socket, called};
use crate::wire::{empty_packets, packet};

#[test]
fn sends_while_connecting_leave_in_order_once_open() {
    let mut client = Harness::new();
    client.connect();
    assert_eq!([client.send(1, &[7]), client.send(2, &[])], [Ok(true); 2]);
    assert_eq!(client.socket(), [Socket::Opened]);
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Sent(packet(1, &[7])), Socket::Sent(packet(2, &[]))]);
}

#[test]
fn a_send_while_closed_is_false_with_a_warning_and_is_not_kept() {
    let mut client = Harness::new();
    assert_eq!(client.send(1, &[]), Ok(false));
    assert_eq!(client.warnings(), [NotConnected]);
    client.connect();
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Opened]);
}

#[test]
fn even_empty_packets_fill_the_outbox_and_those_accepted_all_leave() {
    let mut client = Harness::with(|config| config.max_outbox = 10 * (4 + 32));
    client.connect();
    let accepted = (0..1000).take_while(|_| client.send(1, &[]) == Ok(true)).count();
    assert_eq!((accepted, client.warnings()), (10, vec![QueueFull]));
    client.socket();
    client.socket_opens();
    assert_eq!(client.socket().len(), accepted);
    assert_eq!([client.send(1, &[]), client.send(1, &[0; 1000])], [Ok(true); 2]);
}

#[test]
fn packets_that_never_left_are_counted_and_not_sent_on_the_next_socket() {
    let mut client = Harness::new().opened();
    client.socket_begins_to_close();
    assert_eq!([client.send(1, &[]), client.send(2, &[])], [Ok(true); 2]);
    client.socket_closes(1000, "");
    assert_eq!(client.last_close().unsent, 2);
    client.connect();
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Closed(1000, String::new()), Socket::Opened]);
}

#[test]
fn a_packet_that_does_not_fit_the_header_is_an_error_and_sends_nothing() {
    let mut client = Harness::new().opened();
    assert_eq!(client.send(1, &vec![0; 65_532]), Err(PacketTooLarge));
    assert_eq!([client.send(65_536, &[]), client.send(-1, &[]), client.send("word", &[])], [Err(OutOfRange); 3]);
    assert_eq!(client.socket(), []);
    let largest = vec![0; 65_531];
    assert_eq!(client.send(65_535, &largest), Ok(true));
    assert!(client.socket() == [Socket::Sent(packet(65_535, &largest))]);
}

#[test]
fn a_full_inbox_closes_the_connection_and_loses_nothing_it_took() {
    let mut client = Harness::with(|config| config.max_inbox = 360).handling(&[1]).opened();
    client.hold();
    (0..10).for_each(|_| client.receive(&packet(1, &[])));
    assert_eq!(client.state(), State::Open);
    client.receive(&packet(1, &[]));
    assert_eq!(client.state(), State::Closed);
    client.release();
    assert_eq!(client.game(), Vec::from_iter((0..11).map(|_| called(1)).chain([Game::Close(Some(InboxFull))])));
}

#[test]
fn only_packets_that_wait_count_against_the_inbox() {
    let mut client = Harness::with(|config| config.max_inbox = 360).handling(&[1]).opened();
    client.receive(&empty_packets(&[1; 100]));
    for _ in 0..10 {
        client.hold();
        client.receive(&empty_packets(&[1; 10]));
        client.release();
    }
    assert_eq!((client.state(), client.game().len()), (State::Open, 200));
}
