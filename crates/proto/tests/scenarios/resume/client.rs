//! The client's side, against frames written out by the test.

use tickwire_proto::internal::FrameKind::{self, Ack, Binary, Hello, Piece, Ping, Pong};
use tickwire_proto::internal::{Config, Expectation, Frame, Marks, Welcome};
use tickwire_proto::{Dispatch, ErrorCode, Flush, State};

use super::{WELCOME, control, welcome};
use crate::harness::{BEAT, Game, Harness, Socket, called, closed};
use crate::wire::{empty_packets, packet};

fn greeting(configure: impl FnOnce(&mut Config)) -> Harness {
    let mut client = Harness::with(|config| {
        config.resume = true;
        configure(config);
    });
    client.connect();
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Opened, Socket::Sent(control(Hello, 0))]);
    client.handling(&[1])
}

fn welcomed(configure: impl FnOnce(&mut Config)) -> Harness {
    let mut client = greeting(configure);
    client.receive(&welcome(0));
    client.pump(usize::MAX);
    assert_eq!(client.game(), [Game::Open]);
    client
}

fn data(ack: u32, cmds: &[u16]) -> Vec<u8> {
    Frame::write(Binary, ack, &empty_packets(cmds))
}

fn send_batch(client: &mut Harness, cmds: &[u16]) {
    cmds.iter().for_each(|&cmd| assert_eq!(client.send(cmd, &[]), Ok(true)));
    client.microtask();
}

/// Opens the next socket, and returns its hello.
fn redial(client: &mut Harness) -> Socket {
    client.goes_online();
    client.socket_opens();
    client.game();
    client.socket().pop().unwrap()
}

fn resuming() -> Harness {
    let mut client = welcomed(|_| {});
    send_batch(&mut client, &[5, 6]);
    client.socket_closes(1006, "");
    redial(&mut client);
    client
}

#[test]
fn a_resume_replays_what_the_welcome_leaves_unacknowledged_and_skips_the_login() {
    let mut client = welcomed(|_| {});
    send_batch(&mut client, &[5, 6]);
    send_batch(&mut client, &[7]);
    assert_eq!(client.socket(), [data(0, &[5, 6]), data(0, &[7])].map(Socket::Sent));
    client.receive(&data(0, &[1]));
    client.socket_closes(1006, "");
    send_batch(&mut client, &[8]);
    assert_eq!(redial(&mut client), Socket::Sent(Frame::write(Hello, 1, WELCOME.token)));
    assert_eq!(client.state(), State::Reconnecting);
    client.receive(&welcome(1));
    assert_eq!(client.socket(), [data(1, &[7]), data(1, &[8])].map(Socket::Sent));
    assert_eq!((client.game(), client.hooks.logins), (vec![Game::Open], 1));
}

#[test]
fn the_clock_of_requests_stands_still_while_there_is_no_socket() {
    let mut client = welcomed(|config| config.request_timeout = 1000.0);
    let before = client.request(2, &[], Expectation::default());
    client.microtask();
    client.advance(400.0);
    client.socket_closes(1006, "");
    client.advance(3000.0);
    let during = client.request(3, &[], Expectation::default());
    client.advance(3000.0);
    redial(&mut client);
    client.receive(&welcome(1));
    let timed_out = Some(Err(ErrorCode::RequestTimeout));
    for (millis, expected) in
        [(599.0, [None, None]), (1.0, [timed_out, None]), (399.0, [timed_out, None]), (1.0, [timed_out; 2])]
    {
        client.advance(millis);
        assert_eq!([before, during].map(|ticket| client.outcome(ticket)), expected);
    }
}

#[test]
fn a_full_replay_buffer_holds_packets_in_the_outbox_until_an_acknowledgement() {
    let mut client = welcomed(|config| (config.flush, config.max_outbox) = (Some(Flush::Immediate), 70_000));
    let accepted = (0..400).take_while(|_| client.send(5, &[0; 32 << 10]) == Ok(true)).count();
    // Each leaves as five frames, since the link has proved nothing yet.
    assert_eq!((accepted, client.socket().len(), client.warnings()), (258, 256 * 5, vec![ErrorCode::QueueFull]));
    client.receive(&control(Ping, 0));
    assert_eq!(client.socket(), [Socket::Sent(control(Pong, 0))]);
    client.receive(&control(Ack, 256));
    assert_eq!((client.socket().len(), client.state()), (2, State::Open));
}

#[test]
fn marks_act_only_before_a_packet_is_numbered() {
    let mut client = welcomed(|_| {});
    let marks = || Marks { latest: Some(5.into()), ttl: Some(100.0), ..Marks::default() };
    for cmd in [5, 6, 7] {
        client.send_marked(cmd, &[], marks()).unwrap();
        client.microtask();
        client.socket_closes(1006, "");
        client.advance(60.0);
    }
    redial(&mut client);
    client.receive(&welcome(0));
    assert_eq!(client.socket(), [data(0, &[5]), data(0, &[7])].map(Socket::Sent));
}

