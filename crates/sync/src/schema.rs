//! The shape of a game's state.

use crate::Error;

/// What a value is. The host expresses its other types in these: an optional is an array of up to one.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// An integer in this range, both ends included.
    Int(i64, i64),
    /// A signed integer of so many bits, whose ends meet.
    Angle(u32),
    /// A four-byte float.
    F32,
    /// An eight-byte float.
    F64,
    /// Bytes, or text.
    Bytes,
    /// One value of each kind. There is at least one.
    Record(Vec<Kind>),
    /// Up to so many elements.
    Array(Box<Kind>, usize),
    /// Keys and values, in order.
    Map(Box<Kind>, Box<Kind>),
}

/// The kinds of each table's keys and values.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema(pub Vec<(Kind, Kind)>);

const BAD_SCHEMA: Error = Error("the state's schema is malformed");
/// Bounds every recursion over a schema or a value.
const MAX_DEPTH: usize = 64;

impl Schema {
    /// Reads kinds in turn, each as its place in [`Kind`] and then its contents. A record starts with its count.
    pub fn parse(numbers: &[f64]) -> Result<Self, Error> {
        let (mut numbers, mut tables) = (numbers.iter(), Vec::new());
        while numbers.len() > 0 {
            tables.push((Kind::parse(&mut numbers, 0)?, Kind::parse(&mut numbers, 0)?));
        }
        Ok(Self(tables))
    }
}

impl Kind {
    /// The key of a table that is no map, and so has at most one entry.
    pub const NO_KEY: Self = Self::Int(0, 0);

    fn parse(numbers: &mut std::slice::Iter<f64>, depth: usize) -> Result<Self, Error> {
        if depth > MAX_DEPTH {
            return Err(Error("the state is nested more than 64 deep"));
        }
        let next = |numbers: &mut std::slice::Iter<f64>| numbers.next().copied().ok_or(BAD_SCHEMA);
        let inner = |numbers: &mut _| Self::parse(numbers, depth + 1);
        Ok(match next(numbers)? as u8 {
            0 => Self::Int(next(numbers)? as i64, next(numbers)? as i64),
            1 => Self::Angle((next(numbers)? as u32).clamp(1, 32)),
            2 => Self::F32,
            3 => Self::F64,
            4 => Self::Bytes,
            5 => Self::Record((0..next(numbers)? as usize).map(|_| inner(numbers)).collect::<Result<_, _>>()?),
            6 => Self::Array(Box::new(inner(numbers)?), next(numbers)? as usize),
            7 => Self::Map(Box::new(inner(numbers)?), Box::new(inner(numbers)?)),
            _ => return Err(BAD_SCHEMA),
        })
    }

    /// The kind of what a list of this kind has at `index`.
    pub(crate) fn child(&self, index: usize) -> &Kind {
        match self {
            Self::Record(fields) => &fields[index],
            Self::Map(key, _) if index.is_multiple_of(2) => key,
            Self::Array(inner, _) | Self::Map(_, inner) => inner,
            _ => self,
        }
    }

    /// Whether a list of this kind can be so long.
    pub(crate) fn holds(&self, length: usize) -> bool {
        match self {
            Self::Record(fields) => length == fields.len(),
            Self::Array(_, max) => length <= *max,
            _ => length.is_multiple_of(2),
        }
    }
}

/// What a number of some kind can be.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    min: i64,
    max: i64,
    /// How many high bits a sum or a difference drops.
    spare_bits: u32,
}

impl Range {
    /// `None` if the kind is no number.
    pub(crate) fn of(kind: &Kind) -> Option<Self> {
        let spare_bits = match *kind {
            Kind::Int(min, max) => return Some(Self { min, max, spare_bits: 0 }),
            Kind::Angle(bits) => 64 - bits,
            Kind::F32 => 32,
            Kind::F64 => 0,
            _ => return None,
        };
        Some(Self { min: i64::MIN >> spare_bits, max: i64::MAX >> spare_bits, spare_bits })
    }

    pub(crate) fn wrap(self, number: i64) -> i64 {
        number << self.spare_bits >> self.spare_bits
    }

    pub(crate) fn check(self, number: i64) -> Result<i64, Error> {
        if (self.min..=self.max).contains(&number) { Ok(number) } else { Err(Error("a number is out of its range")) }
    }
}
