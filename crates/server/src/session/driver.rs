//! The task that does the I/O of one session, plain or resuming, and follows its [`Protocol`].

use std::{
    future::poll_fn,
    iter, mem,
    pin::{Pin, pin},
    task::{Context, Poll},
};

use tickwire_proto::internal::{
    Frame, Message, Millis,
    server::{Input, Plain, Protocol, Resuming, Status},
};
use tokio::time::{Instant, Sleep, sleep_until, timeout};
use tracing::{Instrument, debug};

use super::{
    Ending, bucket::TokenBucket, entry::Session, handle::Arrival, outbox::Next, saved::SavedSession, shutting_down,
};
use crate::{memory::Charge, transport::Transport};

/// How many pings, pongs and acknowledgements a second are read on top of the packet rate.
const CONTROL_RATE: usize = 10_000;

/// An evicted player with more than this still unwritten is not waited for.
const EVICTED_FAREWELL_BYTES: usize = 256 << 10;

/// Serves a session to its end, starting on `transport`.
pub(crate) fn serve(mut session: Session, transport: Box<dyn Transport>) {
    let now = session.millis(Instant::now());
    let (tasks, config) = (session.sessions.tasks.clone(), session.config());
    match session.token.take().map(|token| Resuming::new(now, config, &token)) {
        Some(protocol) => tasks.spawn(Driver::new(protocol, session, Some(transport)).run().in_current_span()),
        None => tasks.spawn(Driver::new(Plain::new(now, config), session, Some(transport)).run().in_current_span()),
    };
}

/// Serves a session that another process has saved. Its player is away.
#[cfg(feature = "host")]
pub(crate) fn serve_restored(session: Session, stream: tickwire_proto::internal::server::SavedStream) {
    let protocol = Resuming::restore(session.millis(Instant::now()), session.config(), stream);
    session.sessions.tasks.clone().spawn(Driver::new(protocol, session, None).run());
}

struct Driver<P> {
    protocol: P,
    session: Session,
    transport: Option<Box<dyn Transport>>,
    /// For the protocol's and the transport's buffers.
    charge: Charge,
    /// Paces all that is read, since a backend paces only what reaches it.
    reads: TokenBucket,
    next_read: Instant,
    has_backend_ended: bool,
}

impl<P: Protocol> Driver<P> {
    fn new(protocol: P, session: Session, transport: Option<Box<dyn Transport>>) -> Box<Self> {
        let mut driver = Box::new(Self {
            protocol,
            transport: None,
            charge: session.handle.account.charge(),
            reads: TokenBucket::full(session.sessions.limits.max_packet_rate.saturating_add(CONTROL_RATE)),
            next_read: Instant::now(),
            has_backend_ended: false,
            session,
        });
        match transport {
            Some(transport) => driver.attach(transport),
            None => driver.session.went_away(),
        }
        driver
    }

    async fn run(mut self: Box<Self>) {
        let mut timer = pin!(sleep_until(self.next_read));
        let ending = poll_fn(|cx| self.poll(cx, timer.as_mut())).await;
        // Boxed, so that an open session does not hold the memory that closing it takes.
        Box::pin(self.finish(ending)).await;
    }

    fn poll(&mut self, cx: &mut Context, mut timer: Pin<&mut Sleep>) -> Poll<Ending> {
        self.session.handle.wakers.driver.register(cx.waker());
        loop {
            let now = Instant::now();
            if let Some(ending) = self.follow_signals(now) {
                return Poll::Ready(ending);
            }
            self.read(cx, now);
            // After reading, since what has arrived meanwhile was not late.
            if self.session.millis(now) >= self.protocol.deadline() {
                self.handle(now, Input::Timeout);
            }
            let has_broken = self.write(cx, now);
            match self.protocol.status() {
                Status::Over(ending) => return Poll::Ready(ending.clone()),
                Status::Away if self.transport.is_some() => self.detach(),
                // The slot goes with the close, so a player who returns finds it free.
                Status::Closing => self.session.handle.free_slot(),
                Status::Away | Status::Connected => {}
            }
            self.update_charge();
            if !has_broken && self.poll_timer(cx, timer.as_mut(), now).is_pending() {
                return Poll::Pending;
            }
        }
    }

