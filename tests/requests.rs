//! The Rust `Client`'s requests, with the browser's real tasks and timers.
#![cfg(target_arch = "wasm32")]

mod common;

use std::time::Duration;

use common::{closed_client, code, open_client, open_client_with, packet};
use gloo_timers::callback::Timeout;
use tickwire::{ErrorCode, Format, Receiver, RequestOptions};
use wasm_bindgen_test::wasm_bindgen_test;

#[wasm_bindgen_test]
async fn a_receiver_added_after_the_await_misses_nothing() {
    let (client, socket, log) = open_client();
    let login = client.request_with(1201, RequestOptions::new().reply(1203).reply(1204), |w| w.write_u8(1));
    assert_eq!(socket.sent(), [packet(1201, &[1])]);
    let _server = Timeout::new(0, move || socket.delivers(&[packet(1204, &[7]), packet(700, &[])].concat()));
    let reply = login.await.unwrap();
    client.add_receiver(&Receiver::new("world").handle(700, log.handler("world")));
    assert_eq!((reply.cmd().number(), reply.body()), (Some(1204), &[7][..]));
    assert_eq!(log.next(1).await, "world");
}

#[wasm_bindgen_test]
async fn numbered_replies_come_in_any_order_and_a_ret_code_rejects() {
    let (client, socket, _log) = open_client_with(|options| options.format(Format::json()));
    let ask = || client.request_with(1, RequestOptions::new().seq("id").header("v", 2), |w| w);
    let (first, second) = (ask(), ask());
    assert_eq!(socket.sent(), [br#"{"pid":1,"v":2,"id":1}"#, br#"{"pid":1,"v":2,"id":2}"#]);
    socket.delivers_text(r#"{"pid":1,"id":2,"retCode":5}{"pid":1,"id":1}"#);
    assert_eq!(first.await.unwrap().body(), br#"{"pid":1,"id":1}"#);
    let failure = second.await.unwrap_err();
    assert_eq!((failure.code(), failure.server_code()), (ErrorCode::RequestFailed, Some(5)));
}

#[wasm_bindgen_test]
async fn each_request_times_out_by_its_own_deadline() {
    let (client, socket, _log) = open_client_with(|options| options.request_timeout(Duration::from_millis(20)));
    let patient = client.request_with(1, RequestOptions::new().timeout(Duration::MAX), |w| w);
    assert_eq!(code(client.request(2, |w| w).await), ErrorCode::RequestTimeout);
    socket.delivers_empty(&[1]);
    assert!(patient.await.is_ok());
}

#[wasm_bindgen_test]
async fn dropping_the_future_withdraws_the_request_or_discards_its_reply() {
    let (client, network, log) = closed_client(|options| options);
    client.connect();
    drop(client.request(1, |w| w.write_u8(1)));
    network.newest().opens();
    drop(client.request(1, |w| w.write_u8(2)));
    let kept = client.request(1, |w| w.write_u8(3));
    let sent = network.newest().sent();
    assert_eq!(sent, [packet(1, &[2]), packet(1, &[3])]);
    network.newest().delivers(&sent.concat());
    assert_eq!((kept.await.unwrap().body(), log.take().as_str()), (&[3][..], "open"));
}

#[wasm_bindgen_test]
async fn every_way_to_go_unanswered_has_its_code() {
    let (client, socket, _log) = open_client_with(|options| options.max_requests(1));
    assert_eq!(code(client.request(70_000, |w| w).await), ErrorCode::OutOfRange);
    let waiting = client.request(1, |w| w);
    assert_eq!(code(client.request(1, |w| w).await), ErrorCode::TooManyRequests);
    socket.fails();
    assert_eq!(code(waiting.await), ErrorCode::ConnectionLost);
    assert_eq!(code(client.request(1, |w| w).await), ErrorCode::NotConnected);
    client.connect();
    let orphan = client.request(1, |w| w);
    drop(client);
    assert_eq!(code(orphan.await), ErrorCode::Destroyed);
}

#[wasm_bindgen_test]
async fn a_receivers_request_lasts_only_while_it_is_added() {
    let (client, socket, _log) = open_client();
    let shop = Receiver::new("shop");
    let ask = || shop.request(1, RequestOptions::new(), |w| w);
    assert_eq!(code(ask().await), ErrorCode::NotRegistered);
    client.add_receiver(&shop);
    let (answered, cancelled) = (ask(), ask());
    socket.delivers_empty(&[1]);
    assert!(answered.await.is_ok());
    client.remove_receiver(&shop);
    assert_eq!(code(cancelled.await), ErrorCode::Aborted);
}
