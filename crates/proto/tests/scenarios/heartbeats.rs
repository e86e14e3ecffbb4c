//! Heartbeats: their pace, silence, late timers and the round trip.

use std::time::Duration;

use tickwire_proto::ErrorCode::{BadOption, HeartbeatTimeout};
use tickwire_proto::internal::HeartbeatConfig;
use tickwire_proto::{Dispatch, Flush, State};

use crate::harness::{BEAT, Game, Harness, closed, sent};
use crate::wire::packet;

fn watchful() -> Harness {
    Harness::new().beating(2000.0, 5000.0).handling(&[1]).opened()
}

fn round_trip(client: &Harness) -> Option<u128> {
    client.stats().round_trip().as_ref().map(Duration::as_millis)
}

#[test]
fn there_is_none_unless_asked_for() {
    let mut client = Harness::new().opened();
    client.advance(3_600_000.0);
    assert_eq!((client.socket(), client.has_timer()), (vec![], false));
}

#[test]
fn by_default_it_beats_every_two_seconds_and_silence_ends_nothing() {
    let mut client = Harness::new().opened();
    client.set_heartbeat(Some(HeartbeatConfig::new(BEAT.into()))).unwrap();
    client.advance(1999.0);
    assert_eq!(client.socket(), []);
    client.advance(1.0);
    assert_eq!(client.socket(), [sent(&[BEAT])]);
    client.advance(600_000.0);
    assert_eq!((client.socket().len(), client.state()), (300, State::Open));
}

#[test]
fn it_can_be_changed_and_stopped_while_open_and_a_bad_change_keeps_the_old_one() {
    let mut client = watchful().beating(100.0, 5000.0);
    for bad in [0.0, -1.0, f64::NAN] {
        assert_eq!(
            client.set_heartbeat(Some(HeartbeatConfig { interval: bad, ..HeartbeatConfig::new(BEAT.into()) })),
            Err(BadOption)
        );
        assert_eq!(
            client.set_heartbeat(Some(HeartbeatConfig { timeout: Some(bad), ..HeartbeatConfig::new(BEAT.into()) })),
            Err(BadOption)
        );
    }
    client.advance(300.0);
    assert_eq!(client.socket().len(), 3);
    client.set_heartbeat(None).unwrap();
    client.receive(&packet(BEAT, &[]));
    assert_eq!((client.game(), client.has_timer()), (vec![], false), "a last answer is still no stranger");
}

#[test]
fn answers_need_no_handler_but_reach_one() {
    let mut client = watchful();
    client.receive(&[packet(BEAT, &[]), packet(2, &[])].concat());
    client.handle(BEAT, 7, None);
    client.receive(&packet(BEAT, &[3]));
    assert_eq!(client.game(), [Game::Unhandled(2.into()), Game::Called(7, vec![3])]);
}

#[test]
fn silence_ends_the_connection_on_time_without_the_sockets_close_event() {
    let mut client = watchful();
    client.advance(4999.0);
    assert_eq!((client.game(), client.socket()), (vec![], vec![sent(&[BEAT]), sent(&[BEAT])]));
    client.advance(1.0);
    assert_eq!((client.game(), client.socket()), (vec![Game::Close(Some(HeartbeatTimeout))], vec![closed()]));
    assert!(!client.has_timer());
}

#[test]
fn anything_received_is_life_even_part_of_a_packet() {
    let mut client = watchful();
    for byte in packet(1, &[0; 20]) {
        client.advance(4999.0);
        client.receive(&[byte]);
    }
    assert_eq!(client.game(), [Game::Called(1, vec![0; 20])]);
}

#[test]
fn a_late_timer_probes_once_and_gives_the_answer_a_whole_timeout() {
    for answers in [true, false] {
        let mut client = watchful();
        client.freeze(3_600_000.0);
        client.advance(0.0);
        assert_eq!(client.socket(), [sent(&[BEAT])]);
        client.advance(4999.0);
        assert_eq!(client.state(), State::Open);
        if answers {
            client.receive(&packet(BEAT, &[]));
        }
        client.advance(1.0);
        assert_eq!(client.state() == State::Open, answers);
    }
}

#[test]
fn with_timers_once_a_minute_a_live_link_stays_and_a_dead_one_ends() {
    let mut client = watchful();
    for _ in 0..20 {
        client.freeze(60_000.0);
        client.wake();
        client.freeze(30.0);
        client.receive(&packet(BEAT, &[]));
    }
    assert_eq!(client.game(), []);
    for _ in 0..3 {
        client.freeze(60_000.0);
        client.wake();
    }
    assert_eq!(client.game(), [Game::Close(Some(HeartbeatTimeout))]);
}

