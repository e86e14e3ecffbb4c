//! Typed messages through serde: the vectors that TypeScript checks too, and each way to be refused.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickwire_proto::{Endian, Error, ErrorCode, Format, Reader, Result, Writer, count_u8, count_u32};

macro_rules! messages {
    ($($item:item)+) => {$(#[derive(Debug, Default, PartialEq, Serialize, Deserialize)] $item)+};
}

messages! {
    struct Scalars { u8: u8, u16: u16, u32: u32, i8: i8, i16: i16, i32: i32, f32: f32, f64: f64, bool: bool, string: String }
    struct Longs { unsigned: u64, signed: i64 }
    struct Point { x: f32, y: f32 }
    struct Player { id: i32, pos: Point, path: Vec<Point>, nick: Option<String> }
    struct Counts {
        #[serde(with = "count_u8")] grid: Vec<Vec<u16>>,
        #[serde(with = "count_u32")] wide: Option<Vec<i16>>,
        blob: Vec<u8>,
        #[serde(with = "count_u8")] tiny: Vec<u8>,
    }
    enum Phase { #[default] Lobby, Playing, Over }
    struct Table { phase: Phase, seats: BTreeMap<u32, Point>, #[serde(with = "count_u8")] bids: BTreeMap<String, Option<u8>> }
    struct Extra { title: Option<u8> }
    struct Grown { id: u8, marks: Vec<Option<u8>>, level: Option<u8>, extra: Extra }
    struct Empty {}
    struct Holder<T> { field: T }
    struct Chain { next: Option<Box<Chain>> }
}

fn encode<T: Serialize>(value: &T, endian: Endian) -> Result<Vec<u8>> {
    let mut writer = Writer::with_encoding(endian);
    writer.write(value);
    writer.into_bytes()
}

fn write_error<T: Serialize>(value: T) -> Error {
    encode(&value, Endian::Big).unwrap_err()
}

fn read_error<T: DeserializeOwned + Debug>(bytes: &[u8]) -> Error {
    Reader::new(bytes).read::<T>().unwrap_err()
}

#[track_caller]
fn assert_error(error: Error, code: ErrorCode, start: &str) {
    assert_eq!(error.code(), code, "{error}");
    assert!(error.message().starts_with(start), "{error}");
}

fn vectors(group: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../../tests/vectors/messages.json")).unwrap();
    all[group].as_array().unwrap().clone()
}

fn bytes_of(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap().replace(' ', "")).unwrap()
}

fn check<T: Serialize + DeserializeOwned + PartialEq + Debug>(vector: &Value, value: T) {
    for (key, endian) in [("big", Endian::Big), ("little", Endian::Little)] {
        let bytes = bytes_of(&vector[key]);
        assert_eq!(encode(&value, endian).unwrap(), bytes, "{vector}");
        assert_eq!(Reader::with_encoding(&bytes, endian).read::<T>().unwrap(), value);
        for length in 0..bytes.len() {
            let mut reader = Reader::with_encoding(&bytes[..length], endian);
            if vector["mayEnd"].as_array().is_some_and(|lengths| lengths.contains(&length.into())) {
                let again = encode(&reader.read::<T>().unwrap(), endian).unwrap();
                let (sent, left_out) = again.split_at(length);
                assert_eq!(sent, &bytes[..length]);
                assert!(left_out.iter().all(|&presence| presence == 0), "{vector}");
                continue;
            }
            assert_eq!(reader.read::<T>().unwrap_err().code(), ErrorCode::ReadPastEnd);
            assert_eq!(reader.position(), 0);
        }
    }
}

#[test]
fn values_match_the_shared_vectors() {
    for vector in vectors("values") {
        let value = &vector["value"];
        let digits = |key: &str| value[key].as_str().unwrap();
        match vector["message"].as_str().unwrap() {
            "Scalars" => check(&vector, Scalars::deserialize(value).unwrap()),
            "Player" => check(&vector, Player::deserialize(value).unwrap()),
            "Counts" => check(&vector, Counts::deserialize(value).unwrap()),
            "Table" => check(&vector, Table::deserialize(value).unwrap()),
            "Grown" => check(&vector, Grown::deserialize(value).unwrap()),
            "Empty" => check(&vector, Empty {}),
            "Longs" => check(
                &vector,
                Longs { unsigned: digits("unsigned").parse().unwrap(), signed: digits("signed").parse().unwrap() },
            ),
            other => panic!("no type for {other}"),
        }
    }
}

#[test]
fn bad_bodies_match_the_shared_vectors() {
    for vector in vectors("badBodies") {
        let error = match vector["message"].as_str().unwrap() {
            "Player" => read_error::<Player>(&bytes_of(&vector["big"])),
            "Table" => read_error::<Table>(&bytes_of(&vector["big"])),
            "Grown" => read_error::<Grown>(&bytes_of(&vector["big"])),
            "Counts" => read_error::<Counts>(&bytes_of(&vector["big"])),
            other => panic!("no type for {other}"),
        };
        assert_eq!(error.code().as_str(), vector["code"]);
        assert!(error.message().starts_with(vector["start"].as_str().unwrap()), "{error}");
    }
}

#[test]
fn trailing_bytes_stay_in_the_reader() {
    let mut reader = Reader::new(&[1, 2]);
    assert_eq!(reader.read(), Ok(Holder { field: 1u8 }));
    assert_eq!(reader.read_rest(), [2]);
}

#[test]
fn maps_tuples_and_borrowed_bytes_have_their_documented_forms() {
    let value = (BTreeMap::from([(1u8, true)]), [7u8, 8], ());
    assert_eq!(encode(&value, Endian::Big).unwrap(), [0, 1, 1, 1, 7, 8]);
    assert_eq!(Reader::new(&[0, 1, 1, 1, 7, 8]).read(), Ok(value));
    assert_eq!(Reader::new(&[0, 2, 7, 8]).read::<&[u8]>().unwrap(), [7, 8]);
}

#[test]
fn a_value_that_does_not_fit_names_its_field() {
    let player = Player { nick: Some("a".repeat(65536)), ..Player::default() };
    assert_error(write_error(player), ErrorCode::OutOfRange, "Player.nick: ");
    let counts = Counts { tiny: vec![0; 256], ..Counts::default() };
    assert_error(write_error(counts), ErrorCode::OutOfRange, "Counts.tiny: a count of 256");
}

#[test]
fn the_first_error_sticks() {
    let mut writer = Writer::new();
    writer.write(&Holder { field: 'a' }).write(&1u8).write(&1u128).write_u8(1);
    assert_error(writer.into_bytes().unwrap_err(), ErrorCode::BadArgument, "Holder.field: the wire form has no char");
}

#[test]
fn recursion_is_bounded() {
    let chain = |links| (1..links).fold(Chain::default(), |next, _| Chain { next: Some(Box::new(next)) });
    let deepest = encode(&chain(64), Endian::Big).unwrap();
    assert_eq!(Reader::new(&deepest).read(), Ok(chain(64)));
    assert_error(write_error(chain(65)), ErrorCode::OutOfRange, "Chain.next.next");
    assert_error(read_error::<Chain>(&vec![1; 1 << 20]), ErrorCode::OutOfRange, "Chain.next.next");
}

#[test]
fn what_the_wire_form_lacks_is_refused() {
    fn refused<T: Serialize + DeserializeOwned + Debug>(field: T) {
        assert_error(write_error(Holder { field }), ErrorCode::BadArgument, "Holder.field");
        assert_error(read_error::<Holder<T>>(&[0, 1, 0, 0]), ErrorCode::BadArgument, "Holder.field");
    }
    messages! {
        enum Shape { Circle(u8), #[default] Dot }
        struct Flat { #[serde(flatten)] point: Point }
        struct CountedString(#[serde(with = "count_u8")] String);
        struct Skipping { #[serde(skip_serializing_if = "Option::is_none")] nick: Option<u8> }
    }
    refused('a');
    refused(1i128);
    refused(Shape::Circle(1));
    refused(Flat::default());
    refused(CountedString::default());
    refused(vec![()]);
    assert_error(write_error(Skipping::default()), ErrorCode::BadArgument, "Skipping.nick: ");
    assert_error(read_error::<Value>(&[0]), ErrorCode::BadArgument, "value: ");
}

#[test]
fn an_enum_may_catch_the_variants_of_a_newer_peer() {
    messages! {
        enum Mode { Casual, #[default] #[serde(other)] Unknown }
    }
    assert_eq!(Reader::new(&[0, 9]).read(), Ok((Mode::Casual, Mode::Unknown)));
}

#[test]
fn a_value_that_its_type_rejects_is_a_bad_message() {
    assert_error(read_error::<Holder<std::num::NonZeroU8>>(&[0]), ErrorCode::BadMessage, "Holder.field: ");
}

#[test]
fn random_bytes_fail_or_survive_a_round_trip() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut decoded = 0;
    for _ in 0..20_000 {
        let bytes: Vec<u8> = (0..random.usize(..40)).map(|_| [0, 0, 0, 0, 1, 2, 255][random.usize(..7)]).collect();
        if let Ok(value) = Reader::new(&bytes).read::<Counts>() {
            assert_eq!(Reader::new(&encode(&value, Endian::Big).unwrap()).read(), Ok(value));
            decoded += 1;
        }
    }
    assert!(decoded > 100, "only {decoded} inputs were valid");
}

#[test]
fn binary_fields_are_refused_in_a_json_or_text_body() {
    for format in [Format::json(), Format::text()] {
        let read = Reader::with_encoding(br#"{"pid":1,"hp":5}"#, format.encoding()).read::<u8>();
        assert_eq!(read.unwrap_err().code(), ErrorCode::BadArgument);
        let mut writer = format.writer();
        writer.write(&5_u8);
        assert_eq!(writer.into_bytes().unwrap_err().code(), ErrorCode::BadArgument);
    }
}
