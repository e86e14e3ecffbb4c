//! Brings a saved room back when someone asks for it.

use std::sync::Arc;

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tickwire_proto::{Error, ErrorCode};
use tickwire_room::{PlayerId, internal::room_failed};
use tokio::{
    sync::{OwnedMutexGuard, mpsc, oneshot},
    time::timeout,
};
use tracing::{Instrument, error, error_span};

use super::{
    RoomKind,
    address::Address,
    directory::{Directory, NAME_WAIT, Tenancy},
    event::Event,
    event_queue::EventQueue,
    listing::{Listing, Offer},
    opening::Opening,
    player::Player,
    query::Role,
    seat::Seat,
    seated::forward,
};
use crate::{
    session::{SavedSession, Session, Terms, serve_restored},
    store::{Claimed, Header, Lease, Record, Store, Write, read_handover},
};

/// All who ask for a room while it is being restored share the outcome.
pub(super) type Restoring = Shared<BoxFuture<'static, Result<(), Error>>>;

/// What a restored room starts with.
pub(crate) struct Restored {
    pub(crate) lease: Lease,
    /// The host's own part of the save.
    pub(crate) body: Vec<u8>,
    /// Whether the room stopped in good order, and so has lost nothing.
    pub(crate) is_whole: bool,
    pub(crate) is_same_protocol: bool,
    pub(crate) failures: u32,
    pub(crate) seats: Vec<(u32, Seat)>,
    /// The sessions that go on, by their seats.
    pub(crate) players: Vec<(u32, Box<Player>)>,
    /// Until the room has answered here, nobody gets in.
    pub(crate) verdict: oneshot::Sender<Result<(), Error>>,
}

impl Directory {
    pub(crate) async fn is_saved(&self, address: &Address) -> Result<bool, Error> {
        match &self.store {
            Some(store) => store.has(address.key()).await,
            None => Ok(false),
        }
    }

    pub(crate) fn is_running(&self, address: &Address) -> bool {
        self.rooms.lock().listings.contains_key(address)
    }

    pub(crate) fn is_restoring(&self, address: &Address) -> bool {
        self.rooms.lock().restoring.contains_key(address)
    }

    /// Starts the room, if it is saved and not running.
    pub(crate) async fn restore(self: &Arc<Self>, address: &Arc<Address>) -> Result<(), Error> {
        let Some(store) = &self.store else { return Ok(()) };
        let restoring = {
            let mut rooms = self.rooms.lock();
            let is_open = rooms.listings.get(address).is_some_and(|listing| !listing.offer.is_closing);
            if is_open && !rooms.restoring.contains_key(address) {
                return Ok(());
            }
            rooms.restoring.entry(address.clone()).or_insert_with(|| self.spawn_restore(store, address)).clone()
        };
        restoring.await
    }

    /// In a task of its own, since those who wait for it may go.
    fn spawn_restore(self: &Arc<Self>, store: &Arc<Store>, address: &Arc<Address>) -> Restoring {
        let span = error_span!(parent: None, "room", kind = ?address.kind, name = ?address.name);
        let (directory, store, address) = (self.clone(), store.clone(), address.clone());
        let restoring = async move {
            let outcome = directory.load(&store, &address).await;
            directory.rooms.lock().restoring.remove(&address);
            outcome
        };
        let task = self.sessions.tasks.spawn(restoring.instrument(span));
        task.map(|outcome| outcome.unwrap_or_else(|_| Err(room_failed()))).boxed().shared()
    }

    async fn load(self: &Arc<Self>, store: &Store, address: &Arc<Address>) -> Result<(), Error> {
        let kind = self.kind(&address.kind)?.clone();
        if !store.has(address.key()).await? {
            return Ok(());
        }
        let (tenancy, turn) = self.take_name(address)?;
        let turn = timeout(NAME_WAIT, turn.lock_owned()).await.map_err(|_| name_is_taken())?;
        let Some(claimed) = store.claim(address.key()).await? else { return Ok(()) };
        let (lease, handover) = (claimed.lease.clone(), claimed.handover.clone());
        let outcome = self.start_restored(store, tenancy, turn, kind, claimed).await;
        // No player has got in, so the sessions are still good for a server that can read the save.
        if let (Err(_), Some(handover)) = (&outcome, handover) {
            store.write(lease, Write::HandBack(handover)).await.ok();
        }
        outcome
    }

