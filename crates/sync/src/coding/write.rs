//! Values into bits. `read.rs` is its mirror.

use super::{
    Encoder,
    model::{ArrayModel, MapModel, Model, Past, Shape, Splice},
};
use crate::value::Value;

impl Model {
    /// Writes a value that is new, or else differs from its past.
    pub(super) fn write(&mut self, encoder: &mut Encoder, value: &Value, past: Option<Past>) {
        match &mut self.shape {
            Shape::Number(trend) => {
                let (guess, range) = (trend.guess(past), trend.range);
                let (base, errors) = trend.base(guess);
                errors.write_signed(encoder, range.wrap(value.number().wrapping_sub(base)));
                trend.learn(guess, value.number());
            }
            Shape::Bytes(counts) => {
                let new = value.bytes();
                let (head, tail) = past.map_or((0, 0), |past| common_ends(past.last.bytes(), new));
                if past.is_some() {
                    counts.head.write_count(encoder, head);
                    counts.tail.write_count(encoder, tail);
                }
                counts.middle.write_count(encoder, new.len() - head - tail);
                new[head..new.len() - tail].iter().for_each(|&byte| encoder.raw(byte.into(), 8));
            }
            Shape::Record(fields) => {
                for (index, (field, value)) in fields.iter_mut().zip(value.list()).enumerate() {
                    field.write_if_changed(encoder, value, past.map(|past| past.child(index)));
                }
            }
            Shape::Array(array) => array.write(encoder, value.list(), past),
            Shape::Map(map) => map.write(encoder, value.list(), past),
        }
    }

    fn write_if_changed(&mut self, encoder: &mut Encoder, value: &Value, past: Option<Past>) {
        if past.is_none_or(|past| encoder.bit(self.changes(past), value != past.last)) {
            self.write(encoder, value, past);
        }
    }
}

impl ArrayModel {
    fn write(&mut self, encoder: &mut Encoder, new: &[Value], past: Option<Past>) {
        let Some(past) = past else {
            self.length.write_count(encoder, new.len());
            return new.iter().for_each(|element| self.element.write(encoder, element, None));
        };
        let old = past.last.list();
        let Splice { prepended, dropped, head, tail, middle } = splice(old, new);
        let (front, new) = new.split_at(prepended);
        self.splice.prepended.write_count(encoder, prepended);
        front.iter().for_each(|element| self.element.write(encoder, element, None));
        self.splice.dropped.write_count(encoder, dropped);
        self.splice.head.write_count(encoder, head);
        self.splice.tail.write_count(encoder, tail);
        self.splice.middle.write_count(encoder, middle);
        let mut replaced = dropped + head..old.len() - tail;
        for element in &new[head..head + middle] {
            self.element.write_if_changed(encoder, element, replaced.next().map(|index| past.child(index)));
        }
    }
}

/// One splice, which is cheap for what games do: a push, a removal, an edit, and a log that slides either way.
fn splice(old: &[Value], new: &[Value]) -> Splice<usize> {
    let slide = |from: &[Value], to: &[Value]| {
        let first = from.iter().position(|element| Some(element) == to.first());
        first.filter(|&first| to.starts_with(&from[first..])).map(|first| (first, from.len() - first))
    };
    let (prepended, dropped) = match (slide(new, old), slide(old, new)) {
        (Some((prepended, kept)), other) if other.is_none_or(|(_, other_kept)| other_kept < kept) => (prepended, 0),
        (_, other) => (0, other.map_or(0, |(dropped, _)| dropped)),
    };
    let (old, new) = (&old[dropped..], &new[prepended..]);
    let (head, tail) = common_ends(old, new);
    Splice { prepended, dropped, head, tail, middle: new.len() - head - tail }
}

/// How many are the same at the start, and how many of the rest at the end.
fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count())
}

impl MapModel {
    /// An old entry stays if it is next in the new order. So one that moved goes, and is added again.
    fn write(&mut self, encoder: &mut Encoder, mut new: &[Value], past: Option<Past>) {
        if let Some(past) = past {
            for (index, key) in past.last.list().iter().enumerate().step_by(2) {
                if encoder.bit(&mut self.stays, new.first() == Some(key)) {
                    self.value.write_if_changed(encoder, &new[1], Some(past.child(index + 1)));
                    new = &new[2..];
                }
            }
        }
        self.added.write_count(encoder, new.len() / 2);
        for [key, value] in new.as_chunks().0 {
            self.key.write(encoder, key, None);
            self.value.write(encoder, value, None);
        }
    }
}
