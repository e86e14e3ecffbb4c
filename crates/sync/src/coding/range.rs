//! A binary range coder: each bit narrows a range of numbers by its odds, and the bytes are one number in that range.

use crate::Error;

const ODDS_BITS: u32 = 12;
/// A range below this has settled its top byte.
const SMALLEST_RANGE: u32 = 1 << 24;
/// The most raw bits that one step takes.
const RAW_BITS: u32 = 16;
/// The decoder looks at four bytes, and the encoder leaves out the last three, which are zero.
const OMITTED_BYTES: usize = 3;
const MEANINGLESS: Error = Error("the update has bits that stand for nothing");

/// How likely a bit is to be clear, learnt from those before it.
#[derive(Clone, Copy)]
pub(crate) struct Odds {
    clear: u16,
    seen: u8,
}

impl Default for Odds {
    fn default() -> Self {
        Self { clear: 1 << (ODDS_BITS - 1), seen: 0 }
    }
}

impl Odds {
    /// The part of `range` that stands for a clear bit.
    fn share(self, range: u32) -> u32 {
        (range >> ODDS_BITS) * u32::from(self.clear)
    }

    /// It moves by a half at first, and at last by a 32nd. It never reaches certainty, so every bit costs something.
    fn learn(&mut self, bit: bool) {
        let rate = (self.seen + 2).ilog2();
        self.seen = (self.seen + 1).min(30);
        let (if_set, if_clear) = (self.clear >> rate, ((1 << ODDS_BITS) - self.clear) >> rate);
        self.clear = if bit { self.clear - if_set } else { self.clear + if_clear };
    }
}

pub(crate) struct Encoder {
    bytes: Vec<u8>,
    low: u32,
    range: u32,
}

impl Encoder {
    pub(crate) fn new() -> Self {
        Self { bytes: Vec::with_capacity(128), low: 0, range: u32::MAX }
    }

    /// Returns `bit`.
    #[inline]
    pub(crate) fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool {
        let share = odds.share(self.range);
        let (start, size) = if bit { (share, self.range - share) } else { (0, share) };
        self.narrow(start, size);
        odds.learn(bit);
        bit
    }

    /// The low `count` bits of `bits`, at even odds.
    pub(crate) fn raw(&mut self, bits: u64, mut count: u32) {
        while count > 0 {
            let step = count.min(RAW_BITS);
            count -= step;
            let size = self.range >> step;
            self.narrow(size * ((bits >> count) as u32 & ((1 << step) - 1)), size);
        }
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.narrow(SMALLEST_RANGE - 1, SMALLEST_RANGE);
        self.bytes.push((self.low >> 24) as u8);
        self.bytes
    }

    fn narrow(&mut self, start: u32, size: u32) {
        let (low, carries) = self.low.overflowing_add(start);
        (self.low, self.range) = (low, size);
        if carries {
            self.carry();
        }
        while self.range < SMALLEST_RANGE {
            self.bytes.push((self.low >> 24) as u8);
            self.low <<= 8;
            self.range <<= 8;
        }
    }

    fn carry(&mut self) {
        for byte in self.bytes.iter_mut().rev() {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
    }
}

pub(crate) struct Decoder<'a> {
    bytes: &'a [u8],
    position: usize,
    /// How far the bytes' number lies above the range's low end.
    offset: u32,
    range: u32,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut decoder = Self { bytes, position: 0, offset: 0, range: u32::MAX };
        (0..4).try_for_each(|_| decoder.shift())?;
        if decoder.offset < decoder.range { Ok(decoder) } else { Err(MEANINGLESS) }
    }

    pub(crate) fn bit(&mut self, odds: &mut Odds) -> Result<bool, Error> {
        let share = odds.share(self.range);
        let bit = self.offset >= share;
        let (start, size) = if bit { (share, self.range - share) } else { (0, share) };
        self.narrow(start, size)?;
        odds.learn(bit);
        Ok(bit)
    }

    pub(crate) fn raw(&mut self, mut count: u32) -> Result<u64, Error> {
        let mut bits = 0;
        while count > 0 {
            let step = count.min(RAW_BITS);
            count -= step;
            let size = self.range >> step;
            let part = self.offset / size;
            if part >> step != 0 {
                return Err(MEANINGLESS);
            }
            self.narrow(part * size, size)?;
            bits = bits << step | u64::from(part);
        }
        Ok(bits)
    }

    /// How many bytes it has taken in.
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        let is_at_end = self.position == self.bytes.len() + OMITTED_BYTES;
        if is_at_end { Ok(()) } else { Err(Error("the update goes on after its end")) }
    }

    fn narrow(&mut self, start: u32, size: u32) -> Result<(), Error> {
        (self.offset, self.range) = (self.offset - start, size);
        while self.range < SMALLEST_RANGE {
            self.shift()?;
            self.range <<= 8;
        }
        Ok(())
    }

    fn shift(&mut self) -> Result<(), Error> {
        if self.position == self.bytes.len() + OMITTED_BYTES {
            return Err(Error("the update ends too soon"));
        }
        self.offset = self.offset << 8 | u32::from(self.bytes.get(self.position).copied().unwrap_or(0));
        self.position += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_mix_of_bits_comes_back() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (bias, raws) = (rng.f64().powi(4), rng.f64().powi(4));
            let mut step = || {
                let count = if rng.f64() < raws { rng.u32(1..=64) } else { 0 };
                let bits = if rng.bool() { u64::MAX } else { rng.u64(..) };
                (rng.f64() > bias, bits.unbounded_shr(64 - count), count)
            };
            let steps: Vec<_> = (0..seed % 300).map(|_| step()).collect();

            let (mut encoder, mut odds) = (Encoder::new(), Odds::default());
            for &(bit, bits, count) in &steps {
                encoder.bit(&mut odds, bit);
                encoder.raw(bits, count);
            }
            let bytes = encoder.finish();
            let (mut decoder, mut odds) = (Decoder::new(&bytes).unwrap(), Odds::default());
            for &(bit, bits, count) in &steps {
                assert_eq!((decoder.bit(&mut odds), decoder.raw(count)), (Ok(bit), Ok(bits)), "seed {seed}");
            }
            assert_eq!(decoder.finish(), Ok(()));
        }
    }

    #[test]
    fn a_byte_stands_for_a_bounded_number_of_bits() {
        for bit in [false, true] {
            let (mut encoder, mut odds) = (Encoder::new(), Odds::default());
            (0..100_000).for_each(|_| _ = encoder.bit(&mut odds, bit));
            let bytes = encoder.finish();
            let (mut decoder, mut odds) = (Decoder::new(&bytes).unwrap(), Odds::default());
            let bits = (0..1_000_000).take_while(|_| decoder.bit(&mut odds).is_ok()).count();
            assert!(bits < 1000 * bytes.len(), "{bits}");
        }
    }
}
