//! The task of a room whose logic is the host's. It keeps the seats and the sessions, and delivers what the host sends.

use std::{collections::BTreeMap, mem, pin::pin, sync::Arc};

use futures_util::FutureExt;
use tickwire_proto::{Cmd, Error};
use tickwire_room::{
    PlayerId,
    internal::{Event as CoreEvent, RoomCore, Settings, room_failed},
};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until},
};
use tracing::error;

use super::{
    audience::Audience,
    commands::{Delivery, RoomCommand, Sequel, Snapshot},
    courier::{Courier, Watched},
    events::{Event, Save, entries},
    link::Link,
    saver::Saver,
    seats::{RESERVATION, Seats},
};
use crate::{
    base64::Base64,
    lobby::{Action, Meta, Request, STATE},
    quota::Subscriber,
    rooms::{self, Opening, Player, Restored, Tenancy},
    session::{Ending, Outbox},
    store::{Header, Lease, Record},
};

pub(super) async fn run(link: Arc<Link>, opening: Opening<'_>, settings: Settings, audience: Option<Audience>) {
    let Opening { tenancy, request, mut queue, restored } = opening;
    let (registration, mut commands) = link.open_room();
    let mut room = Driver::new(registration.id, link.clone(), tenancy, settings, audience);
    match (restored, request) {
        (Some(restored), _) => room.restore(*restored),
        (None, Some(request)) => room.open(&request),
        (None, None) => return,
    }

    let mut amnesia = tenancy.directory.store.as_ref().map(|store| store.amnesia.subscribe());
    let mut gives_way = pin!(tenancy.party.gives_way.cancelled().fuse());
    let mut alarm = pin!(sleep_until(room.started));
    loop {
        if commands.is_empty() {
            room.core.idle();
        }
        let deadline = room.deadline();
        if let Some(deadline) = deadline.filter(|&deadline| deadline != alarm.deadline()) {
            alarm.as_mut().reset(deadline);
        }
        // In a fixed order, so that a simulation repeats.
        tokio::select! {
            biased;
            () = &mut alarm, if deadline.is_some() => room.time_out(),
            Some(batch) = commands.recv() => batch.into_iter().for_each(|command| room.take(command)),
            Some(()) = async { room.audience.as_mut()?.send_encoded().await } => {}
            Some(()) = async { room.saver.as_mut()?.advance().await } => {}
            Some(()) = async { amnesia.as_mut()?.changed().await.ok() } => link.tell(&Event::Unsaved { room: room.id }),
            () = &mut gives_way => link.tell(&Event::GiveWay { room: room.id, seat: None }),
            event = queue.next() => match event {
                Some(event) => room.pass_on(event),
                None => break,
            },
        }
    }
    link.tell(&Event::Vacated { room: room.id });
    while !room.is_done {
        tokio::select! {
            biased;
            Some(()) = async { room.saver.as_mut()?.advance().await } => {}
            Some(batch) = commands.recv() => batch.into_iter().for_each(|command| room.take(command)),
        }
    }
    // The next room of this name must find the store as this one leaves it.
    while async { room.saver.as_mut()?.advance().await }.await.is_some() {}
}

struct Driver<'a> {
    id: u32,
    link: Arc<Link>,
    tenancy: &'a Tenancy,
    core: RoomCore<Courier, Vec<Delivery>>,
    started: Instant,
    seats: Seats<'a>,
    /// The sessions that the host has yet to connect. They get no broadcast, since it may refuse them.
    joining: BTreeMap<u32, Box<Player>>,
    /// Those that it has connected, each with its player's address.
    connected: BTreeMap<u32, (Arc<Outbox>, Option<Subscriber>)>,
    /// If the room shares a state.
    audience: Option<Audience>,
    /// The commands that wait for the state which was changed ahead of them.
    held: Vec<RoomCommand>,
    /// If rooms are saved.
    saver: Option<Saver>,
    /// Who waits to hear whether the host could restore the room.
    verdict: Option<oneshot::Sender<Result<(), Error>>>,
    is_done: bool,
}

