//! Updates as bytes. Both ends keep the same statistics of what came before, and what they expect costs least.

mod model;
mod number;
mod range;
mod read;
mod table;
mod time;
mod write;

use number::NumberModel;
pub(crate) use range::{Decoder, Encoder, Odds};
pub(crate) use table::{Row, TableModel};
pub use time::Moment;
pub(crate) use time::TimeModel;

/// The last byte of an update. It starts from the one before, so a lost update shows as a changed byte does.
pub(crate) fn check_byte(previous: u8, bytes: &[u8]) -> u8 {
    bytes.iter().fold(previous, |sum, &byte| sum.wrapping_mul(29).wrapping_add(byte).wrapping_add(1))
}
