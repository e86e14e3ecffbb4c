//! What a player has sent and their backend has yet to finish with, and whether they are there.

use std::{
    collections::VecDeque,
    future::poll_fn,
    sync::Arc,
    task::{Context, Poll},
};

use parking_lot::Mutex;
use tickwire_proto::internal::{Message, server::message_cost};
use tokio::time::Instant;

use super::{Ending, Wakers};
use crate::memory::Charge;

/// While this much is queued or being handled, the player's further messages wait in their socket.
const WINDOW_BYTES: usize = 64 << 10;

pub(crate) struct Inbox {
    wakers: Arc<Wakers>,
    state: Mutex<State>,
}

struct State {
    messages: VecDeque<Message>,
    /// For those messages, and for the receipts.
    charge: Charge,
    is_away: bool,
    /// What the backend last heard of that.
    was_away: bool,
    resumes: u32,
    hang_up: Option<HangUp>,
}

/// The end of a player's messages.
#[derive(Clone)]
pub(crate) struct HangUp {
    pub(crate) ending: Ending,
    /// No message that is left waits for the player's rates beyond this.
    pub(super) deadline: Instant,
}

/// What a backend hears of its player.
pub(crate) enum Event {
    Message(Message, Receipt),
    /// A resuming player has lost their socket.
    Away,
    /// They have a new one.
    Back,
}

/// Keeps a message in its player's window and account. Drop it when the message has been handled.
pub(crate) struct Receipt {
    inbox: Arc<Inbox>,
    bytes: usize,
}

impl Inbox {
    pub(super) fn new(charge: Charge, wakers: Arc<Wakers>) -> Self {
        let state =
            State { messages: VecDeque::new(), charge, is_away: false, was_away: false, resumes: 0, hang_up: None };
        Self { wakers, state: Mutex::new(state) }
    }

    /// Takes messages from `next` while the window has space.
    pub(super) fn fill(&self, mut next: impl FnMut() -> Option<Message>) {
        let mut state = self.state.lock();
        let queued = state.messages.len();
        while state.hang_up.is_none()
            && state.charge.bytes() < WINDOW_BYTES
            && let Some(message) = next()
        {
            state.push(message);
        }
        if state.messages.len() > queued {
            drop(state);
            self.wakers.backend.wake();
        }
    }

    pub(super) fn set_away(&self, is_away: bool) {
        let mut state = self.state.lock();
        state.is_away = is_away;
        state.resumes = state.resumes.wrapping_add(u32::from(!is_away));
        drop(state);
        self.wakers.backend.wake();
    }

    /// Has the backend finish, after the messages that are queued and `last`. The first ending stands.
    pub(super) fn hang_up(&self, ending: Ending, deadline: Instant, last: impl Iterator<Item = Message>) {
        let mut state = self.state.lock();
        if state.hang_up.is_none() {
            last.for_each(|message| state.push(message));
        }
        let hang_up = state.hang_up.get_or_insert(HangUp { ending, deadline });
        hang_up.deadline = hang_up.deadline.min(deadline);
        drop(state);
        self.wakers.backend.wake();
    }

    /// Drops the messages that are queued.
    pub(super) fn clear(&self) {
        let mut state = self.state.lock();
        let freed: usize = std::mem::take(&mut state.messages).iter().map(message_cost).sum();
        state.adjust(|bytes| bytes - freed);
    }

    /// The next event, or after the last one why there are no more.
    pub(super) fn poll_receive(self: &Arc<Self>, cx: &mut Context) -> Poll<Result<Event, Ending>> {
        self.wakers.backend.register(cx.waker());
        let mut state = self.state.lock();
        // No message is heard of between an away and its back.
        if state.was_away && !state.is_away {
            state.was_away = false;
            return Poll::Ready(Ok(Event::Back));
        }
        if let Some(message) = state.messages.pop_front() {
            if state.messages.is_empty() {
                state.messages.shrink_to(4);
            }
            let receipt = Receipt { inbox: self.clone(), bytes: message_cost(&message) };
            return Poll::Ready(Ok(Event::Message(message, receipt)));
        }
        if let Some(hang_up) = &state.hang_up {
            return Poll::Ready(Err(hang_up.ending.clone()));
        }
        if state.is_away && !std::mem::replace(&mut state.was_away, true) {
            return Poll::Ready(Ok(Event::Away));
        }
        Poll::Pending
    }

    /// Has the backend's task wait for a hang-up that `matters`, whether or not messages are left.
    pub(crate) fn hung_up(&self, matters: impl Fn(&HangUp) -> bool) -> impl Future<Output = Ending> {
        poll_fn(move |cx| {
            self.wakers.backend.register(cx.waker());
            match &self.state.lock().hang_up {
                Some(hang_up) if matters(hang_up) => Poll::Ready(hang_up.ending.clone()),
                _ => Poll::Pending,
            }
        })
    }

    /// Whether the backend has finished with every message so far.
    pub(crate) fn is_settled(&self) -> bool {
        self.state.lock().charge.bytes() == 0
    }

    /// How often the player has moved to a new socket.
    pub(crate) fn resumes(&self) -> u32 {
        self.state.lock().resumes
    }
}

impl State {
    fn push(&mut self, message: Message) {
        self.adjust(|bytes| bytes + message_cost(&message));
        self.messages.push_back(message);
    }

    fn adjust(&mut self, change: impl FnOnce(usize) -> usize) {
        let bytes = change(self.charge.bytes());
        self.charge.set(bytes);
    }
}

impl Receipt {
    /// Charges for what the message was turned into, if that is larger.
    pub(crate) fn grow_to(&mut self, bytes: usize) {
        let extra = bytes.saturating_sub(self.bytes);
        self.bytes += extra;
        self.inbox.state.lock().adjust(|bytes| bytes + extra);
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let mut state = self.inbox.state.lock();
        let was_full = state.charge.bytes() >= WINDOW_BYTES;
        state.adjust(|bytes| bytes - self.bytes);
        drop(state);
        if was_full {
            self.inbox.wakers.driver.wake();
        }
    }
}
