//! Which rooms run on this node, and who gets a seat in them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tickwire_room::PlayerId;
use tokio::{
    sync::{Notify, mpsc},
    time::timeout,
};
use tokio_util::task::TaskTracker;
use tracing::{Instrument, error_span};

use super::{address::Address, event::Event, event_queue::EventQueue, kind::RoomKind, listing::Listing, seat::Seat};
use crate::{Limits, session::Party};

/// How long a new room, and so its players, wait for the last one of its name to close.
const NAME_WAIT: Duration = Duration::from_secs(10);

/// A room takes players exactly as long as one of its [`Seat`]s exists. Both change under one lock, so a join never
/// lands in a room that is going away. It starts the next room of that name, which opens when the last has closed.
pub(crate) struct Directory {
    kinds: HashMap<String, Arc<RoomKind>>,
    limits: Limits,
    tasks: TaskTracker,
    rooms: Mutex<Rooms>,
    changed: Notify,
}

struct Rooms {
    listings: HashMap<Arc<Address>, Listing>,
    /// The names of the rooms that are waiting, running or closing.
    names: HashMap<Arc<Address>, Name>,
    /// The rooms whose state the cluster has yet to hear. `None` on a lone server.
    changes: Option<HashSet<Arc<Address>>>,
}

#[derive(Default)]
struct Name {
    /// Held by the room whose code may run.
    turn: Arc<tokio::sync::Mutex<()>>,
    rooms: usize,
}

/// Keeps a name in use until its room's task has ended, by any path.
struct NameGuard {
    directory: Arc<Directory>,
    address: Arc<Address>,
    party: Arc<Party>,
}

/// One line of the list of rooms.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Summary {
    pub(crate) address: Arc<Address>,
    pub(crate) players: usize,
    pub(crate) seats: usize,
}

/// What the cluster is told of a room.
#[cfg_attr(not(feature = "redis"), allow(dead_code))]
pub(crate) struct Report {
    pub(crate) address: Arc<Address>,
    pub(crate) players: usize,
    pub(crate) public_seats: usize,
    /// Also true of a room that has no players and is still closing.
    pub(crate) holds_name: bool,
}

/// All that a session needs to play in a room.
pub(crate) struct Booking {
    pub(crate) player: PlayerId,
    pub(crate) seat: Seat,
    pub(crate) kind: Arc<RoomKind>,
    pub(crate) events: mpsc::Sender<Event>,
    pub(crate) party: Arc<Party>,
}

