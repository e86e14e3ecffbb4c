//! The task that runs one room: it gives the core the time, its events and its tasks' results.

use std::{panic::AssertUnwindSafe, pin::pin, time::Duration};

use futures_util::FutureExt;
use tickwire_proto::{Error, ErrorCode};
use tickwire_room::{
    Room,
    internal::{Event as CoreEvent, RoomCore, Settings, room_failed},
};
use tokio::{
    task::{JoinError, JoinSet},
    time::{Instant, sleep_until, timeout},
};
use tracing::{Instrument, error, info, warn};

use super::{event::Event, event_queue::EventQueue, mailbox::Letters};
use crate::{clock, random, session::Ending};

/// How long a room's `open`, and its `close`, may take.
const HOOK_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a room that ends waits for its tasks. Half of a default shutdown, which leaves time for `close`.
const TASK_GRACE: Duration = Duration::from_secs(5);

/// Runs a room from its opening until none of its code, its tasks included, is running.
pub(super) async fn run<R: Room<M>, M: Send + 'static>(
    room: R,
    settings: Settings,
    mut queue: EventQueue,
    letters: Option<Letters<M>>,
) {
    let seed = match random::bytes() {
        Ok(seed) => seed,
        Err(error) => return queue.refuse(failed(error)).await,
    };
    let (started, start_time) = (Instant::now(), Duration::from_secs_f64(clock::now() / 1000.0));
    let core = RoomCore::new(room, settings, seed, start_time);
    let mut driver = Driver { core, tasks: JoinSet::new(), started, start_time };
    let outcome = AssertUnwindSafe(driver.live(&mut queue, letters)).catch_unwind().await;
    if let Err(refusal) = outcome.unwrap_or_else(|_| Err(failed("it panicked"))) {
        driver.core.fail();
        // The core now ignores the results, but a task may be halfway through a write.
        let _ = tokio::join!(queue.refuse(refusal), driver.finish_tasks());
    }
}

/// Each method's error is what the room's players are told, and its cause has been logged.
struct Driver<R, M> {
    core: RoomCore<R, M>,
    tasks: JoinSet<M>,
    started: Instant,
    /// The server's clock at `started`.
    start_time: Duration,
}

impl<R: Room<M>, M: Send + 'static> Driver<R, M> {
    async fn live(&mut self, queue: &mut EventQueue, letters: Option<Letters<M>>) -> Result<(), Error> {
        let opening = timeout(HOOK_TIMEOUT, self.core.open()).await.map_err(|_| too_long("open"))?;
        opening.inspect_err(|error| info!(cause = ?error.to_string(), "the room did not open"))?;
        self.core.start(self.now());
        self.play(queue, letters).await?;
        self.handle(CoreEvent::Close(room_failed()))?;
        self.finish_tasks().await?;
        timeout(HOOK_TIMEOUT, self.core.close()).await.map_err(|_| too_long("close"))?.map_err(failed)
    }

    /// Returns when the last seat has been given up.
    async fn play(&mut self, queue: &mut EventQueue, mut letters: Option<Letters<M>>) -> Result<(), Error> {
        let mut alarm = pin!(sleep_until(self.started));
        loop {
            self.start_tasks();
            if queue.is_empty() {
                self.core.idle();
            }
            let deadline = self.deadline();
            if let Some(deadline) = deadline.filter(|&deadline| deadline != alarm.deadline()) {
                alarm.as_mut().reset(deadline);
            }
            tokio::select! {
                event = queue.next() => match event {
                    Some(event) => self.pass_on(event)?,
                    None => return Ok(()),
                },
                () = &mut alarm, if deadline.is_some() => self.handle(CoreEvent::Timeout)?,
                Some(result) = self.tasks.join_next() => self.task_done(result)?,
                Some((message, receipt)) = async { letters.as_mut()?.next().await } => {
                    self.handle(CoreEvent::Message(message))?;
                    let _ = receipt.send(());
                }
            }
        }
    }

    fn pass_on(&mut self, event: Event) -> Result<(), Error> {
        self.handle(match event {
            Event::Join { id, player, identity, .. } => CoreEvent::Join { player: id, identity, session: player },
            Event::Packets(id, packets, _receipt) => return self.handle(CoreEvent::Packets(id, packets)),
            Event::Away(id) => CoreEvent::Away(id),
            Event::Back(id) => CoreEvent::Back(id),
            Event::Leave(id, Ending::Normal) => CoreEvent::Leave(id, None),
            Event::Leave(id, Ending::Dropped(error)) => CoreEvent::Leave(id, Some(error)),
            Event::Evict => return self.evict(),
            #[cfg(feature = "host")]
            Event::Reserve(..) => return Ok(()),
        })
    }

    /// It ends as a failure does, since its `close` might overwrite what the name's new owner has saved.
    fn evict(&mut self) -> Result<(), Error> {
        warn!("another node has taken the room's name");
        let lost =
            Error::new(ErrorCode::RoomFailed, "the room's node was out of reach, and another has taken its name");
        self.handle(CoreEvent::Close(lost.clone())).and(Err(lost))
    }

    fn start_tasks(&mut self) {
        for task in self.core.take_tasks() {
            self.tasks.spawn(task.in_current_span());
        }
    }

    fn task_done(&mut self, result: Result<M, JoinError>) -> Result<(), Error> {
        self.handle(CoreEvent::TaskDone(result.map_err(failed)?))
    }

    async fn finish_tasks(&mut self) -> Result<(), Error> {
        let finishing = async {
            loop {
                self.start_tasks();
                let Some(result) = self.tasks.join_next().await else { return Ok(()) };
                self.task_done(result)?;
            }
        };
        if let Ok(outcome) = timeout(TASK_GRACE, finishing).await {
            return outcome;
        }
        warn!(tasks = self.tasks.len(), "cancelled the tasks that outlasted their room by {TASK_GRACE:?}");
        self.tasks.shutdown().await;
        Ok(())
    }

    fn handle(&mut self, event: CoreEvent<M>) -> Result<(), Error> {
        self.core.handle(self.now(), event).map_err(failed)
    }

    fn now(&self) -> Duration {
        self.start_time + self.started.elapsed()
    }

    fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.core.deadline()? - self.start_time)
    }
}

fn failed(cause: impl ToString) -> Error {
    error!(cause = ?cause.to_string(), "the room failed");
    room_failed()
}

fn too_long(hook: &str) -> Error {
    let message = format!("the room took over {HOOK_TIMEOUT:?} to {hook}");
    error!("{message}");
    Error::new(ErrorCode::RoomFailed, message)
}
