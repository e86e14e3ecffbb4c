//! Properties of the deframer. A failure names its seed.

use std::iter::repeat_with;

use fastrand::Rng;
use tickwire_proto::internal::{Deframer, Message};
use tickwire_proto::{ErrorCode, Format};

use crate::wire::packet;

type Packets = Vec<(u16, Vec<u8>)>;

#[derive(Debug, PartialEq)]
enum End {
    BetweenPackets,
    MidPacket,
    Fault(ErrorCode),
}

fn deframe<'a>(messages: impl IntoIterator<Item = &'a [u8]>) -> (Packets, End) {
    let mut deframer = Deframer::new(Format::short());
    let mut packets = Packets::new();
    for message in messages {
        let deframed = deframer.push(Message::Binary(message.to_vec()));
        assert_eq!(deframed.skipped, None);
        for packet in deframed.batch.into_packets() {
            packets.push((packet.cmd().number().unwrap().try_into().unwrap(), packet.body().to_vec()));
        }
        if let Some(fault) = deframed.fault {
            return (packets, End::Fault(fault.code()));
        }
    }
    (packets, if deframer.is_mid_packet() { End::MidPacket } else { End::BetweenPackets })
}

/// The format's rules, applied to a whole stream at once.
fn model(mut stream: &[u8]) -> (Packets, End) {
    let mut packets = Packets::new();
    while let [a, b, c, d, ..] = *stream {
        let length = usize::from(u16::from_be_bytes([a, b]));
        if length < 4 {
            return (packets, End::Fault(ErrorCode::BadLength));
        }
        let Some((whole, rest)) = stream.split_at_checked(length) else { break };
        packets.push((u16::from_be_bytes([c, d]), whole[4..].to_vec()));
        stream = rest;
    }
    (packets, if stream.is_empty() { End::BetweenPackets } else { End::MidPacket })
}

fn stream_of(packets: &Packets) -> Vec<u8> {
    packets.iter().flat_map(|(cmd, body)| packet(*cmd, body)).collect()
}

/// Random pieces, some of them empty.
fn cut<'a>(rng: &mut Rng, mut stream: &'a [u8]) -> Vec<&'a [u8]> {
    let longest = 1 << rng.usize(..12);
    let mut pieces = Vec::new();
    while !stream.is_empty() {
        let (piece, rest) = stream.split_at(rng.usize(..=longest).min(stream.len()));
        pieces.push(piece);
        stream = rest;
    }
    pieces
}

fn random_packet(rng: &mut Rng) -> (u16, Vec<u8>) {
    let longest = 1 << rng.usize(..10);
    let mut body = vec![0; rng.usize(..longest)];
    rng.fill(&mut body);
    (rng.u16(..), body)
}

#[test]
fn any_cutting_gives_the_same_packets() {
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(..30);
        let packets = repeat_with(|| random_packet(&mut rng)).take(count).collect();
        let stream = stream_of(&packets);
        assert_eq!(deframe(cut(&mut rng, &stream)), (packets, End::BetweenPackets), "seed {seed}");
    }
}

#[test]
fn random_bytes_are_read_as_the_rules_say() {
    let mut ends = Vec::new();
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        // Mostly small bytes, or nearly every stream would be the start of one huge packet.
        let byte = |rng: &mut Rng| [0, 0, rng.u8(..12), rng.u8(..)][rng.usize(..4)];
        let stream: Vec<u8> = (0..rng.usize(..80)).map(|_| byte(&mut rng)).collect();
        let found = deframe(cut(&mut rng, &stream));
        assert_eq!(found, model(&stream), "seed {seed}");
        ends.push(found.1);
    }
    for end in [End::BetweenPackets, End::MidPacket, End::Fault(ErrorCode::BadLength)] {
        assert!(ends.contains(&end), "no stream came to {end:?}");
    }
}

#[test]
fn the_smallest_and_largest_packets_and_commands_pass() {
    let packets = vec![(0, vec![]), (65_535, vec![0xff; 65_531]), (32_768, vec![1; 32_764]), (65_535, vec![])];
    let stream = stream_of(&packets);
    for size in [1, 3, 4, 65_535, stream.len()] {
        assert!(deframe(stream.chunks(size)) == (packets.clone(), End::BetweenPackets), "pieces of {size}");
    }
}

#[test]
fn a_length_under_four_is_a_fault_after_the_good_packets_wherever_the_cut() {
    let good = vec![(1, vec![7]), (2, vec![])];
    for length in 0..4 {
        let stream = [stream_of(&good), vec![0, length, 0, 9], packet(3, &[])].concat();
        for at in 0..=stream.len() {
            let expected = (good.clone(), End::Fault(ErrorCode::BadLength));
            assert_eq!(deframe([&stream[..at], &stream[at..]]), expected, "length {length}, cut at {at}");
        }
    }
}
