//! The framing of a JavaScript codec. Buffering and limits are here; `js/client/codec.ts` runs the game's functions.
//!
//! A decoded packet stays in JavaScript. What waits in the inbox is its frame, with the packet's `id` in the header.

use tickwire_proto::internal::{Decoder, Delimited, Framing, Input, Message, PacketRef, Settings, check_sent_size};
use tickwire_proto::{Error, ErrorCode, Frames, Result};
use wasm_bindgen::JsValue;

use super::host::Host;
use super::values::{Thrown, failure, number, to_cmd};
use crate::plain::get;

#[derive(Clone)]
pub(super) struct JsCodec {
    host: Host,
    delimited: Delimited,
    split: Split,
    has_incoming: bool,
    has_outgoing: bool,
    field_names: [String; 2],
}

/// What ends a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Split {
    Message,
    Delimiter,
    /// The game's function says, and has said this of the frame that is arriving.
    Function(Option<usize>),
}

impl JsCodec {
    /// From a `CodecRunner`'s description.
    pub(super) fn new(host: Host, facts: &JsValue, settings: &mut Settings) -> Self {
        let delimiter = get(facts, "delimiter").as_string();
        let split = match delimiter {
            Some(_) => Split::Delimiter,
            None if get(facts, "splits").is_truthy() => Split::Function(None),
            None => Split::Message,
        };
        settings.is_self_delimiting = split != Split::Message;
        Self {
            host,
            delimited: Delimited::new(&delimiter.unwrap_or_default()),
            split,
            has_incoming: get(facts, "hasIncoming").is_truthy(),
            has_outgoing: get(facts, "hasOutgoing").is_truthy(),
            field_names: ["id".to_owned(), "seq".to_owned()],
        }
    }

    /// The size of the frame at the front, and that with its delimiter, if it is whole.
    fn next_frame(&mut self, input: &Input<'_>) -> Result<Option<(usize, usize)>> {
        let rest = input.rest();
        let size = match self.split {
            Split::Delimiter => return self.delimited.next_frame(input),
            Split::Function(Some(size)) if !input.is_text => size,
            Split::Function(None) if !input.is_text => match self.host.split(rest).map_err(codec_failure)? as usize {
                0 => return input.check_size(rest.len() + 1).map(|()| None),
                size => size,
            },
            _ => return input.check_size(rest.len()).map(|()| Some((rest.len(), rest.len()))),
        };
        input.check_size(size)?;
        self.split = Split::Function((size > rest.len()).then_some(size));
        Ok((size <= rest.len()).then_some((size, size)))
    }

    fn cipher(&self, is_outgoing: bool, message: &Message) -> Result<Message> {
        self.host.cipher(is_outgoing, message.bytes()).map(Message::Binary).map_err(codec_failure)
    }
}

impl Framing for JsCodec {
    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(self.clone())
    }

    /// The body is what the codec made of the packet. A header marks that as text.
    fn encode(&self, settings: &Settings, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames> {
        check_sent_size(packet.cmd, packet.body.len(), settings.max_packet)?;
        let start = out.len();
        out.extend_from_slice(packet.body);
        self.delimited.end_frame(start, if packet.header.is_empty() { Frames::Binary } else { Frames::Text }, out)
    }

    fn has_cipher(&self) -> bool {
        self.has_outgoing
    }

    fn encipher(&self, message: Message) -> Result<Message> {
        self.cipher(true, &message)
    }

    fn field_names(&self) -> &[String] {
        &self.field_names
    }
}

impl Decoder for JsCodec {
    fn decode(&mut self, input: &mut Input<'_>) -> Result<()> {
        // Where a message is a frame, an empty one is too.
        let mut is_due = self.split == Split::Message;
        while std::mem::take(&mut is_due) || !input.rest().is_empty() {
            let Some((size, end)) = self.next_frame(input)? else { break };
            for packet in self.host.decode(&input.rest()[..size], input.is_text).map_err(codec_failure)?.iter() {
                input.push(to_cmd(&get(&packet, "cmd")), 0..size);
                for name in &self.field_names {
                    input.push_field(number(&packet, name).unwrap_or(0.0) as i64);
                }
            }
            input.take(end);
        }
        Ok(())
    }

    fn decipher(&mut self, message: &mut Message) -> Result<()> {
        if self.has_incoming {
            *message = self.cipher(false, message)?;
        }
        Ok(())
    }

    fn is_text_apart(&self) -> bool {
        self.split != Split::Delimiter
    }
}

/// A codec reports the server's kick by throwing that error.
pub(super) fn codec_failure(thrown: JsValue) -> Error {
    let member = |name| get(&thrown, name).as_string().unwrap_or_default();
    if member("code") == ErrorCode::Kicked.as_str() {
        return Error::new(ErrorCode::Kicked, member("message")).caused_by(Thrown(thrown));
    }
    failure(ErrorCode::CodecFailed, "the codec", thrown)
}
