//! The real server on the host's own thread, in virtual time.

use std::{net::Ipv6Addr, pin::pin, sync::Arc, time::Duration};

use tickwire_proto::Error;
use tokio::{
    runtime::{Builder, Runtime},
    sync::Notify,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    cannot_start,
    config::Config,
    control::{Commands, obey},
    link::Link,
};
use crate::store::Store;

pub(super) struct Simulation {
    runtime: Runtime,
    started: Instant,
    /// The time then.
    start_time: f64,
    store: Arc<Store>,
    /// Notified when no task can go on without time passing.
    idle: Arc<Notify>,
    /// Notified when there is something to take.
    news: Arc<Notify>,
}

impl Simulation {
    pub(super) fn start(
        config: &Config,
        seed: [u8; 32],
        commands: Commands,
        previous: Option<&Self>,
    ) -> Result<(Self, Arc<Link>), Error> {
        let start_time = previous.map_or(0.0, Self::now);
        let store = previous.map_or_else(Store::in_memory, |previous| Ok(previous.store.clone()))?;
        let (idle, news) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
        let (on_idle, on_news) = (idle.clone(), news.clone());
        let mut builder = Builder::new_current_thread();
        builder.enable_time().start_paused(true).on_thread_park(move || on_idle.notify_waiters());
        let (runtime, link) = (builder.build().map_err(cannot_start)?, Link::new(move || on_news.notify_waiters()));

        let context = runtime.enter();
        let mut server = config.server(&link)?;
        server.store = config.store.as_ref().map(|_| store.clone());
        let gate = server.into_gate((Ipv6Addr::LOCALHOST, 0).into(), seed, start_time);
        let (started, stop, own_link) = (Instant::now(), CancellationToken::new(), link.clone());
        runtime.spawn(obey(gate.clone(), link.clone(), commands, stop.clone()));
        runtime.spawn(async move {
            stop.run_until_cancelled(gate.sessions.shed_memory()).await;
            gate.shut_down().await;
            own_link.finish(None);
        });
        drop(context);
        Ok((Self { runtime, started, start_time, store, idle, news }, link))
    }

    pub(super) fn now(&self) -> f64 {
        let _context = self.runtime.enter();
        self.start_time + self.started.elapsed().as_millis() as f64
    }

    pub(super) fn run(&self, link: &Link, until: f64) {
        let deadline = self.started + Duration::from_millis((until - self.start_time) as u64);
        self.runtime.block_on(async {
            let news = pin!(self.news.notified());
            self.idle.notified().await;
            if !link.has_news() && Instant::now() < deadline {
                let _ = timeout_at(deadline, news).await;
                self.idle.notified().await;
            }
        });
    }
}
