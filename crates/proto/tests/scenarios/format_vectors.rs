//! Formats and strings against the bytes that the JavaScript tests also use.

use serde_json::Value;
use tickwire_proto::{
    BinaryFormat, Encoding, Endian, Format, HeaderFields, Int, LengthCounts, PacketParts, Reader, Strings, Writer,
};

use crate::streams::{Read, read};
use crate::vectors::bytes;

const FORMATS: &str = include_str!("../../../../tests/vectors/formats.json");
const STRINGS: &str = include_str!("../../../../tests/vectors/strings.json");

fn cases(file: &str, list: &str) -> Vec<Value> {
    let cases = serde_json::from_str::<Value>(file).unwrap()[list].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

fn named<T: Copy>(name: &Value, choices: &[(&str, T)]) -> T {
    choices.iter().find(|(choice, _)| name == choice).unwrap_or_else(|| panic!("what is {name}?")).1
}

fn endian(case: &Value) -> Endian {
    if case["endian"] == "little" { Endian::Little } else { Endian::Big }
}

fn encoding(case: &Value) -> Encoding {
    use Strings::{DotNet, Java, U16, U32};
    let strings = named(&case["strings"], &[("u16", U16), ("u32", U32), ("dotnet", DotNet), ("java", Java)]);
    Encoding::new(endian(case), strings)
}

fn format(option: &Value) -> Format {
    use Int::{I8, I16, I32, U8, U16, U24, U32};
    use LengthCounts::{Body, Packet, Rest};
    let Some(fields) = option["header"].as_array() else {
        return named(option, &[("short", Format::short as fn() -> _), ("int32le", Format::int32le)])();
    };
    let ints = [("u8", U8), ("u16", U16), ("u24", U24), ("u32", U32), ("i8", I8), ("i16", I16), ("i32", I32)];
    let add = |header: HeaderFields, field: &Value| header.field(field[0].as_str().unwrap(), named(&field[1], &ints));
    let mut format = BinaryFormat::new(fields.iter().fold(HeaderFields::new(), add)).endian(endian(option));
    if let Some(counts) = option.get("lengthCounts") {
        format = format.length_counts(named(counts, &[("packet", Packet), ("rest", Rest), ("body", Body)]));
    }
    format.build().unwrap()
}

#[test]
fn each_servers_packets_are_framed_and_read() {
    for case in cases(FORMATS, "formats") {
        let format = format(&case["format"]);
        for vector in case["packets"].as_array().unwrap() {
            let mut packet = PacketParts::new(vector["cmd"].as_i64().unwrap(), bytes(&vector["body"]));
            for (name, value) in vector["header"].as_object().unwrap() {
                packet.set_field(name, value.as_i64().unwrap());
            }
            assert_eq!(format.frame(&packet), Ok(bytes(&vector["wire"])), "{vector}");
            let mut read = read(&format, [bytes(&vector["wire"])]);
            read.packets.iter_mut().chain([&mut packet]).for_each(|packet| packet.header.sort());
            assert_eq!(read, Read::clean(vec![packet]), "{vector}");
        }
    }
}

fn assert_encodes(case: &Value, text: &str, wire: &[u8]) {
    let mut writer = Writer::with_encoding(encoding(case));
    writer.write_utf(text);
    assert!(writer.into_bytes().unwrap() == wire, "{case}");
    let mut reader = Reader::with_encoding(wire, encoding(case));
    assert!(reader.read_utf().unwrap() == text && reader.bytes_available() == 0, "{case}");
}

#[test]
fn strings_are_written_and_read() {
    for case in cases(STRINGS, "values") {
        assert_encodes(&case, case["text"].as_str().unwrap(), &bytes(&case["hex"]));
    }
}

#[test]
fn counts_are_right_at_their_boundaries() {
    for case in cases(STRINGS, "counts") {
        let text = "a".repeat(case["length"].as_u64().unwrap() as usize);
        assert_encodes(&case, &text, &[&bytes(&case["count"]), text.as_bytes()].concat());
    }
}

#[test]
fn an_invalid_string_is_refused_with_its_code() {
    for case in cases(STRINGS, "invalid") {
        let refusal = Reader::with_encoding(&bytes(&case["hex"]), encoding(&case)).read_utf().unwrap_err();
        assert_eq!(refusal.code().as_str(), case["code"], "{case}");
    }
}
