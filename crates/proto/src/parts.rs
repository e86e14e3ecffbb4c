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

    #[doc(hidden)]
    pub fn borrowed(&self) -> PacketRef<'_> {
        PacketRef { cmd: &self.cmd, header: &self.header, body: &self.body }
    }

    /// The value of a header field.
    pub fn field(&self, name: &str) -> Option<i64> {
        self.borrowed().field(name)
    }

    /// Sets a header field.
    pub fn set_field(&mut self, name: &str, value: i64) {
        match self.header.iter_mut().find(|(field, _)| field == name) {
            Some(field) => field.1 = value,
            None => self.header.push((name.to_owned(), value)),
        }
    }
}

/// [`PacketParts`] that lie elsewhere, so that a send need not allocate them.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "they are those of `PacketParts`")]
pub struct PacketRef<'a> {
    pub cmd: &'a Cmd,
    pub header: &'a [(String, i64)],
    pub body: &'a [u8],
}

impl PacketRef<'_> {
    /// The value of a header field.
    pub fn field(&self, name: &str) -> Option<i64> {
        self.header.iter().find(|(field, _)| field == name).map(|(_, value)| *value)
    }

    pub(crate) fn to_parts(self) -> PacketParts {
        let mut parts = PacketParts::new(self.cmd, self.body.to_vec());
        self.header.iter().for_each(|(name, value)| parts.set_field(name, *value));
        parts
    }
}