impl<'a> Driver<'a> {
    fn new(id: u32, link: Arc<Link>, tenancy: &'a Tenancy, settings: Settings, audience: Option<Audience>) -> Self {
        // Its random source goes unused.
        let mut core = RoomCore::new(Courier, settings, [0; 32], Default::default());
        core.start(Default::default());
        let (seats, started) = (Seats::new(id, link.clone(), tenancy), Instant::now());
        let (joining, connected, held, saver, verdict, is_done) = Default::default();
        Self { id, link, tenancy, core, started, seats, joining, connected, audience, held, saver, verdict, is_done }
    }

    fn open(&mut self, Request { meta, options, .. }: &Request) {
        let address = &self.tenancy.address;
        self.saver = self.saver_with(Lease::new(address.key()));
        let (kind, code) = (address.kind.clone(), address.name.clone());
        self.link.tell(&Event::Open {
            room: self.id,
            kind,
            code,
            meta: entries(meta),
            options: Base64(options.clone()),
        });
    }

    fn restore(&mut self, restored: Restored) {
        let Restored { lease, body, is_whole, is_same_protocol, failures, seats, players, verdict } = restored;
        (self.saver, self.verdict, self.joining) =
            (self.saver_with(lease), Some(verdict), players.into_iter().collect());
        let (ids, sessions) = (seats.iter().map(|&(id, _)| id).collect(), self.joining.keys().copied().collect());
        let save = Save { body: Base64(body), is_whole, is_same_protocol, failures, seats: ids, sessions };
        let (kind, code) = (self.tenancy.address.kind.clone(), self.tenancy.name().to_owned());
        self.link.tell(&Event::Restore { room: self.id, kind, code, save });
        for (id, seat) in seats {
            self.seats.take(id, seat);
            if id != RESERVATION && !self.joining.contains_key(&id) {
                self.seats.keep(id, None);
            }
        }
    }

    fn saver_with(&self, lease: Lease) -> Option<Saver> {
        Some(Saver::new(self.id, self.link.clone(), self.tenancy.directory.store.clone()?, lease))
    }

    fn save(&mut self, Snapshot { players, spectators, call, is_last }: Snapshot, body: &[u8]) -> Option<()> {
        let (is_public, last_player) = self.tenancy.standing()?;
        let fingerprint = self.tenancy.directory.kind(&self.tenancy.address.kind).ok()?.lobby?.fingerprint;
        // A room that was restored with no seat to free would never end.
        let is_reserved = self.seats.is_reserved() || (players.is_empty() && spectators.is_empty());
        let header = Header { fingerprint, is_public, is_reserved, last_player, players, spectators };
        self.saver.as_mut().map(|saver| saver.put(Record::write(&header, body), call, is_last))
    }

    fn connect(&mut self, id: u32) {
        let Some(player) = self.joining.remove(&id) else { return };
        self.connected.insert(id, (player.outbox.clone(), player.subscriber));
        self.audience.iter_mut().for_each(|audience| audience.add(id, player.outbox.clone()));
        let session = Box::new(Watched { player, link: self.link.clone(), room: self.id, id });
        self.handle(CoreEvent::Join { player: PlayerId::new(id), identity: None, session });
    }

    fn disconnect(&mut self, id: u32, error: Option<Error>, sequel: Option<Sequel>) {
        self.release_held();
        self.audience.iter_mut().for_each(|audience| audience.remove(id));
        match (self.connected.remove(&id), sequel, &mut self.saver) {
            (Some((_, subscriber)), Some(Sequel::Keep(seat)), _) => self.seats.keep(seat, subscriber),
            (Some((outbox, _)), Some(Sequel::Save(seat)), Some(saver)) => {
                saver.add_session(seat, outbox.save_on_close())
            }
            _ => {}
        }
        self.handle(CoreEvent::Leave(PlayerId::new(id), error));
    }

    fn deadline(&self) -> Option<Instant> {
        let window_end = self.core.deadline().map(|deadline| self.started + deadline);
        window_end.into_iter().chain(self.audience.as_ref().and_then(Audience::deadline)).min()
    }

    fn time_out(&mut self) {
        self.handle(CoreEvent::Timeout);
        if let Some(audience) = self.audience.as_mut().filter(|it| it.deadline().is_some_and(|at| at <= Instant::now()))
        {
            audience.update_all();
            audience.release();
        }
    }

