use std::fmt;
use std::sync::Arc;

use crate::error::Quoted;

/// What a packet is routed by: a number or a word.
///
/// Functions take `impl Into<Cmd>`, so `700` and `"POS"` both work.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cmd(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    Number(i64),
    Word(Arc<str>),
}

impl Cmd {
    /// The command of a packet whose format has none.
    pub(crate) const ZERO: Self = Self(Repr::Number(0));

    /// The command's number, unless it is a word.
    #[inline]
    pub fn number(&self) -> Option<i64> {
        match self.0 {
            Repr::Number(number) => Some(number),
            Repr::Word(_) => None,
        }
    }

    /// The command's word, unless it is a number.
    #[inline]
    pub fn word(&self) -> Option<&str> {
        match &self.0 {
            Repr::Number(_) => None,
            Repr::Word(word) => Some(word),
        }
    }
}

macro_rules! from_integers {
    ($($integer:ty),+) => {$(
        impl From<$integer> for Cmd {
            #[inline]
            fn from(number: $integer) -> Self {
                Self(Repr::Number(number.into()))
            }
        }
    )+};
}
from_integers!(u8, u16, u32, i8, i16, i32, i64);

impl From<&str> for Cmd {
    fn from(word: &str) -> Self {
        Self(Repr::Word(word.into()))
    }
}

impl From<&Cmd> for Cmd {
    fn from(cmd: &Cmd) -> Self {
        cmd.clone()
    }
}

impl fmt::Display for Cmd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Number(number) => number.fmt(f),
            Repr::Word(word) => Quoted(word).fmt(f),
        }
    }
}
