//! How packets lie in WebSocket messages.

mod binary;
mod codec;
mod deframer;
mod delimiter;
mod header;
mod int;
mod json;
mod json_scan;
mod json_value;
mod text;
mod traits;

use std::fmt;
use std::sync::Arc;

pub use binary::{BinaryFormat, HeaderFields};
pub use codec::{Codec, CodecError, CodecFormat};
pub(crate) use deframer::Trouble;
pub use deframer::{Deframed, Deframer, Input};
pub use delimiter::Delimited;
use header::Headers;
pub use header::{LengthCounts, SendLimits};
pub use int::Int;
pub use json::JsonFormat;
pub use text::TextFormat;
pub use traits::{Decoder, Framing};

use crate::batch::Batch;
use crate::parts::PacketRef;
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

impl Message {
    /// A message of this kind.
    pub fn new(frames: Frames, bytes: Vec<u8>) -> Self {
        match frames {
            Frames::Binary => Self::Binary(bytes),
            Frames::Text => Self::Text(bytes),
        }
    }

    /// What it holds, whatever its kind.
    pub fn bytes(&self) -> &[u8] {
        let (Self::Binary(bytes) | Self::Text(bytes)) = self;
        bytes
    }
}

/// Which kind of WebSocket message a format sends. JSON and text receive both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Frames {
    /// Binary messages, which a TCP bridge needs.
    #[default]
    Binary,
    /// Text messages.
    Text,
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
    /// Whatever the game's codec makes them.
    Codec,
}

/// What every kind of format has.
#[derive(Clone, Debug)]
pub struct Settings {
    /// What its bodies are.
    pub kind: Kind,
    /// How those encode their values.
    pub encoding: Encoding,
    /// The size of the largest packet.
    pub max_packet: usize,
    /// The kind of message that it sends.
    pub frames: Frames,
    /// Whether a sent packet marks its own end, so that several can share a message.
    pub is_self_delimiting: bool,
}

impl Settings {
    /// The defaults.
    pub fn new(kind: Kind) -> Self {
        let (encoding, max_packet) = (Encoding::default(), Format::DEFAULT_MAX_PACKET);
        Self { kind, encoding, max_packet, frames: Frames::Binary, is_self_delimiting: false }
    }
}

/// A wire format. Cheap to clone.
///
/// [`BinaryFormat`], [`JsonFormat`], [`TextFormat`] and [`CodecFormat`] describe others than those named here.
#[derive(Clone)]
pub struct Format(Arc<Shared>);

struct Shared {
    settings: Settings,
    framing: Box<dyn Framing>,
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

    /// Lines of words, routed by their first word.
    pub fn text() -> Self {
        preset(TextFormat::new().build())
    }

    /// How this format's bodies encode their values.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.0.settings.encoding
    }

    /// An empty writer in this format's encoding.
    pub fn writer(&self) -> Writer {
        Writer::with_encoding(self.encoding())
    }
}

#[doc(hidden)]
impl Format {
    pub const DEFAULT_MAX_PACKET: usize = 1 << 20;

    pub fn new(mut settings: Settings, framing: Box<dyn Framing>) -> Result<Self> {
        if !(1..=HIGHEST_MAX_PACKET).contains(&settings.max_packet) {
            return Err(error!(BadOption, "maxPacket must be from 1 to 2^30"));
        }
        settings.encoding.is_textual = matches!(settings.kind, Kind::Json | Kind::Text);
        Ok(Self(Arc::new(Shared { settings, framing })))
    }

    pub fn kind(&self) -> Kind {
        self.0.settings.kind
    }

    pub fn frames(&self) -> Frames {
        self.0.settings.frames
    }

    pub fn max_packet(&self) -> usize {
        self.0.settings.max_packet
    }

    pub fn is_self_delimiting(&self) -> bool {
        self.0.settings.is_self_delimiting
    }

    /// Whether packets may share a message of this kind. A codec's text messages stand apart from its stream.
    pub fn can_join(&self, frames: Frames) -> bool {
        self.is_self_delimiting() && (frames == Frames::Binary || self.kind() != Kind::Codec)
    }

