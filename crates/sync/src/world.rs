//! The server's copy of a room's state.

use std::sync::Arc;

use crate::{Error, Kind, Moment, Schema, TapeReader, View, grid::Grid, list::remove_at, tape::BAD_TAPE, value::Value};

/// How far beyond the radius a player keeps what they see already, so that nothing flickers at the edge.
const KEPT_REACH: f64 = 1.1;

/// All of the state, as the host last told it.
#[derive(Clone)]
pub struct World {
    pub(crate) schema: Arc<Schema>,
    pub(crate) tables: Vec<Table>,
    pub(crate) moment: Moment,
}

#[derive(Clone, Default)]
pub(crate) struct Table {
    pub(crate) entries: Vec<Entry>,
    /// Apart from the entries, so that every viewer's pass over them stays in the cache.
    pub(crate) stamps: Vec<Stamp>,
    /// Counts the changes and additions.
    revision: u64,
    pub(crate) space: Option<Space>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: Value,
    pub(crate) value: Value,
    /// The revision that was its last teleport, or 0.
    pub(crate) teleported: u64,
}

/// Which entry, and which revision of it.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    /// The revision that added it. Entries are only appended, so it rises with the index.
    pub(crate) id: u64,
    /// The revision that last changed it.
    pub(crate) revision: u64,
}

/// Where the entries of a table are, if players see those near them.
#[derive(Clone)]
pub(crate) struct Space {
    pub(crate) radius: f64,
    pub(crate) positions: Vec<[f64; 2]>,
    pub(crate) grid: Grid,
}

impl World {
    /// An empty world. `radii` says, for each table that is seen by nearness, how far players see.
    pub fn new(schema: Arc<Schema>, radii: &[Option<f64>]) -> Self {
        let table = |index| {
            let space = |radius| Space { radius, positions: Vec::new(), grid: Grid::new(radius * KEPT_REACH) };
            Table { space: radii.get(index).copied().flatten().map(space), ..Table::default() }
        };
        Self { tables: (0..schema.0.len()).map(table).collect(), schema, moment: Moment::default() }
    }

    /// Whether these views show more than `limit` numbers and bytes. It stops counting there.
    pub fn shows_more_than(&self, views: &[View], mut limit: usize) -> bool {
        self.tables.iter().zip(views).any(|(table, view)| {
            let mut exceeds = |index: usize| table.entries[index].value.exhausts(&mut limit);
            match (view, &table.space) {
                (View::Only(indexes), _) => indexes.iter().any(|&index| exceeds(index as usize)),
                (&View::Near(centre), Some(space)) => space.grid.around(centre).iter().any(|&it| exceeds(it as usize)),
                _ => (0..table.entries.len()).any(exceeds),
            }
        })
    }

    /// Reads the time, its span, and each table's changes. New entries must be the last ones. In a table with a radius, each
    /// value is followed by its x and y.
    pub fn apply(&mut self, tape: &mut TapeReader) -> Result<(), Error> {
        self.moment = Moment { time: tape.number()? as i64, span: tape.number()? as i64 };
        self.tables.iter_mut().zip(&self.schema.0).try_for_each(|(table, kinds)| table.apply(kinds, tape))
    }
}

impl Table {
    fn apply(&mut self, (key_kind, kind): &(Kind, Kind), tape: &mut TapeReader) -> Result<(), Error> {
        let removed = (0..tape.count()?).map(|_| tape.count()).collect::<Result<Vec<_>, _>>()?;
        remove_at(&mut self.entries, &removed);
        remove_at(&mut self.stamps, &removed);
        self.space.iter_mut().for_each(|space| remove_at(&mut space.positions, &removed));

        let changed = tape.count()?;
        for _ in 0..changed {
            let index = tape.count()?;
            let entry = self.entries.get_mut(index).ok_or(BAD_TAPE)?;
            let value = tape.read(kind, Some(&entry.value))?;
            // It may have changed by less than its step.
            if value != entry.value {
                self.revision += 1;
                (entry.value, self.stamps[index].revision) = (value, self.revision);
            }
            if let Some(space) = &mut self.space {
                space.positions[index] = [tape.number()?, tape.number()?];
            }
        }

        let added = tape.count()?;
        for _ in 0..added {
            if tape.count()? != self.entries.len() {
                return Err(BAD_TAPE);
            }
            let (key, value) = (tape.read(key_kind, None)?, tape.read(kind, None)?);
            if let Some(space) = &mut self.space {
                space.positions.push([tape.number()?, tape.number()?]);
            }
            self.revision += 1;
            self.entries.push(Entry { key, value, teleported: 0 });
            self.stamps.push(Stamp { id: self.revision, revision: self.revision });
        }

        for _ in 0..tape.count()? {
            let index = tape.count()?;
            self.entries.get_mut(index).ok_or(BAD_TAPE)?.teleported = self.stamps[index].revision;
        }

        if let Some(space) = self.space.as_mut().filter(|_| removed.len() + changed + added > 0) {
            space.grid.fill(&space.positions);
        }
        Ok(())
    }
}
