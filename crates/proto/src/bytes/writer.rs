use std::fmt::Display;

use byteorder::{BigEndian, ByteOrder, LittleEndian};

use super::{Encoding, Endian};
use crate::quote::Quoted;
use crate::{Error, Result, error};

/// Builds a packet's body.
///
/// Writes chain. One that cannot be done is remembered, and fails the send or [`into_bytes`](Self::into_bytes).
///
/// ```
/// # use tickwire_proto::Writer;
/// let mut writer = Writer::new();
/// writer.write_utf("hi").write_bool(true);
/// assert_eq!(writer.into_bytes()?, [0, 2, b'h', b'i', 1]);
/// # Ok::<(), tickwire_proto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Writer {
    bytes: Vec<u8>,
    position: usize,
    pub(crate) encoding: Encoding,
    pub(crate) first_error: Option<Error>,
}

macro_rules! write_numbers {
    ($($name:ident($number:ty),)+) => {$(
        #[doc = concat!("Writes one `", stringify!($number), "`.")]
        #[inline]
        pub fn $name(&mut self, value: $number) -> &mut Self {
            let mut bytes = [0; size_of::<$number>()];
            match self.encoding.endian {
                Endian::Big => BigEndian::$name(&mut bytes, value),
                Endian::Little => LittleEndian::$name(&mut bytes, value),
            }
            self.write_bytes(&bytes)
        }
    )+};
}

impl Writer {
    /// An empty writer in the default encoding.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty writer in the given encoding.
    pub fn with_encoding(encoding: impl Into<Encoding>) -> Self {
        Self { encoding: encoding.into(), ..Self::default() }
    }

    /// Where the next write goes.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Moves within what is written, such as to fill in a count afterwards.
    pub fn set_position(&mut self, position: usize) -> &mut Self {
        let length = self.bytes.len();
        if position > length {
            return self.fail(error!(OutOfRange, "position {} is outside a body of {} bytes", position, length));
        }
        self.position = position;
        self
    }

    /// What was written, or the error of the first write that failed.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        self.first_error.map_or(Ok(self.bytes), Err)
    }

    /// Writes raw bytes, with no count in front.
    #[inline]
    pub fn write_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let (over, beyond) = bytes.split_at(bytes.len().min(self.bytes.len() - self.position));
        self.bytes[self.position..][..over.len()].copy_from_slice(over);
        self.bytes.extend_from_slice(beyond);
        self.position += bytes.len();
        self
    }

    /// Writes one byte, 1 or 0.
    pub fn write_bool(&mut self, value: bool) -> &mut Self {
        self.write_u8(value.into())
    }

    /// Writes one `u8`.
    pub fn write_u8(&mut self, value: u8) -> &mut Self {
        self.write_bytes(&[value])
    }

    /// Writes one `i8`.
    pub fn write_i8(&mut self, value: i8) -> &mut Self {
        self.write_u8(value.cast_unsigned())
    }

    write_numbers! {
        write_u16(u16),
        write_i16(i16),
        write_u32(u32),
        write_i32(i32),
        write_u64(u64),
        write_i64(i64),
        write_f32(f32),
        write_f64(f64),
    }

    /// Writes a string with its byte count in front.
    pub fn write_utf(&mut self, text: &str) -> &mut Self {
        match self.encoding.strings.write(text, self) {
            Ok(()) => self,
            Err(error) => self.fail(error),
        }
    }

    /// Writes a word of the text format, after a space if it is not the first. It cannot be empty, or hold ASCII
    /// white space.
    pub fn write_word(&mut self, word: impl Display) -> &mut Self {
        let word = word.to_string();
        if word.is_empty() || word.bytes().any(|byte| byte.is_ascii_whitespace()) {
            return self.fail(error!(BadArgument, "{} is not one word", Quoted(&word)));
        }
        let space = if self.position > 0 { " " } else { "" };
        self.write_utf_bytes(space).write_utf_bytes(&word)
    }

    /// Writes a string with no count in front.
    pub fn write_utf_bytes(&mut self, text: &str) -> &mut Self {
        self.write_bytes(text.as_bytes())
    }

    fn fail(&mut self, error: Error) -> &mut Self {
        self.first_error.get_or_insert(error);
        self
    }
}
