//! What one player has been sent of one table.

use std::collections::BTreeMap;

use crate::{
    Kind, View,
    coding::{Encoder, Row, TableModel},
    grid::distance_squared,
    list::{insert_at, remove_at},
    value::Value,
    world::{Stamp, Table},
};

/// A table as the player will have it, once all that was sent has arrived.
pub(crate) struct Baseline {
    model: TableModel,
    stamps: Vec<Stamp>,
    keys: Vec<Value>,
    rows: Vec<Row>,
}

/// How a baseline differs from what its player should see.
#[derive(Default)]
pub(crate) struct Difference {
    /// Indexes in the baseline.
    removed: Vec<usize>,
    pub(crate) changed: Vec<Pending>,
    pub(crate) added: Vec<Pending>,
}

pub(crate) struct Pending {
    /// How many rows that stay come before it.
    row: usize,
    /// Its index in the world's table.
    pub(crate) entry: usize,
    /// Whether the player has its key in a row that goes, since it only moved in the order.
    pub(crate) has_moved: bool,
}

impl Difference {
    pub(crate) fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.changed.is_empty() && self.added.is_empty()
    }
}

impl Baseline {
    pub(crate) fn new(kinds: &(Kind, Kind)) -> Self {
        Self { model: TableModel::new(kinds), stamps: Vec::new(), keys: Vec::new(), rows: Vec::new() }
    }

    pub(crate) fn compare(&mut self, table: &Table, view: &View) -> Difference {
        match (view, &table.space) {
            (View::All, _) => self.compare_with(table, 0..table.entries.len(), |_| true),
            (View::Only(indexes), _) => self.compare_with(table, indexes.iter().map(|&index| index as usize), |_| true),
            (&View::Near(centre), Some(space)) => {
                let is_near = |index: usize| distance_squared(space.positions[index], centre) <= space.radius.powi(2);
                self.compare_with(table, space.grid.around(centre).iter().map(|&index| index as usize), is_near)
            }
            (View::Near(_), None) => self.compare_with(table, 0..0, |_| false),
        }
    }

    /// `entries` are those that may stay, and `may_enter` says which of them may also be new.
    fn compare_with(
        &mut self,
        table: &Table,
        entries: impl Iterator<Item = usize> + Clone,
        may_enter: impl Fn(usize) -> bool,
    ) -> Difference {
        let mut difference = self.merge(table, entries.clone());
        // Hidden entries may have caused the move, and must not show by it.
        if difference.added.iter().any(|pending| pending.has_moved) {
            self.match_by_key(table, entries.clone());
            difference = self.merge(table, entries);
        }
        difference.added.retain(|pending| pending.has_moved || may_enter(pending.entry));
        difference
    }

    /// Walks the rows and the entries side by side, as both are in the order of their ids.
    fn merge(&mut self, table: &Table, entries: impl Iterator<Item = usize>) -> Difference {
        let (mut difference, mut next) = (Difference::default(), 0);
        for index in entries {
            let Stamp { id, revision } = table.stamps[index];
            while self.stamps.get(next).is_some_and(|stamp| stamp.id < id) {
                difference.removed.push(next);
                next += 1;
            }
            let pending = Pending { row: next - difference.removed.len(), entry: index, has_moved: false };
            let Some(stamp) = self.stamps.get_mut(next).filter(|stamp| stamp.id == id) else {
                difference.added.push(pending);
                continue;
            };
            if stamp.revision != revision {
                // It may have changed back since.
                if self.rows[next].value == table.entries[index].value {
                    stamp.revision = revision;
                } else {
                    difference.changed.push(pending);
                }
            }
            next += 1;
        }
        difference.removed.extend(next..self.stamps.len());
        self.find_moved(table, &mut difference);
        difference
    }

    fn find_moved(&self, table: &Table, difference: &mut Difference) {
        let mut gone: Vec<_> = difference.removed.iter().map(|&row| identify(&self.keys[row])).collect();
        gone.sort_unstable();
        for pending in difference.added.iter_mut().filter(|_| !gone.is_empty()) {
            pending.has_moved = gone.binary_search(&identify(&table.entries[pending.entry].key)).is_ok();
        }
    }

    /// Gives each row that is still in order the id that its key has now. The others get 0, which no entry has.
    fn match_by_key(&mut self, table: &Table, entries: impl Iterator<Item = usize>) {
        let rows: BTreeMap<_, _> = self.keys.iter().map(identify).zip(0..).collect();
        let (mut ids, mut next) = (vec![0; self.stamps.len()], 0);
        for index in entries {
            if let Some(&row) = rows.get(&identify(&table.entries[index].key)).filter(|&&row| row >= next) {
                (ids[row], next) = (table.stamps[index].id, row + 1);
            }
        }
        self.stamps.iter_mut().zip(ids).for_each(|(stamp, id)| stamp.id = id);
    }

    /// Encodes the difference, and takes it in.
    pub(crate) fn write(&mut self, encoder: &mut Encoder, table: &Table, difference: &Difference) {
        if !encoder.bit(&mut self.model.is_touched, !difference.is_empty()) {
            return;
        }
        let Difference { removed, changed, added } = difference;
        self.model.write_removals(encoder, removed);
        remove_at(&mut self.stamps, removed);
        remove_at(&mut self.keys, removed);
        remove_at(&mut self.rows, removed);

        let teleport = |it: &Pending| table.entries[it.entry].teleported;
        let jumped = changed.iter().filter(|it| teleport(it) > self.stamps[it.row].revision);
        let teleported: Vec<_> = jumped.chain(added.iter().filter(|it| it.has_moved && teleport(it) > 0)).collect();

        let changes: Vec<_> = changed.iter().map(|it| (it.row, &table.entries[it.entry].value)).collect();
        self.model.write_changes(encoder, &mut self.rows, &changes);
        changed.iter().for_each(|it| self.stamps[it.row] = table.stamps[it.entry]);

        let indexes: Vec<_> = added.iter().enumerate().map(|(before, it)| it.row + before).collect();
        let entries = || added.iter().map(|it| &table.entries[it.entry]);
        insert_at(&mut self.stamps, &indexes, added.iter().map(|it| table.stamps[it.entry]));
        insert_at(&mut self.keys, &indexes, entries().map(|entry| entry.key.clone()));
        insert_at(&mut self.rows, &indexes, entries().map(|entry| Row::new(entry.value.clone())));
        self.model.write_additions(encoder, &indexes);
        for (&index, entry) in indexes.iter().zip(entries()) {
            self.model.write_entry(encoder, self.keys[..index].last(), &entry.key, &entry.value);
        }

        let row_of = |it: &Pending| self.stamps.partition_point(|stamp| stamp.id < table.stamps[it.entry].id);
        let mut teleported: Vec<_> = teleported.into_iter().map(row_of).collect();
        teleported.sort_unstable();
        self.model.write_teleports(encoder, &teleported);
    }
}

fn identify(key: &Value) -> (i64, &[u8]) {
    (key.number(), key.bytes())
}
