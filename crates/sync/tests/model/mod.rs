//! Random schemas and states, a host that writes their tapes, and a page that reads them, all as plain as can be.

use fastrand::Rng;
use tickwire_sync::{Kind, Schema, Tape};

/// A value as a tape has it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Plain {
    Number(f64),
    Bytes(Vec<u8>),
    List(Vec<Plain>),
}

pub(crate) type Entries = Vec<(Plain, Plain)>;

pub(crate) const KEY: Kind = Kind::Int(0, u32::MAX as i64);

pub(crate) fn random_schema(rng: &mut Rng) -> Schema {
    let key = |rng: &mut Rng| [KEY, Kind::Bytes, Kind::NO_KEY][rng.usize(..3)].clone();
    Schema((0..rng.usize(1..5)).map(|_| (key(rng), random_kind(rng, 3))).collect())
}

fn random_kind(rng: &mut Rng, depth: u32) -> Kind {
    let inner = |rng: &mut Rng| Box::new(random_kind(rng, depth - 1));
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => Kind::Int(0, rng.i64(0..300)),
        1 => Kind::Int(-(1 << 53), 1 << 53),
        2 => Kind::Angle(rng.u32(1..=32)),
        3 => Kind::F32,
        4 => Kind::F64,
        5 => Kind::Bytes,
        6..=8 => Kind::Record((0..rng.usize(1..5)).map(|_| *inner(rng)).collect()),
        9 | 10 => Kind::Array(inner(rng), [1, 8][rng.usize(..2)]),
        _ => Kind::Map(Box::new(KEY), inner(rng)),
    }
}

