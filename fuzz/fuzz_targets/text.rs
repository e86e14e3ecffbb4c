//! Lines of words with no delimiter, where a line's end or a message's ends a packet.
#![no_main]

use libfuzzer_sys::fuzz_target;
use tickwire_fuzz::{MAX_PACKET, assert_round_trip, read};
use tickwire_proto::{Reader, TextFormat, internal::Message};

fuzz_target!(|message: &[u8]| {
    let format = TextFormat::new().max_packet(MAX_PACKET).build().unwrap();
    let whole = read(&format, [Message::Binary(message.into())]);
    assert_eq!(read(&format, message.split(|&byte| byte == b'\n').map(|line| Message::Binary(line.into()))), whole);
    for packet in &whole.packets {
        // A byte order mark at the start of a line is dropped.
        if !packet.cmd.word().is_some_and(|word| word.starts_with('\u{feff}')) {
            assert_round_trip(&format, packet);
        }
        let words = str::from_utf8(&packet.body).ok().map(|body| body.split_ascii_whitespace().collect());
        assert_eq!(Reader::new(&packet.body).read_words().ok(), words);
    }
});
