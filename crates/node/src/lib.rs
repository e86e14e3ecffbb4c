//! What `js/server/addon.ts` loads. It is no API of its own: the npm package hides it.

use std::sync::OnceLock;

use napi::{
    Error, Result,
    bindgen_prelude::{BufferSlice, Function},
    threadsafe_function::ThreadsafeFunctionCallMode,
};
use napi_derive::napi;
use tickwire_server::{LogGuard, command, host, log_to_stderr};
use tracing::level_filters::LevelFilter;

/// A running server. Node drops it with the thread that made it, which stops the server.
#[napi]
pub struct Host(host::Host);

#[napi]
impl Host {
    /// Starts a server. `wake` keeps Node running until that has stopped.
    #[napi(factory, catch_unwind)]
    pub fn start(config: String, wake: Function<(), ()>) -> Result<Self> {
        start_log();
        let wake = wake.build_threadsafe_function::<()>().build()?;
        let wake = move || _ = wake.call((), ThreadsafeFunctionCallMode::NonBlocking);
        host::Host::start(&config, wake).map(Self).map_err(to_js)
    }

    /// Starts a server in virtual time, from a seed of 32 bytes, and in the place of `previous`.
    #[napi(factory, catch_unwind)]
    pub fn simulate(config: String, seed: BufferSlice, previous: Option<&Host>) -> Result<Self> {
        host::Host::simulate(&config, seed[..].try_into().map_err(to_js)?, previous.map(|host| &host.0))
            .map(Self)
            .map_err(to_js)
    }

    /// The server's clock.
    #[napi]
    pub fn now(&self) -> f64 {
        self.0.now()
    }

    /// Lets virtual time pass.
    #[napi(catch_unwind)]
    pub fn run(&self, until: f64) {
        self.0.run(until);
    }

    /// The next batch of events.
    #[napi(catch_unwind)]
    pub fn take<'env>(&mut self, env: &'env napi::Env) -> Result<BufferSlice<'env>> {
        // A copy, since an external buffer costs the collector far more.
        BufferSlice::copy_from(env, self.0.take())
    }

    /// Carries out a batch of commands.
    #[napi(catch_unwind)]
    pub fn submit(&mut self, batch: &[u8]) -> Result<()> {
        self.0.submit(batch).map_err(to_js)
    }
}

/// Runs the Rust program on this thread, and returns its exit code.
#[napi(catch_unwind)]
pub fn run_command(arguments: Vec<String>) -> u8 {
    command::run(arguments)
}

/// One log for the process, however many servers and workers it has.
fn start_log() {
    static LOG: OnceLock<LogGuard> = OnceLock::new();
    let level = || std::env::var("TICKWIRE_LOG").ok().and_then(|level| level.parse().ok());
    LOG.get_or_init(|| log_to_stderr(level().unwrap_or(LevelFilter::WARN)));
}

/// The message starts with the error's code.
fn to_js(error: impl ToString) -> Error {
    Error::from_reason(error.to_string())
}
