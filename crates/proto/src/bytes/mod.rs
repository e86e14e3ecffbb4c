//! Cursors over a packet's body. Those in `js/codec/` are their twins, held equal by
//! `tests/vectors`.

mod reader;
mod strings;
mod varint;
mod writer;

pub use reader::Reader;
pub use strings::Strings;
pub use writer::Writer;

/// The order of a number's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Endian {
    /// The most significant byte first, also called network order.
    #[default]
    Big,
    /// The least significant byte first.
    Little,
}

/// How values become bytes. The default is that of the `"short"` format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// The byte order of numbers, and of strings' counts.
    pub endian: Endian,
    /// How strings are counted and encoded.
    pub strings: Strings,
    /// The body is JSON or text, which a typed message's binary fields would misread.
    pub(crate) is_textual: bool,
}

impl Encoding {
    /// An encoding with this byte order and these strings.
    pub fn new(endian: Endian, strings: Strings) -> Self {
        Self { endian, strings, is_textual: false }
    }
}

impl From<Endian> for Encoding {
    fn from(endian: Endian) -> Self {
        Self::new(endian, Strings::default())
    }
}
