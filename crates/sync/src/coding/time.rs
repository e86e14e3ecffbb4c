//! An update's time, which at a steady tick costs next to nothing.

use super::{Decoder, Encoder, NumberModel};
use crate::Error;

/// When the state was so, in whole milliseconds of the room's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// The time.
    pub time: i64,
    /// How long the changes took, such as a tick's length. Before that, things rested.
    pub span: i64,
}

#[derive(Default)]
pub(crate) struct TimeModel {
    last: Moment,
    spans: NumberModel,
    rests: NumberModel,
}

impl TimeModel {
    pub(crate) fn write(&mut self, encoder: &mut Encoder, moment: Moment) {
        self.spans.write_signed(encoder, moment.span.wrapping_sub(self.last.span));
        self.rests.write_signed(encoder, moment.time.wrapping_sub(self.last.time).wrapping_sub(moment.span));
        self.last = moment;
    }

    pub(crate) fn read(&mut self, decoder: &mut Decoder) -> Result<Moment, Error> {
        let span = self.last.span.wrapping_add(self.spans.read_signed(decoder)?);
        let time = self.last.time.wrapping_add(self.rests.read_signed(decoder)?).wrapping_add(span);
        self.last = Moment { time, span };
        Ok(self.last)
    }
}
