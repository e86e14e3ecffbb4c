//! The `url` and `onConnect` hooks, which answer when they like.

use tickwire_proto::ErrorCode::{ConnectFailed, ConnectTimeout, ConnectionLost, NotConnected};
use tickwire_proto::internal::{Attempt, Expectation, Marks, Ticket};
use tickwire_proto::{Dispatch, Error, Flush, Result, State};

use crate::harness::{Game, Harness, Socket, called, closed, sent};
use crate::wire::empty_packets;

fn url() -> Result<String> {
    Ok("ws://game.invalid".into())
}

fn refusal<T>() -> Result<T> {
    Err(Error::new(ConnectFailed, "no token"))
}

fn link_send(client: &mut Harness, attempt: Attempt, cmd: u16) -> bool {
    client.send_marked(cmd, &[], Marks { link: Some(attempt), ..Marks::default() }).unwrap()
}

fn link_request(client: &mut Harness, cmd: u16) -> Ticket {
    client.request(cmd, &[], Expectation { link: Some(client.hooks.attempt), ..Expectation::default() })
}

fn logging_in(mut client: Harness) -> Harness {
    client.hooks.slow_login = true;
    client.opened()
}

#[test]
fn one_timeout_covers_the_url_the_socket_and_the_login() {
    let mut client = Harness::new();
    (client.hooks.slow_url, client.hooks.slow_login) = (true, true);
    let ticket = client.connect();
    client.advance(3000.0);
    assert_eq!(client.socket(), []);
    client.url_answers(client.hooks.attempt, url());
    client.advance(3000.0);
    client.socket_opens();
    client.advance(1999.0);
    assert_eq!((client.state(), client.outcome(ticket)), (State::Connecting, None));
    client.advance(1.0);
    assert_eq!(client.outcome(ticket), Some(Err(ConnectTimeout)));
    assert_eq!(client.socket(), [Socket::Opened, closed()]);
}

#[test]
fn each_attempt_asks_for_a_url_and_a_stale_answer_is_ignored() {
    let mut client = Harness::reconnecting(|_| {}).opened();
    client.hooks.slow_url = true;
    client.socket_closes(1006, "");
    client.advance(250.0);
    let stale = client.hooks.attempt;
    client.advance(8000.0);
    client.url_answers(stale, url());
    client.advance(500.0);
    client.url_answers(stale, url());
    client.url_answers(stale, refusal());
    client.advance(1.0);
    assert_eq!((client.socket(), client.game().len()), (vec![closed()], 2));
    client.url_answers(client.hooks.attempt, url());
    assert_eq!(client.socket(), [Socket::Opened]);
}

#[test]
fn a_failing_hook_ends_a_first_connect_but_only_one_attempt_of_a_reconnect() {
    let mut client = logging_in(Harness::reconnecting(|_| {}));
    client.login_ends(client.hooks.attempt, refusal());
    assert_eq!(client.game(), [Game::Close(Some(ConnectFailed))]);

    let mut client = Harness::reconnecting(|_| {}).opened();
    client.hooks.slow_url = true;
    client.socket_closes(1006, "");
    client.advance(250.0);
    client.url_answers(client.hooks.attempt, refusal());
    client.advance(0.0);
    assert_eq!(client.game().pop(), Some(Game::Reconnecting(2, 500.0, Some(ConnectFailed))));
}

#[test]
fn only_the_links_packets_pass_the_queue_until_the_login_ends() {
    let mut client = logging_in(Harness::new());
    let attempt = client.hooks.attempt;
    client.send(1, &[]).unwrap();
    assert!(link_send(&mut client, attempt, 2));
    assert_eq!((client.socket(), client.game()), (vec![sent(&[2])], vec![]));
    client.login_ends(attempt, Ok(()));
    assert_eq!((client.socket(), client.game()), (vec![sent(&[1])], vec![Game::Open]));
}

#[test]
fn the_links_requests_wait_for_no_flush_pump_or_hold_and_the_packets_around_them_do() {
    let manual = Harness::with(|config| (config.dispatch, config.flush) = (Dispatch::Manual, Some(Flush::Manual)));
    let mut client = logging_in(manual.handling(&[1, 2, 3]));
    client.hold();
    for _ in 0..2 {
        let ticket = link_request(&mut client, 2);
        assert_eq!(client.socket(), [sent(&[2])]);
        client.receive(&empty_packets(&[1, 2, 3]));
        assert_eq!(client.game(), [Game::Reply(ticket, vec![])]);
    }
    client.login_ends(client.hooks.attempt, Ok(()));
    client.microtask();
    client.release();
    client.pump(usize::MAX);
    assert_eq!(client.game(), [called(1), called(3), called(1), called(3), Game::Open]);
}

#[test]
fn a_login_that_outlives_its_socket_cannot_touch_the_next() {
    let mut client = Harness::reconnecting(|_| {}).opened();
    client.hooks.slow_login = true;
    client.socket_closes(1006, "");
    client.goes_online();
    client.socket_opens();
    let (stale, ticket) = (client.hooks.attempt, link_request(&mut client, 2));
    client.socket_closes(1006, "");
    assert_eq!(client.outcome(ticket), Some(Err(ConnectionLost)));
    assert!(!link_send(&mut client, stale, 3));
    client.goes_online();
    client.socket_opens();
    client.socket();
    assert!(!link_send(&mut client, stale, 3));
    client.login_ends(stale, Ok(()));
    client.login_ends(stale, refusal());
    assert_eq!((client.state(), client.socket()), (State::Reconnecting, vec![]));
    assert_eq!(client.warnings(), [NotConnected; 2]);
}

#[test]
fn a_link_packet_that_never_left_counts_as_a_drop() {
    let mut client = logging_in(Harness::new());
    let attempt = client.hooks.attempt;
    client.socket_begins_to_close();
    assert!(link_send(&mut client, attempt, 2));
    client.socket_closes(1006, "");
    assert_eq!(client.stats().drops, 1);
}
