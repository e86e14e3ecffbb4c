//! Which rooms run on this node, and who gets a seat in them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::{Notify, mpsc};
use tokio_util::task::TaskTracker;
use tracing::{Instrument, error_span};

use super::{
    PlayerId, RoomKind,
    host::{self, Event},
};
use crate::Limits;

/// Runs of packets, joins and leaves waiting for a room. At the limit, its players' sockets are not read.
const ROOM_EVENTS: usize = 256;

/// A room is listed exactly as long as one of its [`Seat`]s exists. Both change under one lock, so
/// a join never lands in a room that is going away.
pub(crate) struct Directory {
    kinds: HashMap<String, Arc<RoomKind>>,
    limits: Limits,
    tasks: TaskTracker,
    rooms: Mutex<Rooms>,
    changed: Notify,
}

#[derive(Default)]
struct Rooms {
    listings: HashMap<Arc<Address>, Listing>,
    last_match: u64,
    /// The rooms whose count of players the cluster has yet to hear. `None` on a lone server.
    changes: Option<HashSet<Arc<Address>>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub(crate) kind: String,
    pub(crate) name: String,
}

impl Address {
    pub(crate) fn new(kind: &str, name: String) -> Arc<Self> {
        Arc::new(Self { kind: kind.to_owned(), name })
    }
}

struct Listing {
    events: mpsc::Sender<Event>,
    seats: usize,
    seats_taken: usize,
    last_player: u32,
}

/// One line of the list of rooms.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Summary {
    pub(crate) address: Arc<Address>,
    pub(crate) players: usize,
    pub(crate) seats: usize,
}

/// A claim on one place in a room, given up on drop.
pub(crate) struct Seat {
    directory: Arc<Directory>,
    address: Arc<Address>,
}

/// All that a session needs to play in a room.
pub(crate) struct Booking {
    pub(crate) player: PlayerId,
    pub(crate) seat: Seat,
    pub(crate) kind: Arc<RoomKind>,
    pub(crate) events: mpsc::Sender<Event>,
}

impl Directory {
    pub(crate) fn new(
        kinds: HashMap<String, Arc<RoomKind>>,
        limits: Limits,
        tasks: TaskTracker,
        is_clustered: bool,
    ) -> Arc<Self> {
        let rooms = Rooms { changes: is_clustered.then(HashSet::new), ..Rooms::default() };
        Arc::new(Self { kinds, limits, tasks, rooms: rooms.into(), changed: Notify::new() })
    }

    pub(crate) fn kind_names(&self) -> Vec<&str> {
        self.kinds.keys().map(String::as_str).collect()
    }

    pub(crate) fn kind(&self, name: &str) -> Result<&Arc<RoomKind>, Error> {
        self.kinds.get(name).ok_or_else(|| Error::new(ErrorCode::BadRoom, format!("there is no room kind {name:?}")))
    }

    /// Checks what a player asks for.
    pub(crate) fn check(&self, kind: &str, name: Option<&str>) -> Result<(), Error> {
        self.kind(kind)?;
        let longest = self.limits.max_room_name;
        if name.is_some_and(|name| !(1..=longest).contains(&name.len())) {
            let message = format!("the NAME in /rooms/KIND/NAME must be 1 to {longest} bytes long");
            return Err(Error::new(ErrorCode::BadRoom, message));
        }
        Ok(())
    }

    /// Checks that one more room could start.
    pub(crate) fn check_space(&self) -> Result<(), Error> {
        self.rooms.lock().check_space(&self.limits)
    }

    /// Takes a seat in the named room, or without a name in any that has one. Starts the room if need be.
    pub(crate) fn book(self: &Arc<Self>, kind: &str, name: Option<&str>) -> Result<Booking, Error> {
        self.check(kind, name)?;
        let mut rooms = self.rooms.lock();
        let address = match name {
            Some(name) => Address::new(kind, name.to_owned()),
            None => rooms.fullest_with_a_seat(kind).unwrap_or_else(|| rooms.unused_address(kind)),
        };
        self.book_at(&mut rooms, address)
    }

    /// The same in a room that the cluster has picked or named.
    pub(crate) fn book_claimed(self: &Arc<Self>, kind: &str, name: &str) -> Result<Booking, Error> {
        self.book_at(&mut self.rooms.lock(), Address::new(kind, name.to_owned()))
    }

    /// The rooms of these kinds, sorted by kind and name.
    pub(crate) fn list(&self, kinds: &[&str]) -> Vec<Summary> {
        let rooms = self.rooms.lock();
        let addresses = rooms.listings.keys().filter(|address| kinds.contains(&address.kind.as_str()));
        let mut list: Vec<_> = addresses.map(|address| self.summary(&rooms, address.clone())).collect();
        drop(rooms);
        list.sort_unstable();
        list
    }

