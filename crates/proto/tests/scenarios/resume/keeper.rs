//! The server's side, and the counting that both sides share.

use tickwire_proto::ErrorCode;
use tickwire_proto::internal::FrameKind::{Ack, Binary, Ping, Pong};
use tickwire_proto::internal::{Expired, Frame, Keeper, Message, Stream};

use super::{WELCOME, control, welcome};

fn drain(keeper: &mut Keeper) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| keeper.poll_transmit()).collect()
}

/// A session that has sent the messages 0 and 1.
fn attached() -> Keeper {
    let mut keeper = Keeper::new(0.0, WELCOME);
    keeper.attach(0.0, 0).unwrap();
    (0..2).for_each(|byte| keeper.push(Message::Binary(vec![byte])));
    assert_eq!(drain(&mut keeper), [welcome(0), Frame::write(Binary, 0, &[0]), Frame::write(Binary, 0, &[1])]);
    keeper
}

#[test]
fn a_bad_acknowledgement_in_a_hello_leaves_the_session_as_it_was() {
    let mut keeper = attached();
    keeper.handle_message(0.0, Message::Binary(control(Ack, 1))).unwrap();
    keeper.push(Message::Binary(vec![2]));
    for ack in [0, 3, u32::MAX] {
        assert_eq!(keeper.attach(0.0, ack).unwrap_err().code(), ErrorCode::BadMessage);
    }
    assert_eq!(drain(&mut keeper), [Frame::write(Binary, 0, &[2])]);
}

#[test]
fn it_acknowledges_then_pings_then_drops_the_socket_then_the_session() {
    let mut keeper = attached();
    keeper.handle_message(100.0, Message::Binary(Frame::write(Binary, 2, &[9]))).unwrap();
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
    keeper.handle_message(30.0, Message::Binary(control(Pong, 2))).unwrap();
    assert!(keeper.is_finished());
}

#[test]
fn counts_wrap_round() {
    let [mut sender, mut receiver] = [u32::MAX - 1; 2].map(Stream::starting_at);
    let parse = |bytes| Frame::parse(Message::Binary(bytes)).unwrap();
    (0..5).for_each(|byte| sender.push(Message::Binary(vec![byte]), 1));
    let frames: Vec<_> = std::iter::from_fn(|| sender.write_next()).collect();
    for frame in &frames[..3] {
        receiver.receive(parse(frame.clone())).unwrap();
    }
    assert_eq!(receiver.write_control(Ack, &[]), control(Ack, 1));
    assert!(sender.rewind(4).is_err());
    sender.rewind(1).unwrap();
    assert_eq!(std::iter::from_fn(|| sender.write_next()).collect::<Vec<_>>(), frames[3..]);
    assert!(sender.receive(parse(control(Ack, u32::MAX))).is_err());
    sender.receive(parse(control(Ack, 3))).unwrap();
    assert_eq!(sender.replay_bytes(), 0);
}

#[test]
fn a_ping_that_asks_for_the_time_gets_its_own_bytes_back_and_the_clock() {
    let mut keeper = attached().with_clock_ahead(1000.0);
    keeper.handle_message(24.0, Message::Binary(Frame::write(Ping, 2, b"whenever"))).unwrap();
    assert_eq!(drain(&mut keeper), [Frame::write(Pong, 0, b"whenever\x40\x90\0\0\0\0\0\0")]);
}
