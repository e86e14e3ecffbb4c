//! Formats that a game writes itself.

use std::fmt;
use std::sync::{Arc, Mutex};

use ::bytes::BytesMut;

use super::{Decoder, Format, Frames, Framing, Input, Kind, Message, Settings, check_sent_size};
use crate::parts::PacketRef;
use crate::{Encoding, PacketParts, Result, error};

/// Whatever a [`Codec`] fails with. It becomes the source of a `CODEC_FAILED`.
pub type CodecError = Box<dyn std::error::Error + Send + Sync>;

/// Turns a stream of bytes into packets and back, for a protocol that no description fits.
///
/// Each session has one of its own. A packet's `header` holds any numbers that the codec likes, and a request can be
/// matched by one of them.
///
/// ```
/// # use tickwire_proto::{BytesMut, Codec, CodecError, CodecFormat, PacketParts};
/// /// A length, a command and a body, between keep-alives that are one zero byte.
/// struct KeepAlive;
///
/// impl Codec for KeepAlive {
///     fn decode(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
///         while src.first() == Some(&0) {
///             let _ = src.split_to(1);
///         }
///         let Some(size) = src.first().map(|&n| 1 + usize::from(n)).filter(|&n| n <= src.len()) else {
///             return Ok(None);
///         };
///         let frame = src.split_to(size);
///         Ok(Some(PacketParts::new(frame[1], frame[2..].to_vec())))
///     }
///
///     fn encode(&mut self, packet: PacketParts, dst: &mut BytesMut) -> Result<(), CodecError> {
///         let cmd = packet.cmd.number().ok_or("a command is a number")?;
///         dst.extend_from_slice(&[u8::try_from(packet.body.len() + 1)?, u8::try_from(cmd)?]);
///         dst.extend_from_slice(&packet.body);
///         Ok(())
///     }
/// }
///
/// let format = CodecFormat::new(|| KeepAlive).self_delimiting(true).build()?;
/// # Ok::<(), tickwire_proto::Error>(())
/// ```
pub trait Codec: Send + 'static {
    /// Takes the next packet from the front of `src`, or returns `None` to wait for more bytes.
    ///
    /// It is called again and again after each binary message, until it returns `None` and takes nothing. What it
    /// leaves is kept, up to the format's `max_packet`. An error ends the connection.
    fn decode(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError>;

    /// Appends a packet's bytes to `dst`. An error fails that send alone.
    ///
    /// It runs at the send, once for all who get a room's broadcast, and the packet may yet be dropped. So state
    /// that follows the order on the wire belongs in [`outgoing`](Self::outgoing).
    fn encode(&mut self, packet: PacketParts, dst: &mut BytesMut) -> Result<(), CodecError>;

    /// [`decode`](Self::decode) for one text message, which stands apart from the stream of binary ones and must be
    /// taken whole.
    fn decode_text(&mut self, src: &mut BytesMut) -> Result<Option<PacketParts>, CodecError> {
        self.decode(src)
    }

    /// The kind of message that a packet leaves in.
    fn frames(&self, packet: &PacketParts) -> Frames {
        let _ = packet;
        Frames::Binary
    }

    /// Deciphers each binary message in place as it arrives, before it is decoded.
    fn incoming(&mut self, bytes: &mut [u8]) {
        let _ = bytes;
    }

    /// Enciphers the bytes of binary messages in place, in the order in which they leave.
    fn outgoing(&mut self, bytes: &mut [u8]) {
        let _ = bytes;
    }
}

type MakeCodec = Arc<dyn Fn() -> Box<dyn Codec> + Send + Sync>;

/// Describes a format whose packets a [`Codec`] makes.
#[derive(Clone)]
#[must_use]
pub struct CodecFormat {
    make: MakeCodec,
    settings: Settings,
}

impl CodecFormat {
    /// `make` is called for each session.
    pub fn new<C: Codec>(make: impl Fn() -> C + Send + Sync + 'static) -> Self {
        Self { make: Arc::new(move || Box::new(make())), settings: Settings::new(Kind::Codec) }
    }

    /// Whether an encoded packet marks its own end, so that several may share a message. By default none do.
    pub fn self_delimiting(mut self, is_self_delimiting: bool) -> Self {
        self.settings.is_self_delimiting = is_self_delimiting;
        self
    }

