//! Transforms: every packet once, in wire order.

use tickwire_proto::internal::Direction;
use tickwire_proto::{Error, ErrorCode, PacketParts, Result, State};

use crate::harness::{Game, Harness, Socket, Transform, called};
use crate::requests::{by_command, by_seq};
use crate::streams::{cut, for_seeds};
use crate::wire::{empty_packets, packet};

/// XORs each body with the number of packets that have gone its way, so a missed or repeated one shows.
pub(crate) fn xor() -> Result<Transform> {
    let mut keys = [0_u8; 2];
    Ok(Box::new(move |direction, packet| {
        let key = &mut keys[direction as usize];
        *key += 1;
        packet.body.iter_mut().for_each(|byte| *byte ^= *key);
        Ok(())
    }))
}

fn rolling_xor() -> Harness {
    Harness::transforming(xor)
}

fn stateless(transform: fn(Direction, &mut PacketParts) -> Result<()>) -> Harness {
    Harness::transforming(move || Ok(Box::new(transform))).opened().handling(&[1])
}

fn failure() -> Error {
    Error::new(ErrorCode::TransformFailed, "bad checksum")
}

#[test]
fn each_packet_passes_once_despite_cuts_holds_unknown_commands_and_registry_changes() {
    for_seeds(100, |rng| {
        let mut client = rolling_xor().opened().handling(&[1]);
        client.inside(1, |client| {
            client.handle(2, 2, None);
            client.hold();
        });
        let stream = [packet(1, &[1]), packet(9, &[2]), packet(2, &[3]), packet(1, &[4])].concat();
        cut(rng, &stream).into_iter().for_each(|piece| client.receive(piece));
        client.release();
        let plain = |id| Game::Called(id, vec![0]);
        assert_eq!(client.game(), [plain(1), Game::Unhandled(9.into()), plain(2), plain(1)]);
    });
}

#[test]
fn each_connection_starts_anew_and_a_withdrawn_request_never_passes() {
    let mut client = rolling_xor();
    for _ in 0..2 {
        client.connect();
        client.socket();
        client.send(1, &[0]).unwrap();
        let withdrawn = client.request(2, &[0], by_command(&[]));
        client.abort(withdrawn);
        client.socket_opens();
        client.send(3, &[0]).unwrap();
        assert_eq!(client.socket(), [Socket::Sent(packet(1, &[1])), Socket::Sent(packet(3, &[2]))]);
        client.socket_closes(1006, "");
    }
}

#[test]
fn routes_and_numbers_may_live_inside_the_body() {
    let mut client = stateless(|direction, packet| {
        *packet = if direction == Direction::Outgoing {
            let seq = packet.field("seq").unwrap() as u8;
            PacketParts::new(4, [&[seq], packet.cmd.word().unwrap().as_bytes()].concat())
        } else {
            let mut inner = PacketParts::new(str::from_utf8(&packet.body[1..]).unwrap(), Vec::new());
            inner.set_field("seq", packet.body[0].into());
            inner
        };
        Ok(())
    });
    let ticket = client.request("area.enter", b"", by_seq());
    assert_eq!(client.socket(), [Socket::Sent(packet(4, b"\x01area.enter"))]);
    client.receive(&[packet(4, b"\0onChat"), packet(4, b"\x01")].concat());
    assert_eq!(client.game(), [Game::Unhandled("onChat".into()), Game::Reply(ticket, vec![])]);
}

#[test]
fn a_failure_in_either_direction_closes_after_the_good_packets() {
    let failing = || stateless(|_, packet| if packet.cmd == 2.into() { Err(failure()) } else { Ok(()) });
    let mut client = failing();
    client.receive(&empty_packets(&[1, 2, 1]));
    assert_eq!(client.game(), [called(1), Game::Close(Some(ErrorCode::TransformFailed))]);

    let mut client = failing();
    let ticket = client.request(2, b"", by_command(&[]));
    assert_eq!(client.game(), [Game::Close(Some(ErrorCode::TransformFailed))]);
    assert_eq!(client.outcome(ticket), Some(Err(ErrorCode::ConnectionLost)));
    assert_eq!(client.socket(), [Socket::Closed(1000, String::new())]);
}

#[test]
fn a_bad_length_closes_after_the_good_packets_have_passed() {
    let mut client = rolling_xor().opened().handling(&[1]);
    client.receive(&[packet(1, &[1]), vec![0, 3, 0, 1]].concat());
    assert_eq!(client.game(), [Game::Called(1, vec![0]), Game::Close(Some(ErrorCode::BadLength))]);
}

#[test]
fn a_transform_that_cannot_be_made_lets_nothing_out() {
    let mut client = Harness::transforming(|| Err(failure()));
    client.connect();
    client.send(1, b"secret").unwrap();
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Opened, Socket::Closed(1000, String::new())]);
    assert_eq!((client.state(), client.last_close().unsent), (State::Closed, 1));
}

#[test]
fn a_body_too_large_for_the_header_is_refused_before_the_transform_sees_it() {
    let mut client = rolling_xor().opened();
    assert_eq!(client.send(1, &vec![0; 65_532]), Err(ErrorCode::PacketTooLarge));
    assert_eq!(client.send(1, &vec![0; 65_531]), Ok(true));
    assert!(client.socket() == [Socket::Sent(packet(1, &vec![1; 65_531]))]);
}

#[test]
fn a_packet_that_does_not_fit_the_header_even_after_the_transform_closes() {
    let mut client = stateless(|_, _| Ok(()));
    assert_eq!(client.send("area.enter", b""), Ok(true));
    assert_eq!(client.game(), [Game::Close(Some(ErrorCode::OutOfRange))]);
}
