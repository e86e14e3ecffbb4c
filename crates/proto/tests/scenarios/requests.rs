//! Requests and their replies, case by case.

use tickwire_proto::internal::{Expectation, Ticket};
use tickwire_proto::{ErrorCode, Format};

use crate::harness::{Game, Harness, Socket, called};
use crate::wire::{empty_packets, numbered, numbered_format, packet};

pub(crate) fn by_command(replies: &[u16]) -> Expectation {
    Expectation { replies: replies.iter().map(|&cmd| cmd.into()).collect(), ..Expectation::default() }
}

pub(crate) fn by_seq() -> Expectation {
    Expectation { seq: Some("seq".into()), ..Expectation::default() }
}

fn speaking(format: Format) -> Harness {
    Harness::with(|config| config.format = format).opened()
}

#[test]
fn a_reply_goes_to_its_request_and_observers_but_not_the_handler() {
    let mut client = Harness::new().opened().handling(&[3]);
    client.observe(3, 30);
    let ticket = client.request(1, b"", by_command(&[2, 3]));
    client.receive(&empty_packets(&[3, 3]));
    assert_eq!(client.game(), [called(30), Game::Reply(ticket, vec![])]);
    client.next_task();
    assert_eq!((client.game(), client.has_timer()), (vec![called(3), called(30)], false));
}

#[test]
fn what_follows_a_reply_waits_for_the_code_that_awaited_it() {
    let mut client = Harness::new().opened().handling(&[5]);
    let ticket = client.request(1, b"", by_command(&[]));
    client.receive(&empty_packets(&[5, 1, 700]));
    client.receive(&empty_packets(&[700]));
    client.socket_closes(1000, "");
    assert_eq!(client.game(), [called(5), Game::Reply(ticket, vec![])]);
    client.add_receiver(1, &[(700, 700)]);
    assert_eq!(client.game(), []);
    client.next_task();
    assert_eq!(client.game(), [called(700), called(700), Game::Close(None)]);
}

#[test]
fn a_packet_that_arrived_before_the_request_does_not_answer_it() {
    let mut client = Harness::new().opened().handling(&[1]);
    client.hold();
    client.receive(&empty_packets(&[1]));
    let ticket = client.request(1, b"", by_command(&[]));
    client.release();
    assert_eq!((client.game(), client.outcome(ticket)), (vec![called(1)], None));
}

#[test]
fn the_default_timeout_is_ten_seconds() {
    let mut client = Harness::new().opened();
    let ticket = client.request(1, b"", by_command(&[]));
    client.advance(9999.0);
    assert_eq!(client.outcome(ticket), None);
    client.advance(1.0);
    assert_eq!((client.outcome(ticket), client.has_timer()), (Some(Err(ErrorCode::RequestTimeout)), false));
}

#[test]
fn wrapping_numbers_pass_over_one_whose_reply_may_still_come() {
    let mut client = speaking(numbered_format());
    client.request(1, b"", by_seq());
    client.advance(10_000.0);
    client.socket();
    for seq in (2..=127).chain([2]) {
        let ticket = client.request(1, b"", by_seq());
        assert_eq!(client.socket(), [Socket::Sent(numbered(1, seq, b""))]);
        client.receive(&numbered(9, seq, b""));
        client.next_task();
        assert_eq!(client.game(), [Game::Reply(ticket, vec![])]);
    }
    client.receive(&numbered(9, 1, b"late"));
    assert_eq!(client.game(), []);
}

#[test]
fn a_field_with_no_number_left_refuses_the_next_request() {
    let mut client = speaking(numbered_format());
    let tickets: Vec<_> = (0..128).map(|_| client.request(1, b"", by_seq())).collect();
    assert_eq!(client.outcome(tickets[126]), None);
    assert_eq!(client.outcome(tickets[127]), Some(Err(ErrorCode::TooManyRequests)));
}

#[test]
fn a_request_that_could_never_be_answered_is_not_sent() {
    let mut client = Harness::new().opened();
    let no_such_field = client.request(1, b"", by_seq());
    let no_such_reply = client.request(1, b"", Expectation { replies: vec!["OK".into()], ..by_command(&[]) });
    assert_eq!(client.outcome(no_such_field), Some(Err(ErrorCode::BadOption)));
    assert_eq!(client.outcome(no_such_reply), Some(Err(ErrorCode::OutOfRange)));
    assert_eq!(client.socket(), []);
}

