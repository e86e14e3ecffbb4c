//! The server's side, and the counting that both sides share.

use tickwire_proto::internal::FrameKind::{self, Ack, Binary, Piece, Ping, Pong, Text};
use tickwire_proto::internal::server::{Config, Ending, Input, Plain, Protocol, Resuming, Status, Transmit};
use tickwire_proto::internal::{Frame, Message, Millis, Stream};
use tickwire_proto::{Error, ErrorCode};

use super::server::CONFIG;
use super::{WELCOME, control, welcome};

const LIMIT: usize = CONFIG.max_message;
const GATEWAY: Config = Config { has_strict_goodbye: true, ..CONFIG };

fn parse(bytes: Vec<u8>) -> Frame {
    Frame::parse(Message::Binary(bytes)).unwrap()
}

fn frame(kind: FrameKind, ack: u32, payload: &[u8]) -> Input {
    Input::Message(Message::Binary(Frame::write(kind, ack, payload)))
}

/// What it transmits, with the socket's own ping and close as words.
fn drain(session: &mut impl Protocol) -> Vec<Vec<u8>> {
    let bytes = |transmit| match transmit {
        Transmit::Message(Message::Binary(bytes) | Message::Text(bytes)) => bytes,
        Transmit::Ping => b"ping".into(),
        Transmit::Close(ending) => name(&ending).into(),
    };
    std::iter::from_fn(|| session.poll_transmit(0.0)).map(bytes).collect()
}

fn name(ending: &Ending) -> &'static str {
    if let Ending::Dropped(error) = ending { error.code().as_str() } else { "goodbye" }
}

fn status(session: &impl Protocol) -> &'static str {
    match session.status() {
        Status::Connected | Status::Closing => "connected",
        Status::Away => "away",
        Status::Over(ending) => name(ending),
    }
}

/// A session that has sent the messages 0 and 1.
fn attached(config: Config) -> Resuming {
    let mut session = Resuming::new(0.0, config, WELCOME.token);
    (0..2).for_each(|byte| session.push(0.0, Message::Binary(vec![byte])));
    assert_eq!(drain(&mut session), [welcome(0), Frame::write(Binary, 0, &[0]), Frame::write(Binary, 0, &[1])]);
    session
}

/// Runs for ten minutes or until it is not connected, with a peer who gives `answer` to each thing transmitted.
fn run(session: &mut impl Protocol, answer: impl Fn(&[u8]) -> Option<Input>) -> (Millis, &'static str) {
    let mut now = 0.0;
    while status(session) == "connected" && now < 600_000.0 {
        now = session.deadline();
        session.handle(now, Input::Timeout);
        drain(session).iter().filter_map(|sent| answer(sent)).for_each(|input| session.handle(now, input));
    }
    (now, status(session))
}

#[test]
fn a_bad_acknowledgement_in_a_hello_leaves_the_session_as_it_was() {
    let mut session = attached(CONFIG);
    session.handle(0.0, frame(Ack, 1, b""));
    session.push(0.0, Message::Binary(vec![2]));
    for ack in [0, 3, u32::MAX] {
        assert_eq!(session.resume(0.0, ack).unwrap_err().code(), ErrorCode::BadMessage);
    }
    assert_eq!(drain(&mut session), [Frame::write(Binary, 0, &[2])]);
}

#[test]
fn it_acknowledges_then_pings_then_drops_the_socket_then_the_session() {
    let mut session = attached(CONFIG);
    session.handle(100.0, frame(Binary, 2, &[9]));
    assert_eq!(session.poll_message(100.0), Some(Message::Binary(vec![9])));
    let both_pings = || vec![b"ping".into(), control(Ping, 1)];
    for expected in [
        (300.0, "connected", vec![control(Ack, 1)]),
        (2000.0, "connected", vec![control(Ping, 1)]),
        (4000.0, "connected", both_pings()),
        (6000.0, "connected", both_pings()),
        (6100.0, "away", vec![]),
        (36_100.0, "RESUME_FAILED", vec![]),
    ] {
        let (due, before) = (session.deadline(), status(&session));
        session.handle(due - 1.0, Input::Timeout);
        assert_eq!((status(&session), drain(&mut session)), (before, vec![]));
        session.handle(due, Input::Timeout);
        assert_eq!((due, status(&session), drain(&mut session)), expected);
    }
}

