//! The JSON format, against serde_json.

use fastrand::Rng;
use serde_json::{Value, json};
use tickwire_proto::{Cmd, ErrorCode, Format, JsonFormat, PacketParts};

use crate::streams::{Read, assert_survives_single_bytes, cut, for_seeds, jumble, pick, read, read_any_way};

fn string(rng: &mut Rng) -> String {
    jumble(rng, &["pid", "\"", "\\", "/", "{", "}", "[", "]", ":", ",", " ", "\n", "\0", "\u{8}", "é", "中", "😀"], 5)
}

fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 3 } else { 5 }) {
        0 => pick(rng, &[json!(null), json!(true), json!(-1.5), json!(7)]),
        1 | 2 => string(rng).into(),
        3 => (0..rng.u8(..3)).map(|_| value(rng, depth - 1)).collect(),
        _ => object(rng, depth - 1),
    }
}

/// Its members are often named `pid`, as decoys.
fn object(rng: &mut Rng, depth: u8) -> Value {
    (0..rng.u8(..4)).map(|_| (if rng.bool() { "pid".to_owned() } else { string(rng) }, value(rng, depth))).collect()
}

fn routed_object(rng: &mut Rng) -> (Cmd, Value) {
    let (mut object, word, number) = (object(rng, 3), string(rng), rng.i64(-(1 << 40)..1 << 40));
    let (cmd, pid) = if rng.bool() { (number.into(), json!(number)) } else { (word.as_str().into(), json!(word)) };
    object["pid"] = pid;
    (cmd, object)
}

/// Compact or indented, and at times escaped as Python and PHP do it.
fn spell(rng: &mut Rng, object: &Value) -> String {
    let text = if rng.bool() { format!("{object}") } else { format!("{object:#}") };
    if rng.bool() {
        return text;
    }
    let escape = |unit| match u8::try_from(unit) {
        Ok(b'/') => "\\/".to_owned(),
        Ok(ascii @ ..0x80) if ascii != b'p' => char::from(ascii).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escape).collect()
}

#[test]
fn objects_are_found_and_routed_among_stray_text_however_they_are_cut() {
    for_seeds(1500, |rng| {
        let (mut stream, mut expected) = (String::new(), Read::default());
        for _ in 0..rng.u8(1..5) {
            if rng.u8(..4) == 0 {
                let strays = [
                    "Hello!",
                    "[INFO] it's \"up",
                    "{name}",
                    "}",
                    "[]",
                    "[1,{\"pid\":2}]",
                    "[null,{\"pid\":2}]",
                    "{}",
                    "{\"pid\":1.5}",
                ];
                stream += pick(rng, &strays);
                expected.skipped = true;
            }
            let (cmd, object) = routed_object(rng);
            let text = spell(rng, &object);
            stream += &(jumble(rng, &[" ", "\r\n", "\0", "\u{feff}"], 2) + &text);
            expected.packets.push(PacketParts::new(cmd, text.into()));
        }
        assert_eq!(read_any_way(rng, &Format::json(), stream.as_bytes()), expected, "{stream}");
    });
}

fn lines() -> Format {
    JsonFormat::new().delimiter("\n").build().unwrap()
}

#[test]
fn a_broken_line_and_a_bracket_in_stray_text_cost_no_other_object() {
    let broken = [
        (lines(), "{\"pid\":1,\"text\":\"cut off\n"),
        (lines(), "{\"pid\":1,\"text\":\"cut off\\\n"),
        (lines(), "{\"pid\":1,\"a\":[1,\n"),
        (lines(), "{\"pid\":1,\"a\":[1,2\r\n"),
        (lines(), "{\"pid\":1,\"say\":\"a\"b\",\"from\":{\"pid\":9}}\n"),
        (lines(), "{\n"),
        (Format::json(), "\u{1b}[32mready "),
        (Format::json(), "[12:00 up "),
    ];
    for_seeds(1500, |rng| {
        let ((format, stray), (cmd, object)) = (pick(rng, &broken), routed_object(rng));
        let stream = format!("{object}\n{stray}{object}\n");
        let packets = vec![PacketParts::new(cmd, object.to_string().into()); 2];
        let expected = Read { skipped: true, ..Read::clean(packets) };
        assert_eq!(read_any_way(rng, &format, stream.as_bytes()), expected, "{stream}");
    });
}

/// The commands in these messages, and what ended the stream.
fn commands(format: &Format, messages: &[&str]) -> (Vec<i64>, Option<ErrorCode>) {
    let read = read(format, messages);
    (read.packets.iter().filter_map(|packet| packet.cmd.number()).collect(), read.fault)
}

