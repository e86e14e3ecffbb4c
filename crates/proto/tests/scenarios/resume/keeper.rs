//! The server's side, and the counting that both sides share.

use tickwire_proto::ErrorCode;
use tickwire_proto::internal::FrameKind::{Ack, Binary, Piece, Ping, Pong, Text};
use tickwire_proto::internal::{Expired, Frame, Keeper, Message, Stream};

use super::{WELCOME, control, welcome};

const LIMIT: usize = 100_000;

fn parse(bytes: Vec<u8>) -> Frame {
    Frame::parse(Message::Binary(bytes)).unwrap()
}

fn drain(keeper: &mut Keeper) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| keeper.poll_transmit()).collect()
}

/// A session that has sent the messages 0 and 1.
fn attached() -> Keeper {
    let mut keeper = Keeper::new(0.0, WELCOME, LIMIT);
    keeper.attach(0.0, 0).unwrap();
    (0..2).for_each(|byte| keeper.push(Message::Binary(vec![byte])));
    assert_eq!(drain(&mut keeper), [welcome(0), Frame::write(Binary, 0, &[0]), Frame::write(Binary, 0, &[1])]);
    keeper
}

#[test]
fn a_bad_acknowledgement_in_a_hello_leaves_the_session_as_it_was() {
    let mut keeper = attached();
    keeper.handle_frame(0.0, parse(control(Ack, 1))).unwrap();
    keeper.push(Message::Binary(vec![2]));
    for ack in [0, 3, u32::MAX] {
        assert_eq!(keeper.attach(0.0, ack).unwrap_err().code(), ErrorCode::BadMessage);
    }
    assert_eq!(drain(&mut keeper), [Frame::write(Binary, 0, &[2])]);
}

#[test]
fn it_acknowledges_then_pings_then_drops_the_socket_then_the_session() {
    let mut keeper = attached();
    keeper.handle_frame(100.0, parse(Frame::write(Binary, 2, &[9]))).unwrap();
    let ping = || vec![control(Ping, 1)];
    for expected in [
        (350.0, None, vec![control(Ack, 1)]),
        (2000.0, None, ping()),
        (4000.0, None, ping()),
        (6000.0, None, ping()),
        (6100.0, Some(Expired::Socket), vec![]),
        (36_100.0, Some(Expired::Session), vec![]),
    ] {
        let due = keeper.deadline();
        assert_eq!((keeper.handle_timeout(due - 1.0), keeper.poll_transmit()), (None, None));
        assert_eq!((due, keeper.handle_timeout(due), drain(&mut keeper)), expected);
    }
}

#[test]
fn it_is_finished_only_once_the_last_message_is_acknowledged_even_on_another_socket() {
    let mut keeper = attached();
    keeper.finish();
    assert_eq!(drain(&mut keeper), [control(Ping, 0)]);
    keeper.detach(10.0);
    keeper.attach(20.0, 1).unwrap();
    assert_eq!(drain(&mut keeper), [welcome(0), Frame::write(Binary, 0, &[1]), control(Ping, 0)]);
    assert!(!keeper.is_finished());
    keeper.handle_frame(30.0, parse(control(Pong, 2))).unwrap();
    assert!(keeper.is_finished());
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
    let mut keeper = attached().with_clock_ahead(1000.0);
    keeper.handle_frame(24.0, parse(Frame::write(Ping, 2, b"whenever"))).unwrap();
    assert_eq!(drain(&mut keeper), [Frame::write(Pong, 0, b"whenever\x40\x90\0\0\0\0\0\0")]);
}

#[test]
fn a_long_message_leaves_in_pieces_until_the_link_proves_fast_and_again_after_each_ping() {
    let mut keeper = attached();
    let sizes_of_next = |keeper: &mut Keeper| {
        keeper.push(Message::Text(vec![b'a'; 20_000]));
        drain(keeper).into_iter().map(parse).map(|frame| (frame.kind, frame.payload.len())).collect::<Vec<_>>()
    };
    let in_pieces = [(Piece, 8192), (Piece, 8192), (Text, 3616)];
    assert_eq!(sizes_of_next(&mut keeper), in_pieces);
    keeper.handle_frame(10.0, parse(control(Ack, 3))).unwrap();
    assert_eq!(sizes_of_next(&mut keeper), [(Text, 20_000)]);

    // A message that was under way at the ping may have taken any time.
    keeper.handle_timeout(2000.0);
    assert_eq!(drain(&mut keeper), [control(Ping, 0)]);
    keeper.handle_frame(2010.0, parse(control(Ack, 4))).unwrap();
    assert_eq!(sizes_of_next(&mut keeper), in_pieces);
}

#[test]
fn pieces_are_joined_on_their_own_socket_alone_and_within_the_limit() {
    let mut keeper = attached();
    let take =
        |keeper: &mut Keeper, kind, payload: &[u8]| keeper.handle_frame(0.0, parse(Frame::write(kind, 2, payload)));
    assert_eq!(take(&mut keeper, Piece, b"lost"), Ok(None));
    keeper.attach(0.0, 2).unwrap();
    for (kind, payload) in [(Piece, &b"\xc3"[..]), (Ack, b"ignored"), (Piece, b"\xa9")] {
        assert_eq!(take(&mut keeper, kind, payload), Ok(None));
    }
    assert_eq!(take(&mut keeper, Text, b"!"), Ok(Some(Message::Text("é!".into()))));
    assert_eq!(drain(&mut keeper), [welcome(1)]);

    assert_eq!(take(&mut keeper, Piece, &[0; LIMIT]), Ok(None));
    assert_eq!(take(&mut keeper, Piece, &[0]).unwrap_err().code(), ErrorCode::PacketTooLarge);
}