    /// Takes what other tasks have done. Returns the ending, if it is theirs to decide.
    fn follow_signals(&mut self, now: Instant) -> Option<Ending> {
        let ending = (!self.has_backend_ended).then(|| self.session.handle.outbox.ending()).flatten();
        let mut signals = self.session.handle.signals.lock();
        if let Some(cause) = &signals.eviction {
            return Some(cause.clone().into());
        }
        let (arrivals, is_shutting_down) = (mem::take(&mut signals.arrivals), signals.is_shutting_down);
        drop(signals);
        if let Some(ending) = ending {
            if let Some(saver) = self.session.handle.outbox.take_saver() {
                let _ = self.save().map(|saved| saver.send(saved));
                return Some(ending);
            }
            self.has_backend_ended = true;
            self.session.handle.inbox.hang_up(ending.clone(), now, iter::empty());
            self.handle(now, Input::BackendEnded(ending));
        }
        arrivals.into_iter().for_each(|arrival| self.resume(now, arrival));
        let awaits_saving = self.session.may_be_saved && !self.has_backend_ended;
        (is_shutting_down && self.transport.is_none() && !awaits_saving).then(|| shutting_down().into())
    }

    /// The backend has had every message that was acknowledged, and has sent its last.
    fn save(&mut self) -> Option<SavedSession> {
        let (now, handle) = (self.session.millis(Instant::now()), &self.session.handle);
        while let Next::Message(frames, bytes) = handle.outbox.take()? {
            self.protocol.push(now, self.session.outgoing(frames, bytes).ok()?);
        }
        let (token_hash, stream) = (self.session.token_hash?, self.protocol.suspend()?);
        Some(SavedSession { token_hash, subscriber: handle.subscriber, stream })
    }

    fn resume(&mut self, now: Instant, Arrival { transport, token, ack }: Arrival) {
        if let Err(refusal) = self.protocol.resume(self.session.millis(now), ack) {
            return self.session.sessions.refuse_resume(transport, refusal);
        }
        self.protocol.set_token(&token);
        self.attach(transport);
        self.session.resumed();
        debug!("resumed");
    }

    fn attach(&mut self, mut transport: Box<dyn Transport>) {
        let trailer = if self.session.token_hash.is_some() { Frame::TRAILER_SIZE } else { 0 };
        transport.set_max_message(self.session.max_message.saturating_add(trailer));
        self.transport = Some(transport);
    }

    fn detach(&mut self) {
        self.transport.take().into_iter().for_each(Transport::abandon);
        self.session.went_away();
        debug!("awaiting a resume");
        // For the signals to be looked at again: a shutdown waits for nobody who is away.
        self.session.handle.wakers.driver.wake();
    }

    /// Moves messages from the socket to the backend, until either holds it up.
    fn read(&mut self, cx: &mut Context, now: Instant) {
        let millis = self.session.millis(now);
        let Some(transport) = &mut self.transport else { return };
        loop {
            self.session.handle.inbox.fill(|| take_message(&mut self.protocol, millis, &self.session));
            if !self.protocol.can_receive() || now < self.next_read {
                return;
            }
            let Poll::Ready(input) = transport.poll_receive(cx) else { return };
            self.next_read = self.reads.take(now, 1);
            self.protocol.handle(millis, input);
        }
    }

    /// Moves messages from the backend to the socket, until either holds it up. Returns whether the socket broke.
    fn write(&mut self, cx: &mut Context, now: Instant) -> bool {
        if matches!(self.protocol.status(), Status::Away | Status::Over(_)) {
            return false;
        }
        loop {
            let may_have_more = self.fill_transport(self.session.millis(now));
            match self.transport.as_mut().map_or(Poll::Pending, |transport| transport.poll_flush(cx)) {
                Poll::Ready(Ok(())) => self.handle(now, Input::Flushed),
                Poll::Ready(Err(_)) => {
                    self.handle(now, Input::Broken);
                    return true;
                }
                Poll::Pending => return false,
            }
            if !may_have_more {
                return false;
            }
        }
    }

