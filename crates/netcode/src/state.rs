use std::f64::consts::TAU;

use crate::error::{Error, check_number, check_option};

/// An entity's numbers, one for each [`Field`]: `[f64; N]`, `Vec<f64>`, or a type of the game that wraps one.
pub trait State: Clone + AsRef<[f64]> + AsMut<[f64]> {}

impl<T: Clone + AsRef<[f64]> + AsMut<[f64]>> State for T {}

/// How one number of a [`State`] gets from one value to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// In a straight line. These fields together measure the distance of a teleport.
    Linear,
    /// An angle in radians, the short way round. The result is not wrapped into any range.
    Radians,
    /// An angle in degrees, likewise.
    Degrees,
    /// At once, as a score or a sprite's number does.
    Discrete,
}

impl Field {
    /// The part of a change that is spread over time.
    pub(crate) fn change(self, from: f64, to: f64) -> f64 {
        let change = to - from;
        let short_way = |turn: f64| change - (change / turn).round() * turn;
        match self {
            Self::Linear => change,
            Self::Radians => short_way(TAU),
            Self::Degrees => short_way(360.0),
            Self::Discrete => 0.0,
        }
    }
}

/// What a state's numbers mean.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    fields: Vec<Field>,
    teleport_distance: f64,
}

impl Shape {
    pub(crate) fn new(fields: &[Field], teleport_distance: f64) -> Result<Self, Error> {
        check_option(!fields.is_empty(), "there must be at least one field")?;
        check_option(teleport_distance > 0.0, "the teleport distance must be above 0")?;
        Ok(Self { fields: fields.to_vec(), teleport_distance })
    }

    pub(crate) fn check(&self, state: &impl State) -> Result<(), Error> {
        if state.as_ref().len() != self.fields.len() {
            return Err(Error::BadArgument("a state must have one number for each field"));
        }
        state.as_ref().iter().try_for_each(|&value| check_number(value, "each field of a state"))
    }

    pub(crate) fn changes<S: State>(&self, from: &S, to: &S) -> impl Iterator<Item = f64> {
        self.fields.iter().zip(from.as_ref()).zip(to.as_ref()).map(|((field, &from), &to)| field.change(from, to))
    }

    pub(crate) fn is_teleport<S: State>(&self, from: &S, to: &S) -> bool {
        let linear = self.changes(from, to).zip(&self.fields).filter(|(_, field)| **field == Field::Linear);
        linear.map(|(change, _)| change * change).sum::<f64>().sqrt() > self.teleport_distance
    }
}

/// `base`, moved by a share of `changes`.
pub(crate) fn moved<S: State>(base: &S, changes: impl Iterator<Item = f64>, share: f64) -> S {
    let mut state = base.clone();
    for (value, change) in state.as_mut().iter_mut().zip(changes) {
        *value += change * share;
    }
    state
}
