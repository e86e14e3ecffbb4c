//! Typed messages: serde values in the wire form of `js/codec/fields.ts`, held equal by `tests/vectors/messages.json`.

mod count;
mod de;
mod fault;
mod ser;

pub use count::{count_u8, count_u32};
use serde::{Deserialize, Serialize};

use self::count::Count;
use self::fault::Fault;
use crate::{Reader, Result, Writer, error};

/// How deep values may nest, so that a recursive type cannot overflow the stack.
const MAX_DEPTH: u8 = 128;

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
        if self.first_error.is_none() {
            let written = value.serialize(ser::Encoder { writer: self, place: Place::default() });
            self.first_error = written.err().map(Fault::into_error);
        }
        self
    }
}

/// What a value inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u8,
    /// The width that an attribute chose for this value's count.
    count: Option<Count>,
}

impl Place {
    /// Inside an option or a newtype, which hand a chosen width on.
    fn wrapped(self) -> Result<Self> {
        if self.depth == MAX_DEPTH {
            return Err(error!(OutOfRange, "values nest more than {} deep", usize::from(MAX_DEPTH)));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Inside the newtype `name`, which may be the mark of a count's width.
    fn newtype(self, name: &str) -> Result<Self> {
        Self { count: Count::marked_by(name).or(self.count), ..self }.wrapped()
    }

    /// The width of a collection's count, and the place of its elements.
    fn counted(self) -> Result<(Count, Self)> {
        Ok((self.count.unwrap_or(Count::U16), Self { count: None, ..self }.wrapped()?))
    }

    /// Refuses a width on a value that it would not change, since the bytes would not be those intended.
    fn uncounted(self) -> Result<Self> {
        match self.count {
            Some(_) => Err(error!(BadArgument, "count_u8 and count_u32 are only for sequences, maps and bytes")),
            None => Ok(self),
        }
    }
}
