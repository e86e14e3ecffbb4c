//! The bounded queue of what a backend has sent and one player's socket has yet to take.

use std::{collections::VecDeque, future::poll_fn, mem, sync::Arc, task::Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode, Frames};
use tickwire_room::internal::Framed;
use tokio::sync::oneshot;

use super::{Ending, Wakers, saved::SavedSession};
use crate::memory::Charge;

/// Bytes up to which waiting packets are gathered into one message.
const GATHER_BYTES: usize = 64 << 10;

/// From this size on a packet is a message of its own, and shares its bytes with the other receivers of a broadcast.
const SHARED_BYTES: usize = 16 << 10;

/// What a message that is being gathered starts with, to save it growing several times.
const FIRST_CAPACITY: usize = 256;

/// A message's slot in a queue that may be half empty, its count of owners, and the allocator's share.
const ENTRY_BYTES: usize = 128;

/// A room defers without ever waiting, and the gateway waits its turn. The driver takes as fast as its socket allows.
pub(crate) struct Outbox {
    limit: usize,
    wakers: Arc<Wakers>,
    state: Mutex<State>,
}

struct State {
    messages: VecDeque<(Frames, Bytes)>,
    messages_cost: usize,
    /// The message that follows them, which small packets are still copied into.
    gathered: Vec<u8>,
    gathered_frames: Frames,
    charge: Charge,
    /// All that is queued was deferred, and nothing has released it yet.
    is_deferred: bool,
    /// While it is held: how many messages are ahead of the hold.
    ahead: Option<usize>,
    /// What may wait beyond the limit.
    allowance: usize,
    /// Nobody will take anything any more.
    is_abandoned: bool,
    ending: Option<Ending>,
    /// Who gets the session when the outbox closes, with what is queued, in place of the player.
    saver: Option<oneshot::Sender<SavedSession>>,
}

/// What the driver gets.
#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Message(Frames, Vec<u8>),
    /// The outbox is closed and empty.
    Drained,
}

impl Outbox {
    pub(super) fn new(limit: usize, charge: Charge, wakers: Arc<Wakers>) -> Self {
        let state = State {
            messages: VecDeque::new(),
            messages_cost: 0,
            gathered: Vec::new(),
            gathered_frames: Frames::Binary,
            charge,
            is_deferred: false,
            ahead: None,
            allowance: 0,
            is_abandoned: false,
            ending: None,
            saver: None,
        };
        Self { limit, wakers, state: Mutex::new(state) }
    }

    /// One that belongs to no session.
    #[cfg(test)]
    pub(crate) fn detached(limit: usize) -> Self {
        Self::new(limit, crate::memory::Budget::new(usize::MAX).open_account().charge(), Arc::default())
    }

    /// Queues a packet that waits for a [`release`](Self::release), unless enough waits to fill a write.
    ///
    /// A full queue fails with `TOO_SLOW` and is emptied, so that the close need not wait behind it. An empty one takes
    /// a packet of any size.
    pub(crate) fn defer(&self, packet: &Framed) -> Result<(), Error> {
        let mut state = self.state.lock();
        if state.is_abandoned {
            return Ok(());
        }
        let was_empty = state.is_empty();
        state.push(packet);
        let cost = state.messages_cost + state.gathered.len();
        if !was_empty && cost.saturating_sub(state.allowance) > self.limit {
            state.abandon();
            let message = format!("more than {} bytes were waiting to be read", self.limit);
            return Err(Error::new(ErrorCode::TooSlow, message));
        }
        state.update_charge();
        // Half the limit, so that waiting never makes a player too slow.
        state.is_deferred = cost < GATHER_BYTES.min(self.limit / 2) && (state.is_deferred || was_empty);
        if !state.is_deferred {
            drop(state);
            self.wakers.driver.wake();
        }
        Ok(())
    }

    /// Keeps back what is queued from now on, until [`end_hold`](Self::end_hold).
    #[cfg(feature = "host")]
    pub(crate) fn hold(&self) {
        let mut state = self.state.lock();
        if state.ahead.is_none() {
            state.finish_gathering();
            state.ahead = Some(state.messages.len());
        }
    }

