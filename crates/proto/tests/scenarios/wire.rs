//! The short format, written out by hand so that the tests do not check the framer against itself.

use tickwire_proto::{BinaryFormat, Format, HeaderFields, Int, LengthCounts};

pub(crate) fn packet(cmd: u16, body: &[u8]) -> Vec<u8> {
    let length = u16::try_from(body.len() + 4).expect("the body fits a packet");
    [&length.to_be_bytes(), &cmd.to_be_bytes(), body].concat()
}

/// One message with an empty packet for each command.
pub(crate) fn empty_packets(cmds: &[u16]) -> Vec<u8> {
    cmds.iter().flat_map(|cmd| packet(*cmd, &[])).collect()
}

/// The short format with a signed byte `seq` after the command, so that numbers wrap at 127.
pub(crate) fn numbered_format() -> Format {
    let header = HeaderFields::new().field("length", Int::U16).field("cmd", Int::U16).field("seq", Int::I8);
    BinaryFormat::new(header).length_counts(LengthCounts::Packet).build().unwrap()
}

pub(crate) fn numbered(cmd: u16, seq: u8, body: &[u8]) -> Vec<u8> {
    packet(cmd, &[&[seq], body].concat())
}
