//! What the tests of the formats share: seeded cases, and streams cut at random.

use fastrand::Rng;
use tickwire_proto::internal::{Deframer, Message};
use tickwire_proto::{ErrorCode, Format, PacketParts};

/// Runs a property for many seeds. A failing test's output ends with the seed that broke it.
pub(crate) fn for_seeds(count: u64, mut property: impl FnMut(&mut Rng)) {
    for seed in 0..count {
        println!("seed {seed}");
        property(&mut Rng::with_seed(seed));
    }
}

pub(crate) fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Up to `most` of `pieces`, one after another.
pub(crate) fn jumble(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// `stream` in pieces, some of them empty.
pub(crate) fn cut<'a>(rng: &mut Rng, mut stream: &'a [u8]) -> Vec<&'a [u8]> {
    let largest = pick(rng, &[1, 3, 20, 500]);
    let mut pieces = Vec::new();
    while !stream.is_empty() {
        pieces.push(stream.split_off(..rng.usize(..=largest).min(stream.len())).unwrap());
    }
    pieces
}

/// All that a deframer made of a stream.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Read {
    pub(crate) packets: Vec<PacketParts>,
    pub(crate) skipped: bool,
    pub(crate) fault: Option<ErrorCode>,
    pub(crate) unfinished: bool,
}

impl Read {
    pub(crate) fn clean(packets: Vec<PacketParts>) -> Self {
        Self { packets, ..Self::default() }
    }
}

pub(crate) fn read(format: &Format, messages: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Read {
    let (mut deframer, mut read) = (Deframer::new(format.for_session()), Read::default());
    for message in messages {
        let deframed = deframer.push(Message::Binary(message.as_ref().to_vec()));
        read.packets.extend(deframed.batch.into_packets().map(|packet| packet.to_parts()));
        read.skipped |= deframed.skipped.is_some();
        if let Some(fault) = deframed.fault {
            return Read { fault: Some(fault.code()), ..read };
        }
    }
    Read { unfinished: deframer.is_mid_packet(), ..read }
}

/// Reads `stream` whole, and checks that cutting it changes nothing.
pub(crate) fn read_any_way(rng: &mut Rng, format: &Format, stream: &[u8]) -> Read {
    let whole = read(format, [stream]);
    assert_eq!(read(format, cut(rng, stream)), whole, "{} in {format:?}", stream.escape_ascii());
    whole
}

/// Work that grew with the square of the size would take hours here.
pub(crate) fn assert_survives_single_bytes(format: &Format, packet: &PacketParts) {
    assert!(packet.body.len() > 1_000_000);
    let read = read(format, format.frame(packet).unwrap().chunks(1));
    assert!(read == Read::clean(vec![packet.clone()]));
}
