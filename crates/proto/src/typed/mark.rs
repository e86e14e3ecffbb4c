//! The attributes that choose a field's form. Each reaches the codec as a newtype with a reserved name.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Visitor};

use super::count::Count;
use crate::{Error, error};

const COUNT_U8: &str = "$tickwire::count_u8";
const COUNT_U32: &str = "$tickwire::count_u32";
const COUNT_VARINT: &str = "$tickwire::count_varint";
const VARINT: &str = "$tickwire::varint";

/// What an attribute chose.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Count(Count),
    Varint,
}

impl Mark {
    pub(super) fn named(newtype: &str) -> Option<Self> {
        match newtype {
            COUNT_U8 => Some(Self::Count(Count::U8)),
            COUNT_U32 => Some(Self::Count(Count::U32)),
            COUNT_VARINT => Some(Self::Count(Count::Varint)),
            VARINT => Some(Self::Varint),
            _ => None,
        }
    }

    /// The error for a value that this would not change, whose bytes would not be those intended.
    pub(super) fn misplaced(self) -> Error {
        match self {
            Self::Count(_) => error!(BadArgument, "a count's attribute is only for sequences, maps and bytes"),
            Self::Varint => error!(BadArgument, "varint is only for u32, u64, i32 and i64"),
        }
    }
}

struct Unmark<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Unmark<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a newtype")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
        T::deserialize(inner)
    }
}

macro_rules! attributes {
    ($($(#[$doc:meta])+ $module:ident = $mark:ident;)+) => {$(
        $(#[$doc])+
        ///
        /// It reaches through an `Option` or a newtype, and not into a collection's elements.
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
    )+};
}

attributes! {
    /// `#[serde(with = "count_u8")]` counts a sequence, a map or bytes with a `u8`, not a `u16`.
    count_u8 = COUNT_U8;
    /// `#[serde(with = "count_u32")]` counts a sequence, a map or bytes with a `u32`, not a `u16`.
    count_u32 = COUNT_U32;
    /// `#[serde(with = "count_varint")]` counts a sequence, a map or bytes with a varint, not a `u16`.
    count_varint = COUNT_VARINT;
    /// `#[serde(with = "varint")]` makes a `u32` or `u64` a varint, and an `i32` or `i64` a zigzag varint.
    varint = VARINT;
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};
    use serde_json::Value;

    use super::{count_varint, varint};
    use crate::{ErrorCode, Reader, Result, Writer};

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Id(#[serde(with = "varint")] u32);

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Varints {
        #[serde(with = "varint")]
        small: u32,
        #[serde(with = "varint")]
        large: u64,
        #[serde(with = "varint")]
        step: Option<i32>,
        #[serde(with = "varint")]
        debt: i64,
        #[serde(with = "count_varint")]
        ids: Vec<Id>,
    }

    fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
        let mut writer = Writer::new();
        writer.write(value);
        writer.into_bytes()
    }

    #[test]
    fn varint_fields_match_the_shared_vector() {
        let vectors: Value = serde_json::from_str(include_str!("../../../../tests/vectors/messages.json")).unwrap();
        let value = Varints::deserialize(&vectors["varints"]["value"]).unwrap();
        let bytes = hex::decode(vectors["varints"]["hex"].as_str().unwrap().replace(' ', "")).unwrap();
        assert_eq!(encode(&value).unwrap(), bytes);
        assert_eq!(Reader::new(&bytes).read(), Ok(value));
    }

    #[test]
    fn an_attribute_that_would_change_nothing_is_refused() {
        #[derive(Debug, Default, Serialize, Deserialize)]
        struct Short(#[serde(with = "varint")] u16);
        #[derive(Debug, Default, Serialize, Deserialize)]
        struct List(#[serde(with = "varint")] Vec<u32>);
        #[derive(Debug, Default, Serialize, Deserialize)]
        struct Counted(#[serde(with = "count_varint")] u32);

        let errors = [
            encode(&Short::default()).unwrap_err(),
            encode(&List::default()).unwrap_err(),
            encode(&Counted::default()).unwrap_err(),
            Reader::new(&[0; 4]).read::<Short>().unwrap_err(),
            Reader::new(&[0; 4]).read::<List>().unwrap_err(),
            Reader::new(&[0; 4]).read::<Counted>().unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.code()), [ErrorCode::BadArgument; 6]);
    }
}
