//! An update's time, which at a steady tick costs next to nothing.

use super::{Decoder, Encoder, NumberModel};
use crate::Error;

#[derive(Default)]
pub(crate) struct TimeModel {
    last: i64,
    interval: i64,
    errors: NumberModel,
}

impl TimeModel {
    pub(crate) fn write(&mut self, encoder: &mut Encoder, time: i64) {
        let interval = time.wrapping_sub(self.last);
        self.errors.write_signed(encoder, interval.wrapping_sub(self.interval));
        (self.last, self.interval) = (time, interval);
    }

    pub(crate) fn read(&mut self, decoder: &mut Decoder) -> Result<i64, Error> {
        self.interval = self.interval.wrapping_add(self.errors.read_signed(decoder)?);
        self.last = self.last.wrapping_add(self.interval);
        Ok(self.last)
    }
}