#[test]
fn removing_a_receiver_cancels_only_its_own_requests() {
    let mut client = Harness::new().opened();
    client.add_receiver(7, &[]);
    let owned = client.request(1, b"", Expectation { owner: Some(7), ..by_command(&[]) });
    let other = client.request(1, b"", by_command(&[]));
    client.remove_receiver(7);
    client.receive(&[packet(1, b"owned"), packet(1, b"other")].concat());
    assert_eq!(client.outcome(owned), Some(Err(ErrorCode::Aborted)));
    assert_eq!(client.game(), [Game::Reply(other, b"other".into())]);
}

#[test]
fn an_observer_that_closes_or_destroys_rejects_the_request_it_saw_answered() {
    for (end, code) in [(Harness::close as fn(&mut _), ErrorCode::Aborted), (Harness::destroy, ErrorCode::Destroyed)] {
        let mut client = Harness::new().opened();
        client.observe(1, 10);
        client.inside(10, end);
        let ticket = client.request(1, b"", by_command(&[]));
        client.receive(&empty_packets(&[1]));
        assert_eq!((client.outcome(ticket), client.has_timer()), (Some(Err(code)), false));
    }
}

#[test]
fn json_carries_the_number_as_a_member_and_a_ret_code_rejects() {
    let mut client = speaking(Format::json());
    let [first, second] = [(); 2].map(|()| client.request(1, b"", by_seq()));
    assert_eq!(client.socket()[1], Socket::Sent(br#"{"pid":1,"seq":2}"#.into()));
    client.receive_text(r#"{"pid":1,"seq":2,"retCode":-3}{"retCode":0,"seq":1,"pid":1}"#);
    client.next_task();
    let failure = client.rejection(second);
    assert_eq!((failure.code(), failure.server_code()), (ErrorCode::RequestFailed, Some(-3)));
    assert_eq!(client.outcome(first), Some(Ok(())));
}

/// Three requests of command 1 that have left. The first has just timed out.
fn with_one_overdue() -> (Harness, [Ticket; 3]) {
    let mut client = Harness::new().opened();
    let tickets =
        [100.0, 5000.0, 5000.0].map(|it| client.request(1, &[], Expectation { timeout: Some(it), ..by_command(&[]) }));
    client.advance(100.0);
    (client, tickets)
}

fn outcome_of_another(client: &mut Harness, cmd: u16) -> Option<Result<(), ErrorCode>> {
    let ticket = client.request(cmd, &[], by_command(&[]));
    client.outcome(ticket)
}

#[test]
fn once_a_reply_is_overdue_its_command_is_refused_until_all_replies_have_come() {
    let (mut client, tickets) = with_one_overdue();
    let outcomes = [ErrorCode::RequestTimeout, ErrorCode::ReplyOverdue, ErrorCode::ReplyOverdue];
    assert_eq!(tickets.map(|ticket| client.outcome(ticket)), outcomes.map(|code| Some(Err(code))));
    assert!(client.rejection(tickets[1]).message().contains("seq"));
    for late in 1..=3 {
        assert_eq!(outcome_of_another(&mut client, 1), Some(Err(ErrorCode::ReplyOverdue)));
        client.receive(&packet(1, &[late]));
    }
    let fourth = client.request(1, &[], by_command(&[]));
    client.receive(&packet(1, &[4]));
    assert_eq!(client.game(), [Game::Reply(fourth, vec![4])]);
}

#[test]
fn a_reply_that_never_comes_blocks_its_command_alone_and_for_that_session() {
    let (mut client, _) = with_one_overdue();
    client.receive(&empty_packets(&[1, 1]));
    client.advance(3_600_000.0);
    assert_eq!([1, 2].map(|cmd| outcome_of_another(&mut client, cmd)), [Some(Err(ErrorCode::ReplyOverdue)), None]);
    client.close();
    assert_eq!(outcome_of_another(&mut client.opened(), 1), None);
}

#[test]
fn the_doubt_spreads_through_replies_that_requests_share() {
    let mut client = Harness::new().opened();
    client.request(1, &[], Expectation { timeout: Some(1.0), ..by_command(&[11]) });
    let tickets = [&[12][..], &[11, 12], &[13]].map(|replies| client.request(2, &[], by_command(replies)));
    client.advance(1.0);
    let refused = Some(Err(ErrorCode::ReplyOverdue));
    assert_eq!(tickets.map(|ticket| client.outcome(ticket)), [refused, refused, None]);
}