#[test]
fn a_tab_whose_scripts_are_suspended_stays_while_its_socket_answers() {
    assert_eq!(run(&mut attached(CONFIG), |sent| (sent == b"ping").then_some(Input::Alive)).1, "connected");
}

#[test]
fn a_client_that_answers_but_acknowledges_nothing_is_given_up() {
    assert_eq!(run(&mut attached(CONFIG), |_| Some(frame(Pong, 0, b""))), (60_000.0, "RESUME_FAILED"));
}

#[test]
fn only_a_close_that_a_script_can_send_ends_it() {
    for (codes, expected) in [([1000, 1005, 3000, 4999], "goodbye"), ([1001, 1011, 1012, 4000], "away")] {
        for code in codes {
            let mut session = attached(CONFIG);
            session.handle(0.0, Input::Closed(code));
            assert_eq!(status(&session), expected, "{code}");
        }
    }
}

#[test]
fn a_page_that_has_begun_to_navigate_is_waited_for_only_briefly() {
    for (payload, code, grace) in [(&[1][..], 1001, 3000.0), (&[1], 4000, CONFIG.grace), (&[], 1001, CONFIG.grace)] {
        let mut session = attached(CONFIG);
        session.handle(0.0, frame(Ack, 0, payload));
        session.handle(0.0, Input::Closed(code));
        assert_eq!((session.deadline(), status(&session)), (grace, "away"), "{payload:?} {code}");
        session.handle(grace, Input::Timeout);
        assert_eq!(status(&session), "RESUME_FAILED");
    }
}

#[test]
fn it_closes_only_once_the_last_message_is_acknowledged_even_on_another_socket() {
    let mut session = attached(CONFIG);
    session.handle(0.0, Input::BackendEnded(Error::new(ErrorCode::Kicked, "out").into()));
    session.handle(0.0, Input::BackendDrained);
    assert_eq!(drain(&mut session), [control(Ping, 0)]);
    session.handle(10.0, Input::Lost);
    session.resume(20.0, 1).unwrap();
    assert_eq!(drain(&mut session), [welcome(0), Frame::write(Binary, 0, &[1]), control(Ping, 0)]);
    session.handle(30.0, frame(Pong, 2, b""));
    assert_eq!(drain(&mut session), [b"KICKED"]);
    session.resume(40.0, 2).unwrap();
    assert_eq!(drain(&mut session), [welcome(0), b"KICKED".into()]);
    session.handle(50.0, Input::Closed(4003));
    assert_eq!(status(&session), "KICKED");
}

#[test]
fn a_game_servers_goodbye_is_an_error_unless_the_player_was_there_and_heard_out() {
    type Step = fn(&mut Resuming);
    let nothing: Step = |_| {};
    let (leave, come_back): (Step, Step) = (|s| s.handle(0.0, Input::Lost), |s| s.resume(0.0, 2).unwrap());
    let speak: Step = |session| session.handle(0.0, frame(Binary, 0, b"unheard"));
    for (before, after, expected) in [
        (nothing, nothing, "goodbye"),
        (come_back, nothing, "goodbye"),
        (leave, come_back, "UPSTREAM_FAILED"),
        (nothing, come_back, "UPSTREAM_FAILED"),
        (speak, nothing, "UPSTREAM_FAILED"),
        (nothing, speak, "UPSTREAM_FAILED"),
    ] {
        let mut session = attached(GATEWAY);
        before(&mut session);
        session.handle(0.0, Input::BackendEnded(Ending::Normal));
        after(&mut session);
        session.handle(0.0, Input::BackendDrained);
        session.handle(0.0, frame(Ack, 2, b""));
        assert_eq!(drain(&mut session).last().unwrap(), expected.as_bytes());
    }

    let mut plain = Plain::new(0.0, GATEWAY);
    let unheard = Input::Message(Message::Binary(vec![1]));
    for input in [unheard, Input::BackendEnded(Ending::Normal), Input::BackendDrained] {
        plain.handle(0.0, input);
    }
    assert_eq!(status(&plain), "UPSTREAM_FAILED");
}

