//! What all sessions share, and who gives way when there is too little.

use std::{cmp::Reverse, convert::Infallible, net::IpAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tickwire_proto::{
    Error, ErrorCode, Format,
    internal::{Millis, server::largest_message},
};
use tokio::time::{Instant, sleep};
use tokio_util::task::TaskTracker;
use tracing::{Instrument, debug, info};

use super::{
    channel::Rates,
    handle::{Arrival, Handle},
    party::Party,
    shutting_down,
    slots::{Slot, Slots},
    table::{Absent, Table},
    token::{TokenHash, hash_token},
};
use crate::{
    Limits,
    memory::Budget,
    metrics::Metrics,
    transport::{self, Transport},
};

/// The gateway cannot know the format. A client sends at most this much ahead of the acknowledgements.
const GATEWAY_MAX_MESSAGE: usize = 8 << 20;

/// The pause after each search for the largest holders, which looks at every session.
const SHEDDING_PAUSE: Duration = Duration::from_millis(5);

pub(crate) struct Sessions {
    pub(crate) limits: Limits,
    pub(crate) metrics: Metrics,
    /// What a shutdown waits for: sockets, backends and rooms.
    pub(crate) tasks: TaskTracker,
    /// Time 0 of every session's protocol.
    pub(super) started: Instant,
    /// The server's clock at that time.
    pub(super) start_time: Millis,
    pub(super) budget: Arc<Budget>,
    pub(super) table: Mutex<Table>,
    slots: Arc<Slots>,
}

/// What a new session is to be.
pub(crate) struct Terms<'a> {
    /// The session's own format, and its room's other sessions. `None` at the gateway.
    pub(crate) room: Option<(&'a Format, Arc<Party>)>,
    pub(crate) rates: Rates,
    /// `None` for a plain session.
    pub(crate) token_hash: Option<TokenHash>,
    /// Whether its room may have it saved at a shutdown.
    pub(crate) may_be_saved: bool,
}

/// Counts a kept seat among the absent, until it is dropped.
#[cfg(feature = "host")]
pub(crate) struct Keeping {
    sessions: Arc<Sessions>,
    subscriber: crate::quota::Subscriber,
    key: super::absences::Key,
}

#[cfg(feature = "host")]
impl Drop for Keeping {
    fn drop(&mut self) {
        self.sessions.table.lock().kept.remove(self.subscriber, self.key);
    }
}

impl Terms<'_> {
    pub(super) fn format(&self) -> Option<&Format> {
        self.room.as_ref().map(|(format, _)| *format)
    }

    pub(super) fn max_message(&self, limits: &Limits) -> usize {
        match limits.max_message {
            Limits::FROM_FORMAT => self.format().map_or(GATEWAY_MAX_MESSAGE, largest_message),
            chosen => chosen,
        }
    }
}

impl Sessions {
    pub(crate) fn new(limits: Limits, tasks: TaskTracker, start_time: Millis) -> Arc<Self> {
        Arc::new(Self {
            limits,
            metrics: Metrics::default(),
            tasks,
            started: Instant::now(),
            start_time,
            budget: Budget::new(limits.max_memory),
            table: Mutex::default(),
            slots: Slots::new(limits.max_connections, limits.max_per_address),
        })
    }

    /// A slot for a player who has yet to be admitted.
    pub(crate) fn reserve(&self, address: IpAddr) -> Result<Slot, Error> {
        self.slots.reserve(address, self.absent())
    }

    /// Makes the slot the player's, at the cost of an absent one if need be.
    pub(crate) fn confirm(&self, slot: &mut Slot) -> Result<(), Error> {
        while !slot.try_confirm() {
            let absent = self.table.lock().pop_session().ok_or_else(|| self.slots.full())?;
            absent.evict(gave_way());
        }
        Ok(())
    }

    /// Ends the sessions of a room whose players are all absent, if there is one.
    pub(crate) fn evict_absent_party(&self) -> Option<Arc<Party>> {
        let (party, members) = self.table.lock().pop_absent_party()?;
        members.iter().for_each(|member| member.evict(gave_way()));
        Some(party)
    }

