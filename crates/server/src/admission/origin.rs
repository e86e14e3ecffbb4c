//! Which web pages may connect. Browsers let any page open a WebSocket to any server, with its cookies.
//! And by which names: a page can point its own name at a server that only its visitor can reach.

use std::{net::IpAddr, str::FromStr};

use axum::http::{HeaderMap, Uri, header, uri::Authority};
use tickwire_proto::{Error, ErrorCode};

/// A site whose pages may connect, for [`Server::allow_origin`](crate::Server::allow_origin). Parse
/// it from `https://game.example`, with a port if it has one, from `null` (local files and sandboxed
/// frames), from `file://` (Electron), or from `*` for every site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(Site);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Site {
    Any,
    Null,
    File,
    Exact { scheme: String, host: String, port: Option<u16> },
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let site = match text {
            "*" => Some(Site::Any),
            "null" => Some(Site::Null),
            "file://" => Some(Site::File),
            _ => exact_site(text),
        };
        site.map(Self).ok_or_else(|| {
            Error::new(ErrorCode::BadArgument, format!("{text:?} is not an origin such as https://game.example"))
        })
    }
}

fn exact_site(text: &str) -> Option<Site> {
    let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
    let (scheme, host) = (uri.scheme_str()?, uri.host()?);
    if uri.path_and_query()? != "/" || text.contains(['*', '@', '#']) {
        return None;
    }
    let port = match uri.authority()?.as_str().strip_prefix(host)? {
        "" => None,
        rest => Some(rest.strip_prefix(':')?.parse().ok()?),
    };
    let port = port.filter(|&port| !matches!((scheme, port), ("http", 80) | ("https", 443)));
    Some(Site::Exact { scheme: scheme.to_owned(), host: host.to_owned(), port })
}

/// The sites that are allowed.
pub(crate) struct Origins(pub(crate) Vec<Origin>);

impl Origins {
    /// Passes pages of the server's own host, of loopback and of the allowed sites. It also passes a request with no
    /// `Origin`, which is not a page's.
    pub(crate) fn check_origin(&self, headers: &HeaderMap) -> Result<(), Error> {
        let Some(sent) = headers.get(header::ORIGIN) else { return Ok(()) };
        let is_own = |host: &str| is_loopback(host) || requested_host(headers).is_some_and(|own| own == host);
        if self.lists(headers) || sender(headers).as_ref().and_then(Origin::host).is_some_and(is_own) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::Forbidden, format!("see --allow-origin: pages from {sent:?} may not connect")))
    }

    /// Passes IP addresses, localhost and the hosts of the allowed sites, and any name that an allowed page asks for.
    pub(crate) fn check_host(&self, headers: &HeaderMap) -> Result<(), Error> {
        let Some(sent) = headers.get(header::HOST) else { return Ok(()) };
        let is_known = |host: String| {
            is_loopback(&host) || address(&host).is_some() || self.0.iter().any(|site| site.host() == Some(&host))
        };
        if requested_host(headers).is_some_and(is_known) || self.lists(headers) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::Forbidden, format!("see --allow-origin: the server is not known as {sent:?}")))
    }

    fn lists(&self, headers: &HeaderMap) -> bool {
        let sender = sender(headers);
        self.0.iter().any(|site| site.0 == Site::Any || Some(site) == sender.as_ref())
    }
}

impl Origin {
    fn host(&self) -> Option<&str> {
        if let Site::Exact { host, .. } = &self.0 { Some(host) } else { None }
    }
}

/// Whether a request is for `localhost` or its address.
#[cfg(feature = "host")]
pub(crate) fn names_loopback(headers: &HeaderMap) -> bool {
    requested_host(headers).is_some_and(|host| is_loopback(&host))
}

fn sender(headers: &HeaderMap) -> Option<Origin> {
    headers.get(header::ORIGIN)?.to_str().ok()?.parse().ok()
}

fn requested_host(headers: &HeaderMap) -> Option<String> {
    Some(Authority::try_from(headers.get(header::HOST)?.as_bytes()).ok()?.host().to_ascii_lowercase())
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.ends_with(".localhost") || address(host).is_some_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(origin: &str, allowed: &str) -> bool {
        let headers = [(header::ORIGIN, origin), (header::HOST, "Game.example:8084")];
        let headers = headers.into_iter().map(|(name, value)| (name, value.parse().unwrap())).collect();
        Origins(vec![allowed.parse().unwrap()]).check_origin(&headers).is_ok()
    }

    #[test]
    fn only_the_same_host_loopback_and_the_listed_pass() {
        let listed = "HTTPS://Portal.example:443/";
        let near = ["https://game.example", "http://localhost:5173", "http://127.0.0.2", "http://[::1]:80"];
        for origin in near.into_iter().chain(["https://portal.example"]) {
            assert!(passes(origin, listed), "{origin}");
        }
        let lookalikes = ["https://game.example.test", "http://localhost.test", "http://127.0.0.1.test"];
        let others = ["http://portal.example", "https://portal.example:8443", "http://a@localhost", "null", "*", ""];
        for origin in lookalikes.into_iter().chain(others) {
            assert!(!passes(origin, listed) && passes(origin, "*"), "{origin}");
        }
        assert!(passes("null", "null") && passes("capacitor://app", "capacitor://app"));
        assert!(passes("file://", "file://") && !passes("null", "file://") && !passes("file://", listed));
    }

    #[test]
    fn only_addresses_localhost_and_the_listed_are_the_servers_names() {
        let passes = |host: &str, origin: &str, allowed: &str| {
            let headers = [(header::HOST, host.parse().unwrap()), (header::ORIGIN, origin.parse().unwrap())];
            Origins(vec![allowed.parse().unwrap()]).check_host(&headers.into_iter().collect()).is_ok()
        };
        let (listed, stranger) = ("https://game.example", "http://other.test");
        for host in ["192.168.0.5:8084", "[2001:db8::1]", "LOCALHOST:1", "app.localhost", "Game.example:8084"] {
            assert!(passes(host, stranger, listed), "{host}");
        }
        for host in ["other.test", "127.0.0.1.other.test", "game.example.other.test", "a b", ""] {
            assert!(!passes(host, stranger, listed) && passes(host, stranger, "*"), "{host}");
        }
        assert!(passes("ws.game.example", listed, listed));
    }

    #[test]
    fn what_could_never_match_is_not_an_origin() {
        for text in ["game.example", "https://*.example", "https://a.example/play", "https://a.example:99999", ""] {
            assert_eq!(text.parse::<Origin>().unwrap_err().code(), ErrorCode::BadArgument, "{text}");
        }
    }
}
