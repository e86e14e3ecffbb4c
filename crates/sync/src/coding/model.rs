//! What both ends have learnt about each place in the schema.

use super::{NumberModel, Odds};
use crate::{Kind, schema::Range, value::Value};

/// A value that both ends have, and the one before it if it changed in the last update.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    pub(super) last: &'a Value,
    pub(super) before: Option<&'a Value>,
}

impl<'a> Past<'a> {
    /// Of what a list has at `index`. If its length changed, its elements may have moved, and have no trend.
    pub(super) fn child(self, index: usize) -> Self {
        let last = self.last.list();
        let before = self.before.map(Value::list).filter(|before| before.len() == last.len());
        Self { last: &last[index], before: before.map(|before| &before[index]).filter(|&it| *it != last[index]) }
    }
}

pub(super) struct Model {
    /// Whether it changes: if it rested in the last update, and if it changed.
    changes: [Odds; 2],
    pub(super) shape: Shape,
}

pub(super) enum Shape {
    Number(Box<Trend>),
    Bytes(Box<Splice<NumberModel>>),
    Record(Vec<Model>),
    Array(Box<ArrayModel>),
    Map(Box<MapModel>),
}

#[derive(Default)]
pub(super) struct Splice<T> {
    /// How many elements are new at the front, and how many went from there.
    pub(super) prepended: T,
    pub(super) dropped: T,
    /// How many of the rest are the same, at the start and at the end.
    pub(super) head: T,
    pub(super) tail: T,
    /// How many stand between those now.
    pub(super) middle: T,
}

pub(super) struct ArrayModel {
    pub(super) max: usize,
    pub(super) length: NumberModel,
    pub(super) splice: Splice<NumberModel>,
    pub(super) element: Model,
}

pub(super) struct MapModel {
    pub(super) stays: Odds,
    pub(super) added: NumberModel,
    pub(super) key: Model,
    pub(super) value: Model,
}

impl Model {
    pub(super) fn new(kind: &Kind) -> Self {
        let shape = match (kind, Range::of(kind)) {
            (_, Some(range)) => Shape::Number(Box::new(Trend::new(range))),
            (Kind::Record(fields), _) => Shape::Record(fields.iter().map(Self::new).collect()),
            (Kind::Array(element, max), _) => Shape::Array(Box::new(ArrayModel {
                max: *max,
                length: NumberModel::default(),
                splice: Splice::default(),
                element: Self::new(element),
            })),
            (Kind::Map(key, value), _) => Shape::Map(Box::new(MapModel {
                stays: Odds::default(),
                added: NumberModel::default(),
                key: Self::new(key),
                value: Self::new(value),
            })),
            _ => Shape::Bytes(Box::default()),
        };
        Self { changes: Default::default(), shape }
    }

    pub(super) fn changes(&mut self, past: Past) -> &mut Odds {
        &mut self.changes[usize::from(past.before.is_some())]
    }
}

/// Guesses numbers, so that only the error is sent.
pub(super) struct Trend {
    pub(super) range: Range,
    /// The errors of new numbers, of those that rested, and of those that moved.
    errors: [NumberModel; 3],
    /// The last new number.
    newest: i64,
    /// Above zero while new numbers lie nearer to the one before than to zero, as ids do.
    follows_newest: Score,
    /// Above zero while moving numbers keep their speed more than their place.
    keeps_speed: Score,
}

/// What a number is expected to be.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    context: usize,
    plain: i64,
    bold: i64,
}

impl Trend {
    fn new(range: Range) -> Self {
        Self { range, errors: Default::default(), newest: 0, follows_newest: Score(0), keeps_speed: Score(0) }
    }

    pub(super) fn guess(&self, past: Option<Past>) -> Guess {
        let Some(Past { last, before }) = past else { return Guess { context: 0, plain: 0, bold: self.newest } };
        let last = last.number();
        let speed = before.map_or(0, |before| last.wrapping_sub(before.number()));
        Guess { context: 1 + usize::from(before.is_some()), plain: last, bold: last.wrapping_add(speed) }
    }

    /// The number that the error counts from, and that error's model.
    pub(super) fn base(&mut self, guess: Guess) -> (i64, &mut NumberModel) {
        let base = if self.score(guess).0 > 0 { guess.bold } else { guess.plain };
        (base, &mut self.errors[guess.context])
    }

    pub(super) fn learn(&mut self, guess: Guess, number: i64) {
        let spare_bits = |base: i64| self.range.wrap(number.wrapping_sub(base)).unsigned_abs().leading_zeros() as i32;
        let gain = spare_bits(guess.bold) - spare_bits(guess.plain);
        let score = self.score(guess);
        score.0 = (score.0 + gain).clamp(-Score::LIMIT, Score::LIMIT);
        if guess.context == 0 {
            self.newest = number;
        }
    }

    fn score(&mut self, guess: Guess) -> &mut Score {
        if guess.context == 0 { &mut self.follows_newest } else { &mut self.keeps_speed }
    }
}

/// How many bits the bold guess would have saved of late.
struct Score(i32);

impl Score {
    const LIMIT: i32 = 64;
}
