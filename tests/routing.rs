//! Which of a Rust game's functions gets a packet, and when.
#![cfg(target_arch = "wasm32")]

mod common;

use common::{closed_client, open, open_client, packet};
use tickwire::Receiver;
use wasm_bindgen_test::wasm_bindgen_test;

#[wasm_bindgen_test]
fn a_stream_cut_at_any_byte_gives_the_same_packets() {
    let (client, socket, log) = open_client();
    client.handle(0, log.handler("lowest")).handle(65_535, log.handler("highest"));
    let stream = [packet(0, &[1, 2]), packet(65_535, &[]), packet(0, &[3])].concat();
    for at in 0..=stream.len() {
        socket.delivers(&stream[..at]);
        socket.delivers(&stream[at..]);
        assert_eq!(log.take(), "lowest [1, 2]; highest; lowest [3]", "cut at {at}");
    }
}

#[wasm_bindgen_test]
fn a_bad_length_closes_after_the_good_packets() {
    let (client, socket, log) = open_client();
    client.handle(1, log.handler("got"));
    socket.delivers(&[packet(1, &[7]), vec![0, 3, 0, 1], packet(1, &[8])].concat());
    assert_eq!(log.take(), "got [7]; close BAD_LENGTH");
    assert!(socket.is_released());
}

#[wasm_bindgen_test]
fn a_second_handler_takes_over_and_removing_either_leaves_the_other() {
    let (client, socket, log) = open_client();
    let module = Receiver::new("module").handle(1, log.handler("module"));
    client.handle(1, log.handler("client")).add_receiver(&module);
    socket.delivers_empty(&[1]);
    client.remove_receiver(&module);
    socket.delivers_empty(&[1]);
    assert_eq!(log.take(), "warning HANDLER_REPLACED; module; client");

    client.add_receiver(&module).unhandle(1);
    socket.delivers_empty(&[1]);
    assert_eq!(log.take(), "warning HANDLER_REPLACED; module");
}

#[wasm_bindgen_test]
fn each_observer_has_its_own_reader_until_its_guard_is_dropped() {
    let (client, socket, log) = open_client();
    let first = client.observe(1, log.handler("first"));
    let _second = client.observe(1, log.handler("second"));
    client.handle(1, log.handler("handler"));
    socket.delivers(&packet(1, &[7]));
    assert_eq!(log.take(), "handler [7]; first [7]; second [7]");
    drop(first);
    socket.delivers_empty(&[1]);
    assert_eq!(log.take(), "handler; second");
}

#[wasm_bindgen_test]
fn an_unknown_command_and_removing_what_is_not_there_are_warnings() {
    let (client, socket, log) = open_client();
    client.handle(1, log.handler("got")).unhandle(2).remove_receiver(&Receiver::new("absent"));
    socket.delivers_empty(&[2, 1]);
    assert_eq!(log.take(), "warning NOT_REGISTERED; warning NOT_REGISTERED; warning UNKNOWN_COMMAND; got");
}

#[wasm_bindgen_test]
fn a_receiver_is_added_once_and_to_one_client() {
    let ((client, socket, log), (other, _, other_log)) = (open_client(), open_client());
    let module = Receiver::new("module").handle(1, log.handler("early"));
    client.add_receiver(&module).add_receiver(&module);
    other.add_receiver(&module);
    module.handle(2, log.handler("late"));
    socket.delivers_empty(&[1, 2]);
    assert_eq!(log.take(), "warning ALREADY_REGISTERED; early; late");
    assert_eq!(other_log.take(), "warning ALREADY_REGISTERED");
}

#[wasm_bindgen_test]
fn reading_past_the_body_fails_that_handler_and_later_packets_arrive() {
    let (client, socket, log) = open_client();
    client.handle(700, |_, r| r.read_i32()).handle(1, log.handler("got"));
    socket.delivers(&[packet(700, &[1, 2]), packet(1, &[7])].concat());
    assert_eq!(log.take(), "error HANDLER_FAILED 700; got [7]");
}

#[wasm_bindgen_test]
fn held_packets_go_to_the_scene_that_loaded_meanwhile() {
    let (client, socket, log) = open_client();
    let loading = client.hold();
    socket.delivers_empty(&[1, 1]);
    client.handle(1, log.handler("scene"));
    assert_eq!(log.take(), "");
    drop(loading);
    assert_eq!(log.take(), "scene; scene");
}

#[wasm_bindgen_test]
fn a_hold_cannot_grow_the_inbox_past_its_limit() {
    let (client, network, log) = closed_client(|options| options.max_inbox(50));
    let socket = open(&client, &network);
    let loading = client.handle(1, log.handler("got")).hold();
    (0..5).for_each(|_| socket.delivers_empty(&[1]));
    assert!(socket.is_released());
    drop(loading);
    assert_eq!(log.take(), "open; got; got; close INBOX_FULL");
}
