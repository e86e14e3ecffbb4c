//! How packets lie in WebSocket messages.

mod binary;
mod deframer;
mod header;
mod json;
mod json_scan;
mod text;

use std::sync::Arc;

pub use binary::{BinaryFormat, HeaderFields};
pub use deframer::{Deframed, Deframer};
use header::Header;
pub use header::{Int, LengthCounts};
pub use json::JsonFormat;
pub use text::TextFormat;

use crate::packet::Batch;
use crate::{Cmd, Encoding, Endian, Error, PacketParts, Result, Strings, Writer, error};

/// Keeps every position in a buffer within 31 bits.
const HIGHEST_MAX_PACKET: usize = 1 << 30;

/// One WebSocket message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// A binary message.
    Binary(Vec<u8>),
    /// A text message, as UTF-8.
    Text(Vec<u8>),
}

/// Which kind of WebSocket message a JSON or text format sends. It receives both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Frames {
    /// Binary messages, which a TCP bridge needs.
    #[default]
    Binary,
    /// Text messages.
    Text,
}

/// A wire format. Cheap to clone.
///
/// [`BinaryFormat`], [`JsonFormat`] and [`TextFormat`] describe others than those named here.
#[derive(Clone, Debug)]
pub struct Format(Arc<Description>);

#[derive(Clone, Debug)]
struct Description {
    kind: Kind,
    encoding: Encoding,
    max_packet: usize,
    frames: Frames,
    /// Of a binary format.
    receive: Header,
    send: Header,
    /// Of the JSON format: the members that hold the command and a reply's failure.
    key: String,
    error_key: String,
    /// Of the JSON and text formats: what ends each packet, if not empty.
    delimiter: String,
}

/// What a format's bodies are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Bytes after a header.
    Binary,
    /// JSON objects.
    Json,
    /// Words after the first.
    Text,
}

impl Description {
    fn new(kind: Kind) -> Self {
        Self {
            kind,
            encoding: Encoding::default(),
            max_packet: Format::DEFAULT_MAX_PACKET,
            frames: Frames::Binary,
            receive: Header::default(),
            send: Header::default(),
            key: "pid".to_owned(),
            error_key: "retCode".to_owned(),
            delimiter: String::new(),
        }
    }

    fn build(self) -> Result<Format> {
        if !(1..=HIGHEST_MAX_PACKET).contains(&self.max_packet) {
            return Err(error!(BadOption, "maxPacket must be from 1 to 2^30"));
        }
        Ok(Format(Arc::new(self)))
    }
}

impl Format {
    /// The default format. Both fields are big-endian, and the length counts the whole packet.
    ///
    /// ```text
    /// +------------+---------+------+
    /// | length u16 | cmd u16 | body |
    /// +------------+---------+------+
    /// ```
    pub fn short() -> Self {
        let header = HeaderFields::new().field("length", Int::U16).field("cmd", Int::U16);
        preset(BinaryFormat::new(header).length_counts(LengthCounts::Packet).build())
    }

    /// What C# servers write with `BitConverter`. All is little-endian, the length counts the body, and a string
    /// has a 32-bit count.
    ///
    /// ```text
    /// +---------+------------+------+
    /// | cmd i32 | length i32 | body |
    /// +---------+------------+------+
    /// ```
    pub fn int32le() -> Self {
        let header = HeaderFields::new().field("cmd", Int::I32).field("length", Int::I32);
        let format = BinaryFormat::new(header).length_counts(LengthCounts::Body);
        preset(format.endian(Endian::Little).strings(Strings::U32).build())
    }

    /// JSON objects, routed by their `pid`.
    pub fn json() -> Self {
        preset(JsonFormat::new().build())
    }

    /// Lines of words, one to a message, routed by their first word.
    pub fn text() -> Self {
        preset(TextFormat::new().build())
    }

    /// How this format's bodies encode their values.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.0.encoding
    }

    /// An empty writer in this format's encoding.
    pub fn writer(&self) -> Writer {
        Writer::with_encoding(self.encoding())
    }
}

#[doc(hidden)]
impl Format {
    pub const DEFAULT_MAX_PACKET: usize = 1 << 20;

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn frames(&self) -> Frames {
        self.0.frames
    }

