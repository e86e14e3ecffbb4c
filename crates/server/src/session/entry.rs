//! A session's entry among all the others, from its admission to its end.

use std::{
    iter, mem,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use parking_lot::Mutex;
use tickwire_proto::{
    Error, Format, Frames,
    internal::{Message, Millis, server::Config},
};
use tokio::time::Instant;

use super::{
    Ending, Wakers,
    absences::Key,
    channel::Channel,
    codec::contain_panic,
    handle::Handle,
    inbox::Inbox,
    outbox::Outbox,
    sessions::{Sessions, Terms},
    slots::Slot,
    token::TokenHash,
};

const LONGEST_BEAT_MILLIS: u64 = 50;

/// The player's side of a session. Dropping it ends the backend, and gives back the slot and the token.
pub(crate) struct Session {
    pub(super) sessions: Arc<Sessions>,
    pub(super) handle: Arc<Handle>,
    /// The token of a session that resumes, until its driver has started.
    pub(crate) token: Option<Vec<u8>>,
    pub(super) token_hash: Option<TokenHash>,
    pub(super) may_be_saved: bool,
    /// `None` at the gateway.
    format: Option<Format>,
    pub(super) max_message: usize,
    key: Key,
    absence: Option<Key>,
    is_present: bool,
}

impl Session {
    /// Makes both sides.
    pub(crate) fn open(sessions: &Arc<Sessions>, slot: Slot, terms: Terms) -> (Self, Channel) {
        let (account, wakers) = (sessions.budget.open_account(), Arc::<Wakers>::default());
        let outbox = Arc::new(Outbox::new(sessions.limits.max_queued, account.charge(), wakers.clone()));
        let inbox = Arc::new(Inbox::new(account.charge(), wakers.clone()));
        let (subscriber, slot) = (slot.subscriber, Mutex::new(Some(slot)));
        let party = terms.room.as_ref().map(|(_, party)| party.clone());
        let sender = party.clone().map(|party| (party, subscriber));
        let channel = Channel::new(outbox.clone(), inbox.clone(), account.charge(), terms.rates, sender);
        let handle =
            Arc::new(Handle { subscriber, party, account, inbox, outbox, wakers, slot, signals: Mutex::default() });
        let mut table = sessions.table.lock();
        if table.is_shutting_down {
            handle.shut_down();
        }
        sessions.metrics.admitted.inc();
        let mut session = Self {
            key: table.insert(&handle, terms.token_hash),
            sessions: sessions.clone(),
            handle,
            format: terms.format().cloned(),
            max_message: terms.max_message(&sessions.limits),
            token: None,
            token_hash: terms.token_hash,
            may_be_saved: terms.may_be_saved,
            absence: None,
            is_present: false,
        };
        session.set_present(true);
        (session, channel)
    }

    /// The message for the next bytes of the outbox. They are enciphered here, since only now is their order final.
    pub(super) fn outgoing(&self, frames: Frames, bytes: Vec<u8>) -> Result<Message, Error> {
        // A text message cannot hold bytes that are not UTF-8, so those leave as binary.
        let is_text = frames == Frames::Text && str::from_utf8(&bytes).is_ok();
        let message = if is_text { Message::Text(bytes) } else { Message::Binary(bytes) };
        match &self.format {
            Some(format) => contain_panic(|| format.encipher(message))?,
            None => Ok(message),
        }
    }

    pub(super) fn count_received(&self, bytes: usize) {
        self.sessions.metrics.received.count(bytes);
        self.handle.party.iter().for_each(|party| _ = party.received.fetch_add(bytes as u64, Relaxed));
    }

    pub(super) fn count_sent(&self, bytes: usize) {
        self.sessions.metrics.sent.count(bytes);
        self.handle.party.iter().for_each(|party| _ = party.sent.fetch_add(bytes as u64, Relaxed));
    }

    /// `time` on the protocol's clock.
    pub(super) fn millis(&self, time: Instant) -> Millis {
        (time - self.sessions.started).as_nanos() as Millis / 1e6
    }

    /// When to wake for a deadline on that clock. Waking a thread costs more than a session's work, so all wake on
    /// the same beats, which are short beside any timeout.
    pub(super) fn wake_time(&self, deadline: Millis) -> Instant {
        let Sessions { limits, started, .. } = &*self.sessions;
        let beat =
            (limits.resume_silence.min(limits.idle_timeout).as_millis() as u64 / 20).clamp(1, LONGEST_BEAT_MILLIS);
        *started + Duration::from_millis((deadline.ceil() as u64).next_multiple_of(beat))
    }

    pub(super) fn config(&self) -> Config {
        let (limits, millis) = (&self.sessions.limits, |time: Duration| time.as_secs_f64() * 1000.0);
        Config {
            idle_timeout: millis(limits.idle_timeout),
            close_timeout: millis(limits.close_timeout),
            silence: millis(limits.resume_silence),
            grace: millis(limits.resume_grace),
            max_message: self.max_message,
            clock_ahead: self.sessions.start_time,
            has_strict_goodbye: self.format.is_none(),
        }
    }

    pub(super) fn went_away(&mut self) {
        self.set_present(false);
        let mut table = self.sessions.table.lock();
        let key = *self.absence.insert(table.next_key());
        table.absent.insert(self.handle.subscriber, key, self.handle.clone());
        drop(table);
        self.handle.inbox.set_away(true);
        self.sessions.limit_absent();
    }

    pub(super) fn resumed(&mut self) {
        self.end_absence();
        self.set_present(true);
        self.handle.inbox.set_away(false);
        self.sessions.metrics.resumes.inc();
    }

    /// Nothing more will be sent to the player, on any socket.
    pub(super) fn stop_serving(&mut self) {
        self.end_absence();
        self.handle.outbox.abandon();
        for late in self.handle.close_arrivals() {
            self.sessions.refuse_resume(late.transport, self.sessions.unknown_session());
        }
    }

    fn set_present(&mut self, is_present: bool) {
        if mem::replace(&mut self.is_present, is_present) != is_present {
            self.handle.party.iter().for_each(|party| party.count(is_present));
        }
    }

    fn end_absence(&mut self) {
        if let Some(key) = self.absence.take() {
            self.sessions.table.lock().absent.remove(self.handle.subscriber, key);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stop_serving();
        self.set_present(false);
        self.handle.inbox.hang_up(Ending::Normal, Instant::now(), iter::empty());
        self.handle.free_slot();
        self.sessions.table.lock().remove(self.key, self.token_hash);
    }
}
