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
    session::{Party, Sessions},
};

/// How long a new room, and so its players, wait for the last one of its name to close.
pub(super) const NAME_WAIT: Duration = Duration::from_secs(10);

/// A room takes players exactly as long as one of its [`Seat`]s exists. Both change under one lock, so a join never
/// lands in a room that is going away. It starts the next room of that name, which opens when the last has closed.
pub(crate) struct Directory {
    kinds: HashMap<String, Arc<RoomKind>>,
    pub(crate) sessions: Arc<Sessions>,
    #[cfg(feature = "host")]
    pub(crate) store: Option<Arc<crate::store::Store>>,
    codes: Codes,
    pub(super) rooms: Mutex<Rooms>,
    changed: Notify,
}

#[derive(Default)]
pub(super) struct Rooms {
    pub(super) listings: HashMap<Arc<Address>, Listing>,
    /// The names of the rooms that are waiting, running or closing.
    names: HashMap<Arc<Address>, Name>,
    /// The rooms whose state the cluster has yet to hear. `None` on a lone server.
    changes: Option<HashSet<Arc<Address>>>,
    #[cfg(feature = "host")]
    pub(super) restoring: HashMap<Arc<Address>, super::restore::Restoring>,
}

#[derive(Default)]
struct Name {
    /// Held by the room whose code may run.
    turn: Arc<tokio::sync::Mutex<()>>,
    rooms: usize,
}

