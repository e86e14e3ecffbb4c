//! A player's copy of what they see.

use crate::{
    Error, Kind, Moment, Schema, Tape,
    coding::{Decoder, Row, TableModel, TimeModel, check_byte},
    list::{insert_at, remove_at},
    value::Value,
};

/// Follows one [`Viewer`](crate::Viewer)'s updates, from its first.
pub struct Replica {
    tables: Vec<Table>,
    time: TimeModel,
    /// That of the last update. After an error there is none, since the tables may be half changed.
    check: Option<u8>,
}

struct Table {
    kinds: (Kind, Kind),
    model: TableModel,
    keys: Vec<Value>,
    rows: Vec<Row>,
}

/// What an update said.
#[derive(Debug, Default)]
pub struct Applied {
    /// When the state was so.
    pub moment: Moment,
    /// Each table's changes.
    pub changes: Tape,
    /// The bytes that each table took, to within one.
    pub sizes: Vec<u32>,
}

impl Replica {
    /// An empty one.
    pub fn new(schema: Schema) -> Self {
        let table = |kinds| Table { model: TableModel::new(&kinds), kinds, keys: Vec::new(), rows: Vec::new() };
        Self { tables: schema.0.into_iter().map(table).collect(), time: TimeModel::default(), check: Some(0) }
    }

    /// Takes the next update. After an error it takes no more.
    pub fn apply(&mut self, update: &[u8]) -> Result<Applied, Error> {
        let previous = self.check.take().ok_or(Error("an earlier update was malformed"))?;
        let (&check, bytes) = update.split_last().ok_or(Error("the update is empty"))?;
        if check != check_byte(previous, bytes) {
            return Err(Error("the update is damaged, or does not follow the last one"));
        }
        let mut decoder = Decoder::new(bytes)?;
        let mut applied = Applied { moment: self.time.read(&mut decoder)?, ..Applied::default() };
        for table in &mut self.tables {
            let is_touched = decoder.bit(&mut table.model.is_touched)?;
            let start = decoder.position();
            if is_touched {
                table.apply(&mut decoder, &mut applied.changes)?;
            } else {
                applied.changes.numbers.extend([0.0; 4]);
            }
            applied.sizes.push((decoder.position() - start) as u32);
        }
        decoder.finish()?;
        self.check = Some(check);
        Ok(applied)
    }
}

impl Table {
    fn apply(&mut self, decoder: &mut Decoder, tape: &mut Tape) -> Result<(), Error> {
        let removed = self.model.read_removals(decoder, self.rows.len())?;
        tape.write_indexes(&removed);
        remove_at(&mut self.keys, &removed);
        remove_at(&mut self.rows, &removed);

        self.model.read_changes(decoder, &mut self.rows)?;
        let changed = || self.rows.iter().enumerate().filter(|(_, row)| row.before.is_some());
        tape.write_count(changed().count());
        for (index, row) in changed() {
            tape.write_count(index);
            tape.write(&self.kinds.1, &row.value, row.before.as_ref());
        }

        let added = self.model.read_additions(decoder, self.rows.len())?;
        tape.write_count(added.len());
        // Stand-ins, so that each new key can be read from the one before it.
        insert_at(&mut self.keys, &added, std::iter::repeat(Value::Number(0)));
        let mut rows = Vec::new();
        for &index in &added {
            let (key, value) = self.model.read_entry(decoder, self.keys[..index].last())?;
            tape.write_count(index);
            tape.write(&self.kinds.0, &key, None);
            tape.write(&self.kinds.1, &value, None);
            self.keys[index] = key;
            rows.push(Row::new(value));
        }
        insert_at(&mut self.rows, &added, rows);

        tape.write_indexes(&self.model.read_teleports(decoder, self.rows.len())?);
        Ok(())
    }
}