    /// Queues packets ahead of the hold, or else defers them. Their sender bounds them, so the limit makes room.
    #[cfg(feature = "host")]
    pub(crate) fn put_ahead(&self, packets: &[Framed]) {
        let mut state = self.state.lock();
        if state.is_abandoned {
            return;
        }
        state.allowance = packets.iter().map(|packet| packet.bytes.len() + ENTRY_BYTES).sum();
        if let Some(ahead) = state.ahead {
            let held = state.messages.split_off(ahead);
            packets.iter().for_each(|packet| state.enqueue(packet.frames, packet.bytes.clone()));
            state.messages.extend(held);
            (state.ahead, state.is_deferred) = (Some(ahead + packets.len()), false);
            self.wakers.driver.wake();
        } else {
            state.is_deferred |= state.is_empty();
            packets.iter().for_each(|packet| state.push(packet));
        }
        state.update_charge();
    }

    #[cfg(feature = "host")]
    pub(crate) fn end_hold(&self) {
        let mut state = self.state.lock();
        if state.ahead.take().is_some() {
            state.is_deferred = false;
            self.wakers.driver.wake();
        }
    }

    /// Has the coming close save the session. The answer fails if any of its output has been dropped.
    #[cfg(feature = "host")]
    pub(crate) fn save_on_close(&self) -> oneshot::Receiver<SavedSession> {
        let (mut state, (saver, saved)) = (self.state.lock(), oneshot::channel());
        state.saver = (!state.is_abandoned && state.ending.is_none()).then_some(saver);
        saved
    }

    pub(super) fn take_saver(&self) -> Option<oneshot::Sender<SavedSession>> {
        self.state.lock().saver.take()
    }

    /// Lets the deferred packets go.
    pub(crate) fn release(&self) {
        if mem::take(&mut self.state.lock().is_deferred) {
            self.wakers.driver.wake();
        }
    }

    /// Ends the session after the packets already queued. The first ending stands.
    pub(crate) fn close(&self, ending: Ending) {
        self.state.lock().ending.get_or_insert(ending);
        self.wakers.driver.wake();
        self.wakers.backend.wake();
    }

    /// Has the backend's task wait until the outbox is closed, whether or not packets are left.
    pub(crate) fn closed(&self) -> impl Future<Output = ()> {
        self.until(|state| state.ending.is_some())
    }

    /// Has the backend's task wait until nothing is queued, if it can be slowed down.
    pub(crate) fn emptied(&self) -> impl Future<Output = ()> {
        self.until(State::is_empty)
    }

    fn until(&self, is_done: impl Fn(&State) -> bool) -> impl Future<Output = ()> {
        poll_fn(move |cx| {
            self.wakers.backend.register(cx.waker());
            if is_done(&self.state.lock()) { Poll::Ready(()) } else { Poll::Pending }
        })
    }

    /// How the backend ended, if it has.
    pub(crate) fn ending(&self) -> Option<Ending> {
        self.state.lock().ending.clone()
    }

    pub(super) fn take(&self) -> Option<Next> {
        let mut state = self.state.lock();
        if state.is_empty() {
            return state.ending.is_some().then_some(Next::Drained);
        }
        if (state.is_deferred || state.ahead == Some(0)) && state.ending.is_none() {
            return None;
        }
        state.ahead = state.ahead.map(|ahead| ahead.saturating_sub(1));
        let Some((frames, message)) = state.messages.pop_front() else {
            let gathered = mem::take(&mut state.gathered);
            state.update_charge();
            return Some(Next::Message(state.gathered_frames, gathered));
        };
        state.messages_cost -= message.len() + ENTRY_BYTES;
        let left = state.messages.len();
        if left < state.messages.capacity() / 4 {
            state.messages.shrink_to(4.max(left * 2));
        }
        state.update_charge();
        drop(state);
        // Only a backend whose messages are not gathered waits for them to be taken.
        if left == 0 {
            self.wakers.backend.wake();
        }
        Some(Next::Message(frames, message.into()))
    }

    /// Drops what is queued, and all that follows.
    pub(super) fn abandon(&self) {
        self.state.lock().abandon();
        self.wakers.backend.wake();
    }
}

impl State {
    fn is_empty(&self) -> bool {
        self.messages.is_empty() && self.gathered.is_empty()
    }

    fn push(&mut self, packet: &Framed) {
        if packet.can_join && packet.bytes.len() < SHARED_BYTES {
            self.gather(packet);
        } else {
            self.finish_gathering();
            self.enqueue(packet.frames, packet.bytes.clone());
        }
    }

