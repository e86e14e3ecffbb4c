//! The parts of one table's update: removals, changes, additions and teleports, in that order.

use std::mem;

use super::{
    Decoder, Encoder, NumberModel, Odds,
    model::{Model, Past},
};
use crate::{Error, Kind, schema::Range, value::Value};

/// An entry as a player has it.
pub(crate) struct Row {
    pub(crate) value: Value,
    /// What it was before the table's last update, if that changed it.
    pub(crate) before: Option<Value>,
}

impl Row {
    pub(crate) fn new(value: Value) -> Self {
        Self { value, before: None }
    }

    fn past(&self) -> Past<'_> {
        Past { last: &self.value, before: self.before.as_ref() }
    }

    fn advance(&mut self, value: Option<Value>) {
        self.before = value.map(|value| mem::replace(&mut self.value, value));
    }
}

pub(crate) struct TableModel {
    pub(crate) is_touched: Odds,
    removed: [NumberModel; 2],
    /// What moved in the last update is likely to again, and takes a cheap bit. Only the others need an index.
    moves_on: Odds,
    woken: [NumberModel; 2],
    added: [NumberModel; 2],
    teleported: [NumberModel; 2],
    /// A numbered key is sent as the step from the one before it in the table.
    key_step: NumberModel,
    key_range: Option<Range>,
    key: Model,
    value: Model,
}

impl TableModel {
    pub(crate) fn new((key_kind, kind): &(Kind, Kind)) -> Self {
        Self {
            is_touched: Odds::default(),
            removed: Default::default(),
            moves_on: Odds::default(),
            woken: Default::default(),
            added: Default::default(),
            teleported: Default::default(),
            key_step: NumberModel::default(),
            key_range: Range::of(key_kind),
            key: Model::new(key_kind),
            value: Model::new(kind),
        }
    }

    pub(crate) fn write_removals(&mut self, encoder: &mut Encoder, indexes: &[usize]) {
        NumberModel::write_indexes(&mut self.removed, encoder, indexes);
    }

    pub(crate) fn read_removals(&mut self, decoder: &mut Decoder, length: usize) -> Result<Vec<usize>, Error> {
        NumberModel::read_indexes(&mut self.removed, decoder, |_| length)
    }

    /// Also makes the changes.
    pub(crate) fn write_changes(&mut self, encoder: &mut Encoder, rows: &mut [Row], changes: &[(usize, &Value)]) {
        let woken: Vec<_> = changes.iter().map(|&(at, _)| at).filter(|&at| rows[at].before.is_none()).collect();
        NumberModel::write_indexes(&mut self.woken, encoder, &woken);
        let mut changes = changes.iter().peekable();
        for (index, row) in rows.iter_mut().enumerate() {
            let value = changes.next_if(|(at, _)| *at == index).map(|&(_, value)| value);
            if row.before.is_some() {
                encoder.bit(&mut self.moves_on, value.is_some());
            }
            if let Some(value) = value {
                self.value.write(encoder, value, Some(row.past()));
            }
            row.advance(value.cloned());
        }
    }

    /// Makes the changes, after which the rows that have a `before` are the changed ones.
    pub(crate) fn read_changes(&mut self, decoder: &mut Decoder, rows: &mut [Row]) -> Result<(), Error> {
        let mut woken = NumberModel::read_indexes(&mut self.woken, decoder, |_| rows.len())?.into_iter().peekable();
        for (index, row) in rows.iter_mut().enumerate() {
            let is_woken = woken.next_if_eq(&index).is_some();
            let changes = if row.before.is_some() { decoder.bit(&mut self.moves_on)? } else { is_woken };
            let value = changes.then(|| self.value.read(decoder, Some(row.past()))).transpose()?;
            row.advance(value);
        }
        Ok(())
    }

    /// The final indexes of the new entries, which follow.
    pub(crate) fn write_additions(&mut self, encoder: &mut Encoder, indexes: &[usize]) {
        NumberModel::write_indexes(&mut self.added, encoder, indexes);
    }

    pub(crate) fn read_additions(&mut self, decoder: &mut Decoder, length: usize) -> Result<Vec<usize>, Error> {
        NumberModel::read_indexes(&mut self.added, decoder, |count| length + count)
    }

    pub(crate) fn write_teleports(&mut self, encoder: &mut Encoder, indexes: &[usize]) {
        NumberModel::write_indexes(&mut self.teleported, encoder, indexes);
    }

    pub(crate) fn read_teleports(&mut self, decoder: &mut Decoder, length: usize) -> Result<Vec<usize>, Error> {
        NumberModel::read_indexes(&mut self.teleported, decoder, |_| length)
    }

    /// `neighbour` is the key before it.
    pub(crate) fn write_entry(&mut self, encoder: &mut Encoder, neighbour: Option<&Value>, key: &Value, value: &Value) {
        match key {
            Value::Number(key) => {
                self.key_step.write_signed(encoder, key.wrapping_sub(neighbour.map_or(0, Value::number)));
            }
            _ => self.key.write(encoder, key, None),
        }
        self.value.write(encoder, value, None);
    }

    pub(crate) fn read_entry(
        &mut self,
        decoder: &mut Decoder,
        neighbour: Option<&Value>,
    ) -> Result<(Value, Value), Error> {
        let key = match self.key_range {
            Some(range) => {
                let step = self.key_step.read_signed(decoder)?;
                Value::Number(range.check(step.wrapping_add(neighbour.map_or(0, Value::number)))?)
            }
            None => self.key.read(decoder, None)?,
        };
        Ok((key, self.value.read(decoder, None)?))
    }
}
