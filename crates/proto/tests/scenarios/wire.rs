//! The short format, written out by hand so that the tests do not check the framer against itself.

pub(crate) fn packet(cmd: u16, body: &[u8]) -> Vec<u8> {
    let length = u16::try_from(body.len() + 4).expect("the body fits a packet");
    [&length.to_be_bytes(), &cmd.to_be_bytes(), body].concat()
}

/// One message with an empty packet for each command.
pub(crate) fn empty_packets(cmds: &[u16]) -> Vec<u8> {
    cmds.iter().flat_map(|cmd| packet(*cmd, &[])).collect()
}
