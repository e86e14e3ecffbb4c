//! Integers: the length in bits at learnt odds, and then the bits below the leading one as they are.

use super::{Decoder, Encoder, Odds};
use crate::Error;

/// The lengths that the numbers of one place have had.
#[derive(Default)]
pub(crate) struct NumberModel {
    /// Whether a length has yet another eight bits.
    eights: [Odds; 8],
    /// The rest of the length, as a binary tree: one for the lengths below eight, and one for the others.
    rests: [[Odds; 7]; 2],
}

impl NumberModel {
    pub(crate) fn write(&mut self, encoder: &mut Encoder, number: u64) {
        let length = u64::BITS - number.leading_zeros();
        let eights = length as usize / 8;
        for (index, odds) in self.eights.iter_mut().enumerate().take(eights + 1) {
            encoder.bit(odds, index < eights);
        }
        let (tree, mut node) = (&mut self.rests[eights.min(1)], 1);
        for mask in [4, 2, 1] {
            node = node * 2 + usize::from(encoder.bit(&mut tree[node - 1], length & mask != 0));
        }
        encoder.raw(number, length.saturating_sub(1));
    }

    pub(crate) fn read(&mut self, decoder: &mut Decoder) -> Result<u64, Error> {
        let mut eights = 0;
        while eights < self.eights.len() && decoder.bit(&mut self.eights[eights])? {
            eights += 1;
        }
        let (tree, mut node) = (&mut self.rests[eights.min(1)], 1);
        for _ in 0..3 {
            node = node * 2 + usize::from(decoder.bit(&mut tree[node - 1])?);
        }
        match (eights * 8 + node - 8) as u32 {
            0 => Ok(0),
            length @ 1..=64 => Ok(1 << (length - 1) | decoder.raw(length - 1)?),
            _ => Err(Error("a number has more than 64 bits")),
        }
    }

    pub(crate) fn write_signed(&mut self, encoder: &mut Encoder, number: i64) {
        self.write(encoder, ((number << 1) ^ (number >> 63)).cast_unsigned());
    }

    pub(crate) fn read_signed(&mut self, decoder: &mut Decoder) -> Result<i64, Error> {
        self.read(decoder).map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    pub(super) fn write_count(&mut self, encoder: &mut Encoder, count: usize) {
        self.write(encoder, count as u64);
    }

    pub(super) fn read_count(&mut self, decoder: &mut Decoder, max: usize) -> Result<usize, Error> {
        let count = usize::try_from(self.read(decoder)?).ok().filter(|&count| count <= max);
        count.ok_or(Error("a count or an index is out of its range"))
    }

    /// Rising indexes, as their count and the gaps between them.
    pub(super) fn write_indexes([count, gap]: &mut [Self; 2], encoder: &mut Encoder, indexes: &[usize]) {
        count.write_count(encoder, indexes.len());
        let mut next = 0;
        for &index in indexes {
            gap.write_count(encoder, index - next);
            next = index + 1;
        }
    }

    /// `length` gives that of the list which they are in, from their count.
    pub(super) fn read_indexes(
        [count, gap]: &mut [Self; 2],
        decoder: &mut Decoder,
        length: impl Fn(usize) -> usize,
    ) -> Result<Vec<usize>, Error> {
        let count = count.read_count(decoder, i32::MAX as usize)?;
        let mut spare = length(count).checked_sub(count).ok_or(Error("there are more indexes than entries"))?;
        let (mut indexes, mut next) = (Vec::new(), 0);
        for _ in 0..count {
            let skipped = gap.read_count(decoder, spare)?;
            indexes.push(next + skipped);
            (next, spare) = (next + skipped + 1, spare - skipped);
        }
        Ok(indexes)
    }
}
