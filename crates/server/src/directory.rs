//! Which rooms exist, and who gets a seat in them.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::mpsc;
use tracing::{Instrument, info_span};

use crate::{
    PlayerId, RoomKind,
    host::{self, Event},
    limits::{ROOM_EVENTS, ROOM_NAME_BYTES},
};

/// A room is listed exactly as long as one of its [`Seat`]s exists. Both change under one lock, so
/// a join never lands in a room that is going away.
pub(crate) struct Directory {
    kinds: HashMap<String, Arc<RoomKind>>,
    rooms: Mutex<HashMap<String, Listing>>,
}

struct Listing {
    events: mpsc::Sender<Event>,
    seats_taken: usize,
    last_player: u32,
}

/// A claim on one place in a room, given up on drop.
pub(crate) struct Seat {
    directory: Arc<Directory>,
    path: String,
}

/// All that a link needs to play in a room.
pub(crate) struct Admission {
    pub(crate) player: PlayerId,
    pub(crate) seat: Seat,
    pub(crate) kind: Arc<RoomKind>,
    pub(crate) events: mpsc::Sender<Event>,
}

impl Directory {
    pub(crate) fn new(kinds: HashMap<String, Arc<RoomKind>>) -> Arc<Self> {
        Arc::new(Self { kinds, rooms: Mutex::default() })
    }

    /// Takes a seat in the room at `KIND/NAME`, which is started if nobody is in it.
    pub(crate) fn admit(self: &Arc<Self>, path: String) -> Result<Admission, Error> {
        let (kind, name) = self.resolve(&path)?;
        let mut rooms = self.rooms.lock();
        let listing = rooms.entry(path.clone()).or_insert_with(|| {
            let (events, inbox) = mpsc::channel(ROOM_EVENTS);
            let room = host::run(kind.clone(), name.to_owned(), inbox);
            tokio::spawn(room.instrument(info_span!("room", ?path)));
            Listing { events, seats_taken: 0, last_player: 0 }
        });
        if listing.seats_taken == kind.seats {
            let message = format!("all {} seats are taken", kind.seats);
            return Err(Error::new(ErrorCode::RoomFull, message));
        }
        listing.last_player = (listing.last_player.checked_add(1))
            .ok_or_else(|| Error::new(ErrorCode::RoomFull, "the room has used up its player ids"))?;
        listing.seats_taken += 1;
        Ok(Admission {
            player: PlayerId(listing.last_player),
            kind: kind.clone(),
            events: listing.events.clone(),
            seat: Seat { directory: self.clone(), path },
        })
    }

    fn resolve<'a>(&self, path: &'a str) -> Result<(&Arc<RoomKind>, &'a str), Error> {
        let bad_room = |message| Error::new(ErrorCode::BadRoom, message);
        let (kind, name) = path.split_once('/').unwrap_or((path, ""));
        let kind = (self.kinds.get(kind)).ok_or_else(|| bad_room(format!("there is no room kind {kind:?}")))?;
        if !(1..=ROOM_NAME_BYTES).contains(&name.len()) {
            return Err(bad_room(format!("the NAME in /rooms/KIND/NAME must be 1 to {ROOM_NAME_BYTES} bytes long")));
        }
        Ok((kind, name))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut rooms = self.directory.rooms.lock();
        if let Some(listing) = rooms.get_mut(&self.path) {
            listing.seats_taken -= 1;
            if listing.seats_taken == 0 {
                let listing = rooms.remove(&self.path);
                // Dropping the sender wakes the room's task, which need not happen under the lock.
                drop(rooms);
                drop(listing);
            }
        }
    }
}
