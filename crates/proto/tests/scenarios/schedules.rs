//! The whole connection under random schedules of the game, the network and the clock.

use fastrand::Rng;
use tickwire_proto::internal::{Attempt, Backoff, Expectation, Marks};
use tickwire_proto::{Dispatch, Error, ErrorCode, Flush, State};

use crate::harness::{BEAT, Game, Harness, Socket};
use crate::marks::{latest, ttl};
use crate::streams::{for_seeds, pick};
use crate::wire::{empty_packets, packet};

const PLAIN: u16 = 1;
const MARKED: u16 = 2;
const ASKED: u16 = 3;

/// What must add up at the end.
#[derive(Default)]
struct Ledger {
    /// How many `connect` calls found the client closed.
    connects: usize,
    /// The unmarked packets that `send` accepted; each one's body is its number.
    accepted: u32,
    /// The last attempts whose socket opened, and whose hooks answered, since each happens once.
    opened: Attempt,
    found_url: Attempt,
    logged_in: Attempt,
}

fn random_client(rng: &mut Rng) -> Harness {
    let mut client = Harness::with(|config| {
        config.dispatch = pick(rng, &[Dispatch::Immediate, Dispatch::Manual, Dispatch::ManualWhileVisible]);
        config.flush = Some(pick(rng, &[Flush::Immediate, Flush::Microtask, Flush::Manual]));
        config.reconnect = (rng.u8(..4) > 0).then(|| Backoff { attempts: rng.usize(..6), ..Backoff::default() });
        (config.max_inbox, config.max_outbox) = (pick(rng, &[300, 1 << 20]), pick(rng, &[200, 1 << 20]));
        (config.max_buffered, config.max_batch, config.transforms) = (rng.usize(1..30), rng.usize(..40), rng.bool());
    });
    (client.hooks.slow_url, client.hooks.slow_login) = (rng.u8(..4) == 0, rng.bool());
    let client = if rng.bool() { client.beating(500.0, 3000.0) } else { client };
    client.through(|| Ok(Box::new(|_, _| Ok(())))).handling(&[PLAIN])
}

fn game_acts(rng: &mut Rng, client: &mut Harness, ledger: &mut Ledger) {
    let link = (ledger.opened > 0 && rng.u8(..3) == 0).then_some(ledger.opened);
    match rng.u8(..24) {
        0..4 => {
            ledger.connects += usize::from(client.state() == State::Closed);
            client.connect();
        }
        4..10 => ledger.accepted += u32::from(client.send(PLAIN, &ledger.accepted.to_be_bytes()).unwrap()),
        10..12 => _ = client.send_marked(MARKED, &[], Marks { link, ..pick(rng, &[latest(1), ttl(50.0)]) }).unwrap(),
        12..15 => _ = client.request(ASKED, &[], Expectation { link, ..Expectation::default() }),
        15 => client.abort(rng.u32(..=client.last_ticket())),
        16 => client.flush(),
        17 => client.microtask(),
        18 => client.next_task(),
        19 => _ = client.pump(rng.usize(..5)),
        20 => pick(rng, &[Harness::hold, Harness::release, Harness::release])(client),
        21 => client.inside(PLAIN.into(), pick(rng, &[Harness::close, Harness::flush, Harness::hold])),
        22 => (client.hooks.refuses_to_reconnect, client.hooks.random) = (rng.u8(..6) == 0, rng.f64()),
        _ if rng.bool() => client.close(),
        _ => {}
    }
}

fn world_acts(rng: &mut Rng, client: &mut Harness, ledger: &mut Ledger) {
    let attempt = client.hooks.attempt;
    let is_open = client.has_socket() && ledger.opened == attempt;
    let outcome = if rng.u8(..8) == 0 { Err(Error::new(ErrorCode::ConnectFailed, "refused")) } else { Ok(()) };
    match rng.u8(..20) {
        0..8 if client.hooks.slow_url && ledger.found_url < attempt => {
            ledger.found_url = if rng.bool() { attempt } else { ledger.found_url + 1 };
            client.url_answers(ledger.found_url, outcome.map(|()| String::new()));
        }
        0..8 if client.has_socket() && !is_open => {
            ledger.opened = attempt;
            client.socket_opens();
        }
        0..4 if client.hooks.slow_login && ledger.logged_in < ledger.opened => {
            ledger.logged_in = ledger.opened;
            client.login_ends(ledger.opened, outcome);
        }
        0..8 if is_open => client.receive(&empty_packets(&[(); 2].map(|()| pick(rng, &[PLAIN, ASKED, BEAT, 9])))),
        8 if is_open && rng.u8(..4) == 0 => client.receive(&packet(PLAIN, &[0])[..rng.usize(..5)]),
        9 if client.has_socket() => client.socket_closes(pick(rng, &[1000, 1006, 1006, 4003]), "KICKED"),
        10 if is_open && rng.u8(..3) == 0 => client.socket_begins_to_close(),
        11 => pick(rng, &[Harness::network_stalls, Harness::network_drains])(client),
        12 => pick(rng, &[Harness::goes_online, Harness::page_is_left, Harness::page_is_restored])(client),
        13 => client.page_hides(rng.bool()),
        14 => client.freeze(pick(rng, &[10.0, 400.0, 20_000.0])),
        15 => client.wake(),
        _ => client.advance(pick(rng, &[0.0, 5.0, 60.0, 600.0, 2500.0])),
    }
}

/// The numbers of the unmarked packets that reached a socket.
fn numbers_sent(client: &mut Harness) -> Vec<u32> {
    let mut numbers = Vec::new();
    for event in client.socket() {
        let Socket::Sent(message) = event else { continue };
        let mut rest = &message[..];
        while let Some(packet) = rest.get(1).and_then(|length| rest.split_off(..usize::from(*length))) {
            if packet[2..4] == PLAIN.to_be_bytes() {
                numbers.push(u32::from_be_bytes(packet[4..].try_into().unwrap()));
            }
        }
    }
    numbers
}

#[test]
fn every_schedule_keeps_the_connections_promises() {
    let (mut reconnects, mut sent, mut unsent) = (0, 0, 0);
    for_seeds(3000, |rng| {
        let (mut client, mut ledger) = (random_client(rng), Ledger::default());
        for _ in 0..200 {
            pick(rng, &[game_acts, world_acts])(rng, &mut client, &mut ledger);
            if client.state() == State::Closed {
                assert!(!client.has_timer() && !client.has_socket(), "a closed client holds on to something");
                assert_eq!(client.stats().outbox.bytes, 0);
            }
        }
        client.close();
        client.pump(usize::MAX);

        // The harness refuses a second outcome for a ticket.
        assert!((1..=client.last_ticket()).all(|ticket| client.outcome(ticket).is_some()), "a ticket was not settled");
        assert_eq!(client.game().iter().filter(|event| matches!(event, Game::Close(_))).count(), ledger.connects);
        let numbers = numbers_sent(&mut client);
        assert!(numbers.is_sorted_by(|a, b| a < b), "out of order, or sent twice: {numbers:?}");
        assert_eq!(numbers.len() + client.unsent, ledger.accepted as usize, "sent or counted");
        assert_eq!(client.stats().inbox.bytes, 0);
        (reconnects, sent, unsent) =
            (reconnects + client.stats().reconnects, sent + numbers.len(), unsent + client.unsent);
    });
    assert!(reconnects > 500 && sent > 5000 && unsent > 5000, "too tame: {reconnects}, {sent}, {unsent}");
}
