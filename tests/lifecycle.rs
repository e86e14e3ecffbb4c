//! Connecting, closing and destroying the Rust `Client`, with the browser's real timers.
#![cfg(target_arch = "wasm32")]

mod common;

use std::time::Duration;

use common::{Log, Network, closed_client, code, open, open_client, packet};
use gloo_timers::future::TimeoutFuture;
use tickwire::{Client, ErrorCode, Options, Receiver, State};
use wasm_bindgen_test::wasm_bindgen_test;

fn impatient(options: Options) -> Options {
    options.connect_timeout(Duration::from_millis(30))
}

/// Timers fire in order, so the timeout of `impatient` comes before this ends.
async fn outlast_the_timeout() {
    TimeoutFuture::new(90).await;
}

#[wasm_bindgen_test]
async fn a_silent_server_times_out_and_closes_once() {
    let (client, network, log) = closed_client(impatient);
    assert_eq!(code(client.connect().await), ErrorCode::ConnectTimeout);
    assert!(network.newest().is_released());
    network.newest().fails();
    outlast_the_timeout().await;
    assert_eq!((client.state(), log.take().as_str()), (State::Closed, "close CONNECT_TIMEOUT"));
}

#[wasm_bindgen_test]
async fn a_second_connect_joins_the_first_and_opening_cancels_the_timer() {
    let (client, network, log) = closed_client(impatient);
    let (first, second) = (client.connect(), client.connect());
    assert_eq!((client.state(), network.count()), (State::Connecting, 1));
    assert_eq!(network.newest().binary_type(), "arraybuffer");
    network.newest().opens();
    assert_eq!((first.await, second.await), (Ok(()), Ok(())));
    outlast_the_timeout().await;
    assert_eq!((client.state(), log.take().as_str()), (State::Open, "open"));
}

#[wasm_bindgen_test]
async fn a_refusal_fails_as_soon_as_it_is_reported() {
    let (client, network, log) = closed_client(|options| options);
    let attempt = client.connect();
    network.newest().fails();
    assert_eq!(log.take(), "close CONNECT_FAILED");
    assert_eq!(code(attempt.await), ErrorCode::ConnectFailed);
}

#[wasm_bindgen_test]
async fn an_address_that_the_browser_cannot_parse_fails() {
    let client = Client::new(Options::new("ws://[")).unwrap();
    let log = Log::of(&client);
    assert_eq!(code(client.connect().await), ErrorCode::ConnectFailed);
    assert_eq!(log.take(), "close CONNECT_FAILED");
}

#[wasm_bindgen_test]
fn nothing_from_the_old_socket_reaches_the_new_one() {
    let (client, network, log) = closed_client(|options| options);
    client.handle(1, log.handler("got"));
    let old = open(&client, &network);
    old.delivers(&packet(1, &[1, 2, 3])[..5]);
    client.close_with(4100, "bye").unwrap();
    assert_eq!(old.closed_with().as_deref(), Some("4100 bye"));

    let new = open(&client, &network);
    old.delivers(&packet(1, &[8]));
    old.fails();
    new.delivers(&packet(1, &[9]));
    assert_eq!(log.take(), "open; close; open; got [9]");
}

#[wasm_bindgen_test]
fn sends_are_refused_while_closed_and_wait_in_a_bounded_queue_while_connecting() {
    let (client, network, log) = closed_client(|options| options.max_outbox(80));
    let send = |cmd: u16| client.send(cmd, |w| w.write_u8(7)).unwrap();
    assert!(!send(1));
    client.connect();
    assert_eq!([send(2), send(3), send(4)], [true, true, false]);
    assert!(network.newest().sent().is_empty());
    network.newest().opens();
    assert_eq!(network.newest().sent(), [packet(2, &[7]), packet(3, &[7])]);
    assert_eq!(log.take(), "warning NOT_CONNECTED; warning QUEUE_FULL; open");
}

#[wasm_bindgen_test]
fn a_mistake_in_a_packet_is_an_error_and_sends_nothing() {
    let (client, socket, _log) = open_client();
    assert_eq!(code(client.send(1, |w| w.write_bytes(&vec![0; 65_532]))), ErrorCode::PacketTooLarge);
    assert_eq!(code(client.send(1, |w| w.write_utf(&"x".repeat(65_536)))), ErrorCode::OutOfRange);
    assert!(socket.sent().is_empty());
}

#[wasm_bindgen_test]
fn destroy_releases_the_socket_and_every_closure() {
    let (client, socket, log) = open_client();
    let cycle = client.clone();
    client.handle(1, move |_, _| Ok(cycle.state())).handle(2, log.handler("handler"));
    client.add_receiver(&Receiver::new("world").handle(3, log.handler("receiver")));
    client.observe(4, log.handler("observer")).keep();
    client.destroy();
    assert!(socket.is_released());
    assert_eq!((log.closures(), log.take().as_str()), (0, ""));
}

#[wasm_bindgen_test]
async fn dropping_the_last_clone_ends_the_attempt_and_its_timer() {
    let (client, network, log) = closed_client(impatient);
    let (attempt, last) = (client.connect(), client.clone());
    drop(client);
    assert!(!network.newest().is_released());
    drop(last);
    assert!(network.newest().is_released());
    assert_eq!(code(attempt.await), ErrorCode::Destroyed);
    outlast_the_timeout().await;
    assert_eq!((log.closures(), log.take().as_str()), (0, ""));
}

#[wasm_bindgen_test]
fn the_shared_client_lives_until_it_is_destroyed_with_others_beside_it() {
    let network = Network::default();
    let socket = open(&Client::create_shared(network.options()).unwrap(), &network);
    assert_eq!(code(Client::create_shared(network.options())), ErrorCode::BadOption);
    let (other, other_socket, _log) = open_client();
    Client::shared().unwrap().send(1, |w| w).unwrap();
    other.send(2, |w| w).unwrap();
    assert_eq!([socket.sent(), other_socket.sent()], [[packet(1, &[])], [packet(2, &[])]]);

    Client::destroy_shared();
    assert!(Client::shared().is_none() && socket.is_released());
    assert_eq!(other.state(), State::Open);
}
