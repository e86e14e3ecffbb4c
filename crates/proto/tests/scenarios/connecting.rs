//! From `connect` to open, or to failure.

use tickwire_proto::ErrorCode::{Aborted, BadOption, ConnectFailed, ConnectTimeout, Destroyed};
use tickwire_proto::State;

use crate::harness::{Game, Harness, Socket, closed};

#[test]
fn an_attempt_times_out_after_eight_seconds_and_closes_once() {
    let mut client = Harness::new();
    let attempt = client.connect();
    client.advance(7999.0);
    client.wake();
    assert_eq!((client.state(), client.outcome(attempt)), (State::Connecting, None));

    client.advance(1.0);
    assert_eq!((client.state(), client.outcome(attempt)), (State::Closed, Some(Err(ConnectTimeout))));
    client.socket_opens();
    client.socket_closes(1006, "");
    assert_eq!(client.socket(), [Socket::Opened, Socket::Closed(1000, String::new())]);
    assert_eq!(client.game(), [Game::Close(Some(ConnectTimeout))]);
}

#[test]
fn opening_cancels_the_timeout() {
    let mut client = Harness::new();
    let attempt = client.connect();
    client.socket_opens();
    assert!(!client.has_timer());
    client.advance(60_000.0);
    client.wake();
    assert_eq!((client.state(), client.outcome(attempt)), (State::Open, Some(Ok(()))));
    assert_eq!(client.game(), [Game::Open]);
}

#[test]
fn a_second_connect_shares_the_first_ones_socket_and_deadline() {
    let mut client = Harness::with(|config| config.connect_timeout = 100.0);
    let first = client.connect();
    client.advance(60.0);
    let second = client.connect();
    assert_eq!(client.socket(), [Socket::Opened]);
    client.advance(40.0);
    assert_eq!([client.outcome(first), client.outcome(second)], [Some(Err(ConnectTimeout)); 2]);
}

#[test]
fn connecting_while_open_succeeds_and_does_nothing() {
    let mut client = Harness::new().opened();
    let attempt = client.connect();
    assert_eq!(client.outcome(attempt), Some(Ok(())));
    assert_eq!((client.socket(), client.game()), (vec![], vec![]));
}

#[test]
fn a_refusal_fails_at_once_and_the_next_attempt_gets_its_full_time() {
    let mut client = Harness::new();
    let refused = client.connect();
    client.advance(5000.0);
    client.socket_closes(1006, "");
    assert_eq!(client.outcome(refused), Some(Err(ConnectFailed)));
    assert_eq!(client.game(), [Game::Close(Some(ConnectFailed))]);

    client.connect();
    client.advance(7999.0);
    assert_eq!(client.state(), State::Connecting);
}

#[test]
fn a_socket_that_cannot_be_made_fails_from_a_timer_with_its_cause() {
    let mut client = Harness::new();
    client.next_socket_cannot_be_made("a malformed address");
    let attempt = client.connect();
    assert_eq!(client.game(), []);
    client.advance(0.0);
    assert_eq!(client.outcome(attempt), Some(Err(ConnectFailed)));
    assert!(client.last_close().error.as_ref().unwrap().message().contains("a malformed address"));
}

#[test]
fn closing_aborts_the_attempt() {
    let mut client = Harness::new();
    let attempt = client.connect();
    client.close();
    assert_eq!(client.outcome(attempt), Some(Err(Aborted)));
    assert_eq!(client.game(), [Game::Close(None)]);
    assert!(!client.has_timer());
}

#[test]
fn destroying_ends_this_attempt_and_every_later_one_with_no_event() {
    let mut client = Harness::new();
    let before = client.connect();
    client.destroy();
    let after = client.connect();
    assert_eq!([client.outcome(before), client.outcome(after)], [Some(Err(Destroyed)); 2]);
    assert_eq!(client.socket(), [Socket::Opened, Socket::Closed(1000, String::new())]);
    assert_eq!(client.game(), []);
    assert!(!client.has_timer());
}

#[test]
fn a_timeout_that_is_not_above_zero_is_refused() {
    for timeout in [0.0, -1.0, f64::NAN] {
        let refusal = Harness::try_with(|config| config.connect_timeout = timeout).err();
        assert_eq!(refusal.map(|error| error.code()), Some(BadOption), "{timeout}");
    }
}

#[test]
fn a_failure_names_the_address_but_not_its_query() {
    for times_out in [false, true] {
        let mut client = Harness::new();
        let attempt = client.connect();
        if times_out {
            client.advance(8000.0)
        } else {
            client.socket_closes(1006, "")
        }
        let message = client.rejection(attempt).to_string();
        assert!(message.contains("ws://game.invalid/play ") && !message.contains("secret"), "{message}");
    }
}

#[test]
fn a_resuming_client_says_no_hello_to_a_server_that_selected_another_protocol() {
    for protocol in ["", "mygame.v1"] {
        let mut client = Harness::with(|config| config.resume = true);
        let attempt = client.connect();
        client.socket_opens_with(protocol);
        assert_eq!(
            (client.outcome(attempt), client.socket()),
            (Some(Err(ConnectFailed)), vec![Socket::Opened, closed()])
        );
    }
}
