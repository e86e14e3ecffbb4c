use std::fmt;
use std::sync::Arc;

use crate::quote::Quoted;

/// What a packet is routed by: a number or a word.
///
/// Functions take `impl Into<Cmd>`, so `700` and `"POS"` both work.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cmd {
    /// The number, or the word's hash, so that routing compares one integer first.
    pub(crate) key: i64,
    pub(crate) word: Option<Word>,
}

pub(crate) type Word = Arc<str>;

impl Cmd {
    /// The command's number, unless it is a word.
    #[inline]
    pub fn number(&self) -> Option<i64> {
        self.word.is_none().then_some(self.key)
    }

    /// The command's word, unless it is a number.
    #[inline]
    pub fn word(&self) -> Option<&str> {
        self.word.as_deref()
    }
}

macro_rules! from_integers {
    ($($integer:ty),+) => {$(
        impl From<$integer> for Cmd {
            #[inline]
            fn from(number: $integer) -> Self {
                Self { key: number.into(), word: None }
            }
        }
    )+};
}
from_integers!(u8, u16, u32, i8, i16, i32, i64);

impl From<&str> for Cmd {
    fn from(word: &str) -> Self {
        let key = word.bytes().fold(0, |hash: i64, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        Self { key, word: Some(word.into()) }
    }
}

impl From<&Cmd> for Cmd {
    fn from(cmd: &Cmd) -> Self {
        cmd.clone()
    }
}

impl fmt::Display for Cmd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.word() {
            Some(word) => Quoted(word).fmt(f),
            None => self.key.fmt(f),
        }
    }
}

impl fmt::Debug for Cmd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