    /// The format as a server sees it, which receives what a client sends.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let Some(headers) = self.headers() else { return self.clone() };
        let headers = headers.mirrored();
        let settings = Settings { is_self_delimiting: headers.send.has_length(), ..self.0.settings.clone() };
        Self(Arc::new(Shared { settings, framing: Box::new(headers) }))
    }

    /// The format for one session to use, since a codec has state.
    #[must_use]
    pub fn for_session(&self) -> Self {
        match self.0.framing.for_session() {
            Some(framing) => Self(Arc::new(Shared { settings: self.0.settings.clone(), framing })),
            None => self.clone(),
        }
    }

    /// `cmd` as this format's packets carry it: text has words alone, so 100 is `"100"` there.
    pub fn command(&self, cmd: Cmd) -> Cmd {
        if self.kind() == Kind::Text && cmd.word().is_none() { cmd.to_string().as_str().into() } else { cmd }
    }

    /// Appends the bytes of `packet` to `out`, which an error leaves as it was.
    pub fn encode(&self, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames> {
        let start = out.len();
        self.0.framing.encode(&self.0.settings, packet, out).map_err(|error| {
            out.truncate(start);
            error.about(packet.cmd)
        })
    }

    /// The bytes of `packet`.
    pub fn frame(&self, packet: &PacketParts) -> Result<Vec<u8>> {
        let mut framed = Vec::new();
        self.encode(packet.borrowed(), &mut framed).map(|_| framed)
    }

    /// Whether framed bytes must pass [`encipher`](Self::encipher), in the order in which they leave.
    pub fn has_cipher(&self) -> bool {
        self.0.framing.has_cipher()
    }

    pub fn encipher(&self, message: Message) -> Result<Message> {
        self.0.framing.encipher(message)
    }

    /// The names of a received header's fields, other than the length and the command.
    pub fn field_names(&self) -> &[String] {
        self.0.framing.field_names()
    }

    /// Whether a header's field is a `u64`, whose values an `i64` holds bit for bit.
    pub fn is_u64(&self, name: &str, is_sent: bool) -> bool {
        self.headers().and_then(|headers| if is_sent { &headers.send } else { &headers.receive }.int_of(name))
            == Some(Int::U64)
    }

    /// Which packets that set no header field are sure to fit, if that depends on their command and size alone.
    pub fn send_limits(&self) -> Option<SendLimits> {
        self.headers().map(|headers| headers.send.limits(self.max_packet()))
    }
}

impl Format {
    fn headers(&self) -> Option<&Headers> {
        self.0.framing.headers()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// For a packet that a transform has yet to see, and so cannot be framed.
    pub(crate) fn check_size(&self, packet: PacketRef<'_>) -> Result<()> {
        let limit = self.send_limits().map_or(self.max_packet(), |limits| limits.max_body);
        check_sent_size(packet.cmd, packet.body.len(), limit).map_err(|error| error.about(packet.cmd))
    }

    pub(crate) fn can_receive(&self, cmd: &Cmd) -> bool {
        self.headers().is_none_or(|headers| cmd.number().is_some_and(|number| headers.receive.holds_cmd(number)))
    }

    /// Gives the header's unset fields their defaults, for a transform to see.
    pub(crate) fn fill_header(&self, packet: &mut PacketParts) {
        if let Some(headers) = self.headers() {
            headers.send.fill(packet);
        }
    }

    /// The highest number that a request can carry in the field `name` and get back, if there is such a field.
    pub(crate) fn max_seq(&self, name: &str) -> Option<i64> {
        let highest = |header: &header::Header| Some(header.int_of(name)?.max().min(u32::MAX.into()));
        match self.headers() {
            Some(headers) => Some(highest(&headers.send)?.min(highest(&headers.receive)?)),
            None => (self.kind() != Kind::Text).then_some(i32::MAX.into()),
        }
    }

    /// The number in a received packet's field `name`.
    pub(crate) fn seq(&self, batch: &Batch, index: usize, name: &str) -> Option<i64> {
        batch.field(index, name).or_else(|| self.0.framing.number_in_body(batch.body(index), name))
    }

    /// The failure that a reply's body reports, if the format has a way to.
    pub(crate) fn failure(&self, cmd: &Cmd, body: &[u8]) -> Option<Error> {
        self.0.framing.failure(cmd, body)
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::short()
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Format").field(&self.0.settings).finish()
    }
}

fn preset(built: Result<Format>) -> Format {
    built.unwrap_or_else(|_| unreachable!("every preset is a possible format"))
}

/// Refuses to send a packet of more than `limit` bytes.
pub fn check_sent_size(cmd: &Cmd, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(error!(PacketTooLarge, "command {cmd} has {size} bytes; the limit is {limit}"));
    }
    Ok(())
}
