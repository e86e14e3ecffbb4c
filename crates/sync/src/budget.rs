//! Chooses the entries that fit a player's bytes.

use std::collections::HashMap;

use crate::{Kind, View, World, baseline::Difference, grid::distance_squared};

/// How much of its rate a budget saves up.
const SAVED_MILLIS: f64 = 200.0;
/// An entry at the player's own place is this many times as urgent as one at the edge of their view.
const NEAREST_URGENCY: f64 = 8.0;
/// What an entry counts as having waited when it is first seen, so that nearness orders new ones too.
const HEAD_START_MILLIS: f64 = 50.0;

/// A table's index, and an entry's id.
type Name = (usize, u64);

pub(crate) struct Budget {
    bytes_per_milli: f64,
    /// An update's size is known only afterwards, so this may be a debt.
    credit: f64,
    updated: Option<f64>,
    bytes_per_entry: f64,
    /// How many entries the update at hand has.
    chosen: usize,
    /// Since when each entry that was held back has waited.
    waiting: HashMap<Name, f64>,
}

impl Budget {
    pub(crate) fn new(bytes_per_second: f64) -> Self {
        let (bytes_per_milli, waiting) = (bytes_per_second / 1000.0, HashMap::new());
        Self { bytes_per_milli, credit: 0.0, updated: None, bytes_per_entry: 16.0, chosen: 0, waiting }
    }

    /// Takes out of the differences what must wait. Removals never do, nor do members that are no maps.
    pub(crate) fn select(&mut self, world: &World, views: &[View], differences: &mut [Difference], now: f64) {
        let elapsed = self.updated.replace(now).map_or(SAVED_MILLIS, |updated| now - updated);
        self.credit = (self.credit + elapsed * self.bytes_per_milli).min(SAVED_MILLIS * self.bytes_per_milli);

        let mut queue = Vec::new();
        for (index, difference) in differences.iter().enumerate() {
            let table = &world.tables[index];
            if world.schema.0[index].0 == Kind::NO_KEY {
                continue;
            }
            for pending in difference.changed.iter().chain(&difference.added).filter(|pending| !pending.has_moved) {
                let name = (index, table.stamps[pending.entry].id);
                let since = self.waiting.get(&name).copied().unwrap_or(now);
                let farness = match (&views[index], &table.space) {
                    (&View::Near(centre), Some(space)) => {
                        distance_squared(space.positions[pending.entry], centre).sqrt() / space.radius
                    }
                    _ => 0.0,
                };
                let urgency = (now - since + HEAD_START_MILLIS) / (1.0 + farness * (NEAREST_URGENCY - 1.0));
                queue.push((urgency, name, since));
            }
        }
        queue.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.chosen = ((self.credit / self.bytes_per_entry).ceil() as usize).min(queue.len());
        self.waiting = queue[self.chosen..].iter().map(|&(_, name, since)| (name, since)).collect();

        for (index, (difference, table)) in differences.iter_mut().zip(&world.tables).enumerate() {
            for list in [&mut difference.changed, &mut difference.added] {
                list.retain(|pending| !self.waiting.contains_key(&(index, table.stamps[pending.entry].id)));
            }
        }
    }

    /// An update with no entry is free, or else what never waits could starve what does.
    pub(crate) fn spend(&mut self, bytes: usize) {
        if self.chosen > 0 {
            self.credit -= bytes as f64;
            self.bytes_per_entry = self.bytes_per_entry.midpoint(bytes as f64 / self.chosen as f64);
        }
    }

    pub(crate) fn is_behind(&self) -> bool {
        !self.waiting.is_empty()
    }
}
