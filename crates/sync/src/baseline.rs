//! What one player has been sent of one table.

use std::collections::HashSet;

use crate::{
    Kind, View,
    coding::{Encoder, Row, TableModel},
    grid::distance_squared,
    value::Value,
    world::{Entry, Table, insert_at, remove_at},
};

/// A table as the player will have it, once all that was sent has arrived.
pub(crate) struct Baseline {
    model: TableModel,
    marks: Vec<Mark>,
    rows: Vec<Row>,
}

/// Which entry a row is, and which revision of it.
struct Mark {
    id: u64,
    revision: u64,
    key: Value,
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
        Self { model: TableModel::new(kinds), marks: Vec::new(), rows: Vec::new() }
    }

    pub(crate) fn compare(&mut self, table: &Table, view: &View) -> Difference {
        match (view, &table.space) {
            (View::All, _) => self.merge(table, 0..table.entries.len(), |_| true),
            (View::Only(indexes), _) => self.merge(table, indexes.iter().map(|&index| index as usize), |_| true),
            (&View::Near(centre), Some(space)) => {
                let kept = space.grid.around(centre).into_iter().map(|index| index as usize);
                self.merge(table, kept, |index| {
                    distance_squared(space.positions[index], centre) <= space.radius.powi(2)
                })
            }
            (View::Near(_), None) => self.merge(table, 0..0, |_| false),
        }
    }

    /// Walks the rows and the entries that may stay side by side, as both are in the order of their ids.
    fn merge(
        &mut self,
        table: &Table,
        entries: impl Iterator<Item = usize>,
        may_enter: impl Fn(usize) -> bool,
    ) -> Difference {
        let (mut difference, mut next) = (Difference::default(), 0);
        for index in entries {
            let entry = &table.entries[index];
            while self.marks.get(next).is_some_and(|mark| mark.id < entry.id) {
                difference.removed.push(next);
                next += 1;
            }
            let pending = Pending { row: next - difference.removed.len(), entry: index, has_moved: false };
            let Some(mark) = self.marks.get_mut(next).filter(|mark| mark.id == entry.id) else {
                difference.added.extend(may_enter(index).then_some(pending));
                continue;
            };
            if mark.revision != entry.revision {
                // It may have changed back since.
                if self.rows[next].value == entry.value {
                    mark.revision = entry.revision;
                } else {
                    difference.changed.push(pending);
                }
            }
            next += 1;
        }
        difference.removed.extend(next..self.marks.len());
        difference
    }

    pub(crate) fn find_moved(&self, table: &Table, difference: &mut Difference) {
        let gone: HashSet<_> = difference.removed.iter().map(|&row| identify(&self.marks[row].key)).collect();
        for pending in &mut difference.added {
            pending.has_moved = gone.contains(&identify(&table.entries[pending.entry].key));
        }
    }

    /// Encodes the difference, and takes it in.
    pub(crate) fn write(&mut self, encoder: &mut Encoder, table: &Table, difference: &Difference) {
        if !encoder.bit(&mut self.model.is_touched, !difference.is_empty()) {
            return;
        }
        let Difference { removed, changed, added } = difference;
        self.model.write_removals(encoder, removed);
        remove_at(&mut self.marks, removed);
        remove_at(&mut self.rows, removed);

        let changes: Vec<_> = changed.iter().map(|it| (it.row, &table.entries[it.entry].value)).collect();
        self.model.write_changes(encoder, &mut self.rows, &changes);
        changed.iter().for_each(|it| self.marks[it.row].revision = table.entries[it.entry].revision);

        let added = || added.iter().enumerate().map(|(before, it)| (it.row + before, &table.entries[it.entry]));
        let mark = |entry: &Entry| Mark { id: entry.id, revision: entry.revision, key: entry.key.clone() };
        insert_at(&mut self.marks, added().map(|(index, entry)| (index, mark(entry))).collect());
        insert_at(&mut self.rows, added().map(|(index, entry)| (index, Row::new(entry.value.clone()))).collect());
        self.model.write_additions(encoder, &added().map(|(index, _)| index).collect::<Vec<_>>());
        for (index, entry) in added() {
            let neighbour = self.marks[..index].last().map(|mark| &mark.key);
            self.model.write_entry(encoder, neighbour, &entry.key, &entry.value);
        }
    }
}

fn identify(key: &Value) -> (i64, &[u8]) {
    (key.number(), key.bytes())
}
