//! A session that tells what was released from what still waits.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use tickwire_proto::{Error, ErrorCode, Format};
use tickwire_room::{
    Room,
    internal::{Framed, RoomCore, Session, Settings},
};

pub(crate) const WINDOW: Duration = ms(15);

pub(crate) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Runs a future that waits for nothing outside.
pub(crate) fn ready<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("it waited")
}

pub(crate) fn opened<R: Room<M>, M>(room: R, tick_interval: Option<Duration>, seed: u8) -> RoomCore<R, M> {
    let settings = Settings { format: Format::short(), tick_interval, broadcast_window: WINDOW };
    let mut core = RoomCore::new(room, settings, [seed; 32], ms(0));
    ready(core.open()).unwrap();
    core.start(ms(0));
    core
}

#[derive(Clone, Default)]
pub(crate) struct Probe(Arc<Mutex<Stream>>);

#[derive(Default)]
pub(crate) struct Stream {
    pub(crate) waiting: Vec<Bytes>,
    pub(crate) writes: Vec<Vec<Bytes>>,
    pub(crate) is_full: bool,
    pub(crate) is_closed: bool,
}

impl Probe {
    pub(crate) fn stream(&self) -> MutexGuard<'_, Stream> {
        self.0.lock()
    }
}

impl Session for Probe {
    fn defer(&self, packet: &Framed) -> Result<(), Error> {
        let mut stream = self.stream();
        if stream.is_full {
            return Err(Error::new(ErrorCode::TooSlow, "full"));
        }
        stream.waiting.push(packet.bytes.clone());
        Ok(())
    }

    fn release(&self) {
        let mut stream = self.stream();
        let write = std::mem::take(&mut stream.waiting);
        stream.writes.extend((!write.is_empty()).then_some(write));
    }

    fn close(self: Box<Self>, _: Option<Error>) {
        self.release();
        self.stream().is_closed = true;
    }
}
