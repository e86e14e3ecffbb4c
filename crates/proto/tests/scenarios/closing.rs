//! The ways an open connection ends, and what the next one inherits.

use tickwire_proto::ErrorCode::{BadArgument, BadLength, ClosedByServer, ConnectionLost, RoomFull};
use tickwire_proto::internal::close_frame;
use tickwire_proto::{Error, State};

use crate::harness::{Game, Harness, Socket, called};
use crate::wire::packet;

#[test]
fn the_games_close_reaches_the_socket_and_is_reported_once() {
    let mut client = Harness::new().opened();
    assert_eq!(client.close_with(4100, "bye"), Ok(()));
    client.close();
    client.socket_closes(4100, "bye");
    assert_eq!(client.socket(), [Socket::Closed(4100, "bye".into())]);
    assert_eq!(client.game(), [Game::Close(None)]);
    assert_eq!((client.last_close().code, client.last_close().reason.as_str()), (4100, "bye"));
}

#[test]
fn a_close_that_a_browser_would_throw_for_is_refused() {
    let mut client = Harness::new().opened();
    for (code, reason) in [(1001, ""), (2999, ""), (5000, ""), (1000, &"é".repeat(62))] {
        assert_eq!(client.close_with(code, reason), Err(BadArgument), "{code} {reason}");
    }
    assert_eq!(client.state(), State::Open);
    assert_eq!(client.close_with(3000, &"x".repeat(123)), Ok(()));
}

#[test]
fn the_servers_close_code_becomes_the_cause() {
    let (full, full_reason) = close_frame(&Error::new(RoomFull, "满".repeat(100)));
    assert!(full_reason.len() <= 123);
    let cases = [
        (1000, "", None),
        (1005, "", None),
        (1006, "", Some(ConnectionLost)),
        (1001, "restart", Some(ClosedByServer)),
        (full, &full_reason, Some(RoomFull)),
        (full, "another server's meaning", Some(ClosedByServer)),
    ];
    for (code, reason, cause) in cases {
        let mut client = Harness::new().opened();
        client.socket_closes(code, reason);
        assert_eq!(client.game(), [Game::Close(cause)], "{code} {reason}");
        assert_eq!((client.last_close().code, client.last_close().reason.as_str()), (code, reason));
    }
}

#[test]
fn a_bad_length_closes_after_the_good_packets() {
    let mut client = Harness::new().handling(&[1]).opened();
    client.receive(&[packet(1, &[]), vec![0, 3, 0, 1], packet(1, &[])].concat());
    client.receive(&packet(1, &[]));
    assert_eq!(client.game(), [called(1), Game::Close(Some(BadLength))]);
    assert_eq!(client.socket(), [Socket::Closed(1000, String::new())]);
}

#[test]
fn half_a_packet_is_a_loss_and_never_reaches_the_next_socket() {
    let whole = packet(1, &[1, 2, 3]);
    for at in 1..whole.len() {
        let mut client = Harness::new().handling(&[1]).opened();
        client.receive(&whole[..at]);
        client.socket_closes(1000, "");
        assert_eq!(client.game(), [Game::Close(Some(ConnectionLost))]);

        let mut client = client.opened();
        client.receive(&packet(1, &[9]));
        assert_eq!(client.game(), [Game::Called(1, vec![9])], "cut at {at}");
    }
}
