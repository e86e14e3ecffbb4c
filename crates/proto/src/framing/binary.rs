//! The description of a binary format.

use std::sync::Arc;

use super::header::{Field, Header, Headers, LengthCounts, Role};
use super::{Format, Int, Kind, Settings};
use crate::quote::Quoted;
use crate::{Endian, Result, Strings, error};

/// The fields of a binary header, in the order in which they lie.
///
/// The names `"length"` and `"cmd"` mean what they say. Without a length, each message is one packet; without
/// a command, every packet's is 0.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct HeaderFields(Vec<(String, Int, Option<i64>)>);

impl HeaderFields {
    /// No fields yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a field. One other than the length and the command is sent as 0, unless the send sets it.
    pub fn field(self, name: &str, int: Int) -> Self {
        self.add(name, int, None)
    }

    /// Adds a field that is sent as `default`, unless the send sets it.
    pub fn field_with_default(self, name: &str, int: Int, default: i64) -> Self {
        self.add(name, int, Some(default))
    }

    fn add(mut self, name: &str, int: Int, default: Option<i64>) -> Self {
        self.0.push((name.to_owned(), int, default));
        self
    }
}

/// Describes a binary format.
///
/// ```
/// # use tickwire_proto::{BinaryFormat, Endian, HeaderFields, Int, LengthCounts};
/// let header = HeaderFields::new().field("length", Int::U16).field("cmd", Int::U16);
/// let et = BinaryFormat::new(header).endian(Endian::Little).length_counts(LengthCounts::Rest).build()?;
/// # Ok::<(), tickwire_proto::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BinaryFormat {
    header: HeaderFields,
    send_header: Option<HeaderFields>,
    length_counts: Option<LengthCounts>,
    length_adjust: i16,
    settings: Settings,
}

impl BinaryFormat {
    /// A big-endian format with this header in both directions.
    pub fn new(header: HeaderFields) -> Self {
        Self { header, send_header: None, length_counts: None, length_adjust: 0, settings: Settings::new(Kind::Binary) }
    }

    /// The byte order of the header and of the bodies.
    pub fn endian(mut self, endian: Endian) -> Self {
        self.settings.encoding.endian = endian;
        self
    }

    /// How the bodies' strings are counted and encoded.
    pub fn strings(mut self, strings: Strings) -> Self {
        self.settings.encoding.strings = strings;
        self
    }

    /// What the length counts. Required if a header has one.
    pub fn length_counts(mut self, counts: LengthCounts) -> Self {
        self.length_counts = Some(counts);
        self
    }

    /// What to add to a length to get the size that it counts: 2 if it leaves out a checksum of two bytes at the
    /// body's end, or -2 if it counts two bytes too many.
    pub fn length_adjust(mut self, bytes: i16) -> Self {
        self.length_adjust = bytes;
        self
    }

    /// A different header for what the client sends.
    pub fn send_header(mut self, header: HeaderFields) -> Self {
        self.send_header = Some(header);
        self
    }

    /// The largest length that a packet may declare, or the largest message if it declares none: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.settings.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(mut self) -> Result<Format> {
        let receive = self.lay_out(&self.header)?;
        let send = self.lay_out(self.send_header.as_ref().unwrap_or(&self.header))?;
        if (self.length_counts.is_some() || self.length_adjust != 0) && !receive.has_length() && !send.has_length() {
            return Err(error!(BadOption, "lengthCounts and lengthAdjust need a field named \"length\""));
        }
        self.settings.is_self_delimiting = send.has_length();
        Format::new(self.settings, Box::new(Headers { receive, send }))
    }

    fn lay_out(&self, HeaderFields(described): &HeaderFields) -> Result<Arc<Header>> {
        let (endian, length_adjust) = (self.settings.encoding.endian, self.length_adjust.into());
        let mut header = Header { fields: Vec::new(), other_names: Vec::new(), endian, length_adjust };
        let mut length = None;
        for &(ref name, int, default) in described {
            let refuse = |why| Err(error!(BadOption, "the header's field {} {why}", Quoted(name)));
            if header.fields.iter().any(|earlier| earlier.name == *name) {
                return refuse("is there twice");
            }
            let role = match (name.as_str(), default) {
                ("length" | "cmd", Some(_)) => return refuse("can have no default"),
                ("length", _) => Role::Length,
                ("cmd", _) => Role::Cmd,
                (_, Some(default)) if !int.holds(default) => return refuse("has a default that does not fit"),
                _ => Role::Other,
            };
            let is_counted = match self.length_counts {
                Some(LengthCounts::Packet) => true,
                Some(LengthCounts::Rest) => length.is_some(),
                _ => false,
            };
            match role {
                Role::Length => length = Some(int),
                Role::Cmd => {}
                Role::Other => header.other_names.push(name.clone()),
            }
            header.fields.push(Field { name: name.clone(), role, int, default: default.unwrap_or(0), is_counted });
        }
        if length.is_some() && self.length_counts.is_none() {
            return Err(error!(BadOption, "lengthCounts is required: \"packet\", \"rest\" or \"body\""));
        }
        if length.is_some_and(|int| header.size(true, &|_| 0) - length_adjust > int.max()) {
            return Err(error!(BadOption, "the length field is too small to count the header"));
        }
        if header.size(false, &|_| 0) as usize > self.settings.max_packet {
            return Err(error!(BadOption, "maxPacket is smaller than the header"));
        }
        Ok(Arc::new(header))
    }
}