    pub(crate) fn room_count(&self) -> usize {
        self.rooms.lock().listings.len()
    }

    /// Completes when [`take_changes`](Self::take_changes) may have something new.
    pub(crate) async fn changed(&self) {
        self.changed.notified().await;
    }

    /// The rooms that have changed since the last call, with no players if they have gone, and if asked all others too.
    pub(crate) fn take_changes(&self, with_unchanged: bool) -> Vec<Summary> {
        let mut rooms = self.rooms.lock();
        let mut addresses = rooms.changes.as_mut().map(std::mem::take).unwrap_or_default();
        if with_unchanged {
            addresses.extend(rooms.listings.keys().cloned());
        }
        addresses.into_iter().map(|address| self.summary(&rooms, address)).collect()
    }

    /// Closes a room whose name another node now owns.
    pub(crate) fn evict(&self, address: &Address) {
        if let Some(events) = self.rooms.lock().listings.get(address).map(|room| room.events.clone()) {
            self.tasks.spawn(async move { events.send(Event::Evict).await.ok() });
        }
    }

    fn book_at(self: &Arc<Self>, rooms: &mut Rooms, address: Arc<Address>) -> Result<Booking, Error> {
        let kind = self.kind(&address.kind)?;
        // Also when it fails, since the cluster has counted the player.
        self.note_change(rooms, &address);
        if !rooms.listings.contains_key(&address) {
            rooms.check_space(&self.limits)?;
        }
        let listing = rooms.listings.entry(address.clone()).or_insert_with(|| self.start(kind, &address));
        if listing.seats_taken == listing.seats {
            return Err(Error::new(ErrorCode::RoomFull, format!("all {} seats are taken", listing.seats)));
        }
        listing.last_player = (listing.last_player.checked_add(1))
            .ok_or_else(|| Error::new(ErrorCode::RoomFull, "the room has used up its player ids"))?;
        listing.seats_taken += 1;
        Ok(Booking {
            player: PlayerId(listing.last_player),
            kind: kind.clone(),
            events: listing.events.clone(),
            seat: Seat { directory: self.clone(), address },
        })
    }

    fn note_change(&self, rooms: &mut Rooms, address: &Arc<Address>) {
        if let Some(changes) = &mut rooms.changes {
            changes.insert(address.clone());
            self.changed.notify_one();
        }
    }

    fn summary(&self, rooms: &Rooms, address: Arc<Address>) -> Summary {
        let players = rooms.listings.get(&address).map_or(0, |room| room.seats_taken);
        Summary { players, seats: self.kind(&address.kind).map_or(0, |kind| kind.seats), address }
    }

    fn start(&self, kind: &Arc<RoomKind>, address: &Address) -> Listing {
        let (events, inbox) = mpsc::channel(ROOM_EVENTS);
        let span = error_span!(parent: None, "room", kind = ?address.kind, name = ?address.name);
        self.tasks.spawn(host::run(kind.clone(), address.name.clone(), inbox).instrument(span));
        Listing { events, seats: kind.seats, seats_taken: 0, last_player: 0 }
    }
}

impl Rooms {
    fn check_space(&self, limits: &Limits) -> Result<(), Error> {
        if self.listings.len() >= limits.max_rooms {
            return Err(Error::new(
                ErrorCode::ServerFull,
                format!("the server has its limit of {} rooms", limits.max_rooms),
            ));
        }
        Ok(())
    }

    /// The fullest, so that players meet instead of spreading over half-empty rooms.
    fn fullest_with_a_seat(&self, kind: &str) -> Option<Arc<Address>> {
        (self.listings.iter())
            .filter(|(address, room)| room.seats_taken < room.seats && address.kind == kind)
            .max_by_key(|(_, room)| room.seats_taken)
            .map(|(address, _)| address.clone())
    }

    fn unused_address(&mut self, kind: &str) -> Arc<Address> {
        loop {
            self.last_match += 1;
            let address = Address::new(kind, format!("match-{}", self.last_match));
            if !self.listings.contains_key(&address) {
                return address;
            }
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut rooms = self.directory.rooms.lock();
        self.directory.note_change(&mut rooms, &self.address);
        if let Some(listing) = rooms.listings.get_mut(&self.address) {
            listing.seats_taken -= 1;
            if listing.seats_taken == 0 {
                let listing = rooms.listings.remove(&self.address);
                // Dropping the sender wakes the room's task, which need not happen under the lock.
                drop(rooms);
                drop(listing);
            }
        }
    }
}
