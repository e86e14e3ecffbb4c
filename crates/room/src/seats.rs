//! Who sits in a room, and what waits to be released to them.

use std::collections::{BTreeMap, VecDeque};

use tickwire_proto::{Error, ErrorCode};

use crate::{PlayerId, framed::Framed, session::Session};

#[derive(Default)]
pub(crate) struct Seats {
    taken: BTreeMap<PlayerId, Seat>,
    /// Players who are gone, and whose `leave` the room has yet to hear.
    departed: VecDeque<PlayerId>,
    /// Kept apart from the seats, since an identity lasts until its player's `leave` has run.
    identities: BTreeMap<PlayerId, String>,
    /// Whose queues a direct send has joined since the last release.
    addressed: Vec<PlayerId>,
    has_broadcasts: bool,
}

struct Seat {
    session: Option<Box<dyn Session>>,
    is_away: bool,
}

impl Seat {
    fn defer(&self, packet: &Framed) -> Result<(), Error> {
        self.session.as_ref().map_or(Ok(()), |session| session.defer(packet))
    }

    fn release(&self) {
        if let Some(session) = &self.session {
            session.release();
        }
    }

    fn end_session(&mut self, error: Option<Error>) {
        if let Some(session) = self.session.take() {
            session.close(error);
        }
    }
}

impl Seats {
    pub(crate) fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.taken.keys().copied()
    }

    pub(crate) fn identity(&self, player: PlayerId) -> Option<&str> {
        self.identities.get(&player).map(String::as_str)
    }

    pub(crate) fn is_away(&self, player: PlayerId) -> bool {
        self.taken.get(&player).is_some_and(|seat| seat.is_away)
    }

    pub(crate) fn has_session(&self, player: PlayerId) -> bool {
        self.taken.get(&player).is_some_and(|seat| seat.session.is_some())
    }

    pub(crate) fn add(&mut self, player: PlayerId, identity: Option<String>, session: Box<dyn Session>) {
        self.taken.insert(player, Seat { session: Some(session), is_away: false });
        self.identities.extend(identity.map(|identity| (player, identity)));
    }

    /// Returns whether that is news. A seat with no session stays away.
    pub(crate) fn set_away(&mut self, player: PlayerId, is_away: bool) -> bool {
        let Some(seat) = self.taken.get_mut(&player) else { return false };
        let is_away = is_away || seat.session.is_none();
        std::mem::replace(&mut seat.is_away, is_away) != is_away
    }

    pub(crate) fn detach(&mut self, player: PlayerId, error: Option<Error>) {
        if let Some(seat) = self.taken.get_mut(&player) {
            seat.end_session(error);
        }
    }

    pub(crate) fn attach(&mut self, player: PlayerId, session: Box<dyn Session>) {
        let Some(seat) = self.taken.get_mut(&player) else {
            return session.close(Some(Error::new(ErrorCode::ResumeFailed, "the seat has been given up")));
        };
        seat.end_session(Some(Error::new(ErrorCode::Kicked, "a newer session has taken the seat")));
        seat.session = Some(session);
    }

    pub(crate) fn remove(&mut self, player: PlayerId, error: Option<Error>) {
        if let Some(mut seat) = self.taken.remove(&player) {
            seat.end_session(error);
            self.departed.push_back(player);
        }
    }

    pub(crate) fn remove_all(&mut self, error: &Error) {
        while let Some(&player) = self.taken.keys().next() {
            self.remove(player, Some(error.clone()));
        }
    }

    pub(crate) fn next_departed(&mut self) -> Option<PlayerId> {
        self.departed.pop_front()
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.identities.remove(&player);
    }

    pub(crate) fn send(&mut self, to: PlayerId, packet: &Framed) {
        if self.queue(to, packet) && self.addressed.last() != Some(&to) {
            self.addressed.push(to);
        }
    }

    pub(crate) fn multicast(&mut self, to: impl IntoIterator<Item = PlayerId>, packet: &Framed) {
        for player in to {
            self.has_broadcasts |= self.queue(player, packet);
        }
    }

    pub(crate) fn broadcast(&mut self, except: Option<PlayerId>, packet: &Framed) {
        let too_slow: Vec<_> = (self.taken.iter())
            .filter(|&(&player, _)| Some(player) != except)
            .filter_map(|(&player, seat)| Some((player, seat.defer(packet).err()?)))
            .collect();
        self.has_broadcasts = true;
        for (player, error) in too_slow {
            self.remove(player, Some(error));
        }
    }

    /// Lets the direct sends go, with all that waits before them. Had each gone alone, the answers to one
    /// message would leave as several.
    pub(crate) fn release_sends(&mut self) {
        self.addressed.drain(..).filter_map(|player| self.taken.get(&player)).for_each(Seat::release);
    }

    /// Whether a broadcast or a multicast waits.
    pub(crate) fn has_broadcasts(&self) -> bool {
        self.has_broadcasts
    }

    pub(crate) fn release_broadcasts(&mut self) {
        self.has_broadcasts = false;
        self.taken.values().for_each(Seat::release);
    }

    /// Returns whether the player is still seated.
    fn queue(&mut self, to: PlayerId, packet: &Framed) -> bool {
        let Some(seat) = self.taken.get(&to) else { return false };
        seat.defer(packet).map_err(|error| self.remove(to, Some(error))).is_ok()
    }
}
