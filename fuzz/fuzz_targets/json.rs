//! The scanner that finds objects by their braces, held against serde_json.
#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use tickwire_fuzz::{MAX_PACKET, read_however_cut};
use tickwire_proto::{Cmd, JsonFormat};

fuzz_target!(|input: &[u8]| {
    let Some((&cut, stream)) = input.split_first() else { return };
    let outcome = read_however_cut(&JsonFormat::new().key("c").max_packet(MAX_PACKET).build().unwrap(), stream, cut);
    let Ok(object) = serde_json::from_slice::<Value>(stream) else { return };
    let cmd = match &object["c"] {
        Value::String(word) => Some(Cmd::from(word.as_str())),
        number => number.as_i64().and_then(|number| i32::try_from(number).ok()).map(Cmd::from),
    };
    if let Some(cmd) = cmd.filter(|_| stream.len() <= MAX_PACKET) {
        let found: Vec<_> = outcome.packets.iter().map(|packet| (&packet.cmd, &packet.body[..])).collect();
        assert_eq!((found, outcome.fault), (vec![(&cmd, stream.trim_ascii())], None));
    }
});
