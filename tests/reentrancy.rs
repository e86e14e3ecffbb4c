//! Handlers and listeners that call back into their client.
#![cfg(target_arch = "wasm32")]

mod common;

use std::cell::Cell;
use std::rc::Rc;

use common::{closed_client, open, open_client, packet};
use tickwire::{Client, Receiver, State};
use wasm_bindgen_test::wasm_bindgen_test;

/// Makes `act` the handler of command 1.
fn on_first(client: &Client, mut act: impl FnMut(&Client) + 'static) {
    client.handle(1, move |client, _| {
        act(client);
        Ok(())
    });
}

#[wasm_bindgen_test]
fn a_handler_sends() {
    let (client, socket, _log) = open_client();
    client.handle(1, |client, r| client.send(2, |w| w.write_bytes(r.read_rest())));
    socket.delivers(&[packet(1, &[7]), packet(1, &[8])].concat());
    assert_eq!(socket.sent(), [packet(2, &[7]), packet(2, &[8])]);
}

#[wasm_bindgen_test]
fn a_handler_sends_a_last_packet_and_closes() {
    let (client, socket, log) = open_client();
    client.handle(1, |client, _| client.send(9, |w| w).map(|_| client.close())).handle(2, log.handler("late"));
    socket.delivers_empty(&[1, 2]);
    assert_eq!((log.take().as_str(), socket.sent()), ("close", vec![packet(9, &[])]));
    assert!(socket.is_released());
}

#[wasm_bindgen_test]
fn a_handler_destroys() {
    let (client, socket, log) = open_client();
    on_first(&client, Client::destroy);
    client.observe(1, log.handler("observer")).keep();
    client.handle(2, log.handler("late"));
    socket.delivers_empty(&[1, 2]);
    assert_eq!((log.take().as_str(), log.closures()), ("", 0));
    assert!(socket.is_released());
}

#[wasm_bindgen_test]
fn a_handler_reconnects() {
    let (client, network, log) = closed_client(|options| options);
    client.handle(2, log.handler("got")).handle(1, |client, _| {
        client.close();
        client.connect();
        client.send(9, |w| w)
    });
    let old = open(&client, &network);
    old.delivers(&[packet(1, &[]), packet(2, &[1]), vec![0, 9]].concat());
    network.newest().opens();
    network.newest().delivers(&packet(2, &[2]));
    assert_eq!(log.take(), "open; close; open; got [2]");
    assert_eq!((old.sent(), network.newest().sent()), (vec![], vec![packet(9, &[])]));
}

#[wasm_bindgen_test]
fn a_handler_swaps_its_own_receiver_for_another() {
    let (client, socket, log) = open_client();
    let world = Receiver::new("world").handle(700, log.handler("world"));
    let login = Receiver::new("login").handle(700, log.handler("login")).handle(1203, move |client, _| {
        client.remove_receiver(&client.receivers()[0]).add_receiver(&world);
        Ok(())
    });
    client.add_receiver(&login);
    drop(login);
    socket.delivers_empty(&[700, 1203, 700, 1203]);
    assert_eq!(log.take(), "login; world; warning UNKNOWN_COMMAND");
}

#[wasm_bindgen_test]
fn a_handler_replaces_itself() {
    let (client, socket, log) = open_client();
    let inner = log.clone();
    on_first(&client, move |client| _ = client.unhandle(1).handle(1, inner.handler("successor")));
    socket.delivers_empty(&[1, 1, 1]);
    assert_eq!(log.take(), "successor; successor");
}

#[wasm_bindgen_test]
fn a_handler_holds() {
    let (client, socket, log) = open_client();
    let loading = Rc::new(Cell::new(None));
    let slot = Rc::clone(&loading);
    on_first(&client, move |client| slot.set(Some(client.hold())));
    client.handle(2, log.handler("got"));
    socket.delivers_empty(&[1, 2]);
    assert_eq!(log.take(), "");
    loading.set(None);
    assert_eq!(log.take(), "got");
}

#[wasm_bindgen_test]
fn a_handler_drops_the_last_clone() {
    let (client, socket, log) = open_client();
    let mut last = Some(client.clone());
    on_first(&client, move |_| drop(last.take()));
    drop(client);
    assert!(!socket.is_released());
    socket.delivers_empty(&[1, 1]);
    assert!(socket.is_released());
    assert_eq!((log.take().as_str(), log.closures()), ("", 0));
}

#[wasm_bindgen_test]
fn listeners_connect_again_on_close_and_send_on_open() {
    let (client, network, log) = closed_client(|options| options);
    let _retry = client.on_close(|client, _| drop(client.connect()));
    let _greet = client.on_open(|client| assert_eq!(client.send(510, |w| w), Ok(true)));
    open(&client, &network).closes(1006);
    assert_eq!((client.state(), network.count()), (State::Connecting, 2));
    network.newest().opens();
    assert_eq!(log.take(), "open; close CONNECTION_LOST; open");
    assert_eq!(network.newest().sent(), [packet(510, &[])]);
}

#[wasm_bindgen_test]
fn a_warnings_listener_causes_a_warning() {
    let (client, _network, log) = closed_client(|options| options);
    let _report = client.on_warning(|client, _| assert_eq!(client.send(2, |w| w), Ok(false)));
    assert_eq!(client.send(1, |w| w), Ok(false));
    assert_eq!(log.take(), "warning NOT_CONNECTED");
}