#[test]
fn acknowledgements_and_pongs_wait_for_no_pump_flush_or_full_socket() {
    let mut client = welcomed(|config| {
        (config.dispatch, config.flush, config.max_buffered) = (Dispatch::Manual, Some(Flush::Manual), 1);
    });
    client.network_stalls();
    send_batch(&mut client, &[5]);
    client.receive(&data(0, &[1]));
    assert_eq!(client.socket(), []);
    client.receive(&control(Ping, 0));
    client.receive(&Frame::write(Binary, 0, &packet(1, &[0; 16 << 10])));
    assert_eq!(client.socket(), [control(Pong, 1), control(Ack, 2)].map(Socket::Sent));
    assert_eq!(client.game(), []);
}

#[test]
fn it_acknowledges_alone_less_often_while_its_own_messages_are_under_way() {
    let mut client = welcomed(|_| {});
    send_batch(&mut client, &[5]);
    client.socket();
    for _ in 0..40 {
        client.receive(&Frame::write(Binary, 0, &packet(1, &[0; 16 << 10])));
    }
    assert_eq!(client.socket(), [control(Ack, 16), control(Ack, 32)].map(Socket::Sent));
    client.receive(&control(Ack, 1));
    assert_eq!(client.socket(), [Socket::Sent(control(Ack, 40))]);
}

#[test]
fn a_tab_whose_timers_never_fire_stays_connected_on_the_pings_of_the_server() {
    let mut client = welcomed(|_| {});
    for _ in 0..60 {
        client.freeze(2000.0);
        client.receive(&control(Ping, 0));
        assert_eq!(client.socket(), [Socket::Sent(control(Pong, 0))]);
    }
    client.wake();
    assert_eq!(client.state(), State::Open);
}

#[test]
fn silence_leaves_the_socket_but_not_the_session() {
    let mut client = welcomed(|_| {});
    client.advance(5999.0);
    assert_eq!(client.socket(), [control(Ping, 0), control(Ping, 0)].map(Socket::Sent));
    client.advance(1.0);
    assert_eq!((client.socket(), client.state()), (vec![Socket::Closed(4000, String::new())], State::Reconnecting));
}

#[test]
fn the_end_of_the_grace_time_is_final_and_follows_what_was_received() {
    let mut client = welcomed(|config| config.dispatch = Dispatch::Manual);
    send_batch(&mut client, &[5]);
    let request = client.request(2, &[], Expectation::default());
    send_batch(&mut client, &[6]);
    client.receive(&data(1, &[1]));
    client.socket_closes(1006, "");
    send_batch(&mut client, &[7]);
    client.advance(29_999.0);
    assert_eq!((client.state(), client.outcome(request)), (State::Reconnecting, None));
    client.advance(1.0);
    client.pump(usize::MAX);
    let seen = client.game();
    assert_eq!([&seen[0], seen.last().unwrap()], [&called(1), &Game::Close(Some(ErrorCode::ResumeFailed))]);
    assert_eq!((client.unsent, client.outcome(request)), (3, Some(Err(ErrorCode::ConnectionLost))));
    assert!(!client.has_timer());

    client.connect();
    assert_eq!(redial(&mut client), Socket::Sent(control(Hello, 0)));
    client.receive(&welcome(0));
    assert_eq!((client.socket(), client.hooks.logins), (vec![], 2));
}

#[test]
fn pieces_without_end_are_too_large() {
    let mut client = welcomed(|_| {});
    let piece = Frame::write(Piece, 0, &vec![0; 1 << 20]);
    (0..17).for_each(|_| client.receive(&piece));
    assert_eq!(client.game(), []);
    client.receive(&piece);
    assert_eq!(client.game(), [Game::Close(Some(ErrorCode::PacketTooLarge))]);
}

#[test]
fn a_frame_that_breaks_the_protocol_ends_the_session() {
    let broken = [control(Ack, 3), control(Ack, 0), data(3, &[1]), welcome(1), control(Hello, 1), vec![0, 0, 0, 1, 8]];
    for frame in broken.into_iter().chain([vec![], vec![0, 0, 1, 2]]) {
        let mut client = welcomed(|_| {});
        send_batch(&mut client, &[5]);
        send_batch(&mut client, &[6]);
        client.receive(&control(Ack, 1));
        client.socket();
        client.receive(&frame);
        assert_eq!(client.game(), [Game::Close(Some(ErrorCode::BadMessage))], "{frame:?}");
        assert_eq!((client.socket(), client.unsent), (vec![closed()], 1));
    }
}

