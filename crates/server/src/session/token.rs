//! What a resuming player is known by.

use sha2::{Digest, Sha256};
use tickwire_proto::{Error, Writer};

use crate::random;

const SECRET_BYTES: usize = 16;

/// Sessions are found, and saved, by this alone.
pub(crate) type TokenHash = [u8; 32];

/// Whoever has it is the player, so it goes into no log and no store.
///
/// ```text
/// +--------+-------------------------------------+-----------------------------------+
/// | secret | if rooms are saved: size u16, room  | in a cluster: the way to its node |
/// +--------+-------------------------------------+-----------------------------------+
/// ```
#[cfg_attr(not(feature = "host"), allow(dead_code))]
pub(crate) struct Token<'a> {
    pub(crate) room: Option<String>,
    pub(crate) home: &'a [u8],
}

impl<'a> Token<'a> {
    /// With a new secret.
    pub(crate) fn write(&self) -> Result<Vec<u8>, Error> {
        let mut writer = Writer::new();
        writer.write_bytes(&random::bytes::<SECRET_BYTES>()?);
        if let Some(room) = &self.room {
            writer.write_utf(room);
        }
        writer.write_bytes(self.home);
        writer.into_bytes()
    }

    #[cfg(feature = "redis")]
    pub(crate) fn read(bytes: &'a [u8], has_room: bool) -> Option<Self> {
        let mut reader = tickwire_proto::Reader::new(bytes.get(SECRET_BYTES..)?);
        let room = if has_room { Some(reader.read_utf().ok()?) } else { None };
        Some(Self { room, home: reader.read_bytes(reader.bytes_available()).ok()? })
    }
}

pub(crate) fn hash_token(token: &[u8]) -> TokenHash {
    Sha256::digest(token).into()
}
