use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use ppp::{v1, v2};

/// A version of HAProxy's PROXY protocol, for [`Server::proxy_protocol`](crate::Server::proxy_protocol).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProxyProtocol {
    /// A line of text.
    V1,
    /// A binary header.
    V2,
}

impl ProxyProtocol {
    /// What goes ahead of the bytes of the player at `source`, who connected to `destination`.
    pub(super) fn header(self, mut source: SocketAddr, mut destination: SocketAddr) -> io::Result<Vec<u8>> {
        source.set_ip(source.ip().to_canonical());
        // A header has one family for both.
        match (source, destination) {
            (SocketAddr::V4(_), SocketAddr::V6(_)) => destination.set_ip(Ipv4Addr::UNSPECIFIED.into()),
            (SocketAddr::V6(_), SocketAddr::V4(_)) => destination.set_ip(Ipv6Addr::UNSPECIFIED.into()),
            _ => {}
        }
        let (addresses, command) = ((source, destination), v2::Version::Two | v2::Command::Proxy);
        match self {
            Self::V1 => Ok(v1::Addresses::from(addresses).to_string().into()),
            Self::V2 => v2::Builder::with_addresses(command, v2::Protocol::Stream, addresses).build(),
        }
    }
}