    /// `give_way` is called if too many players are away, and it is this seat's turn.
    #[cfg(feature = "host")]
    pub(crate) fn keep_seat(
        self: &Arc<Self>,
        subscriber: crate::quota::Subscriber,
        party: Arc<Party>,
        give_way: impl FnOnce() + Send + 'static,
    ) -> Keeping {
        let mut table = self.table.lock();
        let key = table.next_key();
        table.kept.insert(subscriber, key, super::table::KeptSeat { party, give_way: Box::new(give_way) });
        drop(table);
        self.limit_absent();
        Keeping { sessions: self.clone(), subscriber, key }
    }

    #[cfg(feature = "host")]
    pub(crate) fn has_session(&self, token: &[u8]) -> bool {
        self.table.lock().find(hash_token(token)).is_some()
    }

    /// A slot, if one is free as it is.
    #[cfg(feature = "redis")]
    pub(crate) fn spare_slot(&self, address: IpAddr) -> Option<Slot> {
        let mut slot = self.slots.reserve(address, 0).ok()?;
        slot.try_confirm().then_some(slot)
    }

    /// Hands a socket to the session that it asks for.
    pub(crate) fn resume(self: &Arc<Self>, token: Vec<u8>, ack: u32, transport: Box<dyn Transport>) {
        let hash = hash_token(&token);
        let (handle, arrival) = (self.table.lock().find(hash), Arrival { transport, token, ack });
        let outcome = match handle {
            Some(handle) => handle.hand_over(arrival),
            None => Err(arrival),
        };
        match outcome {
            Ok(()) => debug!("asked to resume"),
            Err(arrival) => self.refuse_resume(arrival.transport, self.unknown_session()),
        }
    }

    /// During a shutdown it may have been saved, and so the player should ask again.
    pub(super) fn unknown_session(&self) -> Error {
        if self.table.lock().is_shutting_down {
            return shutting_down();
        }
        Error::new(ErrorCode::ResumeFailed, "the session has ended, or the server has restarted")
    }

    /// The session, if there is one, is not touched.
    pub(super) fn refuse_resume(&self, mut transport: Box<dyn Transport>, refusal: Error) {
        self.metrics.refused_resumes.inc();
        info!(cause = ?refusal.to_string(), "refused to resume");
        self.tasks.spawn(async move { transport::refuse(&mut *transport, &refusal.into()).await }.in_current_span());
    }

    /// Keeps the absent within their limit.
    pub(super) fn limit_absent(&self) {
        let mut table = self.table.lock();
        if table.absent.len() + table.kept.len() > self.limits.max_awaiting
            && let Some(absent) = table.pop_absent()
        {
            drop(table);
            match absent {
                Absent::Session(handle) => handle.evict(gave_way()),
                Absent::Seat(seat) => (seat.give_way)(),
            }
        }
    }

    /// Drops those who hold the most, whenever the budget is exceeded.
    pub(crate) async fn shed_memory(&self) -> Infallible {
        loop {
            self.budget.exceeded().await;
            let handles = self.table.lock().all();
            self.evict_largest(handles);
            sleep(SHEDDING_PAUSE).await;
        }
    }

    fn evict_largest(&self, handles: Vec<Arc<Handle>>) {
        let (leaving, mut staying): (Vec<_>, Vec<_>) = handles.into_iter().partition(|handle| handle.is_evicted());
        let mut excess = self.budget.excess().saturating_sub(leaving.iter().map(|handle| handle.account.held()).sum());
        staying.sort_by_cached_key(|handle| Reverse(handle.account.held()));
        for handle in staying {
            let held = handle.account.held();
            if excess == 0 || held == 0 {
                break;
            }
            let message = format!("see --max-memory: memory is short, and this player held the most, {held} bytes");
            handle.evict(Error::new(ErrorCode::ServerFull, message));
            excess = excess.saturating_sub(held);
        }
    }

    /// Ends every session, and any that opens later.
    pub(crate) fn shut_down(&self) {
        let mut table = self.table.lock();
        table.is_shutting_down = true;
        table.all().iter().for_each(|handle| handle.shut_down());
    }

    pub(crate) fn connections(&self) -> usize {
        self.slots.confirmed()
    }

    pub(crate) fn absent(&self) -> usize {
        self.table.lock().absent.len()
    }

    pub(crate) fn kept_seats(&self) -> usize {
        self.table.lock().kept.len()
    }

    pub(crate) fn memory(&self) -> usize {
        self.budget.used()
    }
}

fn gave_way() -> Error {
    Error::new(ErrorCode::ResumeFailed, "the server was full, and the absent session gave way")
}
