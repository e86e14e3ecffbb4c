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

use super::{
    address::Address,
    event::Event,
    event_queue::EventQueue,
    kind::RoomKind,
    listing::{Listing, Offer, no_such_room},
    opening::Opening,
    query::{Query, Role, Target},
    seat::Seat,
};
use crate::{
    Limits,
    lobby::{Codes, Fingerprint, Meta, Request},
    session::Party,
};

/// How long a new room, and so its players, wait for the last one of its name to close.
const NAME_WAIT: Duration = Duration::from_secs(10);

/// A room takes players exactly as long as one of its [`Seat`]s exists. Both change under one lock, so a join never
/// lands in a room that is going away. It starts the next room of that name, which opens when the last has closed.
pub(crate) struct Directory {
    kinds: HashMap<String, Arc<RoomKind>>,
    limits: Limits,
    tasks: TaskTracker,
    codes: Codes,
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

/// A room's hold on its name, which lasts until its task has ended, by any path.
pub(crate) struct Tenancy {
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
    pub(crate) meta: Meta,
}

/// What the cluster is told of a room.
#[cfg_attr(not(feature = "redis"), allow(dead_code))]
pub(crate) struct Report {
    pub(crate) address: Arc<Address>,
    pub(crate) players: usize,
    pub(crate) public_seats: usize,
    pub(crate) fingerprint: Option<Fingerprint>,
    pub(crate) meta: Meta,
    pub(crate) is_reserved: bool,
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
    pub(crate) request: Option<Arc<Request>>,
}

impl Directory {
    pub(crate) fn new(
        kinds: HashMap<String, Arc<RoomKind>>,
        limits: Limits,
        tasks: TaskTracker,
        codes: Codes,
        is_clustered: bool,
    ) -> Arc<Self> {
        let rooms = Rooms { listings: HashMap::new(), names: HashMap::new(), changes: is_clustered.then(HashSet::new) };
        Arc::new(Self { kinds, limits, tasks, codes, rooms: rooms.into(), changed: Notify::new() })
    }

    pub(crate) fn kind_names(&self) -> Vec<&str> {
        self.kinds.keys().map(String::as_str).collect()
    }

    pub(crate) fn kind(&self, name: &str) -> Result<&Arc<RoomKind>, Error> {
        self.kinds.get(name).ok_or_else(|| Error::new(ErrorCode::BadRoom, format!("there is no room kind {name:?}")))
    }

    /// Checks what a player asks for.
    pub(crate) fn check(&self, query: &Query) -> Result<(), Error> {
        self.kind(&query.kind)?.check(query)?;
        let longest = self.limits.max_room_name;
        match query.name() {
            Some(name) if (1..=longest).contains(&name.len()) => Ok(()),
            Some(_) if query.needs_running_room() => Err(no_such_room()),
            Some(_) => Err(Error::new(ErrorCode::BadRoom, format!("a room's name must be 1 to {longest} bytes long"))),
            None => Ok(()),
        }
    }

    /// Checks that one more room could start.
    pub(crate) fn check_space(&self) -> Result<(), Error> {
        self.rooms.lock().check_space(&self.limits)
    }

    /// The room that `query` names, or else a new one that no room of this node has the name of.
    #[cfg(feature = "redis")]
    pub(crate) fn address(&self, query: &Query) -> Result<Arc<Address>, Error> {
        self.address_in(&self.rooms.lock(), query)
    }

    /// Takes a seat in the room that `query` asks for, and starts that if need be.
    pub(crate) fn book(self: &Arc<Self>, query: &Query) -> Result<Booking, Error> {
        self.check(query)?;
        let mut rooms = self.rooms.lock();
        let address = rooms.find_match(query).map_or_else(|| self.address_in(&rooms, query), Ok)?;
        self.book_at(&mut rooms, address, query)
    }

    /// The same in a room that the cluster has picked or named.
    #[cfg(feature = "redis")]
    pub(crate) fn book_claimed(self: &Arc<Self>, query: &Query, name: &str) -> Result<Booking, Error> {
        self.book_at(&mut self.rooms.lock(), Address::new(&query.kind, name.to_owned()), query)
    }

