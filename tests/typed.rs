//! The Rust `Client`'s typed messages.
#![cfg(all(target_arch = "wasm32", feature = "serde"))]

mod common;

use common::{open_client, packet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickwire::{Receiver, TypedMessage};
use wasm_bindgen_test::wasm_bindgen_test;

/// A name and a score. The derives are tested with the codec itself.
struct Score((String, u16));

impl TypedMessage for Score {
    const CMD: i64 = 5;
}

impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Score {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(Self)
    }
}

#[wasm_bindgen_test]
fn a_message_is_handled_and_sent_under_its_command() {
    let (client, socket, _log) = open_client();
    client.handle_message(|client, Score((name, score))| client.send_message(&Score((name, score + 1))));
    socket.delivers(&packet(5, b"\0\x03ada\0\x07"));
    assert_eq!(socket.sent(), [packet(5, b"\0\x03ada\0\x08")]);
}

#[wasm_bindgen_test]
fn a_body_that_does_not_fit_fails_a_receivers_handler_and_the_next_arrives() {
    let (client, socket, log) = open_client();
    client.add_receiver(&Receiver::new("board").handle_message(|client, score: Score| client.send_message(&score)));
    socket.delivers(&[packet(5, b"\0\x03ada"), packet(5, &[0; 4])].concat());
    assert_eq!((log.take().as_str(), socket.sent()), ("error HANDLER_FAILED 5", vec![packet(5, &[0; 4])]));
}
