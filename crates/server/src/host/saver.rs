//! One room's writes to the store, in order and one at a time.

use std::{collections::VecDeque, mem, sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use tickwire_proto::Error;
use tokio::{sync::oneshot, time::sleep};

use super::{commands::Fate, events::Event, link::Link};
use crate::{
    session::SavedSession,
    store::{Lease, Store, Write, write_handover},
};

/// A save that outlived its room would bring a finished game back, so its removal is tried for ten minutes.
const REMOVAL_ATTEMPTS: usize = 300;
const REMOVAL_PAUSE: Duration = Duration::from_secs(2);
const LAST_SAVE_PAUSE: Duration = Duration::from_millis(250);

type Sessions = Vec<(u32, oneshot::Receiver<SavedSession>)>;

pub(super) struct Saver {
    room: u32,
    link: Arc<Link>,
    store: Arc<Store>,
    lease: Lease,
    /// Whether the store may have a save of the room.
    has_written: bool,
    /// Those that go into the last save, by their seats.
    sessions: Sessions,
    /// A checkpoint takes the place of one that waits, so a slow store makes no pile.
    waiting: VecDeque<Job>,
    running: Option<BoxFuture<'static, Outcome>>,
}

enum Job {
    Put { record: Vec<u8>, sessions: Option<Sessions>, call: Option<u32> },
    End(Fate),
}

enum Outcome {
    Put(Result<bool, Error>, Option<u32>),
    Ended,
}

impl Saver {
    pub(super) fn new(room: u32, link: Arc<Link>, store: Arc<Store>, lease: Lease) -> Self {
        let has_written = !lease.is_new;
        Self { room, link, store, lease, has_written, sessions: Vec::new(), waiting: VecDeque::new(), running: None }
    }

    pub(super) fn add_session(&mut self, seat: u32, session: oneshot::Receiver<SavedSession>) {
        self.sessions.push((seat, session));
    }

    pub(super) fn put(&mut self, record: Vec<u8>, mut call: Option<u32>, is_last: bool) {
        if let Some(&Job::Put { call: earlier, .. }) = self.waiting.back() {
            call = call.or(earlier);
            self.waiting.pop_back();
        }
        self.has_written = true;
        self.waiting.push_back(Job::Put { record, sessions: is_last.then(|| mem::take(&mut self.sessions)), call });
    }

    pub(super) fn end(&mut self, fate: Fate) {
        if self.has_written {
            self.waiting.push_back(Job::End(fate));
        }
    }

    /// Finishes the next write, and tells the host what it must know. `None` if there is none. Cancel safe.
    pub(super) async fn advance(&mut self) -> Option<()> {
        if self.running.is_none() {
            self.running = Some(run(self.store.clone(), self.lease.clone(), self.waiting.pop_front()?).boxed());
        }
        let outcome = self.running.as_mut()?.await;
        self.running = None;
        let room = self.room;
        match outcome {
            Outcome::Put(Ok(true), call) => {
                self.lease.is_new = false;
                call.into_iter().for_each(|call| self.link.tell(&Event::Saved { room, call: Some(call), error: None }));
            }
            Outcome::Put(Ok(false), _) => self.link.tell(&Event::Evict { room }),
            Outcome::Put(Err(error), call) => {
                self.link.tell(&Event::Saved { room, call, error: Some((&error).into()) })
            }
            Outcome::Ended => {}
        }
        Some(())
    }
}

async fn run(store: Arc<Store>, lease: Lease, job: Job) -> Outcome {
    match job {
        Job::Put { record, sessions: None, call } => Outcome::Put(
            store.write(lease, Write::Put { record, handover: None, can_wait: call.is_none() }).await,
            call,
        ),
        Job::Put { record, sessions: Some(sessions), call } => {
            let write = Write::Put { record, handover: Some(hand_over(sessions).await), can_wait: false };
            // No other save follows this one. The shutdown's timeout ends the attempts.
            loop {
                match store.write(lease.clone(), write.clone()).await {
                    Err(_) => sleep(LAST_SAVE_PAUSE).await,
                    outcome => return Outcome::Put(outcome, call),
                }
            }
        }
        Job::End(fate) => {
            if store.write(lease.clone(), write_for(fate)).await.is_err() {
                tokio::spawn(insist(store, lease, fate));
            }
            Outcome::Ended
        }
    }
}

async fn hand_over(sessions: Sessions) -> Vec<u8> {
    let mut saved = Vec::new();
    for (seat, session) in sessions {
        saved.extend(session.await.ok().map(|session| (seat, session)));
    }
    write_handover(saved)
}

async fn insist(store: Arc<Store>, lease: Lease, fate: Fate) {
    for _ in 0..REMOVAL_ATTEMPTS {
        sleep(REMOVAL_PAUSE).await;
        if store.write(lease.clone(), write_for(fate)).await.is_ok() {
            return;
        }
    }
}

fn write_for(fate: Fate) -> Write {
    match fate {
        Fate::Delete => Write::Delete,
        Fate::CountFailure => Write::CountFailure,
        Fate::SetAside => Write::SetAside,
    }
}