    /// How the packets' bodies encode their values.
    pub fn encoding(mut self, encoding: impl Into<Encoding>) -> Self {
        self.settings.encoding = encoding.into();
        self
    }

    /// The size of the largest encoded packet, and the most that may wait to be decoded: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.settings.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(self) -> Result<Format> {
        Format::new(self.settings, Box::new(SharedCodec::new(self.make)))
    }
}

impl fmt::Debug for CodecFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CodecFormat").field(&self.settings).finish()
    }
}

/// One codec, which its session's reading and writing halves both use. It is made when it is first needed.
#[derive(Clone)]
struct SharedCodec {
    make: MakeCodec,
    codec: Arc<Mutex<Option<Box<dyn Codec>>>>,
}

impl SharedCodec {
    fn new(make: MakeCodec) -> Self {
        Self { make, codec: Arc::default() }
    }

    fn with<T>(&self, work: impl FnOnce(&mut dyn Codec) -> Result<T, CodecError>) -> Result<T> {
        let mut codec = self.codec.lock().map_err(|_| error!(CodecFailed, "the codec panicked"))?;
        work(codec.get_or_insert_with(&*self.make).as_mut())
            .map_err(|cause| error!(CodecFailed, "the codec failed: {cause}").caused_by(cause))
    }

    fn cipher(&self, message: &mut Message, apply: fn(&mut dyn Codec, &mut [u8])) -> Result<()> {
        let Message::Binary(bytes) = message else { return Ok(()) };
        self.with(|codec| {
            apply(codec, bytes);
            Ok(())
        })
    }
}

impl Framing for SharedCodec {
    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(CodecDecoder { codec: self.clone(), stream: BytesMut::new() })
    }

    fn encode(&self, settings: &Settings, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames> {
        let (parts, mut encoded) = (packet.to_parts(), BytesMut::new());
        let frames = self.with(|codec| {
            let frames = codec.frames(&parts);
            codec.encode(parts, &mut encoded)?;
            if frames == Frames::Text {
                str::from_utf8(&encoded)?;
            }
            Ok(frames)
        })?;
        check_sent_size(packet.cmd, encoded.len(), settings.max_packet)?;
        out.extend_from_slice(&encoded);
        Ok(frames)
    }

    fn for_session(&self) -> Option<Box<dyn Framing>> {
        Some(Box::new(Self::new(Arc::clone(&self.make))))
    }

    fn has_cipher(&self) -> bool {
        true
    }

    fn encipher(&self, mut message: Message) -> Result<Message> {
        self.cipher(&mut message, |codec, bytes| codec.outgoing(bytes)).map(|()| message)
    }
}

struct CodecDecoder {
    codec: SharedCodec,
    stream: BytesMut,
}

impl Decoder for CodecDecoder {
    fn decode(&mut self, input: &mut Input<'_>) -> Result<()> {
        let (is_text, mut text) = (input.is_text, BytesMut::new());
        let src = if is_text { &mut text } else { &mut self.stream };
        src.extend_from_slice(input.rest());
        input.take(input.rest().len());
        // A codec may hand out several packets for bytes that it has taken, but not for ever.
        let arrived = src.len();
        for _ in 0..arrived + input.max_packet {
            let before = src.len();
            let packet = self.codec.with(|codec| if is_text { codec.decode_text(src) } else { codec.decode(src) })?;
            match packet {
                Some(packet) => {
                    input.check_size(packet.body.len())?;
                    input.push_parts(packet);
                }
                None if src.len() < before => {}
                None if is_text && before > 0 => return Err(error!(BadMessage, "a text message ends inside a packet")),
                None => {
                    if before < arrived {
                        // Or else the tail would keep the memory of the whole message, uncounted.
                        *src = BytesMut::from(&src[..]);
                    }
                    return input.check_size(before);
                }
            }
        }
        Err(error!(CodecFailed, "the codec makes packets without end: decode must take their bytes"))
    }

    fn decipher(&mut self, message: &mut Message) -> Result<()> {
        self.codec.cipher(message, |codec, bytes| codec.incoming(bytes))
    }

    fn is_text_apart(&self) -> bool {
        true
    }

    fn buffered_bytes(&self) -> usize {
        self.stream.capacity()
    }
}
