//! Those who are away, by their address and by how long they have been.

use std::collections::{BTreeMap, HashMap};

use crate::quota::Subscriber;

/// Counts up, so the lower is the older.
pub(super) type Key = u64;

pub(super) struct Absences<T> {
    by_address: HashMap<Subscriber, BTreeMap<Key, T>>,
    len: usize,
}

impl<T> Default for Absences<T> {
    fn default() -> Self {
        Self { by_address: HashMap::new(), len: 0 }
    }
}

impl<T> Absences<T> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn count_of(&self, address: Subscriber) -> usize {
        self.by_address.get(&address).map_or(0, BTreeMap::len)
    }

    pub(super) fn insert(&mut self, address: Subscriber, key: Key, absent: T) {
        self.by_address.entry(address).or_default().insert(key, absent);
        self.len += 1;
    }

    pub(super) fn remove(&mut self, address: Subscriber, key: Key) -> Option<T> {
        let theirs = self.by_address.get_mut(&address)?;
        let absent = theirs.remove(&key)?;
        if theirs.is_empty() {
            self.by_address.remove(&address);
        }
        self.len -= 1;
        Some(absent)
    }

    pub(super) fn remove_oldest(&mut self, address: Subscriber) -> Option<T> {
        let key = *self.by_address.get(&address)?.keys().next()?;
        self.remove(address, key)
    }

    /// The oldest of each address.
    pub(super) fn oldest(&self) -> impl Iterator<Item = (Subscriber, Key)> {
        self.by_address.iter().filter_map(|(&address, theirs)| Some((address, *theirs.keys().next()?)))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Subscriber, Key, &T)> {
        self.by_address.iter().flat_map(|(&address, theirs)| theirs.iter().map(move |(&key, it)| (address, key, it)))
    }
}
