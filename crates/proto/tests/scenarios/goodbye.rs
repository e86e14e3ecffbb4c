//! The goodbye packet, on a close and on leaving the page.

use tickwire_proto::{Flush, State};

use crate::harness::{GOODBYE, Game, Harness, Socket, closed, sent};

fn polite() -> Harness {
    Harness::with(|config| config.says_goodbye = true)
}

#[test]
fn it_follows_all_that_is_queued_past_a_full_socket_and_a_full_outbox() {
    let mut client = Harness::with(|config| {
        (config.says_goodbye, config.max_buffered, config.max_outbox) = (true, 1, 36);
    })
    .opened();
    client.network_stalls();
    assert_eq!([1, 2, 3].map(|cmd| client.send(cmd, &[])), [Ok(true), Ok(true), Ok(false)]);
    client.close_with(4000, "bye").unwrap();
    assert_eq!(client.socket(), [sent(&[1]), sent(&[2]), sent(&[GOODBYE]), Socket::Closed(4000, "bye".into())]);
    assert_eq!((client.game(), client.last_close().unsent), (vec![Game::Close(None)], 0));
}

#[test]
fn it_needs_no_flush_and_is_said_once() {
    let mut client = Harness::with(|config| (config.says_goodbye, config.flush) = (true, Some(Flush::Manual))).opened();
    client.send(1, &[]).unwrap();
    client.close();
    client.close();
    client.destroy();
    assert_eq!(client.socket(), [sent(&[1, GOODBYE]), closed()]);
}

#[test]
fn it_is_not_said_before_the_login_has_ended_or_after_the_server_closed() {
    let mut client = polite();
    client.hooks.slow_login = true;
    let mut client = client.opened();
    client.close();
    assert_eq!(client.socket(), [closed()]);

    let mut client = polite().opened();
    client.socket_closes(1000, "");
    assert_eq!(client.socket(), [closed()]);
}

#[test]
fn one_that_cannot_leave_is_not_counted_among_the_games_unsent_packets() {
    let mut client = polite().opened();
    client.socket_begins_to_close();
    client.send(1, &[]).unwrap();
    client.close();
    assert_eq!((client.socket(), client.last_close().unsent), (vec![closed()], 1));
}

#[test]
fn leaving_the_page_says_it_and_coming_back_reconnects_at_once() {
    let mut client = Harness::reconnecting(|config| config.says_goodbye = true).opened();
    client.page_is_left();
    assert_eq!(client.socket(), [sent(&[GOODBYE]), closed()]);
    client.page_is_restored();
    assert_eq!((client.socket(), client.state()), (vec![Socket::Opened], State::Reconnecting));
}

#[test]
fn without_one_leaving_the_page_flushes_and_closes() {
    let mut client = Harness::with(|config| config.flush = Some(Flush::Manual)).opened();
    client.send(1, &[]).unwrap();
    client.page_is_left();
    assert_eq!((client.socket(), client.state()), (vec![sent(&[1]), closed()], State::Closed));
}
