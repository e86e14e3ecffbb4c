//! The counters, and the queues' depths.

use tickwire_proto::{Dispatch, Flush, QueueDepth, Traffic};

use crate::harness::Harness;
use crate::wire::{empty_packets, packet};

fn counts(traffic: Traffic) -> [u64; 3] {
    [traffic.bytes, traffic.packets, traffic.messages]
}

fn depths(client: &Harness) -> [(usize, usize); 2] {
    [client.stats().inbox, client.stats().outbox].map(|QueueDepth { packets, bytes, .. }| (packets, bytes))
}

#[test]
fn traffic_is_counted_each_way_across_sockets_with_heartbeats() {
    let mut client = Harness::reconnecting(|config| config.flush = Some(Flush::Manual)).beating(100.0, 1000.0).opened();
    for _ in 0..2 {
        assert_eq!([client.send(1, &[0; 3]), client.send(2, &[])], [Ok(true); 2]);
        client.flush();
        client.advance(100.0);
        packet(1, &[0; 5]).chunks(3).for_each(|piece| client.receive(piece));
        client.socket_closes(1006, "");
        client.goes_online();
        client.socket_opens();
    }
    let stats = client.stats();
    assert_eq!([counts(stats.sent), counts(stats.received)], [[30, 6, 4], [18, 2, 6]]);
    assert_eq!((stats.reconnects, stats.drops), (2, 0));
}

#[test]
fn depths_show_what_waits_now() {
    let mut client =
        Harness::with(|config| (config.dispatch, config.flush) = (Dispatch::Manual, Some(Flush::Manual))).opened();
    client.receive(&empty_packets(&[1, 2]));
    client.send(1, &[0; 4]).unwrap();
    assert_eq!(depths(&client), [(2, 72), (1, 40)]);
    client.pump(usize::MAX);
    client.flush();
    assert_eq!(depths(&client), [(0, 0); 2]);
}

#[test]
fn a_refused_send_is_a_drop_and_a_new_connect_is_no_reconnect() {
    let mut client = Harness::reconnecting(|_| {}).opened();
    client.close();
    assert_eq!(client.send(1, &[]), Ok(false));
    let stats = client.opened().stats();
    assert_eq!((stats.drops, stats.reconnects), (1, 0));
}
