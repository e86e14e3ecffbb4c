//! The task of a room whose logic is the host's. It keeps the seats and the sessions, and delivers what the host sends.

use std::{collections::BTreeMap, mem, pin::pin, sync::Arc};

use tickwire_proto::{Cmd, Error};
use tickwire_room::{
    Context, PlayerId, Room,
    internal::{Event as CoreEvent, Framed, RoomCore, Session, Settings, room_failed},
};
use tokio::time::{Instant, sleep_until};
use tracing::error;

use super::{
    audience::Audience,
    commands::{Delivery, RoomCommand},
    events::{Base64, Event, entries},
    link::Link,
};
use crate::{
    lobby::{Action, Meta, Request, STATE},
    rooms::{self, Opening, Player, Seat, Tenancy},
    session::Ending,
};

pub(super) async fn run(
    link: Arc<Link>,
    kind: String,
    opening: Opening<'_>,
    settings: Settings,
    audience: Option<Audience>,
) {
    let Opening { tenancy, request: Some(request), mut queue } = opening else { return };
    let (registration, mut commands) = link.open_room();
    let (id, code) = (registration.id, tenancy.name().to_owned());
    link.tell(&Event::Open {
        room: id,
        kind,
        code,
        meta: entries(&request.meta),
        options: Base64(request.options.clone()),
    });
    drop(request);

    let mut room = Driver::new(id, link.clone(), tenancy, settings, audience);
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
            event = queue.next() => match event {
                Some(event) => room.pass_on(event),
                None => break,
            },
        }
    }
    link.tell(&Event::Vacated { room: id });
    while commands.recv().await.is_some_and(|batch| !batch.iter().any(|it| matches!(it, RoomCommand::Done))) {}
}

struct Driver<'a> {
    id: u32,
    link: Arc<Link>,
    tenancy: &'a Tenancy,
    core: RoomCore<Courier, Vec<Delivery>>,
    started: Instant,
    /// Apart from the sessions, so that nobody takes a seat before the host has seen its last player leave.
    seats: BTreeMap<u32, Seat>,
    /// The sessions that the host has yet to connect. They get no broadcast, since it may refuse them.
    joining: BTreeMap<u32, Box<Player>>,
    /// If the room shares a state.
    audience: Option<Audience>,
    /// The commands that wait for the state which was changed ahead of them.
    held: Vec<RoomCommand>,
}

impl<'a> Driver<'a> {
    fn new(id: u32, link: Arc<Link>, tenancy: &'a Tenancy, settings: Settings, audience: Option<Audience>) -> Self {
        // Its random source goes unused.
        let mut core = RoomCore::new(Courier, settings, [0; 32], Default::default());
        core.start(Default::default());
        let (seats, joining) = Default::default();
        Self { id, link, tenancy, core, started: Instant::now(), seats, joining, audience, held: Vec::new() }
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
                self.seats.extend(player.take_seat().map(|seat| (id.get(), seat)));
                self.joining.insert(id.get(), player);
                let Some(Request { action, meta, join, .. }) = request.as_deref() else { return };
                Event::Join {
                    room,
                    player: id.get(),
                    is_spectator: *action == Action::Spectate,
                    identity,
                    filter: (*action == Action::Match).then(|| entries(meta)),
                    join: Base64(join.clone()),
                }
            }
            rooms::Event::Reserve(seat, call) => {
                self.seats.insert(0, seat);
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
            RoomCommand::Connect { player: id } => {
                let Some(player) = self.joining.remove(&id) else { return };
                self.audience.iter_mut().for_each(|audience| audience.add(id, player.outbox.clone()));
                let session = Box::new(Watched { player, link: self.link.clone(), room: self.id, id });
                self.handle(CoreEvent::Join { player: PlayerId::new(id), identity: None, session });
            }
            RoomCommand::Disconnect { player, error } => {
                self.release_held();
                self.audience.iter_mut().for_each(|audience| audience.remove(player));
                self.handle(CoreEvent::Leave(PlayerId::new(player), error.map(Into::into)));
            }
            RoomCommand::Free { player } => drop(self.seats.remove(&player)),
            RoomCommand::Offer { is_locked, is_closing, meta } => self.tenancy.change_offer(|offer| {
                (offer.is_locked, offer.is_closing) = (is_locked, is_closing);
                offer.meta = Meta(meta.into_iter().map(|(place, value)| (place, value.0)).collect());
            }),
            RoomCommand::Done => {}
        }
    }

    fn handle(&mut self, event: CoreEvent<Vec<Delivery>>) {
        self.core.handle(self.started.elapsed(), event).expect("the courier returns no error");
    }
}

/// All the logic that the room's core has.
struct Courier;

impl Room<Vec<Delivery>> for Courier {
    fn message(&mut self, cx: &mut Context<Vec<Delivery>>, deliveries: Vec<Delivery>) -> Result<(), Error> {
        for Delivery { player, is_broadcast, cmd, seq, body } in deliveries {
            let sent = if is_broadcast {
                cx.broadcast_except(player, cmd, |w| w.write_bytes(&body))
            } else {
                cx.send_with(player, cmd, &[("seq", seq.into())], |w| w.write_bytes(&body))
            };
            sent.unwrap_or_else(|error| error!(%error, "the host let through a packet that does not fit"));
        }
        Ok(())
    }
}

/// A session that tells the host when the core drops it as too slow.
struct Watched {
    player: Box<Player>,
    link: Arc<Link>,
    room: u32,
    id: u32,
}

impl Session for Watched {
    fn defer(&self, packet: &Framed) -> Result<(), Error> {
        self.player.defer(packet).inspect_err(|error| {
            self.link.tell(&Event::Leave { room: self.room, player: self.id, error: Some(error.into()) });
        })
    }

    fn release(&self) {
        self.player.release();
    }

    fn close(self: Box<Self>, error: Option<Error>) {
        self.player.close(error);
    }
}
