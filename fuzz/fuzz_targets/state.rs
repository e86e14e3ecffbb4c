//! Updates of a shared state, with the check byte made right so that the decoder sees them.
#![no_main]

use libfuzzer_sys::fuzz_target;
use tickwire_sync::{Kind, Replica, Schema};

fuzz_target!(|updates: Vec<&[u8]>| {
    let numbers =
        Kind::Record(vec![Kind::Int(0, 2), Kind::Int(-(1 << 53), 1 << 53), Kind::Angle(8), Kind::F32, Kind::F64]);
    let nested = Kind::Map(Box::new(Kind::Bytes), Box::new(Kind::Array(Box::new(numbers.clone()), 9)));
    let list = Kind::Array(Box::new(Kind::Bytes), u32::MAX as usize);
    let mut replica =
        Replica::new(Schema(vec![(Kind::Int(0, 999), numbers), (Kind::Bytes, nested), (Kind::NO_KEY, list)]));

    let mut check = 0_u8;
    for bytes in updates {
        check = bytes.iter().fold(check, |sum, &byte| sum.wrapping_mul(29).wrapping_add(byte).wrapping_add(1));
        let update = [bytes, &[check]].concat();
        match replica.apply(&update) {
            Ok(applied) => assert!(applied.sizes.iter().sum::<u32>() as usize <= bytes.len()),
            Err(_) => return assert!(replica.apply(&update).is_err()),
        }
    }
});
