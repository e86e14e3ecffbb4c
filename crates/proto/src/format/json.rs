//! JSON objects, routed by one of their members.

use super::deframer::Split;
use super::json_scan::{self, Scan, holds, member};
use super::{Description, Format, Frames, Kind};
use crate::quote::Quoted;
use crate::{Cmd, Error, PacketParts, Result, error};

/// Describes a format of JSON objects. A packet's body is the whole object.
#[derive(Clone, Debug)]
#[must_use]
pub struct JsonFormat(Description);

impl JsonFormat {
    /// The description of [`Format::json`].
    pub fn new() -> Self {
        Self(Description::new(Kind::Json))
    }

    /// The member that holds the command: `"pid"` by default.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.0.key = key.into();
        self
    }

    /// The member by which a reply reports failure: `"retCode"` by default.
    pub fn error_key(mut self, key: impl Into<String>) -> Self {
        self.0.error_key = key.into();
        self
    }

    /// What follows each object, such as `"\n"` for a server that reads lines: nothing by default.
    pub fn delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.0.delimiter = delimiter.into();
        self
    }

    /// The kind of message to send: binary by default.
    pub fn frames(mut self, frames: Frames) -> Self {
        self.0.frames = frames;
        self
    }

    /// The size of the largest object: 1 MiB by default.
    pub fn max_packet(mut self, bytes: usize) -> Self {
        self.0.max_packet = bytes;
        self
    }

    /// The format, or `BAD_OPTION` with the reason why there can be no such.
    pub fn build(self) -> Result<Format> {
        if self.0.key == self.0.error_key {
            return Err(error!(BadOption, "key and errorKey must differ"));
        }
        self.0.build()
    }
}

impl Default for JsonFormat {
    fn default() -> Self {
        Self::new()
    }
}

pub(super) fn split(split: &mut Split<'_>) -> Result<()> {
    let (bytes, message_start) = (split.bytes, split.scan.at);
    // Where text that is no JSON began. It is skipped as one piece, when JSON or the message's end follows.
    let mut stray = None;
    while let Some(&byte) = bytes.get(split.scan.at) {
        let at = split.scan.at;
        if split.scan.depth == 0 {
            split.taken = at;
            if !matches!(byte, b'{' | b'[') {
                if !is_padding(byte, split.format) {
                    stray.get_or_insert(at);
                }
                (split.scan.at, split.taken) = (at + 1, at + 1);
                continue;
            }
            (split.scan.opening, split.scan.restart) = (byte == b'{', 0);
        } else if let Some(next) = way_out(byte, message_start, split) {
            split.check_size(at - split.taken)?;
            stray.get_or_insert(split.taken);
            *split.scan = Scan::at(next);
            continue;
        } else if split.scan.opening && !byte.is_ascii_whitespace() {
            split.scan.opening = false;
            skip_stray(split, stray.take());
        }
        split.scan.step(byte);
        if split.scan.depth == 0 {
            take_object(split, at + 1)?;
        }
    }
    skip_stray(split, stray);
    split.check_size(bytes.len() - split.taken)
}

/// Where to go on, if `byte` shows that what is open is no JSON, and might swallow the packets after it.
fn way_out(byte: u8, message_start: usize, split: &mut Split<'_>) -> Option<usize> {
    let Split { bytes, scan, taken, format, .. } = split;
    // Any other `{` may be nested in the broken object, and must not pass for a packet.
    let starts_line = byte == b'{' && holds(b"\n\0", bytes[scan.at - 1]);
    if starts_line || byte == b'{' && scan.at == message_start {
        scan.restart = scan.at - *taken;
    }
    let ends_line = byte < b' ' && format.delimiter.as_bytes().last() == Some(&byte);
    // Such as a smiley, or the colour code `ESC[32m`.
    let is_prose = if bytes[*taken] == b'[' {
        scan.depth == 1 && !scan.in_string && !holds(b" \t\r\n{[]\",.+-0123456789Eaeflnrstu", byte)
    } else {
        scan.opening && !holds(b" \t\r\n\"}", byte)
    };
    if ends_line || is_prose {
        return Some(scan.at);
    }
    let cannot_follow = match scan.last {
        _ if scan.in_string => starts_line,
        b'"' => byte > b' ' && !holds(b",:}]", byte),
        last => byte == b'{' && !holds(b"[,:", last),
    };
    (cannot_follow && scan.restart > 0).then_some(*taken + scan.restart)
}

