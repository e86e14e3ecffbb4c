//! Whose word to take for a player's address.

use std::{
    net::{IpAddr, SocketAddr},
    str::FromStr,
    sync::Once,
};

use axum::http::HeaderMap;
use ipnet::IpNet;
use tickwire_proto::{Error, ErrorCode};
use tracing::warn;

use crate::quota::is_private;

const FORWARDED_FOR: &str = "x-forwarded-for";

/// A proxy whose `X-Forwarded-For` is believed, for [`Server::trust_proxy`](crate::Server::trust_proxy). Parse it from
/// an address such as `127.0.0.1`, or a network such as `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrustedProxy(IpNet);

impl FromStr for TrustedProxy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map(Self).map_err(|_| {
            Error::new(
                ErrorCode::BadArgument,
                format!("{text:?} is not an IP address, or a network such as 10.0.0.0/8"),
            )
        })
    }
}

pub(crate) struct Proxies {
    trusted: Vec<TrustedProxy>,
    warning: Once,
}

impl Proxies {
    pub(crate) fn new(trusted: Vec<TrustedProxy>) -> Self {
        Self { trusted, warning: Once::new() }
    }

    pub(crate) fn is_trusted(&self, address: IpAddr) -> bool {
        self.trusted.iter().any(|proxy| proxy.0.contains(&address.to_canonical()))
    }

    /// Where a request comes from. The port is 0 if a proxy did not tell it.
    pub(crate) fn source(&self, peer: SocketAddr, headers: &HeaderMap) -> SocketAddr {
        // Each proxy appends its own peer, so only the end of the list can be believed.
        let lists = headers.get_all(FORWARDED_FOR).into_iter().rev();
        let mut source = peer;
        for hop in lists.flat_map(|list| list.as_bytes().rsplit(|&byte| byte == b',')) {
            if !self.is_trusted(source.ip()) {
                self.warn_if_proxy(source.ip());
                break;
            }
            let Some(earlier) = parse_hop(hop) else { break };
            source = earlier;
        }
        source
    }

    fn warn_if_proxy(&self, proxy: IpAddr) {
        if is_private(proxy) {
            self.warning.call_once(|| {
                warn!(%proxy, "see --trust-proxy: X-Forwarded-For is ignored, so players have no limit by address");
            });
        }
    }
}

fn parse_hop(hop: &[u8]) -> Option<SocketAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|address| SocketAddr::new(address, 0))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn believes_only_what_trusted_proxies_have_added() {
        let proxies = Proxies::new(vec!["127.0.0.1".parse().unwrap(), "10.0.0.0/8".parse().unwrap()]);
        for (peer, lists, expected) in [
            ("127.0.0.1:5", &[][..], "127.0.0.1:5"),
            ("127.0.0.1:5", &["198.51.100.1, 203.0.113.1"], "203.0.113.1:0"),
            ("[::ffff:127.0.0.1]:5", &["forged, 198.51.100.1", "[2001:db8::1]:7, 10.1.1.1"], "[2001:db8::1]:7"),
            ("127.0.0.1:5", &["203.0.113.1, unknown"], "127.0.0.1:5"),
            ("127.0.0.2:5", &["203.0.113.1"], "127.0.0.2:5"),
            ("203.0.113.1:5", &["127.0.0.1"], "203.0.113.1:5"),
        ] {
            let headers = lists.iter().map(|list| (FORWARDED_FOR.parse().unwrap(), list.parse().unwrap())).collect();
            assert_eq!(proxies.source(peer.parse().unwrap(), &headers).to_string(), expected);
        }
    }
}
