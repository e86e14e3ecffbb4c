//! The bytes of a save. Every later release must read what this one writes.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use tickwire_proto::{Error, ErrorCode, internal::server::SavedStream};
use tracing::error;

use crate::{base64::Base64, lobby::Fingerprint, quota::Subscriber, session::SavedSession};

const FORMAT: u8 = 1;
/// The format, and the checksum of all that follows.
const PREFIX_BYTES: usize = 5;

/// ```text
/// format u8, CRC-32 u32, the header as one line of JSON, the body
/// ```
pub(crate) struct Record {
    pub(crate) header: Header,
    /// The host's own.
    pub(crate) body: Vec<u8>,
}

/// What the directory knows of a room.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) is_public: bool,
    pub(crate) is_reserved: bool,
    pub(crate) last_player: u32,
    pub(crate) players: Vec<u32>,
    pub(crate) spectators: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct HandedOver {
    player: u32,
    token_hash: Base64,
    address: IpAddr,
    received: u32,
    acknowledged: u32,
    unacknowledged: Vec<Base64>,
}

impl Record {
    pub(crate) fn write(header: &Header, body: &[u8]) -> Vec<u8> {
        let header = serde_json::to_vec(header).expect("a header has no map");
        let mut bytes = [&[FORMAT; PREFIX_BYTES][..], &header, b"\n", body].concat();
        let checksum = crc32fast::hash(&bytes[PREFIX_BYTES..]);
        bytes[1..PREFIX_BYTES].copy_from_slice(&checksum.to_be_bytes());
        bytes
    }

    pub(crate) fn read(bytes: Vec<u8>) -> Result<Self, Error> {
        let refusal = |why: String| Error::new(ErrorCode::RestoreFailed, why);
        let damaged = || refusal("the room's save is damaged".into());
        let (&[format, ref checksum @ ..], rest) = bytes.split_first_chunk::<PREFIX_BYTES>().ok_or_else(damaged)?;
        if format != FORMAT {
            return Err(refusal(format!("the room's save has format {format}, which needs a later tickwire")));
        }
        let is_intact = crc32fast::hash(rest).to_be_bytes() == *checksum;
        let end = rest.iter().position(|&byte| byte == b'\n').filter(|_| is_intact).ok_or_else(damaged)?;
        Ok(Self {
            header: serde_json::from_slice(&rest[..end]).map_err(|_| damaged())?,
            body: rest[end + 1..].to_vec(),
        })
    }
}

/// The sessions of a room, by their seats.
pub(crate) fn write_handover(sessions: Vec<(u32, SavedSession)>) -> Vec<u8> {
    let sessions = sessions.into_iter().map(|(player, SavedSession { token_hash, subscriber, stream })| HandedOver {
        player,
        token_hash: Base64(token_hash.into()),
        address: subscriber.0,
        received: stream.received,
        acknowledged: stream.acknowledged,
        unacknowledged: stream.unacknowledged.into_iter().map(Base64).collect(),
    });
    serde_json::to_vec(&sessions.collect::<Vec<_>>()).expect("a session has no map")
}

/// Players whose sessions cannot be read still have their seats.
pub(crate) fn read_handover(bytes: &[u8]) -> Vec<(u32, SavedSession)> {
    let sessions = serde_json::from_slice::<Vec<HandedOver>>(bytes);
    let sessions = sessions.inspect_err(|error| error!(%error, "the saved sessions are damaged")).unwrap_or_default();
    let read = |HandedOver { player, token_hash, address, received, acknowledged, unacknowledged }| {
        let unacknowledged = Vec::into_iter(unacknowledged).map(|Base64(message)| message).collect();
        let stream = SavedStream { received, acknowledged, unacknowledged };
        Some((
            player,
            SavedSession { token_hash: token_hash.0.try_into().ok()?, subscriber: Subscriber(address), stream },
        ))
    };
    sessions.into_iter().filter_map(read).collect()
}
