//! A player's id.

use std::fmt;

/// Names a player within one room. Ids count up from 1 in the order of joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(u32);

impl PlayerId {
    /// For the driver, which gives out the seats.
    #[doc(hidden)]
    pub fn new(number: u32) -> Self {
        Self(number)
    }

    /// The id as a number, to put in a packet.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