    /// The public rooms of these kinds that pass the filter, sorted by kind and name.
    pub(crate) fn list(&self, kinds: &[&str], filter: Option<&Meta>) -> Vec<Summary> {
        let summary = |(address, room): (&Arc<Address>, &Listing)| {
            (kinds.contains(&address.kind.as_str()) && room.is_shown(filter)).then(|| Summary {
                address: address.clone(),
                players: room.players,
                seats: room.public_seats(),
                meta: room.offer.meta.clone(),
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
        let report = |address: Arc<Address>| {
            let (listing, kind) = (rooms.listings.get(&address), self.kinds.get(&address.kind));
            // A join may be on its way to start the room again.
            let next = kind.filter(|kind| kind.first_offer(&address, None).is_public);
            Report {
                players: listing.map_or(0, |room| room.players),
                public_seats: listing.map_or(next.map_or(0, |kind| kind.seats), Listing::public_seats),
                fingerprint: kind.and_then(|kind| kind.lobby).map(|rules| rules.fingerprint),
                meta: listing.map(|room| room.offer.meta.clone()).unwrap_or_default(),
                is_reserved: listing.is_some_and(Listing::is_reserved),
                holds_name: rooms.names.contains_key(&address),
                address,
            }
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

    fn address_in(&self, rooms: &Rooms, query: &Query) -> Result<Arc<Address>, Error> {
        if let Some(name) = query.name() {
            return Ok(Address::new(&query.kind, name.to_owned()));
        }
        loop {
            let address = match query.request {
                Some(_) => Address::new(&query.kind, self.codes.next()),
                None => Address::new_match(&query.kind)?,
            };
            if !rooms.names.contains_key(&address) {
                return Ok(address);
            }
        }
    }

    fn book_at(self: &Arc<Self>, rooms: &mut Rooms, address: Arc<Address>, query: &Query) -> Result<Booking, Error> {
        let kind = self.kind(&address.kind)?.clone();
        // Also when it fails, since the cluster has counted the player.
        self.note_change(rooms, &address);
        match rooms.listings.get(&address) {
            Some(listing) => listing.check(query)?,
            None if query.needs_running_room() => return Err(no_such_room()),
            None if rooms.names.contains_key(&address) => {}
            None => rooms.check_space(&self.limits)?,
        }
        let Query { role, request, .. } = query.clone();
        let listing = rooms.listings.entry(address.clone()).or_insert_with(|| {
            let (listing, queue) = Listing::new(&kind, kind.first_offer(&address, Some(query)));
            let name = rooms.names.entry(address.clone()).or_default();
            self.start(name, kind.clone(), address.clone(), listing.party.clone(), request.clone(), queue);
            listing
        });
        let (player, directory) = (listing.take_seat(role)?, self.clone());
        let seat = Seat::new(move || directory.free_seat(&address, role));
        Ok(Booking { player, seat, kind, events: listing.events.clone(), party: listing.party.clone(), request })
    }

    fn start(
        self: &Arc<Self>,
        name: &mut Name,
        kind: Arc<RoomKind>,
        address: Arc<Address>,
        party: Arc<Party>,
        request: Option<Arc<Request>>,
        queue: EventQueue,
    ) {
        name.rooms += 1;
        let (turn, directory) = (name.turn.clone(), self.clone());
        let span = error_span!(parent: None, "room", kind = ?address.kind, name = ?address.name);
        let life = async move {
            // Made in the task, since a stopping runtime drops this future at once, under the directory's lock.
            let tenancy = Tenancy { directory, address, party };
            let Ok(_turn) = timeout(NAME_WAIT, turn.lock()).await else {
                let message = format!("the last room of this name is still closing after {NAME_WAIT:?}");
                return queue.refuse(Error::new(ErrorCode::RoomFailed, message)).await;
            };
            kind.run(Opening { tenancy: &tenancy, request, queue }).await;
        };
        self.tasks.spawn(life.instrument(span));
    }

    fn free_seat(&self, address: &Arc<Address>, role: Role) {
        let mut rooms = self.rooms.lock();
        self.note_change(&mut rooms, address);
        if let Some(listing) = rooms.listings.get_mut(address) {
            listing.free_seat(role);
            if listing.is_vacant() {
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
    /// The fullest public room with a free seat, so that players meet instead of spreading out.
    fn find_match(&self, query: &Query) -> Option<Arc<Address>> {
        if query.target != Target::Any {
            return None;
        }
        let filter = query.request.as_ref().map(|request| &request.meta);
        let open = (self.listings.iter())
            .filter(|(address, room)| !room.is_full() && address.kind == query.kind && room.is_shown(filter));
        open.max_by_key(|(address, room)| (room.players, *address)).map(|(address, _)| address.clone())
    }

    fn check_space(&self, limits: &Limits) -> Result<(), Error> {
        if self.names.len() >= limits.max_rooms {
            let message = format!("the server has its limit of {} rooms", limits.max_rooms);
            return Err(Error::new(ErrorCode::ServerFull, message));
        }
        Ok(())
    }
}

impl Tenancy {
    pub(crate) fn name(&self) -> &str {
        &self.address.name
    }

    /// Changes what the room offers, unless the next room of its name has taken its place.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(crate) fn change_offer(&self, change: impl FnOnce(&mut Offer)) {
        let mut rooms = self.directory.rooms.lock();
        if let Some(listing) = rooms.listings.get_mut(&self.address).filter(|it| Arc::ptr_eq(&it.party, &self.party)) {
            change(&mut listing.offer);
            self.directory.note_change(&mut rooms, &self.address);
        }
    }
}

impl Drop for Tenancy {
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
