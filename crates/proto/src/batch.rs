//! Packets that arrived together.

use std::ops::Range;
use std::sync::Arc;

use crate::client::Ticket;
use crate::cmd::Word;
use crate::{Cmd, Format, Packet, PacketParts, Reader};

/// Packets that share one buffer, so that a packet costs no allocation.
#[derive(Debug)]
pub struct Batch {
    format: Format,
    bytes: Vec<u8>,
    /// Whether `bytes` are the start of one message, as it arrived.
    pub(crate) is_message: bool,
    spans: Vec<Span>,
    /// The words of the commands that are words, by packet; it ends at the last of them.
    words: Vec<Option<Word>>,
    /// The values of the format's other header fields, one packet after another.
    fields: Vec<i64>,
    /// In their place, each packet's own header, if a transform or a codec made the packets.
    headers: Vec<Vec<(String, i64)>>,
    /// The packets that answer requests, in order.
    pub(crate) replies: Vec<(usize, Ticket)>,
}

/// One packet of a batch. Plain numbers, since a loop that drops each would cost a tenth of receiving.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The command's number, or its word's hash.
    pub(crate) key: i64,
    /// Where the body starts.
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// Filling.
impl Batch {
    pub(crate) fn new(format: Format) -> Self {
        let (bytes, spans, words, fields, headers, replies) = Default::default();
        Self { format, bytes, is_message: false, spans, words, fields, headers, replies }
    }

    /// Empties it, and keeps its room.
    pub(crate) fn reset(&mut self, format: &Format) {
        if !self.format.is(format) {
            self.format = format.clone();
        }
        self.bytes.clear();
        self.spans.clear();
        self.words.clear();
        self.fields.clear();
        self.headers.clear();
        self.replies.clear();
    }

    pub(crate) fn push(&mut self, cmd: Cmd, body: Range<usize>) {
        if cmd.word.is_some() {
            self.words.resize(self.spans.len(), None);
            self.words.push(cmd.word);
        }
        self.push_numbered(cmd.key, body);
    }

    #[inline(always)]
    pub(crate) fn push_numbered(&mut self, key: i64, body: Range<usize>) {
        self.spans.push(Span { key, start: body.start as u32, end: body.end as u32 });
    }

    pub(crate) fn push_field(&mut self, value: i64) {
        self.fields.push(value);
    }

    /// Adds a packet that has a body and a header of its own.
    pub(crate) fn push_parts(&mut self, PacketParts { cmd, header, body }: PacketParts) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&body);
        self.push(self.format.command(cmd), start..self.bytes.len());
        self.headers.push(header);
        self.is_message = false;
    }

    /// Takes the buffer that the packets lie in, unless they brought their own bodies.
    pub(crate) fn adopt(&mut self, bytes: Vec<u8>) {
        if self.headers.is_empty() {
            self.bytes = bytes;
        }
    }

    /// Gives up the buffer, for the next message to be copied over.
    pub(crate) fn take_buffer(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// Moves the packets of a later batch, which has no replies, behind these. Returns whether the two were alike.
    pub(crate) fn append(&mut self, later: &mut Self) -> bool {
        if !self.format.is(&later.format) || !later.replies.is_empty() {
            return false;
        }
        let offset = self.bytes.len();
        for (index, Span { start, end, .. }) in later.spans.iter().enumerate() {
            self.push(later.cmd(index), offset + *start as usize..offset + *end as usize);
        }
        self.bytes.extend_from_slice(&later.bytes);
        self.fields.extend_from_slice(&later.fields);
        self.headers.append(&mut later.headers);
        self.is_message = false;
        true
    }

    /// Gives back the room that it does not use.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.spans.shrink_to_fit();
    }
}

/// Reading.
impl Batch {
    #[inline(always)]
    pub(crate) fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub(crate) fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    #[inline(always)]
    pub(crate) fn word(&self, index: usize) -> Option<&Word> {
        self.words.get(index)?.as_ref()
    }

    #[inline]
    pub(crate) fn format(&self) -> &Format {
        &self.format
    }

    pub(crate) fn field(&self, index: usize, name: &str) -> Option<i64> {
        self.header(index).find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    pub(crate) fn parts(&self, index: usize) -> PacketParts {
        let mut parts = PacketParts::new(self.cmd(index), self.body(index).to_vec());
        self.header(index).for_each(|(name, value)| parts.set_field(name, value));
        parts
    }

    /// Whether the packets have header fields other than the length and the command.
    pub fn has_headers(&self) -> bool {
        !self.fields.is_empty() || !self.headers.is_empty()
    }

    /// Those fields of the packet at `index`.
    pub fn header(&self, index: usize) -> impl Iterator<Item = (&str, i64)> {
        let (own, names) = (self.headers.get(index), self.format.field_names());
        (0..own.map_or(names.len(), Vec::len)).map(move |place| match own {
            Some(own) => (own[place].0.as_str(), own[place].1),
            None => (names[place].as_str(), self.fields[index * names.len() + place]),
        })
    }

    /// The memory that it takes, near enough.
    pub fn memory(&self) -> usize {
        /// A word or a header of its own is an allocation or two besides its place in the list.
        const ALLOCATED_BYTES: usize = 64;
        size_of::<Self>()
            + self.bytes.capacity()
            + self.spans.capacity() * size_of::<Span>()
            + self.fields.capacity() * size_of::<i64>()
            + (self.words.len() + self.headers.len()) * ALLOCATED_BYTES
    }

    /// The buffer that the packets lie in.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many packets there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no packets.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The command of the packet at `index`.
    #[inline]
    pub fn cmd(&self, index: usize) -> Cmd {
        Cmd { key: self.spans[index].key, word: self.word(index).cloned() }
    }

    /// The body of the packet at `index`.
    #[inline]
    pub fn body(&self, index: usize) -> &[u8] {
        let Span { start, end, .. } = self.spans[index];
        &self.bytes[start as usize..end as usize]
    }

    /// A reader over the body of the packet at `index`.
    #[inline]
    pub fn reader(&self, index: usize) -> Reader<'_> {
        Reader::of_packet(self, index)
    }

    /// The packets, each with a share in the buffer.
    pub fn into_packets(self) -> impl Iterator<Item = Packet> {
        let batch = Arc::new(self);
        (0..batch.len()).map(move |index| Packet::new(&batch, index))
    }
}
