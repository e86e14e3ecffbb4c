//! Typed messages: serde values in the wire form of `js/codec/`, held equal by `tests/vectors/messages.json`.

mod count;
mod de;
mod fault;
mod mark;
mod place;
mod ser;

pub use mark::{count_u8, count_u32, count_varint, varint};
use serde::{Deserialize, Serialize};

use self::fault::Fault;
use self::place::Place;
use crate::{Encoding, Reader, Result, Writer, error};

/// A type that travels under one command. Its serde derives give its body.
///
/// ```
/// # use tickwire_proto::{Reader, TypedMessage, Writer};
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Login {
///     name: String,
/// }
///
/// impl TypedMessage for Login {
///     const CMD: i64 = 1201;
/// }
///
/// let mut writer = Writer::new();
/// writer.write(&Login { name: "ada".into() });
/// let body = writer.into_bytes()?;
/// assert_eq!(body, b"\0\x03ada");
/// assert_eq!(Reader::new(&body).read::<Login>()?.name, "ada");
/// # Ok::<(), tickwire_proto::Error>(())
/// ```
pub trait TypedMessage {
    /// The command that it is sent and handled under.
    const CMD: i64;
}

impl<'a> Reader<'a> {
    /// Reads one value, field by field. Bytes after its last field stay in the reader.
    pub fn read<T: Deserialize<'a>>(&mut self) -> Result<T> {
        check_binary(self.encoding)?;
        let mut reader = self.clone();
        let value = T::deserialize(de::Decoder { reader: &mut reader, place: Place::default() });
        let value = value.map_err(Fault::into_error)?;
        *self = reader;
        Ok(value)
    }
}

impl Writer {
    /// Writes one value, field by field.
    pub fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> &mut Self {
        self.first_error = self.first_error.take().or_else(|| check_binary(self.encoding).err());
        if self.first_error.is_none() {
            let written = value.serialize(ser::Encoder { writer: self, place: Place::default() });
            self.first_error = written.err().map(Fault::into_error);
        }
        self
    }
}

fn check_binary(encoding: Encoding) -> Result<()> {
    if encoding.is_textual {
        return Err(error!(BadArgument, "a typed message has binary fields, and the format is JSON or text"));
    }
    Ok(())
}
