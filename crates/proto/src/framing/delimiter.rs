//! Packets that end with a delimiter.

use super::{Frames, Input};
use crate::{Result, error};

/// Finds the frames between delimiters in one stream, and ends those that are sent.
#[derive(Clone, Debug)]
pub struct Delimited {
    delimiter: Vec<u8>,
    /// How far the unfinished frame has been searched, so that one in many pieces takes linear time.
    searched: usize,
}

impl Delimited {
    /// With an empty delimiter, nothing ends a frame but the end of a text message.
    pub fn new(delimiter: &str) -> Self {
        Self { delimiter: delimiter.into(), searched: 0 }
    }

    /// The size of the frame at the front of `input`, and that with its delimiter, if it is whole.
    ///
    /// The end of a text message ends a frame too. Only bridges cut a stream anywhere, and those send binary.
    pub fn next_frame(&mut self, input: &Input<'_>) -> Result<Option<(usize, usize)>> {
        let (rest, start) = (input.rest(), std::mem::take(&mut self.searched));
        let (size, end) = match self.find(&rest[start..]) {
            Some(offset) => (start + offset, start + offset + self.delimiter.len()),
            None if input.is_text && !rest.is_empty() => (rest.len(), rest.len()),
            None => {
                // The last bytes may be the start of a delimiter.
                self.searched = (rest.len() + 1).saturating_sub(self.delimiter.len().max(1));
                return input.check_size(self.searched).map(|()| None);
            }
        };
        input.check_size(size).map(|()| Some((size, end)))
    }

    /// Ends the frame that starts at `start` in `out`.
    pub fn end_frame(&self, start: usize, frames: Frames, out: &mut Vec<u8>) -> Result<Frames> {
        let size = out.len() - start;
        out.extend_from_slice(&self.delimiter);
        if self.find(&out[start..]).is_some_and(|at| at < size) {
            return Err(error!(BadArgument, "the packet holds the format's delimiter"));
        }
        if frames == Frames::Text && str::from_utf8(&out[start..]).is_err() {
            return Err(error!(BadString, "a text message must be UTF-8"));
        }
        Ok(frames)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.delimiter
    }

    fn find(&self, bytes: &[u8]) -> Option<usize> {
        let first = self.delimiter.first()?;
        (0..bytes.len()).find(|&at| bytes[at] == *first && bytes[at..].starts_with(&self.delimiter))
    }
}
