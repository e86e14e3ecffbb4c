//! A socket that takes less than the game sends.

use tickwire_proto::ErrorCode::QueueFull;

use crate::harness::{Harness, sent};

#[test]
fn packets_wait_while_the_socket_is_full_and_leave_in_order_by_themselves() {
    let mut client = Harness::with(|config| config.max_buffered = 8).opened();
    client.network_stalls();
    assert_eq!([1, 2, 3, 4].map(|cmd| client.send(cmd, &[])), [Ok(true); 4]);
    client.advance(1000.0);
    assert_eq!(client.socket(), [sent(&[1]), sent(&[2])]);
    client.network_drains();
    client.advance(5.0);
    assert_eq!((client.socket(), client.has_timer()), (vec![sent(&[3]), sent(&[4])], false));
}

#[test]
fn past_two_mib_a_send_is_false_with_a_warning_and_the_close_counts_what_waited() {
    let mut client = Harness::new().opened();
    client.network_stalls();
    let body = [0; 1024 - 4 - 32];
    let accepted = (0..5000).take_while(|_| client.send(1, &body) == Ok(true)).count();
    assert_eq!((client.warnings(), client.stats().outbox.bytes), (vec![QueueFull], 2 << 20));
    assert_eq!(client.socket().len(), accepted - 2048);
    client.socket_closes(1006, "");
    assert_eq!((client.last_close().unsent, client.has_timer()), (2048, false));
}

#[test]
fn no_limit_shuts_out_the_largest_packet() {
    let mut client = Harness::with(|config| config.max_outbox = 1);
    client.connect();
    assert_eq!([client.send(1, &vec![0; 65_531]), client.send(2, &[])], [Ok(true), Ok(false)]);
}
