//! How changes cross to and from the host, in the same process: as numbers, with the bytes of strings beside them.
//!
//! A number is itself. Bytes are their length. A list is its length and then its values. Instead of either length, -1
//! says that the value is the one which this place had before.
//!
//! A table's changes are four lists, each after its count and in rising order: the indexes of the entries that go;
//! among those that stay, each changed one's index and value; each new one's final index, key and value; and
//! the final indexes of those that were teleported.

use crate::{Error, Kind, schema::Range, value::Value};

const SAME: f64 = -1.0;
pub(crate) const BAD_TAPE: Error = Error("the host's changes are malformed");

/// Changes, for the host to read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tape {
    /// The structure, and all numbers.
    pub numbers: Vec<f64>,
    /// The contents of strings and bytes, in turn.
    pub bytes: Vec<u8>,
}

impl Tape {
    /// Reads it from the start.
    pub fn reader(&self) -> TapeReader<'_> {
        TapeReader { numbers: &self.numbers, bytes: &self.bytes }
    }

    pub(crate) fn write_count(&mut self, count: usize) {
        self.numbers.push(count as f64);
    }

    pub(crate) fn write_indexes(&mut self, indexes: &[usize]) {
        self.write_count(indexes.len());
        indexes.iter().for_each(|&index| self.write_count(index));
    }

    pub(crate) fn write(&mut self, kind: &Kind, value: &Value, old: Option<&Value>) {
        match value {
            Value::Number(number) => self.numbers.push(match kind {
                Kind::F32 => f32::from_bits(*number as u32).into(),
                Kind::F64 => f64::from_bits(*number as u64),
                _ => *number as f64,
            }),
            _ if old == Some(value) => self.numbers.push(SAME),
            Value::Bytes(bytes) => {
                self.write_count(bytes.len());
                self.bytes.extend_from_slice(bytes);
            }
            Value::List(list) => {
                self.write_count(list.len());
                for (index, child) in list.iter().enumerate() {
                    self.write(kind.child(index), child, old.and_then(|old| old.list().get(index)));
                }
            }
        }
    }
}

/// What is left of a [`Tape`].
pub struct TapeReader<'a> {
    numbers: &'a [f64],
    bytes: &'a [u8],
}

impl TapeReader<'_> {
    /// The next number.
    pub fn number(&mut self) -> Result<f64, Error> {
        self.numbers.split_off_first().copied().ok_or(BAD_TAPE)
    }

    /// The next number, as a count or an index.
    pub fn count(&mut self) -> Result<usize, Error> {
        self.number().map(|number| number as usize)
    }

    pub(crate) fn read(&mut self, kind: &Kind, old: Option<&Value>) -> Result<Value, Error> {
        let head = self.number()?;
        let length = head as usize;
        Ok(match (kind, Range::of(kind)) {
            (Kind::F32, _) => Value::Number((head as f32).to_bits().cast_signed().into()),
            (Kind::F64, _) => Value::Number(head.to_bits().cast_signed()),
            (_, Some(range)) => Value::Number(range.check(head as i64)?),
            _ if head == SAME => old.ok_or(BAD_TAPE)?.clone(),
            (Kind::Bytes, _) => Value::Bytes(self.bytes.split_off(..length).ok_or(BAD_TAPE)?.into()),
            _ if !kind.holds(length) || length > self.numbers.len() => return Err(BAD_TAPE),
            _ => {
                let mut list = Vec::with_capacity(length);
                for index in 0..length {
                    list.push(self.read(kind.child(index), old.and_then(|old| old.list().get(index)))?);
                }
                Value::List(list.into())
            }
        })
    }
}
