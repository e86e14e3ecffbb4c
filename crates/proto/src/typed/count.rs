//! The count in front of a sequence, a map or bytes. A width reaches the codec as a newtype with a reserved name.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Visitor};

use crate::{Reader, Result, Writer, error};

const U8_MARK: &str = "$tickwire::count_u8";
const U32_MARK: &str = "$tickwire::count_u32";

#[derive(Clone, Copy)]
pub(super) enum Count {
    U8,
    U16,
    U32,
}

impl Count {
    pub(super) fn marked_by(newtype: &str) -> Option<Self> {
        match newtype {
            U8_MARK => Some(Self::U8),
            U32_MARK => Some(Self::U32),
            _ => None,
        }
    }

    /// Every element takes at least a byte, so the bytes left bound the count before anything is allocated.
    pub(super) fn read(self, reader: &mut Reader<'_>) -> Result<usize> {
        let count = match self {
            Self::U8 => reader.read_u8()?.into(),
            Self::U16 => reader.read_u16()?.into(),
            Self::U32 => reader.read_u32()?,
        };
        let left = reader.bytes_available();
        let fitting = usize::try_from(count).ok().filter(|&count| count <= left);
        fitting
            .ok_or_else(|| error!(ReadPastEnd, "a count of {} is more than the {} bytes left", i64::from(count), left))
    }

    pub(super) fn write(self, writer: &mut Writer, count: usize) -> Result<()> {
        let too_large = |width| error!(OutOfRange, "a count of {} does not fit a {}", count, width);
        match self {
            Self::U8 => writer.write_u8(count.try_into().map_err(|_| too_large("u8"))?),
            Self::U16 => writer.write_u16(count.try_into().map_err(|_| too_large("u16"))?),
            Self::U32 => writer.write_u32(count.try_into().map_err(|_| too_large("u32"))?),
        };
        Ok(())
    }
}

struct Unmark<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Unmark<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence, a map or bytes")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
        T::deserialize(inner)
    }
}

macro_rules! count_module {
    ($module:ident, $width:literal, $mark:ident) => {
        #[doc = concat!("`#[serde(with = \"", stringify!($module), "\")]` counts a field with a `", $width, "`, not a `u16`.")]
        ///
        /// It is for a sequence, a map or bytes, also inside an `Option`, and leaves their elements' counts alone.
        pub mod $module {
            use serde::{Deserialize, Deserializer, Serialize, Serializer};

            /// Called by serde's derive.
            pub fn serialize<T: Serialize + ?Sized, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_newtype_struct(super::$mark, value)
            }

            /// Called by serde's derive.
            pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
                from.deserialize_newtype_struct(super::$mark, super::Unmark(super::PhantomData))
            }
        }
    };
}
count_module!(count_u8, "u8", U8_MARK);
count_module!(count_u32, "u32", U32_MARK);
