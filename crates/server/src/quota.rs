//! Counting by IP address.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::{IpAddr, Ipv6Addr},
    sync::Arc,
};

use parking_lot::Mutex;

/// What one subscriber has: an IPv4 address, or an IPv6 /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subscriber(pub(crate) IpAddr);

impl From<IpAddr> for Subscriber {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

/// Whether an address is loopback or of a private network, and so may well be a proxy's.
pub(crate) fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_shared = matches!(address.octets(), [100, 64..128, ..]);
            address.is_loopback() || address.is_private() || address.is_link_local() || is_shared
        }
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local(),
    }
}

/// A limit on how many of something each public subscriber has.
pub(crate) struct Quota {
    limit: usize,
    counts: Mutex<HashMap<Subscriber, usize>>,
}

/// One of them, given back on drop.
#[derive(Default)]
pub(crate) struct Share(Option<(Arc<Quota>, Subscriber)>);

impl Quota {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, counts: Mutex::default() })
    }

    /// `None` if the address has its limit.
    pub(crate) fn take(self: &Arc<Self>, address: IpAddr) -> Option<Share> {
        if is_private(address) {
            return Some(Share::default());
        }
        let mut counts = self.counts.lock();
        let count = counts.entry(address.into()).or_default();
        (*count < self.limit).then(|| {
            *count += 1;
            Share(Some((self.clone(), address.into())))
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if let Some((quota, subscriber)) = &self.0
            && let Entry::Occupied(mut count) = quota.counts.lock().entry(*subscriber)
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_counted_together(first: &str, second: &str) -> bool {
        let quota = Quota::new(1);
        let share = quota.take(first.parse().unwrap()).unwrap();
        let is_refused = quota.take(second.parse().unwrap()).is_none();
        drop(share);
        assert!(quota.counts.lock().is_empty());
        is_refused
    }

    #[test]
    fn a_subscriber_is_an_ipv4_address_or_an_ipv6_network() {
        assert!(are_counted_together("203.0.113.1", "::ffff:203.0.113.1"));
        assert!(are_counted_together("2001:db8:0:1::1", "2001:db8:0:1:ffff::2"));
        assert!(!are_counted_together("::ffff:203.0.113.1", "::ffff:203.0.113.2"));
        assert!(!are_counted_together("2001:db8:0:1::1", "2001:db8:0:2::1"));
    }

    #[test]
    fn private_addresses_have_no_limit() {
        for address in ["127.0.0.1", "::1", "10.1.2.3", "::ffff:192.168.0.1", "100.64.0.1", "fd00::1", "fe80::1"] {
            assert!(!are_counted_together(address, address), "{address}");
        }
    }
}
