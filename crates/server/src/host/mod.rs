//! The server inside another program, the host, which runs the rooms' logic. `crates/node` is its only user.
//!
//! ```text
//! rooms' tasks, hooks ── events ──▶ Link ── take() ──▶ the host's thread
//!                     ◀────────── commands ── submit() ──
//! ```
//!
//! Each call carries a whole batch, and the host's thread does nothing else for the server. `js/server/link.ts` is
//! the other end.

mod audience;
mod commands;
mod config;
mod control;
mod courier;
mod events;
mod hooks;
mod link;
mod monitor;
mod pipe;
mod receipts;
mod room;
mod saver;
mod seats;
mod simulation;

use std::{sync::Arc, thread};

use tickwire_proto::{Error, ErrorCode};
use tokio::{runtime, sync::mpsc};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::clock;
use commands::{Command, Commands, ServerCommand};
use config::Config;
use link::Link;
use receipts::Receipts;
use simulation::Simulation;

/// A running server. Dropping it ends that at once, with no goodbye.
pub struct Host {
    link: Arc<Link>,
    control: mpsc::UnboundedSender<ServerCommand>,
    receipts: Receipts,
    engine: Engine,
}

enum Engine {
    Threads { _abort: DropGuard },
    Simulation(Simulation),
}

impl Host {
    /// Starts a server on threads of its own. It calls `wake` whenever there is something new to [take](Self::take),
    /// and drops it once it has stopped.
    pub fn start(config: &str, wake: impl Fn() + Send + Sync + 'static) -> Result<Self, Error> {
        let (config, link) = (Config::parse(config)?, Link::new(wake));
        let server = config.server(&link)?;
        // One core is the host's.
        let workers = thread::available_parallelism().map_or(1, |cores| cores.get() - 1).max(1);
        let runtime = runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build();
        let runtime = runtime.map_err(cannot_start)?;
        let ((control, commands), abort) = (mpsc::unbounded_channel(), CancellationToken::new());
        let (own_link, aborted) = (link.clone(), abort.clone());
        let life = move || {
            let serving = runtime.spawn(control::serve(config, server, own_link.clone(), commands));
            let outcome = runtime.block_on(aborted.run_until_cancelled(serving));
            // So that the port is free when the host hears of the end.
            drop(runtime);
            own_link.finish(outcome.and_then(|outcome| outcome.map_err(cannot_start).and_then(|it| it).err()));
        };
        thread::Builder::new().name("tickwire".into()).spawn(life).map_err(cannot_start)?;
        let engine = Engine::Threads { _abort: abort.drop_guard() };
        Ok(Self { link, control, receipts: Receipts::default(), engine })
    }

    /// Starts a server that has no sockets, and whose time passes only in [`run`](Self::run). It takes over the
    /// time and the store of `previous`, which must not run again.
    pub fn simulate(config: &str, seed: [u8; 32], previous: Option<&Self>) -> Result<Self, Error> {
        let (control, commands) = mpsc::unbounded_channel();
        let previous = previous.and_then(|host| match &host.engine {
            Engine::Simulation(simulation) => Some(simulation),
            Engine::Threads { .. } => None,
        });
        let (simulation, link) = Simulation::start(&Config::parse(config)?, seed, commands, previous)?;
        Ok(Self { link, control, receipts: Receipts::default(), engine: Engine::Simulation(simulation) })
    }

    /// The server's clock in milliseconds, which clients' pings read.
    pub fn now(&self) -> f64 {
        match &self.engine {
            Engine::Threads { .. } => clock::now(),
            Engine::Simulation(simulation) => simulation.now(),
        }
    }

    /// Lets a simulated server work until the time is `until`, or until it has something to take.
    pub fn run(&self, until: f64) {
        if let Engine::Simulation(simulation) = &self.engine {
            simulation.run(&self.link, until);
        }
    }

    /// The events since the last call. Their players may send more after the next [`submit`](Self::submit).
    pub fn take(&mut self) -> Vec<u8> {
        let (events, receipts) = self.link.take();
        self.receipts.add(receipts);
        events
    }

    /// Carries out a batch of commands.
    pub fn submit(&mut self, batch: &[u8]) -> Result<(), Error> {
        let Commands { by_room, others } = Commands::parse(batch.to_vec().into())?;
        by_room.into_iter().for_each(|(room, commands)| self.link.command_room(room, commands));
        for command in others {
            match command {
                Command::Pause { room, player } => self.receipts.pause((room, player)),
                Command::Resume { room, player } => self.receipts.resume((room, player)),
                Command::Answer { call, answer } => self.link.answer(call, answer),
                // It fails only if the server has stopped.
                Command::Server(command) => drop(self.control.send(command)),
                Command::Room { .. } => unreachable!("parsing sorts these by room"),
            }
        }
        self.receipts.release();
        Ok(())
    }
}

fn cannot_start(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InitFailed, cause)
}
