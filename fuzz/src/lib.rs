//! What the targets for the formats share.

use tickwire_proto::{
    ErrorCode, Format, PacketParts,
    internal::{Deframer, Message},
};

/// Small enough for the fuzzer's inputs to reach.
pub const MAX_PACKET: usize = 200;

/// All that a deframer made of a stream.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub packets: Vec<PacketParts>,
    pub fault: Option<ErrorCode>,
}

/// Deframes messages up to the first fault, and checks that what waits meanwhile is bounded.
pub fn read(format: &Format, messages: impl IntoIterator<Item = Message>) -> Outcome {
    let (mut deframer, mut outcome, mut largest) = (Deframer::new(format.clone()), Outcome::default(), 0);
    for message in messages {
        largest = largest.max(message.bytes().len());
        let deframed = deframer.push(message);
        outcome.packets.extend(deframed.batch.into_packets().map(|packet| packet.to_parts()));
        if let Some(fault) = deframed.fault {
            return Outcome { fault: Some(fault.code()), ..outcome };
        }
        // A buffer doubles as it grows.
        assert!(deframer.buffered_bytes() <= 4 * (MAX_PACKET + largest), "{deframer:?}");
    }
    outcome
}

/// Reads `stream` as one binary message, and checks that cutting it into pieces of `size` + 1 changes nothing.
pub fn read_however_cut(format: &Format, stream: &[u8], size: u8) -> Outcome {
    let whole = read(format, [Message::Binary(stream.into())]);
    let cut = read(format, stream.chunks(usize::from(size) + 1).map(|piece| Message::Binary(piece.into())));
    assert_eq!(cut, whole);
    whole
}

/// Checks that a packet which the format agrees to send is read back as it was.
pub fn assert_round_trip(format: &Format, packet: &PacketParts) {
    if let Ok(bytes) = format.frame(packet) {
        assert_eq!(read(format, [Message::Binary(bytes)]), Outcome { packets: vec![packet.clone()], fault: None });
    }
}