/// A room's hold on its name, which lasts until its task has ended, by any path.
pub(crate) struct Tenancy {
    pub(crate) directory: Arc<Directory>,
    pub(crate) address: Arc<Address>,
    pub(crate) party: Arc<Party>,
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
    pub(crate) address: Arc<Address>,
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
        sessions: Arc<Sessions>,
        codes: Codes,
        is_clustered: bool,
    ) -> Self {
        Self {
            kinds,
            sessions,
            #[cfg(feature = "host")]
            store: None,
            codes,
            rooms: Rooms { changes: is_clustered.then(HashSet::new), ..Rooms::default() }.into(),
            changed: Notify::new(),
        }
    }

    pub(crate) fn saves_rooms(&self) -> bool {
        #[cfg(feature = "host")]
        return self.store.is_some();
        #[cfg(not(feature = "host"))]
        false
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
        let longest = self.sessions.limits.max_room_name;
        match query.name() {
            Some(name) if (1..=longest).contains(&name.len()) => Ok(()),
            Some(_) if query.needs_running_room() => Err(no_such_room()),
            Some(_) => Err(Error::new(ErrorCode::BadRoom, format!("a room's name must be 1 to {longest} bytes long"))),
            None => Ok(()),
        }
    }

    /// Checks that one more room could start.
    pub(crate) fn check_space(&self) -> Result<(), Error> {
        self.rooms.lock().check_space(&self.sessions.limits)
    }

    /// The room that `query` names, or else a new one that no room of this node, and no saved one, has the name of.
    pub(crate) async fn address(&self, query: &Query) -> Result<Arc<Address>, Error> {
        if let Some(name) = query.name() {
            return Ok(Address::new(&query.kind, name.to_owned()));
        }
        loop {
            let address = match query.request {
                Some(_) => Address::new(&query.kind, self.codes.next()),
                None => Address::new_match(&query.kind)?,
            };
            // A failing store keeps nobody from playing. No new room can overwrite an old one's save.
            let is_saved = self.is_saved(&address).await.unwrap_or(false);
            if !is_saved && !self.rooms.lock().names.contains_key(&address) {
                return Ok(address);
            }
        }
    }

    #[cfg(not(feature = "host"))]
    pub(crate) async fn is_saved(&self, _: &Address) -> Result<bool, Error> {
        Ok(false)
    }

    /// Takes a seat in the room that `query` asks for, and starts or restores that if need be.
    pub(crate) async fn book(self: &Arc<Self>, query: &Query) -> Result<Booking, Error> {
        self.check(query)?;
        let address = self.address(query).await?;
        #[cfg(feature = "host")]
        if query.name().is_some() {
            self.restore(&address).await?;
        }
        let mut rooms = self.rooms.lock();
        let address = rooms.find_match(query).unwrap_or(address);
        self.book_at(&mut rooms, address, query)
    }

    /// The same in a room that the cluster has picked or named.
    #[cfg(feature = "redis")]
    pub(crate) async fn book_claimed(self: &Arc<Self>, query: &Query, name: &str) -> Result<Booking, Error> {
        let address = Address::new(&query.kind, name.to_owned());
        #[cfg(feature = "host")]
        if query.target != Target::New {
            self.restore(&address).await?;
        }
        self.book_at(&mut self.rooms.lock(), address, query)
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

    /// The bytes that each room, by its key, has received and sent.
    #[cfg(feature = "host")]
    pub(crate) fn traffic(&self) -> Vec<(String, [u64; 2])> {
        let read =
            |party: &Party| [&party.received, &party.sent].map(|it| it.load(std::sync::atomic::Ordering::Relaxed));
        self.rooms.lock().listings.iter().map(|(address, room)| (address.key(), read(&room.party))).collect()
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
            self.sessions.tasks.spawn(async move { events.send(Event::Evict).await.ok() });
        }
    }

    /// For a room that is being restored. Its code may run once it holds the lock.
    #[cfg(feature = "host")]
    pub(super) fn take_name(
        self: &Arc<Self>,
        address: &Arc<Address>,
    ) -> Result<(Tenancy, Arc<tokio::sync::Mutex<()>>), Error> {
        let mut rooms = self.rooms.lock();
        if !rooms.names.contains_key(address) {
            rooms.check_space(&self.sessions.limits)?;
        }
        let name = rooms.names.entry(address.clone()).or_default();
        name.rooms += 1;
        Ok((Tenancy { directory: self.clone(), address: address.clone(), party: Arc::default() }, name.turn.clone()))
    }

    /// Gives up, on drop, a seat that the room's listing has counted.
    pub(super) fn seat(self: &Arc<Self>, address: &Arc<Address>, role: Role) -> Seat {
        let (directory, address) = (self.clone(), address.clone());
        Seat::new(move || directory.free_seat(&address, role))
    }

    fn book_at(self: &Arc<Self>, rooms: &mut Rooms, address: Arc<Address>, query: &Query) -> Result<Booking, Error> {
        let kind = self.kind(&address.kind)?.clone();
        // Also when it fails, since the cluster has counted the player.
        self.note_change(rooms, &address);
        match rooms.listings.get(&address) {
            Some(listing) => listing.check(query)?,
            None if query.needs_running_room() => return Err(no_such_room()),
            None if rooms.names.contains_key(&address) => {}
            None => rooms.check_space(&self.sessions.limits)?,
        }
        let Query { role, request, .. } = query.clone();
        let listing = rooms.listings.entry(address.clone()).or_insert_with(|| {
            let (listing, queue) = Listing::new(&kind, kind.first_offer(&address, Some(query)));
            let name = rooms.names.entry(address.clone()).or_default();
            self.start(name, kind.clone(), address.clone(), listing.party.clone(), request.clone(), queue);
            listing
        });
        let (player, seat) = (listing.take_seat(role)?, self.seat(&address, role));
        Ok(Booking {
            address,
            player,
            seat,
            kind,
            events: listing.events.clone(),
            party: listing.party.clone(),
            request,
        })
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
            kind.run(Opening {
                tenancy: &tenancy,
                request,
                queue,
                #[cfg(feature = "host")]
                restored: None,
            })
            .await;
        };
        self.sessions.tasks.spawn(life.instrument(span));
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

    /// Whether the room is public, and the id of its last player. `None` once its last seat is free.
    #[cfg(feature = "host")]
    pub(crate) fn standing(&self) -> Option<(bool, u32)> {
        let rooms = self.directory.rooms.lock();
        let listing = rooms.listings.get(&self.address).filter(|it| Arc::ptr_eq(&it.party, &self.party))?;
        Some((listing.offer.is_public, listing.last_player))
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
