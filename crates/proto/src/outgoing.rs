use crate::{Cmd, Format, Result, Writer};

/// A packet to send, not yet framed.
#[derive(Clone, Debug)]
pub struct Outgoing {
    /// The command.
    pub cmd: Cmd,
    /// Values for the header's other fields, by name.
    pub header: Vec<(String, i64)>,
    /// The bytes after the header.
    pub body: Vec<u8>,
}

impl Outgoing {
    /// A packet with a ready body.
    pub fn new(cmd: impl Into<Cmd>, body: Vec<u8>) -> Self {
        Self { cmd: cmd.into(), header: Vec::new(), body }
    }

    /// A packet whose body `fill` writes in the format's encoding.
    pub fn write(format: &Format, cmd: impl Into<Cmd>, fill: impl FnOnce(&mut Writer) -> &mut Writer) -> Result<Self> {
        let mut writer = format.writer();
        fill(&mut writer);
        Ok(Self::new(cmd, writer.into_bytes()?))
    }
}
