//! What `js/host.ts` calls. It is no API of its own: the npm package hides it.

mod bridge;
mod host;
mod options;

use std::cell::RefCell;
use std::rc::Rc;

use bridge::{
    pull_bytes, pull_cmd, pull_option, pull_packet, pull_string, pull_text, pull_u32, push_error, push_number,
};
use host::Host;
use tickwire_proto::internal::{Connection, Expectation, Marks};
use tickwire_proto::{Endian, PacketParts, Result, Stats, error};
use wasm_bindgen::prelude::*;

use crate::driver::{Budget, Driver};

/// A quarter the size of the default allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

thread_local! {
    static CLIENTS: RefCell<Vec<Rc<Driver<Host>>>> = const { RefCell::new(Vec::new()) };
}

/// Declares the enum, and a table from its numbers: wasm-bindgen would compare a float with each in turn.
macro_rules! operations {
    ($($name:ident,)*) => {
        /// What a client can be asked. The arguments are those that [`operate`] pulls.
        #[wasm_bindgen]
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Operation {
            $($name,)*
        }

        const OPERATIONS: &[Operation] = &[$(Operation::$name,)*];
    };
}

operations! {
    Create,
    Destroy,
    State,
    Stats,
    Connect,
    Url,
    LoggedIn,
    CheckSignal,
    Heartbeat,
    Pump,
    Flush,
    Ping,
    Tap,
    Close,
    Send,
    SendWith,
    Request,
    Abort,
    Handle,
    Unhandle,
    Observe,
    Unobserve,
    AddReceiver,
    RemoveReceiver,
    Hold,
    Release,
}

/// The one way in. It returns the operation's result as a number, or NaN after pushing an error.
#[wasm_bindgen]
#[expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]
pub fn perform(client: u32, operation: usize) -> f64 {
    try_perform(client, OPERATIONS[operation]).map_or_else(
        |error| {
            push_error(Some(&error));
            f64::NAN
        },
        f64::from,
    )
}

fn try_perform(client: u32, operation: Operation) -> Result<u32> {
    if operation == Operation::Create {
        let endpoint = options::pull_endpoint(client);
        let driver = Driver::new(options::pull_config()?, endpoint, Host(client))?;
        CLIENTS.with_borrow_mut(|clients| clients.insert(place(clients, client), driver));
    }
    let driver =
        CLIENTS.with_borrow(|clients| clients.get(place(clients, client)).filter(|it| it.game.0 == client).cloned());
    let driver = driver.ok_or_else(Connection::destroyed)?;
    match operation {
        Operation::Destroy => drop(CLIENTS.with_borrow_mut(|clients| clients.remove(place(clients, client)))),
        Operation::State => return Ok(driver.with(|connection| connection.state()) as u32),
        Operation::Stats => {
            push_stats(&driver.with(|connection| connection.stats()));
            return Ok(0);
        }
        // Each value that is pulled costs a call, so the usual send has only two.
        Operation::Send | Operation::SendWith => {
            let (packet, marks) = if operation == Operation::Send {
                (PacketParts::new(pull_cmd(), pull_bytes()), Marks::default())
            } else {
                let (link, packet) = (pull_id(), pull_packet());
                (packet, Marks { link, ttl: pull_option(), latest: pull_id().map(|_| pull_cmd()) })
            };
            return driver.send(packet, marks).map(u32::from);
        }
        Operation::Pump => {
            let mut budget = Budget { millis: pull_option(), ..Budget::ALL };
            options::pull_size(&mut budget.packets);
            return Ok(driver.dispatch(budget) as u32);
        }
        _ => {}
    }
    driver.update(|connection| operate(connection, operation))
}

/// Where a client is, or belongs. They are kept in the order of their ids, since a load test makes thousands.
#[inline(never)]
fn place(clients: &[Rc<Driver<Host>>], client: u32) -> usize {
    clients.partition_point(|driver| driver.game.0 < client)
}

