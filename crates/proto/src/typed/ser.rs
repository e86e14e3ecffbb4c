use serde::ser::{self, Impossible, Serialize, Serializer};

use super::fault::{DATA_VARIANTS, Fault, Step};
use super::place::Place;
use crate::{Writer, error};

type Result<T = ()> = std::result::Result<T, Fault>;

/// Writes one value.
pub(super) struct Encoder<'w> {
    pub(super) writer: &'w mut Writer,
    pub(super) place: Place,
}

impl<'w> Encoder<'w> {
    /// The parts of a struct or a tuple, whose type says how many there are.
    fn fixed(self, name: Option<&'static str>) -> Result<Parts<'w>> {
        let place = self.place.unmarked()?.wrapped()?;
        Ok(Parts { writer: self.writer, place, name, index: 0, count: None, start: 0 })
    }

    /// The elements of a sequence or a map, after their count.
    fn counted(self, length: Option<usize>) -> Result<Parts<'w>> {
        let length = length.ok_or_else(|| Fault::unsupported("collections of unknown length, nor `flatten`"))?;
        let (count, place) = self.place.counted()?;
        count.write(self.writer, length)?;
        Ok(Parts { writer: self.writer, place, name: None, index: 0, count: Some(length), start: 0 })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $write:ident,)+) => {$(
        fn $method(self, value: $type) -> Result {
            self.place.unmarked()?;
            // Taken out of the writer, so that it comes back with the field's path.
            self.writer.$write(value).first_error.take().map_or(Ok(()), |error| Err(error.into()))
        }
    )+};
}

macro_rules! integers {
    ($($method:ident($type:ty) => $fixed:ident or $varint:ident,)+) => {$(
        fn $method(self, value: $type) -> Result {
            if self.place.is_varint()? { self.writer.$varint(value) } else { self.writer.$fixed(value) };
            Ok(())
        }
    )+};
}

macro_rules! unsupported {
    ($($method:ident($($argument:ty),+) -> $ok:ty: $what:expr,)+) => {$(
        fn $method(self, $(_: $argument),+) -> Result<$ok> {
            Err(Fault::unsupported($what))
        }
    )+};
}

type Name = &'static str;

impl<'w> Serializer for Encoder<'w> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Parts<'w>;
    type SerializeMap = Parts<'w>;
    type SerializeTuple = Parts<'w>;
    type SerializeTupleStruct = Parts<'w>;
    type SerializeStruct = Parts<'w>;
    type SerializeTupleVariant = Impossible<(), Fault>;
    type SerializeStructVariant = Impossible<(), Fault>;

    scalars! {
        serialize_bool(bool) => write_bool,
        serialize_u8(u8) => write_u8,
        serialize_u16(u16) => write_u16,
        serialize_i8(i8) => write_i8,
        serialize_i16(i16) => write_i16,
        serialize_f32(f32) => write_f32,
        serialize_f64(f64) => write_f64,
        serialize_str(&str) => write_utf,
    }

    integers! {
        serialize_u32(u32) => write_u32 or write_varint,
        serialize_u64(u64) => write_u64 or write_varint64,
        serialize_i32(i32) => write_i32 or write_zigzag,
        serialize_i64(i64) => write_i64 or write_zigzag64,
    }

    unsupported! {
        serialize_char(char) -> (): "char: use a String",
        serialize_i128(i128) -> (): "128-bit integers",
        serialize_u128(u128) -> (): "128-bit integers",
        serialize_tuple_variant(Name, u32, Name, usize) -> Impossible<(), Fault>: DATA_VARIANTS,
        serialize_struct_variant(Name, u32, Name, usize) -> Impossible<(), Fault>: DATA_VARIANTS,
    }

    fn serialize_unit_variant(self, _: Name, index: u32, _: Name) -> Result {
        self.place.unmarked()?;
        self.writer.write_varint(index);
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: Name, _: u32, _: Name, _: &T) -> Result {
        Err(Fault::unsupported(DATA_VARIANTS))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.counted(Some(bytes.len()))?.writer.write_bytes(bytes);
        Ok(())
    }

    fn serialize_none(self) -> Result {
        self.writer.write_bool(false);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(Self { place: self.place.wrapped()?, writer: self.writer.write_bool(true) })
    }

    fn serialize_unit(self) -> Result {
        self.place.unmarked()?;
        Ok(())
    }

    fn serialize_unit_struct(self, _: Name) -> Result {
        self.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Result {
        value.serialize(Self { place: self.place.newtype(name)?, ..self }).map_err(|fault| fault.within(Some(name)))
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Parts<'w>> {
        self.counted(length)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Parts<'w>> {
        self.counted(length)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'w>> {
        self.fixed(None)
    }

    fn serialize_tuple_struct(self, name: Name, _: usize) -> Result<Parts<'w>> {
        self.fixed(Some(name))
    }

    fn serialize_struct(self, name: Name, _: usize) -> Result<Parts<'w>> {
        self.fixed(Some(name))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The fields or elements of one value.
pub(super) struct Parts<'w> {
    writer: &'w mut Writer,
    place: Place,
    name: Option<Name>,
    index: usize,
    /// The count that was written in front, if any.
    count: Option<usize>,
    /// Where the current element began.
    start: usize,
}

impl Parts<'_> {
    fn write<T: Serialize + ?Sized>(&mut self, step: Step, value: &T) -> Result {
        let written = value.serialize(Encoder { writer: self.writer, place: self.place });
        written.map_err(|fault| fault.at(step).within(self.name))
    }

    fn begin<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.start = self.writer.position();
        self.write(Step::Index(self.index), value)
    }

    fn finish(&mut self) -> Result {
        if self.count.is_some() && self.writer.position() == self.start {
            return Err(Fault::empty_element());
        }
        self.index += 1;
        Ok(())
    }

    fn check_count(self) -> Result {
        match self.count {
            Some(count) if count != self.index => {
                Err(error!(BadArgument, "the type announced {} elements and gave {}", count, self.index).into())
            }
            _ => Ok(()),
        }
    }
}

macro_rules! sequences {
    ($($trait:ident::$method:ident),+) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = ();
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
                self.begin(value)?;
                self.finish()
            }

            fn end(self) -> Result {
                self.check_count()
            }
        }
    )+};
}
sequences!(SerializeSeq::serialize_element, SerializeTuple::serialize_element, SerializeTupleStruct::serialize_field);

impl ser::SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        self.begin(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.write(Step::Index(self.index), value)?;
        self.finish()
    }

    fn end(self) -> Result {
        self.check_count()
    }
}

impl ser::SerializeStruct for Parts<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result {
        self.write(Step::Field(name), value)
    }

    fn skip_field(&mut self, name: Name) -> Result {
        Err(Fault::unsupported("`skip_serializing_if`: use an Option").at(Step::Field(name)).within(self.name))
    }

    fn end(self) -> Result {
        Ok(())
    }
}