/// White space, the NUL that ends a C string, a byte order mark, or the delimiter.
fn is_padding(byte: u8, format: &Description) -> bool {
    holds(b" \t\r\n\0\xef\xbb\xbf", byte) || holds(format.delimiter.as_bytes(), byte)
}

fn skip_stray(split: &mut Split<'_>, start: Option<usize>) {
    if let Some(start) = start {
        split.skip(start..split.taken, "it is no JSON object");
    }
}

fn take_object(split: &mut Split<'_>, end: usize) -> Result<()> {
    let (range, key) = (split.taken..end, &split.format.key);
    split.check_size(range.len())?;
    match member(&split.bytes[range.clone()], key).and_then(to_cmd) {
        Some(cmd) => split.batch.push(cmd, range),
        None => split.skip(range, &format!("it is no object with an integer or a string as {}", Quoted(key))),
    }
    split.taken = end;
    Ok(())
}

fn to_cmd(value: &[u8]) -> Option<Cmd> {
    json_scan::integer(value).map(Cmd::from).or_else(|| Some(json_scan::string(value)?.as_str().into()))
}

/// Puts the command, and any header fields, in front of the body's own members.
pub(super) fn frame(format: &Description, packet: &PacketParts) -> Result<Vec<u8>> {
    let body = packet.body.trim_ascii();
    let members = match body {
        [] => body,
        [b'{', members @ .., b'}'] => members.trim_ascii(),
        _ => return Err(error!(BadArgument, "the body must be a JSON object")),
    };
    let mut object = vec![b'{'];
    let mut add = |name: &str, value: &Cmd| match member(body, name) {
        Some(own) if to_cmd(own).as_ref() == Some(value) => Ok(()),
        Some(_) => Err(error!(BadArgument, "the body's own {} is not {}", Quoted(name), value)),
        None => {
            write_value(&name.into(), b':', &mut object);
            write_value(value, b',', &mut object);
            Ok(())
        }
    };
    add(&format.key, &packet.cmd)?;
    for (name, value) in &packet.header {
        add(name, &Cmd::from(*value))?;
    }
    if members.is_empty() {
        object.pop();
    }
    object.extend_from_slice(members);
    object.push(b'}');
    Ok(object)
}

fn write_value(value: &Cmd, then: u8, json: &mut Vec<u8>) {
    match value.word() {
        None => json.extend_from_slice(value.to_string().as_bytes()),
        Some(word) => {
            json.push(b'"');
            for byte in word.bytes() {
                match byte {
                    b'"' | b'\\' => json.extend_from_slice(&[b'\\', byte]),
                    ..b' ' => json.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
                    _ => json.push(byte),
                }
            }
            json.push(b'"');
        }
    }
    json.push(then);
}

pub(super) fn failure(format: &Description, cmd: &Cmd, reply: &[u8]) -> Option<Error> {
    let value = member(reply, &format.error_key)?;
    let bare = if let [b'"', inner @ .., b'"'] = value { inner } else { value };
    let code = json_scan::integer(bare);
    if code == Some(0) || [&b""[..], b"null", b"false"].contains(&bare) {
        return None;
    }
    let error = error!(RequestFailed, "reply {} has {} {}", cmd, format.error_key, Quoted::bytes(bare));
    Some(error.about(cmd).with_reply(code, reply))
}
