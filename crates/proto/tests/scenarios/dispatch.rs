//! Holds, and changes that make a run of packets stale while it is delivered.

use tickwire_proto::ErrorCode::BadMessage;

use crate::harness::{Game, Harness, called};
use crate::wire::{empty_packets, packet};

#[test]
fn swapping_receivers_holds_from_the_next_packet_of_the_same_message() {
    let mut client = Harness::new().opened();
    client.add_receiver(1, &[(1203, 10), (700, 11)]);
    client.inside(10, |client| {
        client.remove_receiver(1);
        client.add_receiver(2, &[(700, 20)]);
    });
    client.receive(&empty_packets(&[700, 1203, 700, 1203, 700]));
    assert_eq!(client.game(), [called(11), called(10), called(20), Game::Unhandled(1203.into()), called(20)]);
    assert_eq!(client.warnings(), []);
}

#[test]
fn a_hold_in_a_handler_finishes_its_packet_and_stops_before_the_next() {
    let mut client = Harness::new().handling(&[1, 2]).opened();
    client.observe(1, 10);
    client.inside(1, Harness::hold);
    client.receive(&empty_packets(&[1, 2]));
    assert_eq!(client.game(), [called(1), called(10)]);
    client.handle(2, 20, None);
    client.release();
    assert_eq!(client.game(), [called(20)]);
}

#[test]
fn holds_nest_and_the_servers_close_waits_behind_held_packets() {
    let mut client = Harness::new().handling(&[1]).opened();
    client.hold();
    client.hold();
    client.receive(&packet(1, &[]));
    client.socket_closes(1000, "");
    client.release();
    assert_eq!(client.game(), []);
    client.release();
    assert_eq!(client.game(), [called(1), Game::Close(None)]);
}

#[test]
fn the_games_close_drops_held_packets() {
    let mut client = Harness::new().handling(&[1]).opened();
    client.hold();
    client.receive(&packet(1, &[]));
    client.close();
    assert_eq!(client.game(), [Game::Close(None)]);
    client.release();
    assert_eq!(client.game(), []);
}

#[test]
fn reconnecting_in_a_handler_drops_the_old_run_and_none_of_the_new_packets() {
    let mut client = Harness::new().handling(&[1, 2, 3]).opened();
    client.inside(1, |client| {
        client.close();
        client.connect();
        client.socket_opens();
        client.receive(&empty_packets(&[3, 3]));
    });
    client.receive(&empty_packets(&[1, 2]));
    assert_eq!(client.game(), [called(1), Game::Close(None), Game::Open, called(3), called(3)]);
}

#[test]
fn destroying_in_a_handler_ends_all_delivery() {
    let mut client = Harness::new().handling(&[1, 2]).opened();
    client.inside(1, Harness::destroy);
    client.receive(&empty_packets(&[1, 2]));
    assert_eq!(client.game(), [called(1)]);
}

#[test]
fn a_message_of_many_runs_arrives_whole_and_in_order() {
    let mut client = Harness::new().handling(&[1]).opened();
    let body = |n: u16| n.to_be_bytes().repeat(if n % 400 == 399 { 20_000 } else { 1 });
    client.receive(&(0..1000).flat_map(|n| packet(1, &body(n))).collect::<Vec<_>>());
    assert!(client.game() == (0..1000).map(|n| Game::Called(1, body(n))).collect::<Vec<_>>());
}

#[test]
fn a_text_message_is_skipped_with_a_warning_even_inside_a_packet() {
    let mut client = Harness::new().handling(&[1]).opened();
    client.receive(&[0, 4]);
    client.receive_text("hello");
    client.receive(&[0, 1]);
    assert_eq!((client.game(), client.warnings()), (vec![called(1)], vec![BadMessage]));
}