#[test]
fn with_no_delimiter_an_object_cut_off_at_any_byte_ends_the_stream() {
    let whole = r#"{"pid":1,"text":"a \"b\"","list":[1,{"x":true}],"n":-2.5}"#;
    let next = json!({ "pid": 2, "who": { "pid": 9 }, "all": [{ "pid": 9 }] });
    // A delimiter that a string could hold marks no boundary.
    for format in [Format::json(), JsonFormat::new().delimiter("|").build().unwrap()] {
        for next in [format!("{next}"), format!("{next:#}")] {
            for end in 1..whole.len() {
                let messages = [r#"{"pid":0}"#, &whole[..end], &next, &next];
                assert_eq!(commands(&format, &messages), (vec![0], Some(ErrorCode::BadMessage)), "{messages:?}");
            }
        }
    }
}

#[test]
fn an_object_nested_in_a_broken_one_is_no_packet_however_it_is_cut() {
    for_seeds(500, |rng| {
        let broken = [
            r#"{"pid":1,"say":"a "b" c","from":{"pid":9}}"#,
            r#"{"pid":1,"say":"a"b","from":{"pid":9}}"#,
            "{\"pid\":1,\"say\":\"a\nb\",\"from\":\n{\"pid\":9}}",
            r#"{"pid":1,"list":[{"pid":9}{"pid":9},{"pid":9}]}"#,
            r#"{'pid':1,'from':{"pid":9}}"#,
            r#"[false,{"pid":9}]"#,
        ];
        let stream = format!(r#"{}{{"pid":3}}"#, pick(rng, &broken));
        let Read { packets, fault, .. } = read(&Format::json(), cut(rng, stream.as_bytes()));
        let cmds: Vec<_> = packets.iter().filter_map(|packet| packet.cmd.number()).collect();
        // The game's parser refuses an object that only has its structure right.
        let is_right = if fault.is_some() { cmds.is_empty() } else { cmds == [3] || cmds == [1, 3] };
        assert!(is_right, "{stream} gave {cmds:?} and {fault:?}");
    });
}

#[test]
fn a_framed_object_is_the_body_with_its_command() {
    for_seeds(1500, |rng| {
        let (cmd, expected) = routed_object(rng);
        let mut body = expected.clone();
        if rng.bool() {
            body.as_object_mut().unwrap().remove("pid");
        }
        let framed = Format::json().frame(&PacketParts::new(&cmd, spell(rng, &body).into())).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&framed).unwrap(), expected);
        assert_eq!(read(&Format::json(), [&framed]), Read::clean(vec![PacketParts::new(cmd, framed)]));
    });
}

fn garbage(rng: &mut Rng) -> String {
    let pieces =
        ["{", "}", "[", "]", "\"", "\\", "\\u", "d83d", ":", ",", " ", "\n", "1", "é", "\"pid\"", "{\"pid\":", "1}"];
    jumble(rng, &pieces, 30)
}

#[test]
fn garbage_reads_the_same_however_it_is_cut() {
    for_seeds(5000, |rng| {
        let format = JsonFormat::new().delimiter(pick(rng, &["", "\n"])).max_packet(pick(rng, &[12, 1000]));
        let (format, garbage) = (format.build().unwrap(), garbage(rng));
        let (whole, in_parts) = (read(&format, [&garbage]), read(&format, cut(rng, garbage.as_bytes())));
        assert_eq!((whole.packets, whole.fault), (in_parts.packets, in_parts.fault), "{garbage}");
    });
}

#[test]
fn garbage_loses_no_later_object_in_silence() {
    for_seeds(5000, |rng| {
        let (garbage, next) = (garbage(rng), r#"{"pid":2}"#);
        let (cmds, fault) = commands(&lines(), &[&garbage, "\n", next]);
        assert_eq!((cmds.last(), fault), (Some(&2), None), "{garbage}");
        let read = read(&Format::json(), [&garbage, next, next]);
        let count = read.packets.iter().filter(|packet| packet.cmd == 2.into()).count();
        assert!(count == 2 || read.fault.is_some(), "{garbage}");
    });
}

#[test]
fn a_large_object_in_single_bytes_takes_linear_work() {
    let object = json!({ "pid": 1, "text": "\\{é".repeat(205_000) });
    assert_survives_single_bytes(&Format::json(), &PacketParts::new(1, object.to_string().into()));
}

#[test]
fn max_packet_bounds_an_object_finished_or_not() {
    let format = JsonFormat::new().max_packet(9).build().unwrap();
    let faults = [r#"{"pid":1}"#, r#"{"pid":12}"#, r#"{"pid":123"#].map(|text| read(&format, [text]).fault);
    assert_eq!(faults, [None, Some(ErrorCode::PacketTooLarge), Some(ErrorCode::PacketTooLarge)]);
}

#[test]
fn a_body_that_is_no_object_or_has_another_command_is_refused() {
    for body in ["[1]", "7", "{", r#"{"pid":2}"#, r#"{"pid":"1"}"#] {
        let refusal = Format::json().frame(&PacketParts::new(1, body.into())).unwrap_err();
        assert_eq!(refusal.code(), ErrorCode::BadArgument, "{body}");
    }
}
