//! Finds sessions: all of them, one by its token, and the absent player who is next to give way.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{
    absences::{Absences, Key},
    handle::Handle,
    party::Party,
    token::TokenHash,
};
use crate::quota::Subscriber;

#[derive(Default)]
pub(super) struct Table {
    pub(super) is_shutting_down: bool,
    pub(super) absent: Absences<Arc<Handle>>,
    pub(super) kept: Absences<KeptSeat>,
    last_key: Key,
    all: BTreeMap<Key, Arc<Handle>>,
    by_token: HashMap<TokenHash, Arc<Handle>>,
}

/// A seat that its room keeps for a player who has no session.
pub(super) struct KeptSeat {
    pub(super) party: Arc<Party>,
    pub(super) give_way: Box<dyn FnOnce() + Send>,
}

pub(super) enum Absent {
    Session(Arc<Handle>),
    Seat(KeptSeat),
}

impl Table {
    pub(super) fn next_key(&mut self) -> Key {
        self.last_key += 1;
        self.last_key
    }

    pub(super) fn insert(&mut self, handle: &Arc<Handle>, token: Option<TokenHash>) -> Key {
        let key = self.next_key();
        self.all.insert(key, handle.clone());
        self.by_token.extend(token.map(|token| (token, handle.clone())));
        key
    }

    pub(super) fn remove(&mut self, key: Key, token: Option<TokenHash>) {
        self.all.remove(&key);
        token.map(|token| self.by_token.remove(&token));
    }

    pub(super) fn all(&self) -> Vec<Arc<Handle>> {
        self.all.values().cloned().collect()
    }

    pub(super) fn find(&self, token: TokenHash) -> Option<Arc<Handle>> {
        self.by_token.get(&token).cloned()
    }

    /// Takes out the longest absent session of the address that has the most players away.
    pub(super) fn pop_session(&mut self) -> Option<Arc<Handle>> {
        let (address, key) = self.absent.oldest().max_by_key(|&(address, key)| self.rank(address, key))?;
        self.absent.remove(address, key)
    }

    /// The same for kept seats too. They go first, since a session that gives way may leave one.
    pub(super) fn pop_absent(&mut self) -> Option<Absent> {
        let oldest = self.absent.oldest().chain(self.kept.oldest());
        let (address, _) = oldest.max_by_key(|&(address, key)| self.rank(address, key))?;
        let seat = self.kept.remove_oldest(address).map(Absent::Seat);
        seat.or_else(|| self.absent.remove_oldest(address).map(Absent::Session))
    }

    /// Chooses a room in which nobody is present, in the same order, and takes out its sessions.
    pub(super) fn pop_absent_party(&mut self) -> Option<(Arc<Party>, Vec<Arc<Handle>>)> {
        // A session that has left its room may still wait to be told so.
        let seated = self.absent.iter().filter(|(.., handle)| handle.outbox.ending().is_none());
        let of_sessions = seated.filter_map(|(address, key, handle)| Some((address, key, handle.party.as_ref()?)));
        let of_seats = self.kept.iter().map(|(address, key, seat)| (address, key, &seat.party));
        let (.., party) = (of_sessions.chain(of_seats))
            .filter(|(.., party)| party.is_absent() && !party.gives_way.is_cancelled())
            .max_by_key(|&(address, key, _)| self.rank(address, key))?;
        let party = party.clone();
        party.gives_way.cancel();
        let members: Vec<_> = (self.absent.iter())
            .filter(|(.., handle)| handle.party.as_ref().is_some_and(|theirs| Arc::ptr_eq(theirs, &party)))
            .map(|(address, key, _)| (address, key))
            .collect();
        Some((party, members.into_iter().filter_map(|(address, key)| self.absent.remove(address, key)).collect()))
    }

    /// The highest gives way first.
    fn rank(&self, address: Subscriber, key: Key) -> impl Ord + use<> {
        (self.absent.count_of(address) + self.kept.count_of(address), Reverse(key))
    }
}