#[test]
fn a_plain_player_who_is_held_back_is_not_idle() {
    let mut session = Plain::new(0.0, CONFIG);
    session.handle(0.0, Input::Message(Message::Binary(vec![1])));
    assert_eq!(run(&mut session, |_| Some(Input::Flushed)), (600_000.0, "connected"));
    assert_eq!(run(&mut Plain::new(0.0, CONFIG), |_| Some(Input::Flushed)), (60_000.0, "IDLE_TIMEOUT"));
}

#[test]
fn last_bytes_that_go_unread_are_no_goodbye() {
    let mut session = Plain::new(0.0, GATEWAY);
    session.handle(0.0, Input::BackendEnded(Ending::Normal));
    assert_eq!(run(&mut session, |_| None), (10_000.0, "TOO_SLOW"));
}

#[test]
fn counts_wrap_round() {
    let [mut sender, mut receiver] = [u32::MAX - 1; 2].map(Stream::starting_at);
    (0..5).for_each(|byte| sender.push(Message::Binary(vec![byte]), 1));
    let frames: Vec<_> = std::iter::from_fn(|| sender.write_next()).collect();
    for frame in &frames[..3] {
        receiver.receive(parse(frame.clone()), LIMIT).unwrap();
    }
    assert_eq!(receiver.write_control(Ack, &[]), control(Ack, 1));
    assert!(sender.rewind(4).is_err());
    sender.rewind(1).unwrap();
    assert_eq!(std::iter::from_fn(|| sender.write_next()).collect::<Vec<_>>(), frames[3..]);
    assert!(sender.receive(parse(control(Ack, u32::MAX)), LIMIT).is_err());
    sender.receive(parse(control(Ack, 3)), LIMIT).unwrap();
    assert_eq!(sender.replay_bytes(), 0);
}

#[test]
fn a_ping_that_asks_for_the_time_gets_its_own_bytes_back_and_the_clock() {
    let mut session = attached(Config { clock_ahead: 1000.0, ..CONFIG });
    session.handle(24.0, frame(Ping, 2, b"whenever"));
    assert_eq!(drain(&mut session), [Frame::write(Pong, 0, b"whenever\x40\x90\0\0\0\0\0\0")]);
}

#[test]
fn a_long_message_leaves_in_pieces_until_the_link_proves_fast_and_again_after_each_ping() {
    let mut session = attached(CONFIG);
    let sizes_of_next = |session: &mut Resuming| {
        session.push(0.0, Message::Text(vec![b'a'; 20_000]));
        drain(session).into_iter().map(parse).map(|frame| (frame.kind, frame.payload.len())).collect::<Vec<_>>()
    };
    let in_pieces = [(Piece, 8192), (Piece, 8192), (Text, 3616)];
    assert_eq!(sizes_of_next(&mut session), in_pieces);
    session.handle(10.0, frame(Ack, 3, b""));
    assert_eq!(sizes_of_next(&mut session), [(Text, 20_000)]);

    // A message that was under way at the ping may have taken any time.
    session.handle(2000.0, Input::Timeout);
    assert_eq!(drain(&mut session), [control(Ping, 0)]);
    session.handle(2010.0, frame(Ack, 4, b""));
    assert_eq!(sizes_of_next(&mut session), in_pieces);
}

#[test]
fn pieces_are_joined_on_their_own_socket_alone_and_within_the_limit() {
    let mut session = attached(CONFIG);
    let take = |session: &mut Resuming, kind, payload: &[u8]| {
        session.handle(0.0, frame(kind, 2, payload));
        session.poll_message(0.0)
    };
    assert_eq!(take(&mut session, Piece, b"lost"), None);
    session.resume(0.0, 2).unwrap();
    for (kind, payload) in [(Piece, &b"\xc3"[..]), (Ack, b"ignored"), (Piece, b"\xa9")] {
        assert_eq!(take(&mut session, kind, payload), None);
    }
    assert_eq!(take(&mut session, Text, b"!"), Some(Message::Text("é!".into())));
    assert_eq!((drain(&mut session), session.memory()), (vec![welcome(1)], 0));

    assert_eq!((take(&mut session, Piece, &[0; LIMIT]), session.memory()), (None, LIMIT));
    assert_eq!((take(&mut session, Piece, &[0]), status(&session)), (None, "PACKET_TOO_LARGE"));
}
