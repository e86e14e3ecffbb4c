//! Lines of words, routed by the first.

use super::deframer::Split;
use super::{Description, Format, Frames, Kind};
use crate::{PacketParts, Result, error};

/// Describes a format of words between ASCII white space, such as `POS id 1 2 3`. A packet's body is all that
/// follows the first word.
#[derive(Clone, Debug)]
#[must_use]
pub struct TextFormat(Description);

impl TextFormat {
    /// The description of [`Format::text`].
    pub fn new() -> Self {
        Self(Description::new(Kind::Text))
    }

    /// What ends each packet, which a TCP server needs. By default nothing does, and a message is a packet.
    pub fn delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.0.delimiter = delimiter.into();
        self
    }

    /// The kind of message to send: binary by default.
    pub fn frames(mut self, frames: Frames) -> Self {
        self.0.frames = frames;
        self
    }

    /// The size of the largest line: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.0.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(self) -> Result<Format> {
        if self.0.delimiter == " " {
            return Err(error!(BadOption, "a space separates words, so it cannot be the delimiter"));
        }
        self.0.build()
    }
}

impl Default for TextFormat {
    fn default() -> Self {
        Self::new()
    }
}

/// Where `delimiter` first occurs; an empty one never does.
pub(super) fn find(bytes: &[u8], delimiter: &[u8]) -> Option<usize> {
    let first = delimiter.first()?;
    (0..bytes.len()).find(|&at| bytes[at] == *first && bytes[at..].starts_with(delimiter))
}

pub(super) fn split(split: &mut Split<'_>) -> Result<()> {
    let (bytes, delimiter) = (split.bytes, split.format.delimiter.as_bytes());
    if delimiter.is_empty() {
        return take_line(split, bytes.len(), 0);
    }
    while let Some(offset) = find(&bytes[split.scan.at..], delimiter) {
        take_line(split, split.scan.at + offset, delimiter.len())?;
        split.scan.at = split.taken;
    }
    // The last bytes may be the start of a delimiter.
    split.scan.at = split.taken.max(bytes.len().saturating_sub(delimiter.len() - 1));
    split.check_size(split.scan.at - split.taken)
}

fn take_line(split: &mut Split<'_>, end: usize, delimiter_size: usize) -> Result<()> {
    let line = &split.bytes[split.taken..end];
    split.check_size(line.len())?;
    // .NET's writers start a stream with a byte order mark.
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
    let (word, body) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
    match str::from_utf8(word) {
        Ok("") => {}
        Ok(word) => split.batch.push(word.into(), end - body.trim_ascii_start().len()..end),
        Err(_) => split.skip(split.taken..end, "it is not UTF-8"),
    }
    split.taken = end + delimiter_size;
    Ok(())
}

pub(super) fn frame(PacketParts { cmd, header, body }: &PacketParts) -> Result<Vec<u8>> {
    let mut line = cmd.word().map_or_else(|| cmd.to_string(), str::to_owned).into_bytes();
    if line.is_empty() || line.iter().any(u8::is_ascii_whitespace) {
        return Err(error!(BadArgument, "command {} is not one word", cmd));
    }
    if !header.is_empty() {
        return Err(error!(BadArgument, "the text format has no header"));
    }
    if !body.is_empty() {
        line.push(b' ');
        line.extend_from_slice(body);
    }
    Ok(line)
}
