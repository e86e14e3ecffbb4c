//! The limits on how many sessions there are.

use std::{net::IpAddr, sync::Arc};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};

use crate::quota::{Quota, Share, Subscriber};

pub(super) struct Slots {
    limit: usize,
    per_address: usize,
    quota: Arc<Quota>,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    reserved: usize,
    confirmed: usize,
}

/// One player's place on the server, given up on drop. It is only reserved while they are being admitted, so that
/// no absent player gives way to one who is then refused.
pub(crate) struct Slot {
    slots: Arc<Slots>,
    pub(super) subscriber: Subscriber,
    is_confirmed: bool,
    _share: Share,
}

impl Slots {
    pub(super) fn new(limit: usize, per_address: usize) -> Arc<Self> {
        Arc::new(Self { limit, per_address, quota: Quota::new(per_address), counts: Mutex::default() })
    }

    /// Reserves a slot that is free, or one of the `absent` that could be freed.
    pub(super) fn reserve(self: &Arc<Self>, address: IpAddr, absent: usize) -> Result<Slot, Error> {
        let share = self.quota.take(address).ok_or_else(|| {
            let message = format!("see --max-per-address: this address has its limit of {} players", self.per_address);
            Error::new(ErrorCode::ServerFull, message)
        })?;
        let mut counts = self.counts.lock();
        if counts.reserved + counts.confirmed >= self.limit.saturating_add(absent) {
            return Err(self.full());
        }
        counts.reserved += 1;
        Ok(Slot { slots: self.clone(), subscriber: address.into(), is_confirmed: false, _share: share })
    }

    pub(super) fn confirmed(&self) -> usize {
        self.counts.lock().confirmed
    }

    pub(super) fn full(&self) -> Error {
        Error::new(ErrorCode::ServerFull, format!("the server has its limit of {} connections", self.limit))
    }
}

impl Slot {
    /// False if no slot is free.
    pub(super) fn try_confirm(&mut self) -> bool {
        let mut counts = self.slots.counts.lock();
        if !self.is_confirmed && counts.confirmed < self.slots.limit {
            (counts.reserved, counts.confirmed) = (counts.reserved - 1, counts.confirmed + 1);
            self.is_confirmed = true;
        }
        self.is_confirmed
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut counts = self.slots.counts.lock();
        *if self.is_confirmed { &mut counts.confirmed } else { &mut counts.reserved } -= 1;
    }
}
