//! What a room says of itself to those who look for one.

use std::collections::BTreeMap;

use tickwire_proto::{Error, ErrorCode, Reader, Writer};

use super::request::{read_block, write_block};

/// The size of all of a room's values. `js/protocol/meta.ts` holds a room to the same.
const MAX_BYTES: usize = 1 << 10;

/// Encoded values, by their members' places in the protocol. Equal values have equal bytes, so the lobby needs no
/// schema to compare them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Meta(pub(crate) BTreeMap<u8, Vec<u8>>);

impl Meta {
    pub(crate) fn read(reader: &mut Reader) -> Result<Self, Error> {
        let entries = (0..reader.read_u8()?).map(|_| Ok((reader.read_u8()?, read_block(reader)?.to_vec())));
        let meta = Self(entries.collect::<Result<_, Error>>()?);
        if meta.0.values().map(Vec::len).sum::<usize>() > MAX_BYTES {
            return Err(Error::new(ErrorCode::BadMessage, format!("a room's meta has at most {MAX_BYTES} bytes")));
        }
        Ok(meta)
    }

    pub(crate) fn write<'w>(&self, writer: &'w mut Writer) -> &'w mut Writer {
        let writer = writer.write_u8(self.0.len() as u8);
        self.0.iter().fold(writer, |writer, (&place, value)| write_block(writer.write_u8(place), value))
    }

    /// Whether it has each of the filter's values.
    pub(crate) fn matches(&self, filter: &Self) -> bool {
        filter.0.iter().all(|(place, value)| self.0.get(place) == Some(value))
    }
}
