//! Finds sessions: all of them, one by its token, and the absent one who is next to give way.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::handle::Handle;
use crate::quota::Subscriber;

/// Whoever has it is the player, so it goes into no log.
pub(crate) type Token = Arc<[u8]>;

/// A token starts with these. In a cluster, the way to its node follows.
pub(crate) const RANDOM_TOKEN_BYTES: usize = 16;

/// Counts up, so the lower is the older.
pub(super) type Key = u64;

#[derive(Default)]
pub(super) struct Table {
    pub(super) is_shutting_down: bool,
    last_key: Key,
    all: BTreeMap<Key, Arc<Handle>>,
    by_token: HashMap<Token, Arc<Handle>>,
    absent: HashMap<Subscriber, BTreeMap<Key, Arc<Handle>>>,
    absent_count: usize,
}

impl Table {
    pub(super) fn insert(&mut self, handle: &Arc<Handle>, token: Option<&Token>) -> Key {
        self.last_key += 1;
        self.all.insert(self.last_key, handle.clone());
        self.by_token.extend(token.map(|token| (token.clone(), handle.clone())));
        self.last_key
    }

    pub(super) fn remove(&mut self, key: Key, token: Option<&Token>) {
        self.all.remove(&key);
        token.map(|token| self.by_token.remove(token));
    }

    pub(super) fn all(&self) -> Vec<Arc<Handle>> {
        self.all.values().cloned().collect()
    }

    pub(super) fn find(&self, token: &[u8]) -> Option<Arc<Handle>> {
        self.by_token.get(token).cloned()
    }

    pub(super) fn absent_count(&self) -> usize {
        self.absent_count
    }

    /// Returns the key of this absence.
    pub(super) fn begin_absence(&mut self, handle: &Arc<Handle>) -> Key {
        self.last_key += 1;
        self.absent.entry(handle.subscriber).or_default().insert(self.last_key, handle.clone());
        self.absent_count += 1;
        self.last_key
    }

    pub(super) fn end_absence(&mut self, subscriber: Subscriber, key: Key) -> Option<Arc<Handle>> {
        let theirs = self.absent.get_mut(&subscriber)?;
        let handle = theirs.remove(&key)?;
        if theirs.is_empty() {
            self.absent.remove(&subscriber);
        }
        self.absent_count -= 1;
        Some(handle)
    }

    /// Takes out the longest absent of the address that has the most.
    pub(super) fn pop_absent(&mut self) -> Option<Arc<Handle>> {
        let oldest =
            self.absent.iter().filter_map(|(owner, theirs)| Some((theirs.len(), *theirs.keys().next()?, owner)));
        let (_, key, &subscriber) = oldest.max_by_key(|&(count, key, _)| (count, Reverse(key)))?;
        self.end_absence(subscriber, key)
    }

    /// Takes out all sessions of one room in which nobody is present, chosen in the same order.
    pub(super) fn pop_absent_party(&mut self) -> Vec<Arc<Handle>> {
        let absences = || self.absent.values().flat_map(|theirs| theirs.iter().map(|absence| (theirs.len(), absence)));
        // A session that has left its room may still wait to be told so.
        let holds_room = |handle: &Handle| handle.outbox.ending().is_none();
        let chosen = absences()
            .filter(|(_, (_, handle))| {
                handle.party.as_ref().is_some_and(|party| party.is_absent()) && holds_room(handle)
            })
            .max_by_key(|&(count, (key, _))| (count, Reverse(key)));
        let Some(party) = chosen.and_then(|(_, (_, handle))| handle.party.as_ref()) else { return Vec::new() };
        let members: Vec<_> = absences()
            .filter(|(_, (_, handle))| handle.party.as_ref().is_some_and(|theirs| Arc::ptr_eq(theirs, party)))
            .map(|(_, (&key, handle))| (handle.subscriber, key))
            .collect();
        members.into_iter().filter_map(|(subscriber, key)| self.end_absence(subscriber, key)).collect()
    }
}
