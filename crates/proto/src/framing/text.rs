//! Lines of words, routed by the first.

use super::{Decoder, Delimited, Format, Frames, Framing, Input, Kind, Settings, check_sent_size};
use crate::parts::PacketRef;
use crate::{Result, error};

/// Describes a format of words between ASCII white space, such as `POS id 1 2 3`. A packet's body is all that
/// follows the first word.
#[derive(Clone, Debug)]
#[must_use]
pub struct TextFormat {
    settings: Settings,
    delimiter: String,
}

impl TextFormat {
    /// The description of [`Format::text`].
    pub fn new() -> Self {
        Self { settings: Settings::new(Kind::Text), delimiter: String::new() }
    }

    /// What ends each packet, which a TCP server needs. Without one, a packet ends with its line or its message.
    pub fn delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.delimiter = delimiter.into();
        self
    }

    /// The kind of message to send: binary by default.
    pub fn frames(mut self, frames: Frames) -> Self {
        self.settings.frames = frames;
        self
    }

    /// The size of the largest line: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.settings.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(mut self) -> Result<Format> {
        if self.delimiter == " " {
            return Err(error!(BadOption, "a space separates words, so it cannot be the delimiter"));
        }
        self.settings.is_self_delimiting = !self.delimiter.is_empty();
        Format::new(self.settings, Box::new(Text(Delimited::new(&self.delimiter))))
    }
}

impl Default for TextFormat {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Clone)]
struct Text(Delimited);

impl Text {
    fn has_delimiter(&self) -> bool {
        !self.0.as_bytes().is_empty()
    }

    /// As [`Delimited::next_frame`]. With no delimiter there is no stream, and any message ends its last packet.
    fn next_frame(&mut self, input: &Input<'_>) -> Result<Option<(usize, usize)>> {
        let rest = input.rest();
        if self.has_delimiter() || rest.is_empty() {
            return self.0.next_frame(input);
        }
        let size = rest.iter().position(is_line_end).unwrap_or(rest.len());
        input.check_size(size).map(|()| Some((size, rest.len().min(size + 1))))
    }
}

/// A NUL ends a C string.
fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r' | b'\0')
}

impl Framing for Text {
    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(self.clone())
    }

    fn encode(&self, settings: &Settings, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames> {
        let PacketRef { cmd, header, body } = packet;
        let word = cmd.word().map_or_else(|| cmd.to_string(), str::to_owned);
        if word.is_empty() || word.bytes().any(|byte| byte.is_ascii_whitespace()) {
            return Err(error!(BadArgument, "command {cmd} is not one word"));
        }
        if !header.is_empty() {
            return Err(error!(BadArgument, "the text format has no header"));
        }
        let start = out.len();
        out.extend_from_slice(word.as_bytes());
        if !body.is_empty() {
            out.push(b' ');
            out.extend_from_slice(body);
        }
        check_sent_size(cmd, out.len() - start, settings.max_packet)?;
        // The peer would take what follows a line's end for another packet.
        if !self.has_delimiter() && out[start..].iter().skip_while(|byte| !is_line_end(byte)).any(|it| !is_line_end(it))
        {
            return Err(error!(BadArgument, "the packet holds the end of a line"));
        }
        self.0.end_frame(start, settings.frames, out)
    }
}

impl Decoder for Text {
    fn decode(&mut self, input: &mut Input<'_>) -> Result<()> {
        while let Some((size, end)) = self.next_frame(input)? {
            let frame = &input.rest()[..size];
            // .NET's writers start a stream with a byte order mark.
            let line = frame.strip_prefix("\u{feff}".as_bytes()).unwrap_or(frame).trim_ascii_start();
            let (word, body) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
            match str::from_utf8(word) {
                Ok("") => {}
                Ok(word) => input.push(word.into(), size - body.trim_ascii_start().len()..size),
                Err(_) => input.skip(frame, "it is not UTF-8"),
            }
            input.take(end);
        }
        Ok(())
    }
}