#[test]
fn only_a_welcome_to_the_same_session_resumes_it() {
    let other = |welcome: Welcome<'_>| Frame::write(FrameKind::Welcome, 0, &welcome.write());
    for (frame, code) in [
        (other(Welcome { token: b"another", ..WELCOME }), ErrorCode::ResumeFailed),
        (other(Welcome { token: b"", ..WELCOME }), ErrorCode::BadMessage),
        (other(Welcome { silence: 0, ..WELCOME }), ErrorCode::BadMessage),
        (welcome(2), ErrorCode::BadMessage),
        (data(0, &[1]), ErrorCode::BadMessage),
    ] {
        let mut client = resuming();
        client.receive(&frame);
        assert_eq!((client.game(), client.socket(), client.unsent), (vec![Game::Close(Some(code))], vec![closed()], 2));
    }
}

#[test]
fn a_close_in_place_of_the_welcome_is_a_refusal() {
    let mut client = greeting(|_| {});
    client.socket_closes(4001, "ROOM_FULL: no seat");
    assert_eq!(client.outcome(1), Some(Err(ErrorCode::RoomFull)));

    let mut client = resuming();
    client.socket_closes(4015, "RESUME_FAILED: no such session");
    assert_eq!((client.game(), client.unsent), (vec![Game::Close(Some(ErrorCode::ResumeFailed))], 2));
}

#[test]
fn the_code_of_the_servers_close_decides_whether_a_resume_follows() {
    for (code, reason, state) in [
        (1000, "", State::Closed),
        (4003, "KICKED: rude", State::Closed),
        (4008, "BAD_MESSAGE: what", State::Closed),
        (4015, "RESUME_FAILED: overflow", State::Closed),
        (1001, "", State::Reconnecting),
        (1006, "", State::Reconnecting),
    ] {
        let mut client = welcomed(|_| {});
        client.socket_closes(code, reason);
        assert_eq!(client.state(), state, "{code}");
    }
}

#[test]
fn the_games_close_ends_the_session_whatever_its_code() {
    for (code, on_the_wire) in [(1000, 1000), (4100, 4100), (4000, 1000)] {
        let mut client = welcomed(|_| {});
        client.send(5, &[]).unwrap();
        client.close_with(code, "bye").unwrap();
        assert_eq!(client.socket(), [Socket::Sent(data(0, &[5])), Socket::Closed(on_the_wire, "bye".into())]);
        assert_eq!((client.last_close().code, client.unsent), (code, 0));

        let mut client = resuming();
        client.close_with(code, "bye").unwrap();
        assert_eq!((client.socket(), client.unsent), (vec![Socket::Closed(on_the_wire, "bye".into())], 2));
    }
}

#[test]
fn an_outage_that_ends_within_the_grace_time_is_survived() {
    for tenths in 0..=10 {
        let mut client = welcomed(|config| config.reconnect = (tenths % 2 == 0).then(Default::default));
        client.hooks.random = f64::from(tenths) / 10.0;
        let back_at = client.now() + 27_500.0;
        while client.now() < back_at {
            client.socket_closes(1006, "");
            client.advance(client.deadline().unwrap() - client.now());
        }
        client.socket_opens();
        client.receive(&welcome(0));
        assert_eq!(client.state(), State::Open, "{tenths}");
    }
}

#[test]
fn running_out_of_attempts_is_a_failed_resume() {
    let backoff = tickwire_proto::internal::Backoff { attempts: 1, ..Default::default() };
    let mut client = welcomed(|config| config.reconnect = Some(backoff));
    client.socket_closes(1006, "");
    client.advance(500.0);
    client.socket_closes(1006, "");
    assert_eq!(client.game().last(), Some(&Game::Close(Some(ErrorCode::ResumeFailed))));
}

#[test]
fn a_resume_keeps_the_heartbeats_time_and_sends_one_that_is_due_at_once() {
    let beat = || Socket::Sent(data(0, &[BEAT]));
    for (cut_at, wait) in [(300.0, 300.0), (900.0, 0.0)] {
        let mut client = welcomed(|_| {}).beating(1000.0, 1100.0);
        client.advance(cut_at);
        client.socket_closes(1006, "");
        client.freeze(400.0);
        redial(&mut client);
        client.receive(&welcome(0));
        if wait > 0.0 {
            client.advance(wait - 1.0);
            assert_eq!(client.socket(), []);
            client.advance(1.0);
        }
        assert_eq!((client.socket(), client.state()), (vec![beat()], State::Open));
    }
}

#[test]
fn leaving_the_page_ends_the_session_with_a_close_that_frees_the_seat() {
    let mut client = welcomed(|_| {});
    client.page_is_left();
    assert_eq!((client.socket(), client.game()), (vec![closed()], vec![Game::Close(Some(ErrorCode::ResumeFailed))]));
}
