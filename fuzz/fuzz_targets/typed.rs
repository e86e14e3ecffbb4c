//! A typed message with every form of field. What is read must be written, and read back the same.
#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::fuzz_target;
use serde::{Deserialize, Serialize};
use tickwire_proto::{Reader, Writer, count_u8, count_u32, count_varint, varint};

#[derive(Debug, Deserialize, PartialEq, Serialize)]
enum Suit {
    Hearts,
    Spades,
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Everything {
    numbers: (bool, i8, u16, i64),
    #[serde(with = "varint")]
    unsigned: u64,
    #[serde(with = "varint")]
    signed: i32,
    name: String,
    suit: Suit,
    #[serde(with = "count_u8")]
    few: Vec<Option<u8>>,
    #[serde(with = "count_u32")]
    many: Vec<String>,
    #[serde(with = "count_varint")]
    scores: BTreeMap<u32, Vec<i16>>,
    /// Recursive, so that the input chooses the depth.
    next: Option<Box<Everything>>,
}

/// The same at one byte a level.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Chain(Option<Box<Chain>>);

fn check<T: for<'a> Deserialize<'a> + Serialize + PartialEq + std::fmt::Debug>(body: &[u8]) {
    let mut reader = Reader::new(body);
    let Ok(value) = reader.read::<T>() else { return assert_eq!(reader.read_rest(), body) };
    let mut writer = Writer::new();
    writer.write(&value);
    assert_eq!(Reader::new(&writer.into_bytes().unwrap()).read::<T>().unwrap(), value);
}

fuzz_target!(|body: &[u8]| {
    check::<Everything>(body);
    check::<Chain>(body);
});