    fn gather(&mut self, Framed { bytes, frames, .. }: &Framed) {
        if self.gathered.len() + bytes.len() > GATHER_BYTES || *frames != self.gathered_frames {
            self.finish_gathering();
        }
        if self.gathered.is_empty() {
            self.gathered.reserve(bytes.len().max(FIRST_CAPACITY));
            self.gathered_frames = *frames;
        }
        self.gathered.extend_from_slice(bytes);
    }

    fn finish_gathering(&mut self) {
        if !self.gathered.is_empty() {
            let message = mem::take(&mut self.gathered).into_boxed_slice();
            self.enqueue(self.gathered_frames, message.into());
        }
    }

    fn enqueue(&mut self, frames: Frames, message: Bytes) {
        self.messages_cost += message.len() + ENTRY_BYTES;
        self.messages.push_back((frames, message));
    }

    fn update_charge(&mut self) {
        self.charge.set(self.messages_cost + self.gathered.capacity());
    }

    fn abandon(&mut self) {
        (self.messages, self.messages_cost, self.gathered, self.is_abandoned) = (VecDeque::new(), 0, Vec::new(), true);
        self.saver = None;
        self.update_charge();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Budget;

    fn packet(size: usize, can_join: bool) -> Framed {
        Framed { bytes: vec![0; size].into(), frames: Frames::Binary, can_join }
    }

    fn outbox(limit: usize) -> (Outbox, Arc<Budget>) {
        let budget = Budget::new(usize::MAX);
        (Outbox::new(limit, budget.open_account().charge(), Arc::default()), budget)
    }

    /// The sizes of the messages that packets of these sizes leave as.
    fn messages(packets: &[usize], can_join: bool) -> Vec<usize> {
        let (outbox, budget) = outbox(1 << 20);
        packets.iter().for_each(|&size| outbox.defer(&packet(size, can_join)).unwrap());
        assert!(budget.used() >= packets.iter().sum());
        outbox.release();
        let mut sizes = Vec::new();
        while let Some(Next::Message(_, message)) = outbox.take() {
            sizes.push(message.len());
        }
        assert_eq!(budget.used(), 0);
        sizes
    }

    #[test]
    fn gathers_whole_small_packets_in_order() {
        assert_eq!(messages(&[1, 2, 20_000, 4], true), [3, 20_000, 4]);
        assert_eq!(messages(&[15_000; 5], true), [60_000, 15_000]);
    }

    #[cfg(feature = "host")]
    #[test]
    fn a_hold_keeps_back_only_what_follows_it_and_can_be_overtaken() {
        let (outbox, budget) = outbox(1 << 20);
        let take_all = || -> Vec<_> {
            let size = |next| if let Next::Message(_, message) = next { message.len() } else { 0 };
            outbox.release();
            std::iter::from_fn(|| outbox.take()).map(size).collect()
        };
        outbox.defer(&packet(1, true)).unwrap();
        outbox.hold();
        [20_000, 3].iter().for_each(|&size| outbox.defer(&packet(size, true)).unwrap());
        assert_eq!(take_all(), [1]);
        outbox.put_ahead(&[packet(2, true)]);
        assert_eq!(take_all(), [2]);
        outbox.end_hold();
        assert_eq!((take_all(), budget.used()), (vec![20_000, 3], 0));
    }

    #[test]
    fn without_gathering_even_an_empty_packet_is_its_own_message() {
        assert_eq!(messages(&[1, 0, 2], false), [1, 0, 2]);
    }

    #[test]
    fn deferring_never_fills_the_queue() {
        for (limit, most) in [(1000, 500), (16 << 20, GATHER_BYTES)] {
            let (outbox, _) = outbox(limit);
            for _ in 0..most / 4 {
                assert_eq!(outbox.take(), None);
                outbox.defer(&packet(4, true)).unwrap();
            }
            assert!(outbox.take().is_some());
        }
    }

    #[test]
    fn empty_packets_count_towards_the_limit_and_nothing_follows_the_gap() {
        let (outbox, budget) = outbox(1000);
        let refusal = (0..1000).find_map(|_| outbox.defer(&packet(0, false)).err());
        assert_eq!(refusal.unwrap().code(), ErrorCode::TooSlow);
        outbox.defer(&packet(4, false)).unwrap();
        outbox.release();
        assert_eq!((outbox.take(), budget.used()), (None, 0));
    }
}
