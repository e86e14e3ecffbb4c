//! What `Reader` and `Writer` refuse, and the values that Egret's vectors lack.

use serde_json::Value;
use tickwire_proto::ErrorCode::{BadString, OutOfRange, ReadPastEnd};
use tickwire_proto::{Endian, Reader, Result, Writer};

use crate::vectors::bytes;

#[test]
fn a_read_one_byte_short_fails_and_does_not_move() {
    type Read = fn(&mut Reader<'_>) -> Result<()>;
    let reads: [(usize, Read); 13] = [
        (1, |r| r.read_bool().map(drop)),
        (1, |r| r.read_u8().map(drop)),
        (1, |r| r.read_i8().map(drop)),
        (2, |r| r.read_u16().map(drop)),
        (2, |r| r.read_i16().map(drop)),
        (4, |r| r.read_u32().map(drop)),
        (4, |r| r.read_i32().map(drop)),
        (8, |r| r.read_u64().map(drop)),
        (8, |r| r.read_i64().map(drop)),
        (4, |r| r.read_f32().map(drop)),
        (8, |r| r.read_f64().map(drop)),
        (3, |r| r.read_bytes(3).map(drop)),
        (3, |r| r.read_utf_bytes(3).map(drop)),
    ];
    for (case, (size, read)) in reads.into_iter().enumerate() {
        let bytes = vec![0; size];
        assert_eq!(read(&mut Reader::new(&bytes)), Ok(()), "read {case}");
        let mut reader = Reader::new(&bytes);
        reader.set_position(1).unwrap();
        assert_eq!(read(&mut reader).unwrap_err().code(), ReadPastEnd, "read {case}");
        assert_eq!(reader.position(), 1, "read {case}");
    }
    assert_eq!(Reader::new(&[1]).read_bytes(usize::MAX).unwrap_err().code(), ReadPastEnd);
}

#[test]
fn a_bad_string_fails_and_gives_back_its_count() {
    let cases: [(&[u8], _); 5] = [
        (&[0, 3, b'h', b'i'], ReadPastEnd),
        (&[0, 1, 0xff], BadString),
        (&[0, 2, 0xc0, 0x80], BadString),       // an overlong NUL
        (&[0, 3, 0xed, 0xa0, 0x80], BadString), // a lone surrogate
        (&[0, 2, 0xe7, 0x99, 0xbb], BadString), // a count that ends inside a character
    ];
    for (bytes, code) in cases {
        let mut reader = Reader::new(bytes);
        assert_eq!(reader.read_utf().unwrap_err().code(), code, "{bytes:x?}");
        assert_eq!(reader.position(), 0, "{bytes:x?}");
    }
}

#[test]
fn nul_a_leading_bom_and_the_longest_string_survive() {
    for text in ["\0a\0", "\u{feff}", &"x".repeat(65_535)] {
        let mut writer = Writer::new();
        writer.write_utf(text);
        assert_eq!(Reader::new(&writer.into_bytes().unwrap()).read_utf().unwrap(), text);
    }
}

#[test]
fn a_string_is_limited_by_its_bytes_and_later_writes_do_not_hide_the_failure() {
    let mut writer = Writer::new();
    writer.write_utf(&"é".repeat(32_768)).write_u8(1);
    assert_eq!(writer.into_bytes().unwrap_err().code(), OutOfRange);
}

#[test]
fn longs_keep_all_their_bits_in_both_byte_orders() {
    let cases =
        [(Endian::Big, "fffffffffffffffe8102030405060708"), (Endian::Little, "feffffffffffffff0807060504030281")];
    for (endian, expected) in cases {
        let mut writer = Writer::with_encoding(endian);
        writer.write_i64(-2).write_u64(0x8102_0304_0506_0708);
        let bytes = writer.into_bytes().unwrap();
        assert_eq!(hex::encode(&bytes), expected);
        let mut reader = Reader::with_encoding(&bytes, endian);
        assert_eq!((reader.read_i64(), reader.read_u64()), (Ok(-2), Ok(0x8102_0304_0506_0708)));
    }
}

#[test]
fn a_writer_overwrites_from_its_position_and_grows_past_the_end() {
    let mut writer = Writer::new();
    writer.write_bytes(&[1, 2, 3]).set_position(0).write_u8(9).set_position(2).write_u16(0x0708);
    assert_eq!(writer.into_bytes().unwrap(), [9, 2, 7, 8]);
}

#[test]
fn a_position_past_the_end_is_out_of_range() {
    let mut reader = Reader::new(&[1, 2]);
    assert_eq!(reader.set_position(2), Ok(()));
    assert_eq!(reader.set_position(3).unwrap_err().code(), OutOfRange);
    let mut writer = Writer::new();
    writer.write_u8(1).set_position(2);
    assert_eq!(writer.into_bytes().unwrap_err().code(), OutOfRange);
}

fn varint_vectors(group: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../../../tests/vectors/varints.json")).unwrap();
    all[group].as_array().unwrap().clone()
}

fn read_varint(reader: &mut Reader<'_>, case: &Value) -> Result<String> {
    Ok(match case["type"].as_str().unwrap() {
        "Varint" => reader.read_varint()?.to_string(),
        "Varint64" => reader.read_varint64()?.to_string(),
        "Zigzag" => reader.read_zigzag()?.to_string(),
        "Zigzag64" => reader.read_zigzag64()?.to_string(),
        other => panic!("no reader for {other}"),
    })
}

#[test]
fn varints_are_written_as_the_shared_vectors_say() {
    for case in varint_vectors("values") {
        let (mut writer, digits) = (Writer::new(), case["value"].as_str().unwrap());
        match case["type"].as_str().unwrap() {
            "Varint" => writer.write_varint(digits.parse().unwrap()),
            "Varint64" => writer.write_varint64(digits.parse().unwrap()),
            "Zigzag" => writer.write_zigzag(digits.parse().unwrap()),
            "Zigzag64" => writer.write_zigzag64(digits.parse().unwrap()),
            other => panic!("no writer for {other}"),
        };
        assert_eq!(writer.into_bytes().unwrap(), bytes(&case["hex"]), "{case}");
    }
}

#[test]
fn a_varint_is_read_whole_or_not_at_all() {
    for case in [varint_vectors("values"), varint_vectors("padded")].concat() {
        let body = bytes(&case["hex"]);
        let mut reader = Reader::new(&body);
        assert_eq!(read_varint(&mut reader, &case).unwrap(), case["value"]);
        assert_eq!(reader.bytes_available(), 0, "{case}");
        for length in 0..body.len() {
            let mut reader = Reader::new(&body[..length]);
            assert_eq!((read_varint(&mut reader, &case).unwrap_err().code(), reader.position()), (ReadPastEnd, 0));
        }
    }
    for case in varint_vectors("invalid") {
        let body = bytes(&case["hex"]);
        let mut reader = Reader::new(&body);
        assert_eq!((read_varint(&mut reader, &case).unwrap_err().code(), reader.position()), (OutOfRange, 0), "{case}");
    }
}
