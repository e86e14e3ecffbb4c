use std::collections::BTreeSet;

use serde::de::value::U32Deserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::fault::{DATA_VARIANTS, Fault, Step};
use super::place::Place;
use crate::{Reader, error};

type Result<T> = std::result::Result<T, Fault>;

/// Reads one value.
pub(super) struct Decoder<'r, 'de> {
    pub(super) reader: &'r mut Reader<'de>,
    pub(super) place: Place,
}

impl<'r, 'de> Decoder<'r, 'de> {
    /// The parts of a struct or a tuple, whose type says how many there are.
    fn fixed(self, length: usize, names: &'static [&'static str]) -> Result<Parts<'r, 'de>> {
        let place = self.place.unmarked()?.wrapped()?;
        Ok(Parts { reader: self.reader, place, names, index: 0, length, counted: false, start: 0 })
    }

    /// Visits the elements of a sequence or a map, after their count.
    fn counted<T>(self, visit: impl FnOnce(&mut Parts<'r, 'de>) -> Result<T>) -> Result<T> {
        let (count, place) = self.place.counted()?;
        let length = count.read(self.reader)?;
        let mut parts = Parts { reader: self.reader, place, names: &[], index: 0, length, counted: true, start: 0 };
        let value = visit(&mut parts)?;
        // The next field would be read from the middle of this one.
        if parts.index < length {
            return Err(error!(BadMessage, "the type took {} of {} elements", parts.index, length).into());
        }
        Ok(value)
    }
}

macro_rules! scalars {
    ($($method:ident: $read:ident => $visit:ident,)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.place.unmarked()?;
            visitor.$visit(self.reader.$read()?)
        }
    )+};
}

macro_rules! integers {
    ($($method:ident: $fixed:ident or $varint:ident => $visit:ident,)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(if self.place.is_varint()? { self.reader.$varint()? } else { self.reader.$fixed()? })
        }
    )+};
}

macro_rules! unsupported {
    ($($method:ident: $what:literal,)+) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
            Err(Fault::unsupported($what))
        }
    )+};
}

impl<'de> Deserializer<'de> for Decoder<'_, 'de> {
    type Error = Fault;

    scalars! {
        deserialize_bool: read_bool => visit_bool,
        deserialize_u8: read_u8 => visit_u8,
        deserialize_u16: read_u16 => visit_u16,
        deserialize_i8: read_i8 => visit_i8,
        deserialize_i16: read_i16 => visit_i16,
        deserialize_f32: read_f32 => visit_f32,
        deserialize_f64: read_f64 => visit_f64,
        deserialize_str: read_utf => visit_string,
        deserialize_string: read_utf => visit_string,
    }

    integers! {
        deserialize_u32: read_u32 or read_varint => visit_u32,
        deserialize_u64: read_u64 or read_varint64 => visit_u64,
        deserialize_i32: read_i32 or read_zigzag => visit_i32,
        deserialize_i64: read_i64 or read_zigzag64 => visit_i64,
    }

    unsupported! {
        deserialize_char: "char: use a String",
        deserialize_i128: "128-bit integers",
        deserialize_u128: "128-bit integers",
        deserialize_any: "type tags, which this type needs",
        deserialize_ignored_any: "type tags, which skipping a value needs",
        deserialize_identifier: "field names, which `flatten` needs",
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let length = self.place.counted()?.0.read(self.reader)?;
        visitor.visit_borrowed_bytes(self.reader.read_bytes(length)?)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        // An older peer's body ends before the optional fields that were appended since.
        let left_out = self.reader.bytes_available() == 0 && !self.place.in_collection;
        if !left_out && self.reader.read_bool()? {
            visitor.visit_some(Self { place: self.place.wrapped()?, ..self })
        } else {
            visitor.visit_none()
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.place.unmarked()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        let value = visitor.visit_newtype_struct(Self { place: self.place.newtype(name)?, ..self });
        value.map_err(|fault| fault.within(Some(name)))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.counted(|parts| visitor.visit_seq(parts))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.counted(|parts| visitor.visit_map(Entries { parts, keys: BTreeSet::new() }))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.fixed(length, &[])?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor).map_err(|fault| fault.within(Some(name)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_seq(self.fixed(fields.len(), fields)?).map_err(|fault| fault.within(Some(name)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.place.unmarked()?;
        visitor.visit_enum(Variant(self.reader.read_varint()?))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields or elements of one value.
struct Parts<'r, 'de> {
    reader: &'r mut Reader<'de>,
    place: Place,
    names: &'static [&'static str],
    index: usize,
    length: usize,
    counted: bool,
    /// Where the current part began.
    start: usize,
}

impl<'de> Parts<'_, 'de> {
    fn begin<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.start = self.reader.position();
        (self.index < self.length).then(|| self.read(seed)).transpose()
    }

    fn read<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let step = self.names.get(self.index).copied().map_or(Step::Index(self.index), Step::Field);
        seed.deserialize(Decoder { reader: self.reader, place: self.place }).map_err(|fault| fault.at(step))
    }

    fn finish<T>(&mut self, value: T) -> Result<T> {
        if self.counted && self.reader.position() == self.start {
            return Err(Fault::empty_element());
        }
        self.index += 1;
        Ok(value)
    }
}

impl<'de> SeqAccess<'de> for Parts<'_, 'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.begin(seed)?.map(|value| self.finish(value)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.length - self.index)
    }
}

/// The keys and values of a map.
struct Entries<'p, 'r, 'de> {
    parts: &'p mut Parts<'r, 'de>,
    /// The bytes of each key so far. A map would drop a repeated key's first value without a word.
    keys: BTreeSet<&'de [u8]>,
}

impl<'de> MapAccess<'de> for Entries<'_, '_, 'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let mut before = self.parts.reader.clone();
        let Some(key) = self.parts.begin(seed)? else { return Ok(None) };
        if !self.keys.insert(before.read_bytes(self.parts.reader.position() - self.parts.start)?) {
            return Err(Fault::from(error!(BadMessage, "the key came before")).at(Step::Index(self.parts.index)));
        }
        Ok(Some(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let value = self.parts.read(seed)?;
        self.parts.finish(value)
    }
}

/// An enum's variant, by its place in the declaration.
struct Variant(u32);

impl<'de> EnumAccess<'de> for Variant {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(U32Deserializer::<Fault>::new(self.0))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, _: S) -> Result<S::Value> {
        Err(Fault::unsupported(DATA_VARIANTS))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Result<V::Value> {
        Err(Fault::unsupported(DATA_VARIANTS))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], _: V) -> Result<V::Value> {
        Err(Fault::unsupported(DATA_VARIANTS))
    }
}