#[test]
fn messages_drive_the_beat_when_no_timer_fires() {
    let mut client = watchful();
    for _ in 0..100 {
        client.freeze(100.0);
        client.receive(&packet(1, &[]));
    }
    assert_eq!(client.socket(), [(); 5].map(|()| sent(&[BEAT])));
}

#[test]
fn it_goes_on_when_nobody_pumps_or_flushes_and_takes_nothing_else_along() {
    let manual = Harness::with(|config| (config.dispatch, config.flush) = (Dispatch::Manual, Some(Flush::Manual)));
    let mut client = manual.beating(2000.0, 5000.0).opened();
    client.send(1, &[]).unwrap();
    for _ in 0..10 {
        client.advance(2000.0);
        assert_eq!(client.socket(), [sent(&[BEAT])]);
        client.receive(&packet(BEAT, &[]));
    }
    assert_eq!((client.state(), round_trip(&client)), (State::Open, Some(0)));
}

#[test]
fn none_is_sent_before_the_login_has_ended() {
    let mut client = Harness::new().beating(100.0, 300.0);
    client.hooks.slow_login = true;
    let mut client = client.opened();
    client.advance(1000.0);
    client.login_ends(client.hooks.attempt, Ok(()));
    client.advance(100.0);
    assert_eq!((client.socket(), client.state()), (vec![sent(&[BEAT])], State::Open));
}

#[test]
fn the_round_trip_is_the_time_to_the_answer_and_ends_with_the_socket() {
    let mut client = watchful();
    client.receive(&packet(BEAT, &[]));
    client.advance(2010.0);
    client.receive(&packet(1, &[]));
    assert_eq!(round_trip(&client), None);
    client.advance(30.0);
    client.receive(&packet(BEAT, &[]));
    assert_eq!(round_trip(&client), Some(40));
    client.close();
    assert_eq!(round_trip(&client), None);
}

#[test]
fn a_skipped_answer_does_not_spoil_later_round_trips() {
    let mut client = Harness::new().beating(100.0, 5000.0).opened();
    client.advance(130.0);
    for _ in 0..5 {
        client.advance(100.0);
        client.receive(&packet(BEAT, &[]));
        assert_eq!(round_trip(&client), Some(30));
    }
}

#[test]
fn the_round_trip_is_timed_again_after_a_full_socket_held_beats_back() {
    let mut client = Harness::with(|config| config.max_buffered = 1).beating(100.0, 5000.0).opened();
    client.network_stalls();
    client.send(1, &[]).unwrap();
    client.advance(350.0);
    client.network_drains();
    client.advance(5.0);
    assert_eq!(client.socket(), [sent(&[1]), sent(&[BEAT])]);
    client.receive(&packet(BEAT, &[]));
    client.advance(45.0 + 20.0);
    for _ in 0..10 {
        assert_eq!(client.socket(), [sent(&[BEAT])]);
        client.receive(&packet(BEAT, &[]));
        client.advance(100.0);
    }
    assert_eq!(round_trip(&client), Some(20));
}

#[test]
fn once_the_server_has_answered_three_silent_intervals_end_the_connection_unless_that_is_turned_off() {
    for (timeout, ending) in [(None, vec![Game::Close(Some(HeartbeatTimeout))]), (Some(f64::INFINITY), vec![])] {
        let mut client = Harness::new().opened();
        client.set_heartbeat(Some(HeartbeatConfig { timeout, ..HeartbeatConfig::new(BEAT.into()) })).unwrap();
        client.advance(60_000.0);
        client.receive(&crate::wire::empty_packets(&[BEAT]));
        client.advance(5999.0);
        assert_eq!(client.game(), []);
        client.advance(1.0);
        assert_eq!(client.game(), ending);
    }
}

#[test]
fn an_answer_that_is_never_repeated_costs_one_socket_and_not_every_one() {
    let mut client = Harness::new().opened();
    client.set_heartbeat(Some(HeartbeatConfig::new(BEAT.into()))).unwrap();
    client.advance(2000.0);
    client.receive(&crate::wire::empty_packets(&[BEAT]));
    client.advance(6000.0);
    assert_eq!(client.game(), [Game::Close(Some(HeartbeatTimeout))]);
    let mut client = client.opened();
    client.advance(60_000.0);
    assert_eq!(client.game(), []);
}
