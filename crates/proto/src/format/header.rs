use byteorder::{BigEndian, ByteOrder};

use crate::outgoing::Outgoing;
use crate::{Result, error};

/// Where a binary packet keeps its length and its command.
#[derive(Debug)]
pub(super) struct Header {
    pub(super) size: usize,
    length_at: usize,
    cmd_at: usize,
}

impl Header {
    pub(super) const SHORT: Self = Self { size: 4, length_at: 0, cmd_at: 2 };

    /// The size of the whole packet that starts with `header`.
    #[inline]
    pub(super) fn packet_size(&self, header: &[u8]) -> Result<usize> {
        let length = BigEndian::read_u16(&header[self.length_at..]).into();
        if length < self.size {
            return Err(error!(BadLength, "a packet declares a length of {length}, less than its own header"));
        }
        Ok(length)
    }

    #[inline]
    pub(super) fn cmd(&self, header: &[u8]) -> i64 {
        BigEndian::read_u16(&header[self.cmd_at..]).into()
    }

    pub(super) fn check(&self, Outgoing { cmd, body }: &Outgoing) -> Result<()> {
        let max_body = usize::from(u16::MAX) - self.size;
        if cmd.number().is_none_or(|number| u16::try_from(number).is_err()) {
            return Err(error!(OutOfRange, "command {cmd} does not fit the format's u16"));
        }
        if body.len() > max_body {
            let size = body.len();
            return Err(error!(PacketTooLarge, "command {cmd} has a body of {size} bytes; the limit is {max_body}"));
        }
        Ok(())
    }

    pub(super) fn write(&self, packet: &Outgoing, message: &mut Vec<u8>) {
        let start = message.len();
        message.resize(start + self.size, 0);
        BigEndian::write_u16(&mut message[start + self.length_at..], (self.size + packet.body.len()) as u16);
        BigEndian::write_u16(&mut message[start + self.cmd_at..], packet.cmd.number().unwrap_or(0) as u16);
    }
}
