//! What a client asks of the lobby, in its first frame.

use tickwire_proto::{Error, ErrorCode, Reader, Writer};

use super::{code::normalize, meta::Meta};

const VERSION: u8 = 1;
/// The size of a request without its ticket. It must fit in a header, to reach another node of a cluster.
const MAX_BYTES: usize = 8 << 10;

const PUBLIC: u8 = 1;
const MAY_CREATE: u8 = 2;

/// A hash of all that a protocol declares.
pub(crate) type Fingerprint = [u8; 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Create,
    Join,
    Spectate,
    Match,
    List,
    Rejoin,
}

#[derive(Debug)]
pub(crate) struct Request {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) action: Action,
    /// Whether a room that it makes is public.
    pub(crate) is_public: bool,
    /// Whether a join makes the room if there is none.
    pub(crate) may_create: bool,
    pub(crate) code: String,
    /// The filter of a match or a list, and the first meta of a room that it makes.
    pub(crate) meta: Meta,
    /// For the `create` of a room that it makes.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(crate) options: Vec<u8>,
    /// For the room's "join".
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(crate) join: Vec<u8>,
    /// The seat's token, and for a rejoin which seat that is.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(crate) seat: Vec<u8>,
    /// As it came, without the ticket.
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub(crate) bytes: Vec<u8>,
}

impl Request {
    /// Also returns the player's ticket, if there is one, which only the admission hook may see.
    pub(crate) fn parse(bytes: &[u8]) -> Result<(Self, Option<String>), Error> {
        let mut reader = Reader::new(bytes);
        if reader.read_u8().is_ok_and(|version| version != VERSION) {
            return Err(Error::new(ErrorCode::Outdated, "the client and the server differ in the lobby's version"));
        }
        let parsed = Self::read(&mut reader, bytes).and_then(|request| {
            let ticket = reader.read_utf_bytes(reader.bytes_available())?;
            Ok((request, Some(ticket).filter(|ticket| !ticket.is_empty())))
        });
        parsed.map_err(|error| Error::new(ErrorCode::BadMessage, format!("a bad join frame: {}", error.message())))
    }

    fn read(reader: &mut Reader, bytes: &[u8]) -> Result<Self, Error> {
        use Action::*;

        let bad = |why: String| Error::new(ErrorCode::BadMessage, why);
        let fingerprint = reader.read_u64()?.to_be_bytes();
        let (action, flags) = (reader.read_u8()?, reader.read_u8()?);
        let action = *([Create, Join, Spectate, Match, List, Rejoin].get(usize::from(action)))
            .ok_or_else(|| bad(format!("there is no action {action}")))?;
        let (code, meta) = (normalize(&reader.read_utf()?), Meta::read(reader)?);
        let (options, join) = (read_block(reader)?.to_vec(), read_block(reader)?.to_vec());
        let seat = read_block(reader)?.to_vec();
        if reader.position() > MAX_BYTES {
            return Err(bad(format!("it has over {MAX_BYTES} bytes")));
        }
        let (is_public, may_create) =
            (flags & PUBLIC != 0 || action == Match, flags & MAY_CREATE != 0 && action == Join);
        let bytes = bytes[..reader.position()].to_vec();
        Ok(Self { fingerprint, action, is_public, may_create, code, meta, options, join, seat, bytes })
    }

    /// The room that it names, if it names one.
    pub(crate) fn room(&self) -> Option<&str> {
        matches!(self.action, Action::Join | Action::Spectate | Action::Rejoin).then_some(&self.code)
    }
}

pub(super) fn read_block<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], Error> {
    let size = reader.read_u16()?;
    reader.read_bytes(size.into())
}

/// `bytes` came from [`read_block`], and so their size fits.
pub(super) fn write_block<'w>(writer: &'w mut Writer, bytes: &[u8]) -> &'w mut Writer {
    writer.write_u16(bytes.len() as u16).write_bytes(bytes)
}
