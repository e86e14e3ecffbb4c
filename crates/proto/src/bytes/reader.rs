use byteorder::{BigEndian, ByteOrder, LittleEndian};

use super::{Encoding, Endian};
use crate::batch::Batch;
use crate::{Cmd, Error, Result, error};

/// Reads values from one packet's body, front to back. A read that fails leaves the position where it was.
///
/// ```
/// # use tickwire_proto::Reader;
/// let mut reader = Reader::new(&[0, 2, b'h', b'i', 1]);
/// assert_eq!(reader.read_utf()?, "hi");
/// assert!(reader.read_bool()?);
/// assert!(reader.read_u8().is_err());
/// # Ok::<(), tickwire_proto::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    body: &'a [u8],
    rest: &'a [u8],
    pub(crate) encoding: Encoding,
    packet: Option<(&'a Batch, usize)>,
}

macro_rules! read_numbers {
    ($($name:ident -> $number:ty,)+) => {$(
        #[doc = concat!("Reads one `", stringify!($number), "`.")]
        #[inline]
        pub fn $name(&mut self) -> Result<$number> {
            let bytes = self.read_bytes(size_of::<$number>())?;
            Ok(match self.encoding.endian {
                Endian::Big => BigEndian::$name(bytes),
                Endian::Little => LittleEndian::$name(bytes),
            })
        }
    )+};
}

impl<'a> Reader<'a> {
    /// Reads `bytes` in the default encoding.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::with_encoding(bytes, Encoding::default())
    }

    /// Reads `bytes` in the given encoding.
    pub fn with_encoding(bytes: &'a [u8], encoding: impl Into<Encoding>) -> Self {
        Self { body: bytes, rest: bytes, encoding: encoding.into(), packet: None }
    }

    #[inline(always)]
    pub(crate) fn of_packet(batch: &'a Batch, index: usize) -> Self {
        let body = batch.body(index);
        Self { body, rest: body, encoding: batch.format().encoding(), packet: Some((batch, index)) }
    }

    /// The packet's command; 0 for a reader over plain bytes.
    pub fn cmd(&self) -> Cmd {
        self.packet.map_or(Cmd::from(0), |(batch, index)| batch.cmd(index))
    }

    /// The value of one of the packet's header fields, other than the length and the command.
    pub fn header(&self, name: &str) -> Option<i64> {
        self.packet.and_then(|(batch, index)| batch.field(index, name))
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.body.len() - self.rest.len()
    }

    /// Moves to `position`, counted from the start of the body.
    pub fn set_position(&mut self, position: usize) -> Result<()> {
        let length = self.body.len();
        let outside = || error!(OutOfRange, "position {} is outside a body of {} bytes", position, length);
        self.rest = self.body.get(position..).ok_or_else(outside)?;
        Ok(())
    }

    /// How many bytes are left.
    pub fn bytes_available(&self) -> usize {
        self.rest.len()
    }

    /// Reads `count` raw bytes.
    #[inline]
    pub fn read_bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let Some((bytes, rest)) = self.rest.split_at_checked(count) else {
            return Err(past_end(count, self.rest.len(), self.body.len()));
        };
        self.rest = rest;
        Ok(bytes)
    }

    /// Reads all that is left.
    pub fn read_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    /// Reads one byte; any but 0 is true.
    #[inline]
    pub fn read_bool(&mut self) -> Result<bool> {
        Ok(self.read_u8()? != 0)
    }

    /// Reads one `u8`.
    #[inline]
    pub fn read_u8(&mut self) -> Result<u8> {
        Ok(self.read_bytes(1)?[0])
    }

    /// Reads one `i8`.
    #[inline]
    pub fn read_i8(&mut self) -> Result<i8> {
        self.read_u8().map(u8::cast_signed)
    }

    read_numbers! {
        read_u16 -> u16,
        read_i16 -> i16,
        read_u32 -> u32,
        read_i32 -> i32,
        read_u64 -> u64,
        read_i64 -> i64,
        read_f32 -> f32,
        read_f64 -> f64,
    }

    /// Reads a string that has its byte count in front.
    pub fn read_utf(&mut self) -> Result<String> {
        self.atomically(|reader| reader.encoding.strings.read(reader))
    }

    /// Reads a string of `count` bytes.
    pub fn read_utf_bytes(&mut self, count: usize) -> Result<String> {
        self.atomically(|reader| {
            let position = reader.position();
            let text = str::from_utf8(reader.read_bytes(count)?);
            let invalid = |_| error!(BadString, "the {} bytes at position {} are not UTF-8", count, position);
            text.map(str::to_owned).map_err(invalid)
        })
    }

    /// Reads all that is left as the words of the text format.
    pub fn read_words(&mut self) -> Result<Vec<&'a str>> {
        let text = str::from_utf8(self.rest).map_err(|_| error!(BadString, "the words are not UTF-8"))?;
        self.rest = &[];
        Ok(text.split_ascii_whitespace().collect())
    }

    pub(super) fn atomically<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let rest = self.rest;
        read(self).inspect_err(|_| self.rest = rest)
    }
}

#[cold]
fn past_end(count: usize, left: usize, length: usize) -> Error {
    error!(ReadPastEnd, "cannot read {} bytes at position {}: the body has {}", count, length - left, length)
}
