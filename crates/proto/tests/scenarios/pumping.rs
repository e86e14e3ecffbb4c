//! Manual dispatch: packets and events wait for the game's frame.

use tickwire_proto::ErrorCode::{ConnectionLost, InboxFull};
use tickwire_proto::{Dispatch, State};

use crate::harness::{Game, Harness, called};
use crate::requests::by_command;
use crate::wire::{empty_packets, packet};

const ALL: usize = usize::MAX;

fn manual() -> Harness {
    Harness::with(|config| config.dispatch = Dispatch::Manual).handling(&[1, 2])
}

#[test]
fn connect_needs_no_pump_and_events_keep_their_place_among_packets() {
    let mut client = Harness::reconnecting(|config| config.dispatch = Dispatch::Manual).handling(&[1, 2]);
    let ticket = client.connect();
    client.socket_opens();
    assert_eq!(client.outcome(ticket), Some(Ok(())));
    client.receive(&packet(1, &[]));
    client.socket_closes(1006, "");
    client.advance(250.0);
    client.socket_opens();
    client.receive(&packet(2, &[]));
    client.hooks.refuses_to_reconnect = true;
    client.socket_closes(1000, "");
    assert_eq!((client.game(), client.pump(ALL)), (vec![], 2));
    let lost = Game::Reconnecting(1, 250.0, Some(ConnectionLost));
    assert_eq!(client.game(), [Game::Open, called(1), lost, Game::Open, called(2), Game::Close(None)]);
}

#[test]
fn a_budget_counts_packets_across_messages_whoever_wants_them() {
    let mut client = manual().opened();
    client.observe(1, 7);
    client.receive(&empty_packets(&[1, 9, 2]));
    client.receive(&empty_packets(&[2; 600]));
    assert_eq!([client.pump(0), client.pump(2)], [0, 2]);
    assert_eq!(client.game().len(), 3, "a handler, an observer and an unknown command");
    assert_eq!([300, ALL, ALL].map(|budget| client.pump(budget)), [300, 301, 0]);
    assert_eq!(client.game().len(), 601);
}

#[test]
fn packets_are_routed_when_pumped() {
    let mut client = manual().opened();
    client.receive(&empty_packets(&[3, 1, 2]));
    client.handle(3, 3, None);
    client.inside(1, |client| client.handle(2, 22, None));
    assert_eq!((client.pump(ALL), client.game()), (3, vec![called(3), called(1), called(22)]));
}

#[test]
fn a_reply_settles_in_a_pump_but_its_timeout_stops_on_arrival() {
    let mut client = manual().opened();
    let ticket = client.request(5, &[], by_command(&[]));
    client.receive(&empty_packets(&[1, 5, 2]));
    client.advance(60_000.0);
    client.socket_closes(1006, "");
    assert_eq!(client.outcome(ticket), None);
    assert_eq!((client.pump(ALL), client.game()), (2, vec![called(1), Game::Reply(ticket, vec![])]));
    client.microtask();
    assert_eq!((client.pump(ALL), client.game()), (1, vec![called(2), Game::Close(Some(ConnectionLost))]));
}

#[test]
fn a_row_of_replies_takes_one_pump() {
    let mut client = manual().opened();
    let tickets = [(); 3].map(|()| client.request(5, &[], by_command(&[])));
    client.receive(&empty_packets(&[5; 3]));
    assert_eq!(client.pump(ALL), 3);
    assert_eq!(client.game(), tickets.map(|ticket| Game::Reply(ticket, vec![])));
}

#[test]
fn past_16_mib_the_connection_ends_for_good_and_what_it_took_is_still_pumped() {
    let mut client = Harness::reconnecting(|config| config.dispatch = Dispatch::Manual).handling(&[1]).opened();
    let message = packet(1, &vec![0; (32 << 10) - 4 - 32]);
    (0..512).for_each(|_| client.receive(&message));
    assert_eq!(client.state(), State::Open);
    client.receive(&message);
    assert_eq!((client.state(), client.pump(ALL)), (State::Closed, 513));
    assert_eq!(client.game().pop(), Some(Game::Close(Some(InboxFull))));
}

#[test]
fn one_mode_pumps_by_itself_while_the_page_is_hidden() {
    for (dispatch, while_hidden) in [(Dispatch::Manual, 0), (Dispatch::ManualWhileVisible, 2)] {
        let mut client = Harness::with(|config| config.dispatch = dispatch).handling(&[1]).opened();
        client.receive(&packet(1, &[]));
        assert_eq!(client.game(), []);
        client.page_hides(true);
        client.receive(&packet(1, &[]));
        client.page_hides(false);
        client.receive(&packet(1, &[]));
        assert_eq!((client.game().len(), client.pump(ALL)), (while_hidden, 3 - while_hidden));
    }
}
