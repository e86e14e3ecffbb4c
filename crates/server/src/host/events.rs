//! What the host is told. Packets are many, and binary; all else is JSON.
//!
//! ```text
//! 0 u8, room u32, player u32, cmd u32, seq u32, size u32, body
//! 1 u8, size u32, JSON
//! ```

use std::net::IpAddr;

use bytes::BufMut;
use serde::{Deserialize, Serialize};
use tickwire_proto::{Error, ErrorCode, Packet};

use crate::{base64::Base64, lobby::Meta};

pub(super) const PACKET: u8 = 0;
pub(super) const JSON: u8 = 1;

/// A room's id, and a session's number within it. A seat's first session has the player's id.
pub(super) type PlayerKey = (u32, u32);

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Event {
    Listening {
        port: u16,
        admin_port: Option<u16>,
    },
    /// The shutdown begins. The rooms have so many milliseconds until they must be saved.
    Stopping {
        patience: u64,
    },
    /// The last event.
    Stopped {
        error: Option<Failure>,
    },

    Open {
        room: u32,
        kind: String,
        code: String,
        meta: Entries,
        options: Base64,
    },
    /// In place of `Open`.
    Restore {
        room: u32,
        kind: String,
        code: String,
        save: Save,
    },
    /// A save that the host waits for is durable, or any has failed.
    Saved {
        room: u32,
        call: Option<u32>,
        error: Option<Failure>,
    },
    /// The store may have lost the room's save.
    Unsaved {
        room: u32,
    },
    /// `filter` is that of a match.
    Join {
        room: u32,
        player: u32,
        is_spectator: bool,
        identity: Option<String>,
        filter: Option<Entries>,
        join: Base64,
        seat: Base64,
    },
    /// A new session says that it has a seat.
    Rejoin {
        room: u32,
        player: u32,
        identity: Option<String>,
        seat: Base64,
    },
    /// The server is full. A kept seat must go, or with none the whole room.
    GiveWay {
        room: u32,
        seat: Option<u32>,
    },
    /// The room that a `CreateRoom` made. It stays open until the host frees player 0.
    Reserved {
        room: u32,
        call: u32,
    },
    NotReserved {
        call: u32,
        error: Failure,
    },
    Away {
        room: u32,
        player: u32,
    },
    Back {
        room: u32,
        player: u32,
    },
    /// The session is over. The seat is kept until the host frees it.
    Leave {
        room: u32,
        player: u32,
        error: Option<Failure>,
    },
    /// Another node has taken the room's name, or its save.
    Evict {
        room: u32,
    },
    /// The last seat is free. The name is kept until the host is done.
    Vacated {
        room: u32,
    },

    Admit {
        call: u32,
        kind: Option<String>,
        room: Option<String>,
        ticket: Option<String>,
        request: Head,
    },
    Fetch {
        call: u32,
        method: String,
        request: Head,
        body: Base64,
    },
    /// `traffic` has the bytes that each room, by its key, has received and sent.
    Monitor {
        call: u32,
        target: String,
        traffic: Vec<(String, [u64; 2])>,
    },

    /// From a simulated server to one of its clients.
    SocketData {
        socket: u32,
        data: Base64,
    },
    SocketClosed {
        socket: u32,
        code: u16,
        reason: String,
    },
}

/// Of an HTTP request.
#[derive(Serialize)]
pub(super) struct Head {
    pub(super) address: IpAddr,
    /// The path and the query.
    pub(super) target: String,
    pub(super) headers: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) code: String,
    pub(super) message: String,
}

/// What a restored room is told of its save.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Save {
    pub(super) body: Base64,
    pub(super) is_whole: bool,
    pub(super) is_same_protocol: bool,
    pub(super) failures: u32,
    /// The seats that are taken, which the host must free. 0 is a reservation.
    pub(super) seats: Vec<u32>,
    /// The seats whose sessions go on. Each has its seat's number.
    pub(super) sessions: Vec<u32>,
}

/// A [`Meta`].
pub(super) type Entries = Vec<(u8, Base64)>;

impl Event {
    pub(super) fn write(&self, batch: &mut Vec<u8>) {
        let json = serde_json::to_vec(self).expect("an event has no map");
        batch.put_u8(JSON);
        batch.put_u32(json.len() as u32);
        batch.put_slice(&json);
    }
}

pub(super) fn write_packet(batch: &mut Vec<u8>, (room, player): PlayerKey, packet: &Packet) {
    let (cmd, seq) = (packet.cmd().number(), packet.reader().header("seq"));
    batch.put_u8(PACKET);
    // The format's varints have 32 bits.
    for number in [room, player, cmd.unwrap_or(0) as u32, seq.unwrap_or(0) as u32, packet.body().len() as u32] {
        batch.put_u32(number);
    }
    batch.put_slice(packet.body());
}

pub(super) fn entries(meta: &Meta) -> Entries {
    meta.0.iter().map(|(&place, value)| (place, Base64(value.clone()))).collect()
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        Self { code: error.code().to_string(), message: error.message().to_owned() }
    }
}

impl From<Failure> for Error {
    fn from(Failure { code, message }: Failure) -> Self {
        let known = ErrorCode::ALL.iter().find(|known| known.as_str() == code);
        Self::new(known.copied().unwrap_or(ErrorCode::RoomFailed), message)
    }
}
