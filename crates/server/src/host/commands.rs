//! What the host asks for, in records of the same two layouts as the events, and four more:
//!
//! ```text
//! 2 u8, and as a packet: a broadcast to all but that player
//! 3 u8, room u32: the room's broadcasts leave now
//! 4 u8, room u32, and the numbers and the bytes of a tape, each after its size u32: the room's state
//! 5 u8, room u32, and JSON and a body, each after its size u32: a save
//! ```

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Deserialize;
use tickwire_proto::{Error, ErrorCode, Reader};
use tickwire_room::PlayerId;
use tickwire_sync::Tape;

use super::events::{Entries, Failure, JSON, PACKET};
use crate::base64::Base64;

const BROADCAST: u8 = 2;
const FLUSH: u8 = 3;
const STATE: u8 = 4;
const SAVE: u8 = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Command {
    /// The player's packets are waiting in the host, so they may send no more than their window.
    Pause {
        room: u32,
        player: u32,
    },
    Resume {
        room: u32,
        player: u32,
    },
    Answer {
        call: u32,
        answer: Answer,
    },
    Room {
        room: u32,
        command: RoomCommand,
    },
    Server(ServerCommand),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum RoomCommand {
    /// From now on the session gets what is sent to it, and broadcasts. Its seat no longer counts as kept.
    Connect {
        player: u32,
        seat: Option<u32>,
    },
    /// Ends the session after what it was sent.
    Disconnect {
        player: u32,
        error: Option<Failure>,
        then: Option<Sequel>,
    },
    /// Gives up the seat.
    Free {
        player: u32,
    },
    Offer {
        is_locked: bool,
        is_closing: bool,
        is_deserted: bool,
        meta: Entries,
    },
    /// Answers `Restore`.
    Restored {
        error: Option<Failure>,
    },
    Store(Fate),
    /// Answers `Vacated`.
    Done,
    #[serde(skip)]
    Deliver(Vec<Delivery>),
    #[serde(skip)]
    Flush,
    #[serde(skip)]
    Publish(Tape),
    #[serde(skip)]
    Save(Snapshot, Bytes),
}

/// What becomes of the seat, of this number, whose session ends.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Sequel {
    Keep(u32),
    /// The session goes into the room's last save.
    Save(u32),
}

/// What becomes of the save of a room that ends.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Fate {
    Delete,
    CountFailure,
    SetAside,
}

/// What goes with the body of a save.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    pub(super) players: Vec<u32>,
    pub(super) spectators: Vec<u32>,
    /// Asks for a `Saved`, which also answers all earlier calls.
    pub(super) call: Option<u32>,
    pub(super) is_last: bool,
}

pub(super) struct Delivery {
    /// Its receiver, or the one whom a broadcast leaves out.
    pub(super) player: PlayerId,
    pub(super) is_broadcast: bool,
    pub(super) cmd: u32,
    pub(super) seq: u32,
    pub(super) body: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum ServerCommand {
    Stop,
    /// `request` is the payload of a join frame.
    CreateRoom {
        call: u32,
        kind: String,
        request: Base64,
    },
    /// These three are a simulated client's.
    Dial {
        socket: u32,
        kind: String,
    },
    Send {
        socket: u32,
        data: Base64,
    },
    HangUp {
        socket: u32,
        code: Option<u16>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Answer {
    Identity(String),
    /// `refusal` is the game's own code.
    Refused {
        error: Failure,
        refusal: Option<String>,
    },
    Response {
        status: u16,
        headers: Vec<(String, String)>,
        body: Base64,
    },
    /// The game has no such route.
    Pass,
}

/// A batch, taken apart. Each room's commands keep their order, and so do the others.
#[derive(Default)]
pub(super) struct Commands {
    pub(super) by_room: BTreeMap<u32, Vec<RoomCommand>>,
    pub(super) others: Vec<Command>,
}

impl Commands {
    pub(super) fn parse(batch: Bytes) -> Result<Self, Error> {
        let (mut commands, mut reader) = (Self::default(), Reader::new(&batch));
        while reader.bytes_available() > 0 {
            match reader.read_u8()? {
                tag @ (PACKET | BROADCAST) => {
                    let (room, player) = (reader.read_u32()?, PlayerId::new(reader.read_u32()?));
                    let (cmd, seq) = (reader.read_u32()?, reader.read_u32()?);
                    let body = batch.slice_ref(read_sized(&mut reader)?);
                    commands.deliver(room, Delivery { player, is_broadcast: tag == BROADCAST, cmd, seq, body });
                }
                FLUSH => commands.of_room(reader.read_u32()?).push(RoomCommand::Flush),
                STATE => {
                    let room = reader.read_u32()?;
                    let numbers = read_sized(&mut reader)?.as_chunks().0.iter().map(|&it| f64::from_ne_bytes(it));
                    let tape = Tape { numbers: numbers.collect(), bytes: read_sized(&mut reader)?.to_vec() };
                    commands.of_room(room).push(RoomCommand::Publish(tape));
                }
                SAVE => {
                    let room = reader.read_u32()?;
                    let snapshot = serde_json::from_slice(read_sized(&mut reader)?).map_err(bad_command)?;
                    let body = batch.slice_ref(read_sized(&mut reader)?);
                    commands.of_room(room).push(RoomCommand::Save(snapshot, body));
                }
                JSON => match serde_json::from_slice(read_sized(&mut reader)?).map_err(bad_command)? {
                    Command::Room { room, command } => commands.of_room(room).push(command),
                    other => commands.others.push(other),
                },
                tag => return Err(bad_command(tag)),
            }
        }
        Ok(commands)
    }

    fn of_room(&mut self, room: u32) -> &mut Vec<RoomCommand> {
        self.by_room.entry(room).or_default()
    }

    /// Neighbours stay together, so that a player's share of them leaves as one message.
    fn deliver(&mut self, room: u32, delivery: Delivery) {
        let commands = self.of_room(room);
        match commands.last_mut() {
            Some(RoomCommand::Deliver(deliveries)) => deliveries.push(delivery),
            _ => commands.push(RoomCommand::Deliver(vec![delivery])),
        }
    }
}

fn read_sized<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], Error> {
    let size = reader.read_u32()?;
    reader.read_bytes(size as usize)
}

fn bad_command(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::BadArgument, format!("the addon knows no such command: {cause}"))
}
