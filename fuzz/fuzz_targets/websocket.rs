//! The buffer that gathers a client's WebSocket frames into whole messages.
#![no_main]
#![allow(dead_code, reason = "the server's module comes whole")]

#[path = "../../crates/server/src/transport/decoder.rs"]
mod decoder;

use libfuzzer_sys::fuzz_target;
use tungstenite::Message;

const MAX_MESSAGE: usize = 200;

/// The messages up to a fault, and whether there was one.
fn decode(stream: &[u8], size: usize) -> (Vec<Message>, bool) {
    let (mut decoder, mut messages) = (decoder::Decoder::default(), Vec::new());
    for piece in stream.chunks(size) {
        decoder.extend(piece);
        loop {
            match decoder.decode(MAX_MESSAGE) {
                Ok(Some(message)) => messages.push(message),
                Ok(None) => break,
                Err(_) => return (messages, true),
            }
        }
        assert!(decoder.memory() <= 2 * stream.len() + 16);
    }
    (messages, false)
}

fuzz_target!(|input: &[u8]| {
    let Some((&cut, stream)) = input.split_first() else { return };
    let whole = decode(stream, usize::MAX);
    assert!(whole.0.iter().all(|message| message.len() <= MAX_MESSAGE));
    assert_eq!(decode(stream, usize::from(cut) + 1), whole);
});
