//! Bits into values. Nothing is reserved by a count, so memory grows only with what the bytes really hold.

use super::{
    Decoder,
    model::{ArrayModel, MapModel, Model, Past, Shape},
};
use crate::{Error, value::Value};

impl Model {
    pub(super) fn read(&mut self, decoder: &mut Decoder, past: Option<Past>) -> Result<Value, Error> {
        let list = match &mut self.shape {
            Shape::Number(trend) => {
                let (guess, range) = (trend.guess(past), trend.range);
                let (base, errors) = trend.base(guess);
                let number = range.check(range.wrap(base.wrapping_add(errors.read_signed(decoder)?)))?;
                trend.learn(guess, number);
                return Ok(Value::Number(number));
            }
            Shape::Bytes(counts) => {
                let (old, mut head, mut tail) = (past.map_or(&[][..], |past| past.last.bytes()), 0, 0);
                if past.is_some() {
                    head = counts.head.read_count(decoder, old.len())?;
                    tail = counts.tail.read_count(decoder, old.len() - head)?;
                }
                let mut bytes = old[..head].to_vec();
                for _ in 0..counts.middle.read_count(decoder, usize::MAX)? {
                    bytes.push(decoder.raw(8)? as u8);
                }
                bytes.extend_from_slice(&old[old.len() - tail..]);
                return Ok(Value::Bytes(bytes.into()));
            }
            Shape::Record(fields) => {
                let mut list = Vec::with_capacity(fields.len());
                for (index, field) in fields.iter_mut().enumerate() {
                    list.push(field.read_if_changed(decoder, past.map(|past| past.child(index)))?);
                }
                list
            }
            Shape::Array(array) => array.read(decoder, past)?,
            Shape::Map(map) => map.read(decoder, past)?,
        };
        Ok(Value::List(list.into()))
    }

    fn read_if_changed(&mut self, decoder: &mut Decoder, past: Option<Past>) -> Result<Value, Error> {
        match past {
            Some(past) if !decoder.bit(self.changes(past))? => Ok(past.last.clone()),
            _ => self.read(decoder, past),
        }
    }
}

impl ArrayModel {
    fn read(&mut self, decoder: &mut Decoder, past: Option<Past>) -> Result<Vec<Value>, Error> {
        let mut new = Vec::new();
        let Some(past) = past else {
            for _ in 0..self.length.read_count(decoder, self.max)? {
                new.push(self.element.read(decoder, None)?);
            }
            return Ok(new);
        };
        let old = past.last.list();
        for _ in 0..self.splice.prepended.read_count(decoder, self.max)? {
            new.push(self.element.read(decoder, None)?);
        }
        let dropped = self.splice.dropped.read_count(decoder, old.len())?;
        let head = self.splice.head.read_count(decoder, old.len() - dropped)?;
        let tail = self.splice.tail.read_count(decoder, old.len() - dropped - head)?;
        let room = self.max.checked_sub(new.len() + head + tail).ok_or(Error("an array is too long"))?;
        let middle = self.splice.middle.read_count(decoder, room)?;
        let mut replaced = dropped + head..old.len() - tail;
        new.extend_from_slice(&old[dropped..replaced.start]);
        for _ in 0..middle {
            new.push(self.element.read_if_changed(decoder, replaced.next().map(|index| past.child(index)))?);
        }
        new.extend_from_slice(&old[replaced.end..]);
        Ok(new)
    }
}

impl MapModel {
    fn read(&mut self, decoder: &mut Decoder, past: Option<Past>) -> Result<Vec<Value>, Error> {
        let mut new = Vec::new();
        if let Some(past) = past {
            for (index, key) in past.last.list().iter().enumerate().step_by(2) {
                if decoder.bit(&mut self.stays)? {
                    new.extend([key.clone(), self.value.read_if_changed(decoder, Some(past.child(index + 1)))?]);
                }
            }
        }
        for _ in 0..self.added.read_count(decoder, usize::MAX)? {
            new.extend([self.key.read(decoder, None)?, self.value.read(decoder, None)?]);
        }
        Ok(new)
    }
}
