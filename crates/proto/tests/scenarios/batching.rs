//! Flushing: what a frame sent leaves as one message.

use tickwire_proto::{BinaryFormat, Error, ErrorCode, Flush, HeaderFields, Int};

use crate::harness::{Harness, Socket, sent};
use crate::transforms::xor;
use crate::wire::packet;

fn send_all(client: &mut Harness, cmds: &[u16]) {
    cmds.iter().for_each(|&cmd| assert_eq!(client.send(cmd, &[]), Ok(true)));
}

fn transforming() -> Harness {
    Harness::with(|config| (config.flush, config.transforms) = (Some(Flush::Manual), true))
}

#[test]
fn a_microtask_sends_the_frame_as_one_message() {
    let mut client = Harness::with(|config| config.flush = Some(Flush::Microtask)).opened();
    send_all(&mut client, &[1, 2, 3]);
    assert_eq!((client.socket(), client.wants_microtask()), (vec![], true));
    client.microtask();
    assert_eq!((client.socket(), client.wants_microtask()), (vec![sent(&[1, 2, 3])], false));
}

#[test]
fn manual_waits_for_flush_alone_and_an_empty_flush_sends_nothing() {
    let mut client = Harness::with(|config| config.flush = Some(Flush::Manual)).opened();
    send_all(&mut client, &[1, 2]);
    client.microtask();
    client.advance(60_000.0);
    assert_eq!(client.socket(), []);
    client.flush();
    client.flush();
    assert_eq!(client.socket(), [sent(&[1, 2])]);
}

#[test]
fn a_flush_before_the_socket_opens_covers_only_what_came_before_it() {
    let mut client = Harness::with(|config| config.flush = Some(Flush::Manual));
    client.connect();
    send_all(&mut client, &[1, 2]);
    client.flush();
    send_all(&mut client, &[3]);
    client.socket_opens();
    assert_eq!(client.socket(), [Socket::Opened, sent(&[1, 2])]);
}

#[test]
fn a_batch_is_split_between_packets_and_a_larger_packet_goes_alone() {
    let mut client = Harness::with(|config| (config.flush, config.max_batch) = (Some(Flush::Manual), 10)).opened();
    send_all(&mut client, &[1, 2, 3]);
    client.send(4, &[0; 20]).unwrap();
    send_all(&mut client, &[5]);
    client.flush();
    assert_eq!(client.socket(), [sent(&[1, 2]), sent(&[3]), Socket::Sent(packet(4, &[0; 20])), sent(&[5])]);
}

#[test]
fn a_format_without_a_length_keeps_a_message_for_each_packet() {
    let format = BinaryFormat::new(HeaderFields::new().field("cmd", Int::U8)).build().unwrap();
    let mut client = Harness::with(|config| (config.flush, config.format) = (Some(Flush::Manual), format)).opened();
    send_all(&mut client, &[1, 2]);
    client.flush();
    assert_eq!(client.socket(), [Socket::Sent(vec![1]), Socket::Sent(vec![2])]);
}

#[test]
fn transformed_packets_are_batched_too() {
    let mut client = transforming().through(xor).opened();
    assert_eq!([client.send(1, &[0]), client.send(2, &[0])], [Ok(true); 2]);
    client.flush();
    assert_eq!(client.socket(), [Socket::Sent([packet(1, &[1]), packet(2, &[2])].concat())]);
}

#[test]
fn when_a_transform_fails_inside_a_batch_each_packet_is_sent_or_counted() {
    let failure = || Error::new(ErrorCode::TransformFailed, "no key");
    let mut client = transforming()
        .through(move || Ok(Box::new(move |_, packet| if packet.cmd == 3.into() { Err(failure()) } else { Ok(()) })))
        .opened();
    send_all(&mut client, &[1, 2, 3, 4]);
    client.flush();
    let left = usize::from(client.socket().contains(&sent(&[1, 2]))) * 2;
    assert_eq!((client.stats().sent.packets as usize, client.last_close().unsent), (left, 4 - left));
}