    async fn start_restored(
        self: &Arc<Self>,
        store: &Store,
        tenancy: Tenancy,
        turn: OwnedMutexGuard<()>,
        kind: Arc<RoomKind>,
        claimed: Claimed,
    ) -> Result<(), Error> {
        let (verdict, opened) = oneshot::channel();
        let (restored, queue) = self.reopen(&tenancy, &kind, claimed, verdict)?;
        let gone = tenancy.party.gone.clone();
        let life = async move {
            kind.run(Opening { tenancy: &tenancy, request: None, queue, restored: Some(Box::new(restored)) }).await;
            drop(turn);
        };
        self.sessions.tasks.spawn(life.in_current_span());
        match opened.await.map_err(|_| room_failed())? {
            Ok(()) => _ = store.metrics.restores.inc(),
            // The host has set the save aside, which frees the name.
            Err(refusal) if refusal.code() == ErrorCode::NoSuchRoom => gone.cancelled().await,
            Err(refusal) => return Err(refusal),
        }
        Ok(())
    }

    /// Lists the room with its seats taken, and has its sessions await their players.
    fn reopen(
        self: &Arc<Self>,
        tenancy: &Tenancy,
        kind: &RoomKind,
        Claimed { lease, record, handover, failures }: Claimed,
        verdict: oneshot::Sender<Result<(), Error>>,
    ) -> Result<(Restored, EventQueue), Error> {
        let Record { header, body } = Record::read(record).inspect_err(|error| error!(%error, "cannot restore"))?;
        let Header { fingerprint, is_public, is_reserved, last_player, players, spectators } = header;
        let is_same_protocol = kind.lobby.is_some_and(|rules| rules.fingerprint == fingerprint);
        let roles: Vec<_> = (players.into_iter().map(|id| (id, Role::Player)))
            .chain(spectators.into_iter().map(|id| (id, Role::Spectator)))
            .chain(is_reserved.then_some((0, Role::Reservation)))
            .collect();

        let (mut listing, queue) = Listing::new(kind, Offer { is_public, is_deserted: true, ..Offer::default() });
        (listing.party, listing.last_player) = (tenancy.party.clone(), last_player);
        roles.iter().for_each(|&(_, role)| *listing.count(role) += 1);
        let events = listing.events.clone();
        {
            let mut rooms = self.rooms.lock();
            if rooms.listings.contains_key(&tenancy.address) {
                return Err(name_is_taken());
            }
            rooms.listings.insert(tenancy.address.clone(), listing);
        }

        let seats = roles.into_iter().map(|(id, role)| (id, self.seat(&tenancy.address, role))).collect();
        let sessions = handover.as_deref().filter(|_| is_same_protocol).map(read_handover).unwrap_or_default();
        let players = (sessions.into_iter())
            .filter_map(|(id, saved)| Some((id, self.revive(tenancy, kind, &events, id, saved)?)))
            .collect();
        let is_whole = handover.is_some();
        Ok((Restored { lease, body, is_whole, is_same_protocol, failures, seats, players, verdict }, queue))
    }

    /// `None` if the server is full. The player then has their seat alone.
    fn revive(
        &self,
        tenancy: &Tenancy,
        kind: &RoomKind,
        events: &mpsc::Sender<Event>,
        id: u32,
        SavedSession { token_hash, subscriber, stream }: SavedSession,
    ) -> Option<Box<Player>> {
        let (sessions, format) = (&self.sessions, kind.format.for_session());
        let terms = Terms {
            room: Some((&format, tenancy.party.clone())),
            rates: kind.rates(&sessions.limits),
            token_hash: Some(token_hash),
            may_be_saved: true,
        };
        let (session, channel) = Session::open(sessions, sessions.spare_slot(subscriber.0)?, terms);
        let player = Box::new(Player::new(None, channel.outbox.clone(), Some(subscriber)));
        serve_restored(session, stream);
        sessions.tasks.spawn(forward(PlayerId::new(id), channel, format, events.clone()));
        Some(player)
    }
}

fn name_is_taken() -> Error {
    Error::new(ErrorCode::UpstreamFailed, "the last room of this name is still closing")
}
