use std::fmt;
use std::sync::Arc;

use crate::batch::Batch;
use crate::{Cmd, PacketParts, Reader};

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
