use super::header::{Field, Header, Int, LengthCounts, Slot};
use super::{Description, Format, Kind};
use crate::quote::Quoted;
use crate::{Encoding, Endian, Result, Strings, error};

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
    encoding: Encoding,
    max_packet: usize,
}

impl BinaryFormat {
    /// A big-endian format with this header in both directions.
    pub fn new(header: HeaderFields) -> Self {
        let (encoding, max_packet) = (Encoding::default(), Format::DEFAULT_MAX_PACKET);
        Self { header, send_header: None, length_counts: None, encoding, max_packet }
    }

    /// The byte order of the header and of the bodies.
    pub fn endian(mut self, endian: Endian) -> Self {
        self.encoding.endian = endian;
        self
    }

    /// How the bodies' strings are counted and encoded.
    pub fn strings(mut self, strings: Strings) -> Self {
        self.encoding.strings = strings;
        self
    }

    /// What the length counts. Required if a header has one.
    pub fn length_counts(mut self, counts: LengthCounts) -> Self {
        self.length_counts = Some(counts);
        self
    }

    /// A different header for what the client sends.
    pub fn send_header(mut self, header: HeaderFields) -> Self {
        self.send_header = Some(header);
        self
    }

    /// The largest length that a packet may declare, or the largest message if it declares none: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(self) -> Result<Format> {
        let receive = self.lay_out(&self.header)?;
        let send = self.lay_out(self.send_header.as_ref().unwrap_or(&self.header))?;
        if self.length_counts.is_some() && receive.length.or(send.length).is_none() {
            return Err(error!(BadOption, "lengthCounts is set, but no field is named \"length\""));
        }
        let mut description = Description::new(Kind::Binary);
        (description.receive, description.send) = (receive, send);
        (description.encoding, description.max_packet) = (self.encoding, self.max_packet);
        description.build()
    }

    fn lay_out(&self, HeaderFields(fields): &HeaderFields) -> Result<Header> {
        let mut header = Header::default();
        for (index, (name, int, default)) in fields.iter().enumerate() {
            let refuse = |why| Err(error!(BadOption, "the header's field {} {}", Quoted(name), why));
            let slot = Slot { int: *int, endian: self.encoding.endian, offset: header.size };
            header.size = slot.end();
            if fields[..index].iter().any(|(earlier, ..)| earlier == name) {
                return refuse("is there twice");
            }
            match (name.as_str(), default) {
                ("length" | "cmd", Some(_)) => return refuse("can have no default"),
                ("length", _) => header.length = Some(slot),
                ("cmd", _) => header.cmd = Some(slot),
                (_, Some(default)) if !int.holds(*default) => return refuse("has a default that does not fit"),
                _ => {
                    header.fields.push(Field { slot, default: default.unwrap_or(0) });
                    header.names.push(name.clone());
                }
            }
        }
        if let Some(length) = header.length {
            header.counted = match self.length_counts {
                Some(LengthCounts::Packet) => header.size,
                Some(LengthCounts::Rest) => header.size - length.end(),
                Some(LengthCounts::Body) => 0,
                None => return Err(error!(BadOption, "lengthCounts is required: \"packet\", \"rest\" or \"body\"")),
            };
            if !length.int.holds(header.counted as i64) {
                return Err(error!(BadOption, "the length field is too small to count the header"));
            }
        }
        if self.max_packet < header.size {
            return Err(error!(BadOption, "maxPacket is smaller than the header"));
        }
        header.is_short = (header.size, header.counted, self.encoding.endian) == (4, 4, Endian::Big)
            && matches!(
                (header.length, header.cmd),
                (Some(Slot { int: Int::U16, offset: 0, .. }), Some(Slot { int: Int::U16, .. }))
            );
        Ok(header)
    }
}