pub(crate) fn random_value(rng: &mut Rng, kind: &Kind) -> Plain {
    let integer = |rng: &mut Rng, min: i64, max: i64| {
        Plain::Number([min, max, rng.i64(min..=max), rng.i64(-3..4).clamp(min, max)][rng.usize(..4)] as f64)
    };
    match kind {
        Kind::Int(min, max) => integer(rng, *min, *max),
        Kind::Angle(bits) => integer(rng, -(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        Kind::F32 => Plain::Number([0.0, f32::INFINITY, f32::MIN, rng.f32() - 0.5][rng.usize(..4)].into()),
        Kind::F64 => Plain::Number([0.0, f64::NEG_INFINITY, 5e-324, rng.f64() - 0.5][rng.usize(..4)]),
        Kind::Bytes => Plain::Bytes((0..rng.usize(..4)).map(|_| rng.u8(..)).collect()),
        Kind::Record(fields) => Plain::List(fields.iter().map(|field| random_value(rng, field)).collect()),
        Kind::Array(element, max) => Plain::List((0..rng.usize(..=*max)).map(|_| random_value(rng, element)).collect()),
        Kind::Map(_, value) => {
            let keys: Vec<_> = (0..6).filter(|_| rng.bool()).collect();
            Plain::List(keys.iter().flat_map(|&key| [Plain::Number(key.into()), random_value(rng, value)]).collect())
        }
    }
}

/// Mostly a small edit somewhere inside.
pub(crate) fn edit(rng: &mut Rng, kind: &Kind, value: &mut Plain) {
    let list = match value {
        Plain::List(list) if !list.is_empty() && rng.u8(..8) > 0 => list,
        _ => return *value = random_value(rng, kind),
    };
    let index = rng.usize(..list.len());
    match (kind, rng.u8(..5)) {
        (Kind::Record(fields), _) => edit(rng, &fields[index], &mut list[index]),
        (Kind::Array(..), 0) => drop(list.remove(index)),
        (Kind::Array(element, _), 1) => {
            list.remove(0);
            list.push(random_value(rng, element));
        }
        (Kind::Array(element, max), 2) if list.len() < *max => list.insert(index, random_value(rng, element)),
        (Kind::Array(element, _), _) => edit(rng, element, &mut list[index]),
        (Kind::Map(..), 0) => drop(list.drain(index & !1..=index | 1)),
        (Kind::Map(..), 1) => list.rotate_left(index & !1),
        (Kind::Map(_, value), _) => edit(rng, value, &mut list[index | 1]),
        _ => unreachable!(),
    }
}

pub(crate) fn edit_table(rng: &mut Rng, (key_kind, kind): &(Kind, Kind), entries: &mut Entries) {
    let index = rng.usize(..entries.len().max(1));
    match rng.u8(..8) {
        0 if !entries.is_empty() => drop(entries.remove(index)),
        1 => entries.rotate_left(index),
        2..=5 if !entries.is_empty() => edit(rng, kind, &mut entries[index].1),
        _ => {
            let key = random_value(rng, key_kind);
            if entries.iter().all(|(other, _)| *other != key) {
                entries.push((key, random_value(rng, kind)));
            }
        }
    }
}

fn write(tape: &mut Tape, value: &Plain) {
    match value {
        Plain::Number(number) => tape.numbers.push(*number),
        Plain::Bytes(bytes) => {
            tape.numbers.push(bytes.len() as f64);
            tape.bytes.extend(bytes);
        }
        Plain::List(list) => {
            tape.numbers.push(list.len() as f64);
            list.iter().for_each(|child| write(tape, child));
        }
    }
}

/// The tape from `old` to `new`. With `has_positions`, each value is a record that starts with its x and y.
pub(crate) fn changes(time: f64, old: &[Entries], new: &[Entries], has_positions: bool) -> Tape {
    let mut tape = Tape { numbers: vec![time, 50.0], bytes: Vec::new() };
    for (old, new) in old.iter().zip(new) {
        let (mut removed, mut changed, mut kept) = (Vec::new(), Vec::new(), 0);
        for (index, (key, value)) in old.iter().enumerate() {
            match new.get(kept).filter(|(next, _)| next == key) {
                Some((_, next)) => changed.extend((next != value).then_some(kept)),
                None => {
                    removed.push(index as f64);
                    continue;
                }
            }
            kept += 1;
        }
        tape.numbers.push(removed.len() as f64);
        tape.numbers.extend(removed);
        for (indexes, is_new) in [(changed, false), ((kept..new.len()).collect(), true)] {
            tape.numbers.push(indexes.len() as f64);
            for index in indexes {
                tape.numbers.push(index as f64);
                if is_new {
                    write(&mut tape, &new[index].0);
                }
                write(&mut tape, &new[index].1);
                if let (true, Plain::List(fields)) = (has_positions, &new[index].1) {
                    fields[..2].iter().for_each(|field| write(&mut tape, field));
                }
            }
        }
        tape.numbers.push(0.0);
    }
    tape
}

/// Makes a replica's changes to `tables`.
pub(crate) fn apply(schema: &Schema, tables: &mut [Entries], tape: &Tape) {
    let reader = &mut (tape.numbers.iter(), tape.bytes.iter());
    for ((key_kind, kind), entries) in schema.0.iter().zip(tables) {
        for gone in 0..count(reader) {
            entries.remove(count(reader) - gone);
        }
        for _ in 0..count(reader) {
            let (_, value) = &mut entries[count(reader)];
            *value = read(reader, kind, Some(value));
        }
        for _ in 0..count(reader) {
            entries.insert(count(reader), (read(reader, key_kind, None), read(reader, kind, None)));
        }
        for _ in 0..count(reader) {
            assert!(count(reader) < entries.len());
        }
    }
    assert_eq!((reader.0.len(), reader.1.len()), (0, 0));
}

type Reader<'a> = (std::slice::Iter<'a, f64>, std::slice::Iter<'a, u8>);

fn count(reader: &mut Reader) -> usize {
    *reader.0.next().unwrap() as usize
}

fn read(reader: &mut Reader, kind: &Kind, old: Option<&Plain>) -> Plain {
    let head = *reader.0.next().unwrap();
    let child = |index: usize| match kind {
        Kind::Record(fields) => &fields[index],
        Kind::Map(key, _) if index.is_multiple_of(2) => key,
        Kind::Array(inner, _) | Kind::Map(_, inner) => inner,
        _ => unreachable!(),
    };
    let olds = if let Some(Plain::List(olds)) = old { &olds[..] } else { &[] };
    match kind {
        Kind::Int(..) | Kind::Angle(_) | Kind::F32 | Kind::F64 => Plain::Number(head),
        _ if head == -1.0 => old.unwrap().clone(),
        Kind::Bytes => Plain::Bytes(reader.1.by_ref().take(head as usize).copied().collect()),
        _ => Plain::List((0..head as usize).map(|index| read(reader, child(index), olds.get(index))).collect()),
    }
}
