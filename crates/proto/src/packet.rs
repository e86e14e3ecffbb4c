use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::{Cmd, Format, Reader};

/// Packets that arrived together. They share one buffer, so that a packet costs no allocation.
#[derive(Debug)]
pub struct Batch {
    format: Format,
    bytes: Vec<u8>,
    spans: Vec<Span>,
}

#[derive(Debug)]
struct Span {
    cmd: Cmd,
    body: Range<usize>,
}

impl Batch {
    pub(crate) fn new(format: Format) -> Self {
        Self { format, bytes: Vec::new(), spans: Vec::new() }
    }

    #[inline]
    pub(crate) fn push(&mut self, cmd: Cmd, body: Range<usize>) {
        self.spans.push(Span { cmd, body });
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
    pub fn cmd(&self, index: usize) -> &Cmd {
        &self.spans[index].cmd
    }

    /// Where the body of the packet at `index` lies in [`bytes`](Self::bytes).
    #[inline]
    pub fn body_range(&self, index: usize) -> Range<usize> {
        self.spans[index].body.clone()
    }

    #[inline]
    pub(crate) fn body(&self, index: usize) -> &[u8] {
        &self.bytes[self.body_range(index)]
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
}

impl Packet {
    pub(crate) fn new(batch: &Arc<Batch>, index: usize) -> Self {
        Self { batch: Arc::clone(batch), index }
    }

    /// The packet's command.
    pub fn cmd(&self) -> &Cmd {
        self.batch.cmd(self.index)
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
