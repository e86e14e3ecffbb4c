//! JSON objects, routed by one of their members.

use super::json_scan::JsonDecoder;
use super::json_value::{self, command, integer, member};
use super::{Decoder, Delimited, Format, Frames, Framing, Kind, Settings, check_sent_size};
use crate::parts::PacketRef;
use crate::quote::Quoted;
use crate::{Cmd, Error, Result, error};

/// Describes a format of JSON objects. A packet's body is the whole object.
#[derive(Clone, Debug)]
#[must_use]
pub struct JsonFormat {
    settings: Settings,
    key: String,
    error_key: String,
    delimiter: String,
}

impl JsonFormat {
    /// The description of [`Format::json`].
    pub fn new() -> Self {
        let (key, error_key) = ("pid".to_owned(), "retCode".to_owned());
        Self { settings: Settings::new(Kind::Json), key, error_key, delimiter: String::new() }
    }

    /// The member that holds the command: `"pid"` by default.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = key.into();
        self
    }

    /// The member by which a reply reports failure: `"retCode"` by default.
    pub fn error_key(mut self, key: impl Into<String>) -> Self {
        self.error_key = key.into();
        self
    }

    /// What follows each object, such as `"\n"` for a server that reads lines: nothing by default.
    pub fn delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.delimiter = delimiter.into();
        self
    }

    /// The kind of message to send: binary by default.
    pub fn frames(mut self, frames: Frames) -> Self {
        self.settings.frames = frames;
        self
    }

    /// The size of the largest object: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.settings.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(mut self) -> Result<Format> {
        if self.key == self.error_key {
            return Err(error!(BadOption, "key and errorKey must differ"));
        }
        self.settings.is_self_delimiting = !self.delimiter.is_empty();
        let json = Json { key: self.key, error_key: self.error_key, delimited: Delimited::new(&self.delimiter) };
        Format::new(self.settings, Box::new(json))
    }
}

impl Default for JsonFormat {
    fn default() -> Self {
        Self::new()
    }
}

struct Json {
    key: String,
    error_key: String,
    delimited: Delimited,
}

impl Framing for Json {
    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(JsonDecoder::new(&self.key, self.delimited.as_bytes()))
    }

    /// Puts the command, and any header fields, in front of the body's own members.
    fn encode(&self, settings: &Settings, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames> {
        let body = packet.body.trim_ascii();
        let members = match body {
            [] => body,
            [b'{', members @ .., b'}'] => members.trim_ascii(),
            _ => return Err(error!(BadArgument, "the body must be a JSON object")),
        };
        let start = out.len();
        out.push(b'{');
        add_member(&self.key, packet.cmd, body, out)?;
        for (name, value) in packet.header {
            add_member(name, &Cmd::from(*value), body, out)?;
        }
        if members.is_empty() {
            out.pop();
        }
        out.extend_from_slice(members);
        out.push(b'}');
        check_sent_size(packet.cmd, out.len() - start, settings.max_packet)?;
        self.delimited.end_frame(start, settings.frames, out)
    }

    fn number_in_body(&self, body: &[u8], name: &str) -> Option<i64> {
        integer(member(body, name)?)
    }

    fn failure(&self, cmd: &Cmd, reply: &[u8]) -> Option<Error> {
        let value = member(reply, &self.error_key)?;
        let bare = if let [b'"', inner @ .., b'"'] = value { inner } else { value };
        let code = integer(bare);
        if code == Some(0) || matches!(bare, b"" | b"null" | b"false") {
            return None;
        }
        let error = error!(RequestFailed, "reply {cmd} has {} {}", self.error_key, Quoted::bytes(bare));
        Some(error.about(cmd).with_reply(code, reply))
    }
}

/// Writes a member and a comma, unless `body` has that member already.
fn add_member(name: &str, value: &Cmd, body: &[u8], out: &mut Vec<u8>) -> Result<()> {
    match member(body, name) {
        Some(own) if command(own).as_ref() == Some(value) => {}
        Some(_) => return Err(error!(BadArgument, "the body's own {} is not {value}", Quoted(name))),
        None => {
            json_value::write(&name.into(), out);
            out.push(b':');
            json_value::write(value, out);
            out.push(b',');
        }
    }
    Ok(())
}
