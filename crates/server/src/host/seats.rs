//! A hosted room's seats, which outlast their sessions.

use std::{collections::BTreeMap, net::Ipv4Addr, sync::Arc};

use super::{events::Event, link::Link};
use crate::{
    quota::Subscriber,
    rooms::{Seat, Tenancy},
    session::Keeping,
};

/// Stands for the addresses of those whose seats were restored without their sessions.
const UNKNOWN: Subscriber = Subscriber(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED));

/// The seat that keeps a room open for its first player.
pub(super) const RESERVATION: u32 = 0;

/// Apart from the sessions, so that nobody takes a seat before the host has seen its last player leave.
pub(super) struct Seats<'a> {
    room: u32,
    link: Arc<Link>,
    tenancy: &'a Tenancy,
    taken: BTreeMap<u32, Seat>,
    kept: BTreeMap<u32, Keeping>,
}

impl<'a> Seats<'a> {
    pub(super) fn new(room: u32, link: Arc<Link>, tenancy: &'a Tenancy) -> Self {
        Self { room, link, tenancy, taken: BTreeMap::new(), kept: BTreeMap::new() }
    }

    pub(super) fn is_reserved(&self) -> bool {
        self.taken.contains_key(&RESERVATION)
    }

    pub(super) fn take(&mut self, id: u32, seat: Seat) {
        self.taken.insert(id, seat);
    }

    /// Counts its player among the absent.
    pub(super) fn keep(&mut self, id: u32, subscriber: Option<Subscriber>) {
        let (link, room, Tenancy { directory, party, .. }) = (self.link.clone(), self.room, self.tenancy);
        let give_way = move || link.tell(&Event::GiveWay { room, seat: Some(id) });
        self.kept.insert(id, directory.sessions.keep_seat(subscriber.unwrap_or(UNKNOWN), party.clone(), give_way));
    }

    pub(super) fn occupy(&mut self, id: u32) {
        self.kept.remove(&id);
    }

    pub(super) fn free(&mut self, id: u32) {
        self.kept.remove(&id);
        self.taken.remove(&id);
    }
}
