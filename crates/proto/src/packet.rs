use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::cmd::Word;
use crate::connection::Ticket;
use crate::{Cmd, Format, PacketParts, Reader};

/// Packets that arrived together. They share one buffer, so that a packet costs no allocation.
#[derive(Debug)]
pub struct Batch {
    format: Format,
    bytes: Vec<u8>,
    /// Whether `bytes` are the start of one message, as it arrived.
    pub(crate) is_message: bool,
    spans: Vec<Span>,
    /// The words of the commands that are words, by packet; it ends at the last of them.
    words: Vec<Option<Word>>,
    /// The values of each packet's other header fields, one packet after another.
    fields: Vec<i64>,
    /// The names of those fields, if a transform chose them in place of the format.
    names: Option<Vec<String>>,
    /// The packets that answer requests, in order.
    pub(crate) replies: Vec<(usize, Ticket)>,
}

/// One packet of a batch. Plain numbers, since a loop that drops each would cost a tenth of receiving.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    /// The command's number, or its word's hash.
    pub(crate) key: i64,
    /// Where the body starts.
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Batch {
    pub(crate) fn new(format: Format, capacity: usize) -> Box<Self> {
        Box::new(Self {
            format,
            bytes: Vec::new(),
            is_message: false,
            spans: Vec::with_capacity(capacity),
            words: Vec::new(),
            fields: Vec::new(),
            names: None,
            replies: Vec::new(),
        })
    }

    /// The one packet that a transform returned.
    pub(crate) fn of_parts(format: &Format, PacketParts { cmd, header, body }: PacketParts) -> Box<Self> {
        let mut batch = Self::new(format.clone(), 1);
        batch.push(format.command(cmd), 0..body.len());
        batch.bytes = body;
        let mut names = Vec::new();
        for (name, value) in header {
            names.push(name);
            batch.push_field(value);
        }
        batch.names = Some(names);
        batch
    }

    pub(crate) fn parts(&self, index: usize) -> PacketParts {
        let mut parts = PacketParts::new(self.cmd(index), self.body(index).to_vec());
        for (name, value) in self.field_names().iter().zip(self.fields(index..index + 1)) {
            parts.set_field(name, *value);
        }
        parts
    }

    pub(crate) fn push(&mut self, cmd: Cmd, body: Range<usize>) {
        if cmd.word.is_some() {
            while self.words.len() < self.spans.len() {
                self.words.push(None);
            }
            self.words.push(cmd.word);
        }
        self.spans.push(Span { key: cmd.key, start: body.start as u32, end: body.end as u32 });
    }

    pub(crate) fn spans_mut(&mut self) -> &mut Vec<Span> {
        &mut self.spans
    }

    pub(crate) fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    #[inline(always)]
    pub(crate) fn word(&self, index: usize) -> Option<&Word> {
        self.words.get(index)?.as_ref()
    }

    pub(crate) fn push_field(&mut self, value: i64) {
        self.fields.push(value);
    }

    #[inline(always)]
    pub(crate) fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The names of the header's fields, other than the length and the command.
    pub fn field_names(&self) -> &[String] {
        self.names.as_deref().unwrap_or(self.format.field_names())
    }

    /// The values of those fields, for each of `packets` in turn.
    pub fn fields(&self, packets: Range<usize>) -> &[i64] {
        let count = self.field_names().len();
        &self.fields[packets.start * count..packets.end * count]
    }

    pub(crate) fn field(&self, index: usize, name: &str) -> Option<i64> {
        let position = self.field_names().iter().position(|field| field == name)?;
        Some(self.fields(index..index + 1)[position])
    }

    pub(crate) fn set_bytes(&mut self, bytes: Vec<u8>) {
        self.bytes = bytes;
    }

    #[inline]
    pub(crate) fn format(&self) -> &Format {
        &self.format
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

/// A received packet. Cheap to clone.
#[derive(Clone)]
pub struct Packet {
    batch: Arc<Batch>,
    index: usize,
    cmd: Cmd,
}

impl Packet {
    pub(crate) fn new(batch: &Arc<Batch>, index: usize) -> Self {
        Self { batch: Arc::clone(batch), index, cmd: batch.cmd(index) }
    }

    /// A copy of the packet, taken apart.
    #[doc(hidden)]
    pub fn to_parts(&self) -> PacketParts {
        self.batch.parts(self.index)
    }

    /// The packet's command.
    pub fn cmd(&self) -> &Cmd {
        &self.cmd
    }

    /// The bytes after the header.
    pub fn body(&self) -> &[u8] {
        self.batch.body(self.index)
    }

    /// A reader at the start of the body.
    pub fn reader(&self) -> Reader<'_> {
        self.batch.reader(self.index)
    }
}

impl fmt::Debug for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packet").field("cmd", self.cmd()).field("body", &self.body()).finish()
    }
}
