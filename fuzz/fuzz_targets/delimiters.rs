//! Text and JSON with any delimiter, in binary messages and mixed with text ones.
#![no_main]

use libfuzzer_sys::fuzz_target;
use tickwire_fuzz::{MAX_PACKET, read, read_however_cut};
use tickwire_proto::{JsonFormat, TextFormat, internal::Message};

fuzz_target!(|input: (bool, [Option<u8>; 3], u8, &[u8])| {
    let (is_json, delimiter, cut, stream) = input;
    let delimiter: String = delimiter.into_iter().flatten().map(char::from).collect();
    let format = if is_json {
        JsonFormat::new().key("c").delimiter(delimiter).max_packet(MAX_PACKET).build()
    } else {
        TextFormat::new().delimiter(delimiter).max_packet(MAX_PACKET).build()
    };
    let Some(format) = format.ok().filter(|format| format.is_self_delimiting()) else { return };
    read_however_cut(&format, stream, cut);
    let mixed = stream.chunks(usize::from(cut) + 1).map(|piece| {
        let is_text = piece[0] % 2 == 0 && str::from_utf8(piece).is_ok();
        if is_text { Message::Text(piece.into()) } else { Message::Binary(piece.into()) }
    });
    assert!(read(&format, mixed).packets.iter().all(|packet| packet.body.len() <= MAX_PACKET));
});