impl Directory {
    pub(crate) fn new(
        kinds: HashMap<String, Arc<RoomKind>>,
        limits: Limits,
        tasks: TaskTracker,
        is_clustered: bool,
    ) -> Arc<Self> {
        let rooms = Rooms { listings: HashMap::new(), names: HashMap::new(), changes: is_clustered.then(HashSet::new) };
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

    /// How many seats a room offers to matchmaking and the list: none, if it is private.
    pub(crate) fn public_seats(&self, address: &Address) -> usize {
        self.kinds.get(&address.kind).filter(|kind| kind.shows(address)).map_or(0, |kind| kind.seats)
    }

    /// Takes a seat in the named room, or without a name in any public one. Starts the room if need be.
    pub(crate) fn book(self: &Arc<Self>, kind: &str, name: Option<&str>) -> Result<Booking, Error> {
        self.check(kind, name)?;
        let mut rooms = self.rooms.lock();
        let address = match name {
            Some(name) => Address::new(kind, name.to_owned()),
            None => self.find_match(&rooms, kind)?,
        };
        self.book_at(&mut rooms, address)
    }

    /// The same in a room that the cluster has picked or named.
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub(crate) fn book_claimed(self: &Arc<Self>, kind: &str, name: &str) -> Result<Booking, Error> {
        self.book_at(&mut self.rooms.lock(), Address::new(kind, name.to_owned()))
    }

    /// The public rooms of these kinds, sorted by kind and name.
    pub(crate) fn list(&self, kinds: &[&str]) -> Vec<Summary> {
        let summary = |(address, room): (&Arc<Address>, &Listing)| {
            let seats = self.public_seats(address);
            (seats > 0 && kinds.contains(&address.kind.as_str())).then(|| Summary {
                address: address.clone(),
                players: room.seats_taken,
                seats,
            })
        };
        let mut list: Vec<_> = self.rooms.lock().listings.iter().filter_map(summary).collect();
        list.sort_unstable();
        list
    }

    /// Those that are still closing count too.
    pub(crate) fn room_count(&self) -> usize {
        self.rooms.lock().names.len()
    }

    /// Completes when [`take_changes`](Self::take_changes) may have something new.
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub(crate) async fn changed(&self) {
        self.changed.notified().await;
    }

    /// The rooms that have changed or gone since the last call, and if asked all others too.
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub(crate) fn take_changes(&self, with_unchanged: bool) -> Vec<Report> {
        let mut rooms = self.rooms.lock();
        let mut addresses = rooms.changes.as_mut().map(std::mem::take).unwrap_or_default();
        if with_unchanged {
            addresses.extend(rooms.names.keys().cloned());
        }
        let report = |address: Arc<Address>| Report {
            players: rooms.listings.get(&address).map_or(0, |room| room.seats_taken),
            public_seats: self.public_seats(&address),
            holds_name: rooms.names.contains_key(&address),
            address,
        };
        addresses.into_iter().map(report).collect()
    }

    /// Ends a room whose name another node now owns.
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub(crate) fn evict(&self, address: &Address) {
        if let Some(events) = self.rooms.lock().listings.get(address).map(|room| room.events.clone()) {
            self.tasks.spawn(async move { events.send(Event::Evict).await.ok() });
        }
    }

    /// The fullest public room with a free seat, so that players meet instead of spreading out, or else a new one.
    fn find_match(&self, rooms: &Rooms, kind_name: &str) -> Result<Arc<Address>, Error> {
        let kind = self.kind(kind_name)?;
        let fullest = (rooms.listings.iter())
            .filter(|(address, room)| !room.is_full() && address.kind == kind_name && kind.shows(address))
            .max_by_key(|(_, room)| room.seats_taken);
        if let Some((address, _)) = fullest {
            return Ok(address.clone());
        }
        loop {
            let address = Address::new_match(kind_name)?;
            if !rooms.names.contains_key(&address) {
                return Ok(address);
            }
        }
    }

    fn book_at(self: &Arc<Self>, rooms: &mut Rooms, address: Arc<Address>) -> Result<Booking, Error> {
        let kind = self.kind(&address.kind)?.clone();
        // Also when it fails, since the cluster has counted the player.
        self.note_change(rooms, &address);
        if !rooms.names.contains_key(&address) {
            rooms.check_space(&self.limits)?;
        }
        let listing = rooms.listings.entry(address.clone()).or_insert_with(|| {
            let (listing, queue) = Listing::new(kind.seats);
            self.start(
                rooms.names.entry(address.clone()).or_default(),
                kind.clone(),
                address.clone(),
                listing.party.clone(),
                queue,
            );
            listing
        });
        let (player, directory) = (listing.take_seat()?, self.clone());
        let seat = Seat::new(move || directory.free_seat(&address));
        Ok(Booking { player, seat, kind, events: listing.events.clone(), party: listing.party.clone() })
    }

    fn start(
        self: &Arc<Self>,
        name: &mut Name,
        kind: Arc<RoomKind>,
        address: Arc<Address>,
        party: Arc<Party>,
        queue: EventQueue,
    ) {
        name.rooms += 1;
        let (turn, directory) = (name.turn.clone(), self.clone());
        let span = error_span!(parent: None, "room", kind = ?address.kind, name = ?address.name);
        let life = async move {
            // Made in the task, since a stopping runtime drops this future at once, under the directory's lock.
            let guard = NameGuard { directory, address, party };
            let Ok(_turn) = timeout(NAME_WAIT, turn.lock()).await else {
                let message = format!("the last room of this name is still closing after {NAME_WAIT:?}");
                return queue.refuse(Error::new(ErrorCode::RoomFailed, message)).await;
            };
            kind.run(&guard.address.name, queue).await;
        };
        self.tasks.spawn(life.instrument(span));
    }

    fn free_seat(&self, address: &Arc<Address>) {
        let mut rooms = self.rooms.lock();
        self.note_change(&mut rooms, address);
        if let Some(listing) = rooms.listings.get_mut(address) {
            listing.seats_taken -= 1;
            if listing.seats_taken == 0 {
                let listing = rooms.listings.remove(address);
                // Dropping it wakes the room's task, which need not happen under the lock.
                drop(rooms);
                drop(listing);
            }
        }
    }

    fn note_change(&self, rooms: &mut Rooms, address: &Arc<Address>) {
        if let Some(changes) = &mut rooms.changes {
            changes.insert(address.clone());
            self.changed.notify_one();
        }
    }
}

impl Rooms {
    fn check_space(&self, limits: &Limits) -> Result<(), Error> {
        if self.names.len() >= limits.max_rooms {
            let message = format!("the server has its limit of {} rooms", limits.max_rooms);
            return Err(Error::new(ErrorCode::ServerFull, message));
        }
        Ok(())
    }
}

impl Drop for NameGuard {
    fn drop(&mut self) {
        let mut rooms = self.directory.rooms.lock();
        self.directory.note_change(&mut rooms, &self.address);
        if let Some(name) = rooms.names.get_mut(&self.address) {
            name.rooms -= 1;
            if name.rooms == 0 {
                rooms.names.remove(&self.address);
            }
        }
        self.party.gone.cancel();
    }
}
