//! Which web pages may connect. Browsers let any page open a WebSocket to any server, with its cookies.

use std::{net::IpAddr, str::FromStr};

use axum::http::{HeaderMap, Uri, header, uri::Authority};
use tickwire_proto::{Error, ErrorCode};

/// A site whose pages may connect, for [`Server::allow_origin`](crate::Server::allow_origin). Parse
/// it from `https://game.example`, with a port if it has one, from `null` (local files and sandboxed
/// frames), or from `*` for every site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(Site);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Site {
    Any,
    Null,
    Exact { scheme: String, host: String, port: Option<u16> },
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let site = match text {
            "*" => Some(Site::Any),
            "null" => Some(Site::Null),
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

/// Passes the server's own host, loopback and the `allowed`. It also passes a request with no
/// `Origin`, which is not a page's.
pub(crate) fn check(headers: &HeaderMap, allowed: &[Origin]) -> Result<(), Error> {
    let Some(sent) = headers.get(header::ORIGIN) else {
        return Ok(());
    };
    let origin = sent.to_str().ok().and_then(|text| text.parse::<Origin>().ok());
    let is_listed = allowed.iter().any(|entry| entry.0 == Site::Any || Some(entry) == origin.as_ref());
    let is_near =
        matches!(&origin, Some(Origin(Site::Exact { host, .. })) if is_loopback(host) || is_own(host, headers));
    if is_listed || is_near {
        return Ok(());
    }
    Err(Error::new(ErrorCode::Forbidden, format!("see --allow-origin: pages from {sent:?} may not connect")))
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || host.ends_with(".localhost") || address.is_ok_and(|address| address.is_loopback())
}

fn is_own(host: &str, headers: &HeaderMap) -> bool {
    let own = headers.get(header::HOST).and_then(|own| Authority::try_from(own.as_bytes()).ok());
    own.is_some_and(|own| own.host().eq_ignore_ascii_case(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(origin: &str, allowed: &str) -> bool {
        let headers = [(header::ORIGIN, origin), (header::HOST, "Game.example:8084")];
        let headers = headers.into_iter().map(|(name, value)| (name, value.parse().unwrap())).collect();
        check(&headers, &[allowed.parse().unwrap()]).is_ok()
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
    }

    #[test]
    fn what_could_never_match_is_not_an_origin() {
        for text in ["game.example", "https://*.example", "https://a.example/play", "https://a.example:99999", ""] {
            assert_eq!(text.parse::<Origin>().unwrap_err().code(), ErrorCode::BadArgument, "{text}");
        }
    }
}
