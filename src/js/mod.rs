//! What `js/host.ts` calls. It is no API of its own: the npm package hides it.

mod bridge;
mod host;
mod options;

use std::cell::RefCell;
use std::rc::Rc;

use bridge::{pull_cmd, pull_option, pull_packet, pull_string, pull_text, pull_u32, push_error};
use host::Host;
use tickwire_proto::internal::{Connection, Expectation, ReceiverId};
use tickwire_proto::{Endian, Result};
use wasm_bindgen::prelude::*;

use crate::driver::{Driver, now};

/// A quarter the size of the default allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

thread_local! {
    static CLIENTS: RefCell<Vec<Rc<Driver<Host>>>> = const { RefCell::new(Vec::new()) };
}

/// What a client can be asked. The arguments are those that [`operate`] pulls.
#[wasm_bindgen]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Destroy,
    State,
    Connect,
    Close,
    Send,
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
pub fn perform(client: u32, operation: Operation) -> f64 {
    try_perform(client, operation).map_or_else(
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
        CLIENTS.with_borrow_mut(|clients| clients.push(driver));
    }
    let driver = CLIENTS.with_borrow_mut(|clients| {
        let index = clients.iter().position(|driver| driver.game.0 == client)?;
        Some(if operation == Operation::Destroy { clients.swap_remove(index) } else { Rc::clone(&clients[index]) })
    });
    driver.ok_or_else(Connection::destroyed)?.update(|connection| operate(connection, operation))
}

fn operate(connection: &mut Connection, operation: Operation) -> Result<u32> {
    match operation {
        // What TypeScript needs of the format, a decimal digit each: its kind, its strings, and its byte order.
        Operation::Create => {
            let (kind, encoding) = (connection.config().format.kind(), connection.config().format.encoding());
            return Ok(kind as u32 * 100 + encoding.strings as u32 * 10 + u32::from(encoding.endian == Endian::Little));
        }
        Operation::Destroy => connection.destroy(),
        Operation::State => return Ok(connection.state() as u32),
        Operation::Connect => connection.connect(now(), pull_u32()),
        Operation::Close => connection.close(pull_option().map(|code| code as u16), &pull_text())?,
        Operation::Send => return connection.send(pull_packet()).map(u32::from),
        Operation::Request => {
            let (ticket, owner) = (pull_u32(), pull_receiver());
            connection.request(now(), ticket, pull_packet(), pull_expectation(owner));
        }
        Operation::Abort => connection.abort_request(pull_u32()),
        Operation::Handle => {
            let (cmd, id, receiver) = (connection.routable(pull_cmd())?, pull_u32(), pull_receiver());
            connection.change_registry(|registry| registry.handle(cmd, id, receiver));
        }
        Operation::Unhandle => {
            let (cmd, receiver) = (connection.config().format.command(pull_cmd()), pull_receiver());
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

fn pull_receiver() -> Option<ReceiverId> {
    Some(pull_u32()).filter(|id| *id != 0)
}

fn pull_expectation(owner: Option<ReceiverId>) -> Expectation {
    let mut expects = Expectation { seq: pull_string(), timeout: pull_option(), replies: Vec::new(), owner };
    for _ in 0..pull_u32() {
        expects.replies.push(pull_cmd());
    }
    expects
}