    /// The format as a server sees it, which receives what a client sends.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let mut mirrored = Description::clone(&self.0);
        std::mem::swap(&mut mirrored.receive, &mut mirrored.send);
        Self(Arc::new(mirrored))
    }

    /// Whether a sent packet marks its own end, so that several can share a message.
    pub fn is_self_delimiting(&self) -> bool {
        self.0.send.length.is_some() || !self.0.delimiter.is_empty()
    }

    /// `cmd` as this format's packets carry it: text has words alone, so 100 is `"100"` there.
    pub fn command(&self, cmd: Cmd) -> Cmd {
        if self.0.kind == Kind::Text && cmd.word().is_none() { cmd.to_string().as_str().into() } else { cmd }
    }

    /// The bytes of `packet` on the wire.
    pub fn frame(&self, packet: &PacketParts) -> Result<Vec<u8>> {
        self.check_size(packet)?;
        let framed = match self.0.kind {
            Kind::Binary => self.0.send.frame(packet),
            Kind::Json => json::frame(&self.0, packet).and_then(|object| self.end_line(packet, object)),
            Kind::Text => text::frame(packet).and_then(|line| self.end_line(packet, line)),
        };
        framed.map_err(|error| error.about(&packet.cmd))
    }

    /// The message that carries framed packets.
    pub fn message(&self, framed: Vec<u8>) -> Message {
        match self.0.frames {
            Frames::Binary => Message::Binary(framed),
            Frames::Text => Message::Text(framed),
        }
    }
}

impl Format {
    pub(crate) fn check_size(&self, packet: &PacketParts) -> Result<()> {
        within(&packet.cmd, packet.body.len(), self.0.send.max_body(self.0.max_packet))
    }

    pub(crate) fn max_packet(&self) -> usize {
        self.0.max_packet
    }

    pub(crate) fn can_receive(&self, cmd: &Cmd) -> bool {
        let fits = |number| self.0.receive.cmd.map_or(number == 0, |slot| slot.int.holds(number));
        self.0.kind != Kind::Binary || cmd.number().is_some_and(fits)
    }

    /// Gives the header's unset fields their defaults, for a transform to see.
    pub(crate) fn fill_header(&self, packet: &mut PacketParts) {
        for (name, field) in self.0.send.names.iter().zip(&self.0.send.fields) {
            packet.set_field(name, packet.field(name).unwrap_or(field.default));
        }
    }

    /// The names of a received header's fields, other than the length and the command.
    pub(crate) fn field_names(&self) -> &[String] {
        &self.0.receive.names
    }

    /// The highest number that a request can carry in the field `name` and get back, if there is such a field.
    pub(crate) fn max_seq(&self, name: &str) -> Option<i64> {
        if self.0.kind == Kind::Json {
            return Some(i32::MAX.into());
        }
        Some(self.0.send.field(name)?.slot.int.max().min(self.0.receive.field(name)?.slot.int.max()))
    }

    /// The number in a received packet's field `name`.
    pub(crate) fn seq(&self, batch: &Batch, index: usize, name: &str) -> Option<i64> {
        let in_json = || json_scan::integer(json_scan::member(batch.body(index), name)?);
        batch.field(index, name).or_else(|| (self.0.kind == Kind::Json).then(in_json)?)
    }

    /// The failure that a reply's body reports, if the format has a way to.
    pub(crate) fn failure(&self, cmd: &Cmd, body: &[u8]) -> Option<Error> {
        (self.0.kind == Kind::Json).then(|| json::failure(&self.0, cmd, body))?
    }

    fn end_line(&self, packet: &PacketParts, mut line: Vec<u8>) -> Result<Vec<u8>> {
        let (size, delimiter) = (line.len(), self.0.delimiter.as_bytes());
        within(&packet.cmd, size, self.0.max_packet)?;
        line.extend_from_slice(delimiter);
        if text::find(&line, delimiter).is_some_and(|at| at < size) {
            return Err(error!(BadArgument, "the packet holds the format's delimiter"));
        }
        if self.0.frames == Frames::Text && str::from_utf8(&line).is_err() {
            return Err(error!(BadString, "a text message must be UTF-8"));
        }
        Ok(line)
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::short()
    }
}

fn preset(built: Result<Format>) -> Format {
    built.unwrap_or_else(|_| unreachable!("every preset is a possible format"))
}

fn within(cmd: &Cmd, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(error!(PacketTooLarge, "command {} has {} bytes; the limit is {}", cmd, size, limit).about(cmd));
    }
    Ok(())
}
