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

#[test]
fn a_value_that_can_never_close_does_not_swallow_the_objects_after_it() {
    let lines = JsonFormat::new().delimiter("\n").build().unwrap();
    let broken = [
        (Format::json(), "{\"pid\":1,\"text\":\"cut off\n"),
        (Format::json(), "{\"pid\":1,\"text\":\"cut off\\\n"),
        (Format::json(), "{\"pid\":1,\"a\":[{\"cut off\0"),
        (Format::json(), "\u{1b}[32mready "),
        (Format::json(), "[12:00 up "),
        (Format::json(), "{\"pid\":1,\"n\":8\n"),
        (Format::json(), "{\"pid\":1,\"a\":[1,2\r\n"),
        (Format::json(), "{\"pid\"\0"),
        (lines.clone(), "{\"pid\":1,\"a\":[1,\n"),
        (lines, "{\n"),
    ];
    for_seeds(1500, |rng| {
        let ((format, stray), (cmd, object)) = (pick(rng, &broken), routed_object(rng));
        let stream = format!("{object}\n{stray}{object}\n");
        let packets = vec![PacketParts::new(cmd, object.to_string().into()); 2];
        let expected = Read { skipped: true, ..Read::clean(packets) };
        assert_eq!(read_any_way(rng, &format, stream.as_bytes()), expected, "{stream}");
    });
}

/// The commands in these messages, and whether anything was reported.
fn commands(messages: &[&str]) -> (Vec<i64>, bool) {
    let read = read(&Format::json(), messages.iter().map(|message| message.as_bytes()));
    (read.packets.iter().filter_map(|packet| packet.cmd.number()).collect(), read.skipped)
}

#[test]
fn an_object_cut_off_at_any_byte_is_reported_and_costs_at_most_the_next_one() {
    let whole = r#"{"pid":1,"text":"a \"b\"","list":[1,{"x":true}],"n":-2.5}"#;
    for is_indented in [false, true] {
        let after = [2, 3, 4].map(|pid| json!({ "pid": pid, "who": { "pid": 9 }, "all": [{ "pid": 9 }] }));
        let after = after.map(|object| if is_indented { format!("{object:#}") } else { format!("{object}") });
        for end in 1..whole.len() {
            let start = &whole[..end];
            let expected = if start.ends_with([':', ',', '[']) { vec![3, 4] } else { vec![2, 3, 4] };
            assert_eq!(commands(&[start, &after[0], &after[1], &after[2]]), (expected, true), "{start}");
        }
    }
}

#[test]
fn an_object_nested_in_a_broken_one_is_no_packet() {
    for broken in [
        r#"{"pid":1,"say":"a "b" c","from":{"pid":9}}"#,
        r#"{"pid":1,"say":"a"b","from":{"pid":9}}"#,
        "{\"pid\":1,\"say\":\"a\nb\",\"from\":{\"pid\":9}}",
        r#"{"pid":1,"list":[{"pid":9}{"pid":9},{"pid":9}]}"#,
        r#"[false,{"pid":9}]"#,
    ] {
        let (cmds, _) = commands(&[broken, r#"{"pid":3}"#]);
        // The game's parser refuses an object that only has its brackets right.
        assert!(cmds == [3] || cmds == [1, 3], "{broken} gave {cmds:?}");
    }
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

/// A `{` that begins a message is where reading goes on after a broken object, so no cut falls before one.
#[test]
fn garbage_reads_the_same_however_else_it_is_cut() {
    for_seeds(5000, |rng| {
        let format = JsonFormat::new().max_packet(pick(rng, &[12, 1000])).build().unwrap();
        let garbage = garbage(rng);
        let parts = garbage.as_bytes().chunk_by(|_, next| *next == b'{');
        let (whole, in_parts) = (read(&format, [&garbage]), read(&format, parts));
        assert_eq!((whole.packets, whole.fault), (in_parts.packets, in_parts.fault), "{garbage}");
    });
}

#[test]
fn garbage_swallows_at_most_the_next_message_however_it_is_cut() {
    for_seeds(5000, |rng| {
        let garbage = garbage(rng);
        let mut messages = cut(rng, garbage.as_bytes()).into_iter().map(|part| part.to_vec()).collect::<Vec<_>>();
        messages.extend([br#"{"pid":2}"#.to_vec(), br#"{"pid":3}"#.to_vec()]);
        let read = read(&Format::json(), messages);
        assert_eq!((read.packets.last().map(|packet| &packet.cmd), read.fault), (Some(&3.into()), None), "{garbage}");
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
