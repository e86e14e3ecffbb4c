//! `X-Forwarded-For`, `Origin` and `Host`, as a player may write them.
#![no_main]
#![allow(dead_code, reason = "the server's modules come whole")]

#[path = "../../crates/server/src/admission/origin.rs"]
mod origin;
#[path = "../../crates/server/src/admission/proxy.rs"]
mod proxy;
#[path = "../../crates/server/src/quota.rs"]
mod quota;

use std::net::SocketAddr;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|text: &[u8]| {
    let Ok(value) = HeaderValue::from_bytes(text) else { return };
    let header = |name, value: &HeaderValue| HeaderMap::from_iter([(HeaderName::from_static(name), value.clone())]);
    let [proxy, stranger] = ["10.0.0.1:5", "203.0.113.1:0"].map(|peer| peer.parse::<SocketAddr>().unwrap());
    let proxies = proxy::Proxies::new(vec!["10.0.0.0/8".parse().unwrap()]);

    // Nothing that a player writes changes their address, whether they come directly or a proxy appends it.
    let appended = HeaderValue::from_bytes(&[text, b", 203.0.113.1"].concat()).unwrap();
    assert_eq!(proxies.source(stranger, &header("x-forwarded-for", &value)), stranger);
    assert_eq!(proxies.source(proxy, &header("x-forwarded-for", &appended)), stranger);
    let source = proxies.source(proxy, &header("x-forwarded-for", &value));
    assert!(source == proxy || text.contains(&b'.') || text.contains(&b':'));

    // No name passes but localhost, an address and the allowed one.
    let origins = origin::Origins(vec!["https://game.test".parse().unwrap()]);
    if origins.check_origin(&header("origin", &value)).is_ok() || origins.check_host(&header("host", &value)).is_ok() {
        let text = String::from_utf8_lossy(text).to_ascii_lowercase();
        let has_address = text.matches('.').count() >= 3 || text.contains('[');
        assert!(text.contains("localhost") || text.contains("game.test") || has_address, "{text}");
    }
});
