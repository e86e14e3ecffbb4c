use crate::{Cmd, Format, Result, Writer};

/// A packet taken apart: one to send, or one that a transform works on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketParts {
    /// The command.
    pub cmd: Cmd,
    /// The header's fields other than the length and the command, by name.
    pub header: Vec<(String, i64)>,
    /// The bytes after the header.
    pub body: Vec<u8>,
}

impl PacketParts {
    /// A packet with no header field set.
    pub fn new(cmd: impl Into<Cmd>, body: Vec<u8>) -> Self {
        Self { cmd: cmd.into(), header: Vec::new(), body }
    }

    /// A packet whose body `fill` writes in the format's encoding.
    #[doc(hidden)]
    pub fn write(format: &Format, cmd: impl Into<Cmd>, fill: impl FnOnce(&mut Writer) -> &mut Writer) -> Result<Self> {
        let mut writer = format.writer();
        fill(&mut writer);
        Ok(Self::new(cmd, writer.into_bytes()?))
    }

    /// The value of a header field.
    pub fn field(&self, name: &str) -> Option<i64> {
        self.header.iter().find(|(field, _)| field == name).map(|(_, value)| *value)
    }

    /// Sets a header field.
    pub fn set_field(&mut self, name: &str, value: i64) {
        match self.header.iter_mut().find(|(field, _)| field == name) {
            Some(field) => field.1 = value,
            None => self.header.push((name.to_owned(), value)),
        }
    }
}