    fn pass_on(&mut self, event: rooms::Event) {
        let room = self.id;
        let event = match event {
            rooms::Event::Packets(id, mut packets, receipt) => {
                if let Some(audience) = &mut self.audience {
                    let acks = packets.extract_if(.., |packet| *packet.cmd() == Cmd::from(STATE));
                    acks.for_each(|_| audience.acknowledge(id.get()));
                }
                if packets.is_empty() {
                    return;
                }
                return self.link.pass_on((room, id.get()), &packets, receipt);
            }
            rooms::Event::Join { id, mut player, identity, request } => {
                let Some(Request { action, meta, join, seat, .. }) = request.as_deref() else { return };
                let (id, seat) = (id.get(), Base64(seat.clone()));
                // What a rejoin has booked is no seat, and lasts as long as its session.
                if *action == Action::Rejoin {
                    self.joining.insert(id, player);
                    return self.link.tell(&Event::Rejoin { room, player: id, identity, seat });
                }
                player.take_seat().into_iter().for_each(|seat| self.seats.take(id, seat));
                self.joining.insert(id, player);
                let (is_spectator, filter) =
                    (*action == Action::Spectate, (*action == Action::Match).then(|| entries(meta)));
                Event::Join { room, player: id, is_spectator, identity, filter, join: Base64(join.clone()), seat }
            }
            rooms::Event::Reserve(seat, call) => {
                self.seats.take(RESERVATION, seat);
                Event::Reserved { room, call }
            }
            rooms::Event::Away(id) => Event::Away { room, player: id.get() },
            rooms::Event::Back(id) => Event::Back { room, player: id.get() },
            rooms::Event::Leave(id, Ending::Normal) => Event::Leave { room, player: id.get(), error: None },
            rooms::Event::Leave(id, Ending::Dropped(error)) => {
                Event::Leave { room, player: id.get(), error: Some((&error).into()) }
            }
            rooms::Event::Evict => Event::Evict { room },
        };
        self.link.tell(&event);
    }

    fn take(&mut self, command: RoomCommand) {
        match command {
            RoomCommand::Deliver(_) | RoomCommand::Connect { .. } if self.audience.is_some() => self.held.push(command),
            _ => self.carry_out(command),
        }
    }

    fn release_held(&mut self) {
        mem::take(&mut self.held).into_iter().for_each(|command| self.carry_out(command));
        self.audience.iter().for_each(Audience::release);
    }

    fn carry_out(&mut self, command: RoomCommand) {
        match command {
            RoomCommand::Publish(tape) => {
                if let Some(Err(error)) = self.audience.as_mut().map(|audience| audience.publish(&tape)) {
                    error!(%error, "the room's state is out of step with the host's");
                    self.handle(CoreEvent::Close(room_failed()));
                    self.link.tell(&Event::Evict { room: self.id });
                }
                self.release_held();
            }
            RoomCommand::Deliver(deliveries) => self.handle(CoreEvent::Message(deliveries)),
            RoomCommand::Flush => self.core.release_broadcasts(),
            RoomCommand::Connect { player, seat } => {
                seat.into_iter().for_each(|seat| self.seats.occupy(seat));
                self.connect(player);
            }
            RoomCommand::Disconnect { player, error, then } => self.disconnect(player, error.map(Into::into), then),
            RoomCommand::Free { player } => self.seats.free(player),
            RoomCommand::Offer { is_locked, is_closing, is_deserted, meta } => self.tenancy.change_offer(|offer| {
                (offer.is_locked, offer.is_closing, offer.is_deserted) = (is_locked, is_closing, is_deserted);
                offer.meta = Meta(meta.into_iter().map(|(place, value)| (place, value.0)).collect());
            }),
            RoomCommand::Save(snapshot, body) => _ = self.save(snapshot, &body),
            RoomCommand::Store(fate) => self.saver.iter_mut().for_each(|saver| saver.end(fate)),
            RoomCommand::Restored { error } => {
                let _ = self.verdict.take().map(|verdict| verdict.send(error.map_or(Ok(()), |it| Err(it.into()))));
            }
            RoomCommand::Done => self.is_done = true,
        }
    }

    fn handle(&mut self, event: CoreEvent<Vec<Delivery>>) {
        self.core.handle(self.started.elapsed(), event).expect("the courier returns no error");
    }
}
