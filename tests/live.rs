//! The Rust `Client` on the browser's own WebSocket, against the echo server that `scripts/test` starts.
#![cfg(all(target_arch = "wasm32", feature = "live-tests"))]

mod common;

use common::{Log, code};
use tickwire::{Client, ErrorCode, Options};
use wasm_bindgen_test::wasm_bindgen_test;

const ECHO_URL: &str = env!("TICKWIRE_ECHO_URL");

fn client_of(url: &str) -> (Client, Log) {
    let client = Client::new(Options::new(url)).unwrap();
    let log = Log::of(&client);
    client.handle(1, log.handler("echo"));
    (client, log)
}

#[wasm_bindgen_test]
async fn packets_sent_before_and_after_opening_come_back_in_order() {
    let (client, log) = client_of(ECHO_URL);
    let attempt = client.connect();
    client.send(1, |w| w.write_utf("hi").write_i16(-2)).unwrap();
    attempt.await.unwrap();
    client.send(1, |w| w).unwrap();
    assert_eq!(log.next(3).await, "open; echo [0, 2, 104, 105, 255, 254]; echo");
}

#[wasm_bindgen_test]
async fn the_largest_packet_comes_back_whole() {
    let (client, log) = client_of(ECHO_URL);
    let body: Vec<u8> = (0..=250).cycle().take(65_531).collect();
    client.handle(65_535, log.handler("largest")).connect().await.unwrap();
    client.send(65_535, |w| w.write_bytes(&body)).unwrap();
    assert!(log.next(2).await == format!("open; largest {body:?}"));
}

#[wasm_bindgen_test]
async fn a_handler_reconnects_and_the_old_sockets_echo_never_arrives() {
    let (client, log) = client_of(ECHO_URL);
    client.handle(2, |client, _| {
        client.send(1, |w| w.write_u8(1))?;
        client.close();
        client.connect();
        client.send(1, |w| w.write_u8(2))
    });
    client.connect().await.unwrap();
    client.send(2, |w| w).unwrap();
    assert_eq!(log.next(4).await, "open; close; open; echo [2]");
}

#[wasm_bindgen_test]
async fn closing_while_connecting_aborts_and_the_next_attempt_opens() {
    let (client, log) = client_of(ECHO_URL);
    let abandoned = client.connect();
    client.close();
    client.connect().await.unwrap();
    assert_eq!(code(abandoned.await), ErrorCode::Aborted);
    assert_eq!(log.take(), "close; open");
}

#[wasm_bindgen_test]
async fn a_failed_handshake_is_reported_before_the_timeout() {
    // The echo server speaks no TLS.
    let (client, log) = client_of(&ECHO_URL.replace("ws:", "wss:"));
    assert_eq!(code(client.connect().await), ErrorCode::ConnectFailed);
    assert_eq!(log.take(), "close CONNECT_FAILED");
}
