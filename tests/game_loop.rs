//! The Rust `Client` in a game's frame: poll, pump, flush, marks and stats.
#![cfg(target_arch = "wasm32")]

mod common;

use std::time::Duration;

use common::{closed_client, open, open_client_with, packet, page, sleep};
use tickwire::{Budget, Client, Dispatch, Event, Flush, Reconnect, SendOptions};
use wasm_bindgen_test::wasm_bindgen_test;

fn poll_all(client: &Client) -> Vec<String> {
    let describe = |event| match event {
        Event::Packet(packet) => format!("{} {:?}", packet.cmd(), packet.body()),
        Event::Open => "open".to_owned(),
        Event::Reconnecting(next) => format!("attempt {}", next.attempt),
        Event::Close(close) => format!("close {}", close.code),
        other => panic!("{other:?}"),
    };
    std::iter::from_fn(|| client.poll()).map(describe).collect()
}

#[wasm_bindgen_test]
fn poll_returns_events_and_unwanted_packets_in_order_and_handlers_get_theirs() {
    let (client, network, log) =
        closed_client(|options| options.dispatch(Dispatch::Manual).reconnect(Reconnect::new()));
    client.handle(2, log.handler("two"));
    let socket = open(&client, &network);
    socket.delivers(&[packet(1, &[7]), packet(2, &[]), packet(3, &[])].concat());
    socket.fails();
    assert_eq!(log.take(), "");
    assert_eq!(poll_all(&client), ["open", "1 [7]", "3 []", "attempt 1"]);
    client.close();
    assert_eq!(poll_all(&client), ["close 1000"]);
    assert_eq!(log.take(), "open; two; close");
}

#[wasm_bindgen_test]
fn pump_keeps_to_its_budget_and_does_nothing_inside_a_handler() {
    let (client, network, _) = closed_client(|options| options.dispatch(Dispatch::Manual));
    client.handle(1, |client, _| {
        assert!(client.pump(Budget::new()) == 0 && client.poll().is_none());
        Ok(())
    });
    open(&client, &network).delivers_empty(&[1; 10]);
    let all = Budget::new();
    let budgets = [all.max_packets(3), all.max_time(Duration::ZERO), all.max_time(Duration::MAX), all];
    assert_eq!(budgets.map(|budget| client.pump(budget)), [3, 1, 6, 0]);
}

#[wasm_bindgen_test]
async fn poll_stops_after_a_reply_until_the_code_that_awaits_it_has_run() {
    let (client, network, _) = closed_client(|options| options.dispatch(Dispatch::Manual));
    let (socket, reply) = (open(&client, &network), client.request(5, |w| w));
    socket.delivers_empty(&[5, 6]);
    assert_eq!(poll_all(&client), ["open"]);
    reply.await.unwrap();
    sleep(0).await;
    assert_eq!(poll_all(&client), ["6 []"]);
}

#[wasm_bindgen_test]
fn hiding_the_page_pumps_where_the_game_asked_for_that() {
    let (client, network, log) = closed_client(|options| options.dispatch(Dispatch::ManualWhileVisible));
    client.handle(1, log.handler("one"));
    let socket = open(&client, &network);
    socket.delivers_empty(&[1]);
    assert_eq!(log.take(), "");
    page::set_hidden(true);
    let while_hidden = log.take();
    page::set_hidden(false);
    socket.delivers_empty(&[1]);
    assert_eq!([while_hidden, log.take()], ["open; one", ""]);
}

#[wasm_bindgen_test]
async fn a_frames_packets_leave_as_one_message_by_microtask_or_by_flush() {
    for flush in [Flush::Microtask, Flush::Manual] {
        let (client, socket, _) = open_client_with(|options| options.flush(flush).max_batch(8));
        for _ in 0..2 {
            (0..3).for_each(|_| assert!(client.send(1, |w| w).unwrap()));
            assert!(socket.sent().is_empty());
            sleep(0).await;
            if flush == Flush::Manual {
                assert!(socket.sent().is_empty());
                client.flush();
            }
            assert_eq!(socket.sent(), [packet(1, &[]).repeat(2), packet(1, &[])]);
        }
        let sent = client.stats().sent;
        assert_eq!((sent.bytes, sent.packets, sent.messages), (24, 6, 4));
    }
}

#[wasm_bindgen_test]
async fn what_is_still_fresh_leaves_when_a_full_socket_drains() {
    let (client, socket, _) = open_client_with(|options| options.max_buffered(100));
    socket.set_buffered(100);
    let plain = SendOptions::new;
    for (cmd, options) in [(1, plain().latest("aim")), (2, plain().ttl(Duration::from_millis(1))), (3, plain())] {
        client.send_with(cmd, options, |w| w).unwrap();
    }
    client.send_with(4, plain().latest("aim"), |w| w).unwrap();
    sleep(20).await;
    assert!(socket.sent().is_empty());
    socket.set_buffered(0);
    sleep(30).await;
    assert_eq!(socket.sent(), [packet(4, &[]), packet(3, &[])]);
    assert_eq!((client.stats().drops, client.stats().outbox.packets), (2, 0));
}
