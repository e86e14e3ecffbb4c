//! Reconnecting: when, how often, and when not.

use std::collections::BTreeSet;

use tickwire_proto::ErrorCode::{
    BadLength, ClosedByServer, ConnectFailed, ConnectTimeout, ConnectionLost, HeartbeatTimeout, Kicked, RoomFull,
};
use tickwire_proto::State;
use tickwire_proto::internal::{Backoff, Millis};

use crate::harness::{Game, Harness, Socket, called, closed, sent};
use crate::requests::by_command;
use crate::streams::for_seeds;
use crate::wire::packet;

fn open() -> Harness {
    Harness::reconnecting(|_| {}).opened()
}

fn with_backoff(backoff: Backoff) -> Harness {
    Harness::with(|config| config.reconnect = Some(backoff))
}

/// Cuts the socket, checks that the next comes after the announced delay, and returns the attempt and that delay.
fn cut_and_wait(client: &mut Harness) -> (usize, Millis) {
    client.socket_closes(1006, "");
    let Some(Game::Reconnecting(attempt, delay, _)) = client.game().pop() else { panic!("no attempt follows") };
    client.advance(delay - 0.5);
    assert!(!client.has_socket());
    client.advance(0.5);
    assert!(client.has_socket());
    (attempt, delay)
}

#[test]
fn a_first_connect_still_fails_after_eight_seconds() {
    let mut client = Harness::reconnecting(|_| {});
    let ticket = client.connect();
    client.advance(8000.0);
    assert_eq!(client.outcome(ticket), Some(Err(ConnectTimeout)));
    assert_eq!((client.game(), client.has_timer()), (vec![Game::Close(Some(ConnectTimeout))], false));
}

#[test]
fn delays_double_from_250_ms_to_10_s() {
    let delays = |random| {
        let mut client = open();
        client.hooks.random = random;
        [(); 8].map(|()| cut_and_wait(&mut client).1)
    };
    assert_eq!(delays(0.0), [250.0, 500.0, 1000.0, 2000.0, 4000.0, 5000.0, 5000.0, 5000.0]);
    assert_eq!(delays(1.0), [500.0, 1000.0, 2000.0, 4000.0, 8000.0, 10_000.0, 10_000.0, 10_000.0]);
}

#[test]
fn delays_stay_within_any_bounds_however_many_attempts_fail() {
    for_seeds(100, |rng| {
        let min_delay = f64::from(rng.u32(1..2000));
        let max_delay = min_delay + f64::from(rng.u32(..60_000));
        let mut client = with_backoff(Backoff { min_delay, max_delay, ..Backoff::default() }).opened();
        for expected in 1..80 {
            client.hooks.random = rng.f64();
            let (attempt, delay) = cut_and_wait(&mut client);
            assert!(attempt == expected && (min_delay..=max_delay).contains(&delay), "{attempt}: {delay}");
        }
    });
}

#[test]
fn players_cut_off_together_come_back_spread_out_from_the_first_attempt() {
    let mut delays = BTreeSet::new();
    for_seeds(100, |rng| {
        let mut client = open();
        client.hooks.random = rng.f64();
        delays.insert(cut_and_wait(&mut client).1 as u32);
    });
    assert!(delays.len() > 60, "{delays:?}");
}

#[test]
fn the_count_starts_again_only_after_a_stable_connection() {
    let mut client = open();
    let attempts = [0.0, 4999.0, 4999.0, 5000.0, 0.0].map(|open_for| {
        client.advance(open_for);
        let (attempt, _) = cut_and_wait(&mut client);
        client.socket_opens();
        attempt
    });
    assert_eq!((attempts, client.stats().reconnects), ([1, 2, 3, 1, 2], 5));
}

#[test]
fn a_link_that_was_silent_until_its_heartbeat_timed_out_has_not_proved_stable() {
    let mut client = Harness::reconnecting(|_| {}).beating(2000.0, 6000.0).opened();
    for _ in 0..3 {
        client.advance(6000.0);
        client.goes_online();
        client.socket_opens();
    }
    assert_eq!(client.hooks.asked, [1, 2, 3].map(|attempt| (Some(HeartbeatTimeout), attempt)));
}

#[test]
fn each_attempt_carries_its_cause_and_close_comes_once_after_the_last() {
    let mut client = with_backoff(Backoff { attempts: 2, ..Backoff::default() }).opened();
    client.socket_closes(1012, "restart");
    let joined = client.connect();
    client.send(1, &[]).unwrap();
    client.advance(250.0);
    client.socket_closes(1006, "");
    assert_eq!((client.state(), client.outcome(joined)), (State::Reconnecting, None));
    client.advance(60_000.0);
    let attempts = [(1, 250.0, ClosedByServer), (2, 500.0, ConnectFailed)];
    let attempts = attempts.map(|(attempt, delay, cause)| Game::Reconnecting(attempt, delay, Some(cause)));
    assert_eq!(client.game(), Vec::from_iter(attempts.into_iter().chain([Game::Close(Some(ConnectTimeout))])));
    assert_eq!((client.outcome(joined), client.last_close().unsent), (Some(Err(ConnectTimeout)), 1));
}