    /// Returns whether it stopped for want of space.
    fn fill_transport(&mut self, now: Millis) -> bool {
        let Self { protocol, session, transport: Some(transport), .. } = self else { return false };
        while transport.has_space() {
            if let Some(transmit) = protocol.poll_transmit(now) {
                transport.send(transmit);
                continue;
            }
            match protocol.can_push(session.sessions.budget.is_short()).then(|| session.handle.outbox.take()).flatten()
            {
                Some(Next::Message(frames, bytes)) => {
                    session.count_sent(bytes.len());
                    match session.outgoing(frames, bytes) {
                        Ok(message) => protocol.push(now, message),
                        Err(fault) => {
                            session.handle.evict(fault);
                            return false;
                        }
                    }
                }
                Some(Next::Drained) if self.has_backend_ended => protocol.handle(now, Input::BackendDrained),
                Some(Next::Drained) | None => return false,
            }
        }
        true
    }

    /// Completes when the protocol's deadline, or the end of a pause in reading, may have come.
    fn poll_timer(&self, cx: &mut Context, mut timer: Pin<&mut Sleep>, now: Instant) -> Poll<()> {
        let due = self.session.wake_time(self.protocol.deadline());
        let due = if self.next_read > now { due.min(self.next_read) } else { due };
        // Traffic moves the deadline on with every message, and waking early does no harm.
        if due < timer.deadline() || timer.deadline() <= now {
            timer.as_mut().reset(due);
        }
        timer.poll(cx)
    }

    /// Gives the backend the player's last messages, waits for it to finish, and closes the socket.
    async fn finish(self: Box<Self>, mut ending: Ending) {
        let now = self.session.millis(Instant::now());
        let Self { mut protocol, mut session, transport, mut charge, .. } = *self;
        session.stop_serving();
        let Session { sessions, handle, .. } = &session;
        let patience = sessions.limits.close_timeout;
        let session = &session;
        let last = iter::from_fn(move || take_message(&mut protocol, now, session));
        handle.inbox.hang_up(ending.clone(), Instant::now() + patience, last);
        charge.set(transport.as_ref().map_or(0, |transport| transport.memory()));

        // The seat and the slot go before the close is sent or answered, so a player who returns finds them free.
        let backend_ended = || {
            poll_fn(|cx| {
                handle.wakers.driver.register(cx.waker());
                handle.outbox.ending().map_or(Poll::Pending, Poll::Ready)
            })
        };
        if let Ok(backends) = timeout(patience, backend_ended()).await {
            handle.free_slot();
            if ending == Ending::Normal {
                ending = backends;
            }
        }
        sessions.metrics.record(&ending);
        if let Some(mut transport) = transport {
            let closing = poll_fn(|cx| {
                handle.wakers.driver.register(cx.waker());
                let closed = transport.poll_close(cx, &ending);
                charge.set(transport.memory());
                if handle.is_evicted() && charge.bytes() > EVICTED_FAREWELL_BYTES { Poll::Ready(()) } else { closed }
            });
            let _ = timeout(patience, closing).await;
        }
        drop(charge);
        // A backend that is still busy with the player keeps their slot.
        backend_ended().await;
    }

    fn handle(&mut self, now: Instant, input: Input) {
        self.protocol.handle(self.session.millis(now), input);
    }

    fn update_charge(&mut self) {
        self.charge.set(self.protocol.memory() + self.transport.as_ref().map_or(0, |transport| transport.memory()));
    }
}

fn take_message(protocol: &mut impl Protocol, now: Millis, session: &Session) -> Option<Message> {
    protocol.poll_message(now).inspect(|message| session.count_received(message.bytes().len()))
}
