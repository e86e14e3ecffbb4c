//! The Rust `Client` in other formats than the default, and with a `Transform`.
#![cfg(target_arch = "wasm32")]

mod common;

use common::{closed_client, code, open, open_client_with, packet};
use tickwire::{
    BinaryFormat, Error, ErrorCode, Format, Frames, HeaderFields, Int, JsonFormat, PacketParts, Receiver, Result,
    SendOptions, Transform,
};
use wasm_bindgen_test::wasm_bindgen_test;

#[wasm_bindgen_test]
fn readers_and_writers_take_the_formats_encoding() {
    let (client, socket, _log) = open_client_with(|options| options.format(Format::int32le()));
    client.handle(-2, |client, r| {
        let name = r.read_utf()?;
        client.send(3, |w| w.write_utf(&name.to_uppercase()))
    });
    socket.delivers(b"\xfe\xff\xff\xff\x05\0\0\0\x01\0\0\0a");
    assert_eq!(socket.sent(), [b"\x03\0\0\0\x05\0\0\0\x01\0\0\0A"]);
}

#[wasm_bindgen_test]
fn header_fields_are_read_set_and_checked() {
    let header = HeaderFields::new().field_with_default("magic", Int::U8, 0xab).field("flags", Int::U8);
    let format = BinaryFormat::new(header).build().unwrap();
    let (client, socket, _log) = open_client_with(|options| options.format(format));
    let set = |name, value| SendOptions::new().header(name, value);
    client.handle(0, move |client, r| client.send_with(0, set("flags", r.header("flags").unwrap() + 1), |w| w));
    socket.delivers(&[0, 6]);
    assert_eq!(code(client.send_with(0, set("flags", 256), |w| w)), ErrorCode::OutOfRange);
    assert_eq!(code(client.send_with(0, set("flag", 1), |w| w)), ErrorCode::BadArgument);
    assert_eq!(code(client.send(1, |w| w)), ErrorCode::OutOfRange);
    assert_eq!(socket.sent(), [[0xab, 7]]);
}

#[wasm_bindgen_test]
fn json_travels_in_text_messages_and_a_greeting_is_a_warning() {
    let format = JsonFormat::new().key("type").frames(Frames::Text).build().unwrap();
    let (client, socket, log) = open_client_with(|options| options.format(format));
    client.handle("ping", |client, r| client.send("ping", |w| w.write_bytes(r.read_rest())));
    client.send(1, |w| w.write_utf_bytes(r#"{"uid":"é"}"#)).unwrap();
    socket.delivers_text(r#"Hello!{"type":"ping"}"#);
    assert_eq!(socket.sent_text(), [r#"{"type":1,"uid":"é"}"#, r#"{"type":"ping"}"#]);
    assert_eq!(log.take(), "warning BAD_MESSAGE");
}

#[wasm_bindgen_test]
fn text_is_read_and_written_as_words() {
    let (client, socket, _log) = open_client_with(|options| options.format(Format::text()));
    client.handle("POS", |client, r| {
        let words = r.read_words()?;
        client.send("AT", |w| w.write_word(words[1]).write_word(-1.5))
    });
    socket.delivers_text("POS ada  7");
    assert_eq!(code(client.send("SAY", |w| w.write_word("two words"))), ErrorCode::BadArgument);
    assert_eq!(socket.sent(), [b"AT 7 -1.5"]);
}

#[wasm_bindgen_test]
fn in_text_a_number_is_the_word_that_spells_it() {
    let (client, socket, log) = open_client_with(|options| options.format(Format::text()));
    let module = Receiver::new("module").handle(200, log.handler("module"));
    client.handle(100, log.handler("client")).add_receiver(&module);
    socket.delivers_text("100");
    socket.delivers_text("200");
    assert_eq!(log.take(), "client; module");
    client.unhandle(100);
    module.unhandle(200);
    assert_eq!((log.take().as_str(), log.closures()), ("", 4));
}

/// XORs each body with the count of packets so far, and refuses command 13.
struct Cipher(u8);

impl Transform for Cipher {
    fn incoming(&mut self, packet: &mut PacketParts) -> Result<()> {
        if packet.cmd == 13.into() {
            return Err(Error::new(ErrorCode::BadMessage, "bad checksum"));
        }
        self.outgoing(packet)
    }

    fn outgoing(&mut self, packet: &mut PacketParts) -> Result<()> {
        self.0 += 1;
        packet.body.iter_mut().for_each(|byte| *byte ^= self.0);
        Ok(())
    }
}

#[wasm_bindgen_test]
fn a_transform_sees_each_packet_closes_on_failure_and_is_made_anew() {
    let (client, network, log) = closed_client(|options| options.transform(|| Cipher(0)));
    client.handle(1, log.handler("got"));
    for _ in 0..2 {
        let socket = open(&client, &network);
        client.send(1, |w| w.write_u8(0)).unwrap();
        socket.delivers(&[packet(9, &[]), packet(1, &[0]), packet(13, &[]), packet(1, &[0])].concat());
        assert_eq!(socket.sent(), [packet(1, &[1])]);
        assert_eq!(log.take(), "open; warning UNKNOWN_COMMAND; got [3]; close TRANSFORM_FAILED");
    }
}