fn operate(connection: &mut Connection, operation: Operation) -> Result<u32> {
    match operation {
        // What TypeScript needs of the format, a decimal digit each: its kind, its strings, and its byte order.
        Operation::Create => {
            let (kind, encoding) = (connection.config().format.kind(), connection.config().format.encoding());
            return Ok(kind as u32 * 100 + encoding.strings as u32 * 10 + u32::from(encoding.endian == Endian::Little));
        }
        Operation::Destroy => connection.destroy(),
        Operation::State | Operation::Stats | Operation::Send | Operation::SendWith | Operation::Pump => {}
        Operation::Connect => connection.connect(pull_u32()),
        Operation::Url => connection.handle_url(pull_u32(), pull_hook_outcome().map(|()| pull_text())),
        Operation::LoggedIn => connection.handle_login(pull_u32(), pull_hook_outcome()),
        Operation::CheckSignal => connection.check_signal(&pull_packet())?,
        Operation::Heartbeat => connection.set_heartbeat(pull_id().map(|_| options::pull_pulse()))?,
        Operation::Ping => return Ok(connection.ping().into()),
        Operation::Tap => connection.set_tapped(pull_u32() != 0),
        Operation::Flush => connection.flush(),
        Operation::Close => connection.close(pull_option().map(|code| code as u16), &pull_text())?,
        Operation::Request => {
            let (ticket, owner, link, packet) = (pull_u32(), pull_id(), pull_id(), pull_packet());
            let mut expects =
                Expectation { seq: pull_string(), timeout: pull_option(), replies: Vec::new(), owner, link };
            for _ in 0..pull_u32() {
                expects.replies.push(pull_cmd());
            }
            connection.request(ticket, packet, expects);
        }
        Operation::Abort => connection.abort_request(pull_u32()),
        Operation::Handle => {
            let (cmd, id, receiver) = (connection.routable(pull_cmd())?, pull_u32(), pull_id());
            connection.change_registry(|registry| registry.handle(cmd, id, receiver));
        }
        Operation::Unhandle => {
            let (cmd, receiver) = (connection.config().format.command(pull_cmd()), pull_id());
            return Ok(connection.change_registry(|registry| registry.unhandle(&cmd, receiver)).unwrap_or(0));
        }
        Operation::Observe => {
            let cmd = connection.routable(pull_cmd())?;
            connection.registry().observe(cmd, pull_u32());
        }
        Operation::Unobserve => connection.registry().unobserve(pull_u32()),
        Operation::AddReceiver => {
            let mut routes = Vec::new();
            for _ in 0..pull_u32() {
                routes.push((connection.routable(pull_cmd())?, pull_u32()));
            }
            connection.add_receiver(pull_u32(), &pull_text(), routes);
        }
        Operation::RemoveReceiver => connection.remove_receiver(pull_u32(), &pull_text()),
        Operation::Hold => connection.hold(),
        Operation::Release => connection.release(),
    }
    Ok(0)
}

/// No id is 0.
fn pull_id() -> Option<u32> {
    Some(pull_u32()).filter(|id| *id != 0)
}

/// What went wrong with a hook, if anything.
fn pull_hook_outcome() -> Result<()> {
    pull_string().map_or(Ok(()), |cause| Err(error!(ConnectFailed, "{}", cause)))
}

fn push_stats(Stats { received, sent, inbox, outbox, reconnects, drops, round_trip_millis, .. }: &Stats) {
    for traffic in [received, sent] {
        [traffic.bytes, traffic.packets, traffic.messages].iter().for_each(|count| push_number(*count as f64));
    }
    [inbox.packets, inbox.bytes, outbox.packets, outbox.bytes].iter().for_each(|size| push_number(*size as f64));
    [*reconnects as f64, *drops as f64, round_trip_millis.unwrap_or(f64::NAN)].into_iter().for_each(push_number);
}