#[test]
fn the_games_close_is_final_at_every_stage_and_the_next_connect_is_a_first_one() {
    for stage in 0..4 {
        let mut client = open();
        client.hooks.slow_login = true;
        let steps: [fn(&mut Harness); 3] = [|c| c.socket_closes(1006, ""), |c| c.advance(250.0), Harness::socket_opens];
        steps[..stage].iter().for_each(|step| step(&mut client));
        client.game();
        client.close();
        client.goes_online();
        client.page_is_restored();
        assert_eq!((client.game(), client.has_timer(), client.has_socket()), (vec![Game::Close(None)], false, false));
        client.connect();
        client.socket_closes(1006, "");
        assert_eq!(client.game(), [Game::Close(Some(ConnectFailed))]);
    }
}

#[test]
fn an_ending_that_would_only_repeat_is_final() {
    let endings: [(fn(&mut Harness), _); 3] = [
        (|client| client.socket_closes(4003, "KICKED: cheating"), Kicked),
        (|client| client.socket_closes(4001, "ROOM_FULL: 8 players"), RoomFull),
        (|client| client.receive(&[0, 3, 0, 1]), BadLength),
    ];
    for (end, cause) in endings {
        let mut client = open();
        end(&mut client);
        assert_eq!((client.game(), client.has_timer()), (vec![Game::Close(Some(cause))], false));
    }
}

#[test]
fn the_game_may_refuse() {
    let mut client = open();
    client.hooks.refuses_to_reconnect = true;
    client.socket_closes(4100, "banned");
    assert_eq!(client.hooks.asked, [(Some(ClosedByServer), 1)]);
    assert_eq!((client.game(), client.has_timer()), (vec![Game::Close(Some(ClosedByServer))], false));
    assert_eq!((client.last_close().code, client.last_close().reason.as_str()), (4100, "banned"));
}

#[test]
fn what_is_sent_meanwhile_waits_but_a_request_that_had_left_is_lost() {
    let mut client = open();
    let left = client.request(1, &[], by_command(&[]));
    client.socket_closes(1006, "");
    assert_eq!(client.outcome(left), Some(Err(ConnectionLost)));
    client.send(2, &[]).unwrap();
    let waiting = client.request(1, &[], by_command(&[]));
    client.advance(250.0);
    client.socket_opens();
    assert_eq!(client.socket(), [sent(&[1]), closed(), Socket::Opened, sent(&[2]), sent(&[1])]);
    client.receive(&packet(1, &[]));
    assert_eq!(client.outcome(waiting), Some(Ok(())));
}

#[test]
fn half_a_packet_does_not_reach_the_next_socket() {
    let mut client = open().handling(&[1]);
    client.receive(&packet(2, &[0; 9])[..6]);
    cut_and_wait(&mut client);
    client.socket_opens();
    client.receive(&packet(1, &[]));
    assert_eq!(client.game(), [Game::Open, called(1)]);
}

#[test]
fn going_online_or_a_restored_page_ends_a_wait_and_starts_no_second_attempt() {
    for event in [Harness::goes_online, Harness::page_is_restored] {
        let mut client = open();
        client.socket_closes(1006, "");
        event(&mut client);
        assert_eq!(client.socket(), [closed(), Socket::Opened]);
        event(&mut client);
        client.advance(1000.0);
        assert_eq!(client.socket(), []);
    }
}

#[test]
fn a_page_that_is_away_holds_no_socket_and_connects_when_it_is_back() {
    let mut client = open();
    client.page_is_left();
    client.advance(600_000.0);
    client.goes_online();
    assert_eq!((client.socket(), client.state()), (vec![closed()], State::Reconnecting));
    client.page_is_restored();
    assert_eq!(client.socket(), [Socket::Opened]);
}

#[test]
fn a_game_that_connects_again_as_its_page_is_left_waits_for_its_return() {
    let mut client = Harness::new().opened();
    client.page_is_left();
    assert_eq!(client.game(), [Game::Close(Some(ConnectionLost))]);
    client.connect();
    client.advance(600_000.0);
    assert_eq!((client.socket(), client.state()), (vec![closed()], State::Connecting));
    client.page_is_restored();
    assert_eq!(client.socket(), [Socket::Opened]);
}
