//! The cursors against the bytes that Egret's `ByteArray` writes.

use serde_json::Value;
use tickwire_proto::{Endian, Reader, Result, Writer};

use crate::harness::{Game, Harness, Socket};

fn vectors() -> Value {
    serde_json::from_str(include_str!("../../../../tests/vectors/byte-array.json")).unwrap()
}

pub(crate) fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

fn integer<T: TryFrom<i64>>(value: &Value) -> T {
    value.as_i64().and_then(|number| number.try_into().ok()).expect("the value fits its type")
}

fn write(writer: &mut Writer, kind: &Value, value: &Value) {
    match kind.as_str().unwrap() {
        "Boolean" => writer.write_bool(value.as_bool().unwrap()),
        "Byte" => writer.write_i8(integer(value)),
        "Short" => writer.write_i16(integer(value)),
        "UnsignedShort" => writer.write_u16(integer(value)),
        "Int" => writer.write_i32(integer(value)),
        "UnsignedInt" => writer.write_u32(integer(value)),
        "Float" => writer.write_f32(value.as_f64().unwrap() as f32),
        "Double" => writer.write_f64(value.as_f64().unwrap()),
        "UTF" => writer.write_utf(value.as_str().unwrap()),
        "UTFBytes" => writer.write_utf_bytes(value.as_str().unwrap()),
        other => panic!("no writer for {other}"),
    };
}

fn read(reader: &mut Reader<'_>, kind: &Value) -> Result<Value> {
    Ok(match kind.as_str().unwrap() {
        "Boolean" => reader.read_bool()?.into(),
        "Byte" => reader.read_i8()?.into(),
        "Short" => reader.read_i16()?.into(),
        "UnsignedShort" => reader.read_u16()?.into(),
        "Int" => reader.read_i32()?.into(),
        "UnsignedInt" => reader.read_u32()?.into(),
        "Float" => reader.read_f32()?.into(),
        "Double" => reader.read_f64()?.into(),
        "UTF" => reader.read_utf()?.into(),
        "UTFBytes" => reader.read_utf_bytes(reader.bytes_available())?.into(),
        other => panic!("no reader for {other}"),
    })
}

#[test]
fn every_value_is_written_and_read_in_both_byte_orders() {
    let vectors = vectors();
    let cases = vectors["values"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        for (endian, key) in [(Endian::Big, "big"), (Endian::Little, "little")] {
            let expected = bytes(&case[key]);
            let mut writer = Writer::with_encoding(endian);
            write(&mut writer, &case["type"], &case["value"]);
            assert_eq!(writer.into_bytes().unwrap(), expected, "{key}: {case}");

            let mut reader = Reader::with_encoding(&expected, endian);
            assert_eq!(read(&mut reader, &case["type"]).unwrap(), case["value"], "{key}: {case}");
            assert_eq!(reader.bytes_available(), 0, "{key}: {case}");
        }
    }
}

#[test]
fn the_login_packet_is_sent_and_received_byte_for_byte() {
    let login = &vectors()["login"];
    let (cmd, fields, packet) = (integer(&login["cmd"]), login["fields"].as_array().unwrap(), bytes(&login["packet"]));
    let mut client = Harness::new().handling(&[cmd]).opened();

    let mut writer = Writer::new();
    fields.iter().for_each(|field| write(&mut writer, &field[0], &field[1]));
    assert_eq!(client.send(cmd, &writer.into_bytes().unwrap()), Ok(true));
    assert_eq!(client.socket(), [Socket::Sent(packet.clone())]);

    client.receive(&packet);
    let [Game::Called(_, body)] = &client.game()[..] else { panic!("one call was expected") };
    let mut reader = Reader::new(body);
    fields.iter().for_each(|field| assert_eq!(read(&mut reader, &field[0]).unwrap(), field[1]));
    assert_eq!(reader.bytes_available(), 0);
}
