//! What one node of a cluster reads from another, or from someone who poses as one.
#![no_main]
#![allow(dead_code, reason = "the server's modules come whole")]

#[path = "../../crates/server/src/random.rs"]
mod random;
#[path = "../../crates/server/src/cluster/seal.rs"]
mod seal;
#[path = "../../crates/server/src/cluster/ticket.rs"]
mod ticket;

use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use data_encoding::BASE64;
use libfuzzer_sys::fuzz_target;
use seal::{Purpose, Seal};
use ticket::Ticket;

fn headers(name: &'static str, value: &[u8]) -> HeaderMap {
    HeaderValue::from_bytes(value).map(|value| (HeaderName::from_static(name), value)).into_iter().collect()
}

fuzz_target!(|bytes: &[u8]| {
    let seal = Seal::new("a secret");
    let read = |value: &[u8]| Ticket::read(&seal, &headers("tickwire-ticket", value));
    assert!(read(bytes).is_none() && read(BASE64.encode(bytes).as_bytes()).is_none());

    if let Some(ticket) = read(BASE64.encode(&seal.close(Purpose::Ticket, bytes).unwrap()).as_bytes()) {
        assert!(Ticket::read(&seal, ticket.request(&seal, "node:1").unwrap().headers()) == Some(ticket));
    }

    let refusal = ticket::read_refusal(StatusCode::CONFLICT, &headers("tickwire-refusal", bytes));
    let passed_on = ticket::read_refusal(StatusCode::CONFLICT, ticket::refusal(&refusal).headers());
    assert_eq!(passed_on.to_string(), refusal.to_string());
});
