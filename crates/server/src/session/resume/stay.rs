//! The task that keeps one resumable session, and drives its [`Keeper`].

use std::{future::pending, ops::ControlFlow, pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use tickwire_proto::{
    Error, ErrorCode, Frames,
    internal::{Expired, Frame, FrameKind, Keeper, Message, Millis, Welcome},
};
use tokio::{
    sync::mpsc::OwnedPermit,
    time::{Instant, sleep_until, timeout},
};
use tokio_tungstenite::tungstenite;
use tracing::{Instrument, debug};

use super::{
    failed,
    registry::{Arrival, Entry, Token},
    socket::{Heard, Socket},
    turn_away, unknown_session,
};
use crate::{
    admission::gate::Gate,
    session::{Ending, Session, outbox::Next, payload, shutting_down},
    transport::link,
};

/// How much may be unacknowledged before the backend's messages wait. At 50 ms a round trip, it allows 160 MB/s.
const WINDOW_BYTES: usize = 8 << 20;
/// The same while memory is short. A client acknowledges less than that, once its own messages are acknowledged.
const SMALL_WINDOW_BYTES: usize = 32 << 10;
/// How often an absent player's queue is weighed.
const WEIGH_EVERY: Millis = 500.0;

pub(super) struct Stay {
    gate: Arc<Gate>,
    entry: Entry,
    keeper: Keeper,
    session: Session,
    socket: Option<Socket>,
    stage: Stage,
    started: Instant,
    /// Since when the client has owed an acknowledgement and sent none.
    stalled_since: Millis,
    has_sent_close: bool,
}

enum Stage {
    Playing,
    /// The backend has ended, and its last messages are still queued.
    Draining(Ending),
    /// They are all numbered. The close follows their acknowledgement.
    Finishing(Ending),
    /// The close is due. It can be lost too, so the session stays until it is answered, or until then.
    Closing(Ending, Millis),
}

enum Event {
    Arrived(Box<Arrival>),
    Heard(Heard),
    BackendReady(OwnedPermit<Message>),
    BackendSent(Next),
    BackendEnded(Ending),
    Shutdown,
    Timer,
}

/// `Break` ends the session.
type Flow = ControlFlow<Ending>;

fn check<T>(result: Result<T, Error>) -> ControlFlow<Ending, T> {
    result.map_or_else(|error| ControlFlow::Break(error.into()), ControlFlow::Continue)
}

impl Stay {
    pub(super) fn new(socket: Socket, gate: Arc<Gate>, session: Session, token: Token) -> Box<Self> {
        let whole = |time: Duration| u32::try_from(time.as_millis()).unwrap_or(u32::MAX).max(1);
        let (silence, grace) = (whole(gate.limits.resume_silence), whole(gate.limits.resume_grace));
        let keeper = Keeper::new(0.0, Welcome { silence, grace, token: &token }, gate.limits.max_message);
        let mut stay = Box::new(Self {
            keeper: keeper.with_clock_ahead(crate::clock::now()),
            entry: Entry::new(gate.clone(), token),
            gate,
            session,
            socket: None,
            stage: Stage::Playing,
            started: Instant::now(),
            stalled_since: 0.0,
            has_sent_close: false,
        });
        stay.attach(Arrival { socket, ack: 0 });
        stay
    }

    pub(super) async fn run(mut self: Box<Self>) {
        let mut timer = pin!(sleep_until(self.started));
        let ending = loop {
            // Traffic moves the deadline on with every frame, and waking early does no harm.
            let deadline = self.deadline();
            if deadline < timer.deadline() {
                timer.as_mut().reset(deadline);
            }
            let event = self.next_event(timer.as_mut()).await;
            let is_timer = matches!(event, Event::Timer);
            if let ControlFlow::Break(ending) = self.handle(event) {
                break ending;
            }
            if is_timer {
                timer.as_mut().reset(self.deadline());
            }
        };
        Box::pin(self.end(ending)).await;
    }

    fn now(&self) -> Millis {
        millis(self.started.elapsed())
    }

    fn deadline(&self) -> Instant {
        let weighing = if self.socket.is_none() { self.now() + WEIGH_EVERY } else { Millis::INFINITY };
        self.started + Duration::from_secs_f64(self.keeper.deadline().min(weighing) / 1000.0)
    }

    fn has_space(&self) -> bool {
        self.keeper.replay_bytes() < if self.entry.is_over_its_share() { SMALL_WINDOW_BYTES } else { WINDOW_BYTES }
    }

    async fn next_event(&mut self, timer: impl Future<Output = ()>) -> Event {
        let has_space = self.has_space();
        let Self { gate, entry, keeper, session, socket, stage, has_sent_close, .. } = self;
        let (is_playing, is_away) = (matches!(stage, Stage::Playing), socket.is_none());
        let may_number = !is_away && has_space && (is_playing || matches!(stage, Stage::Draining(_)));
        let is_holding = is_playing && socket.as_ref().is_some_and(|socket| socket.held_bytes() > 0);
        let outgoing = || match (keeper.poll_transmit(), &*stage) {
            _ if *has_sent_close => None,
            (Some(frame), _) => Some(tungstenite::Message::Binary(frame.into())),
            (None, Stage::Closing(ending, _)) => {
                *has_sent_close = true;
                Some(link::close_message(ending))
            }
            (None, _) => None,
        };
        let exchange = async {
            let Some(socket) = socket else { return pending().await };
            socket.exchange(outgoing, !socket.is_full()).await
        };
        tokio::select! {
            Some(arrival) = entry.arrivals.recv() => Event::Arrived(arrival),
            heard = exchange => Event::Heard(heard),
            Some(permit) = session.reserve(), if is_holding => Event::BackendReady(permit),
            next = session.next(), if may_number => Event::BackendSent(next),
            ending = session.ended(), if is_playing => Event::BackendEnded(ending),
            () = gate.shutdown.cancelled(), if is_away => Event::Shutdown,
            () = timer => Event::Timer,
        }
    }

    fn handle(&mut self, event: Event) -> Flow {
        match event {
            Event::Arrived(arrival) => self.resume(*arrival),
            Event::Heard(Heard::Frame(frame)) => check(self.receive(frame))?,
            Event::Heard(Heard::Goodbye) => return ControlFlow::Break(Ending::Normal),
            Event::Heard(Heard::Lost) => self.detach()?,
            Event::Heard(Heard::Fault(error)) => return ControlFlow::Break(error.into()),
            Event::BackendReady(permit) => check(self.deliver(permit))?,
            Event::BackendSent(Next::Message(bytes)) => {
                self.number(bytes);
                // What is numbered together leaves in one write.
                while let Some(bytes) = self.has_space().then(|| self.session.ready_message()).flatten() {
                    self.number(bytes);
                }
            }
            Event::BackendSent(Next::Close(ending)) => {
                self.backend_ended(ending.clone())?;
                self.keeper.finish();
                self.stage = Stage::Finishing(ending);
            }
            Event::BackendEnded(ending) => self.backend_ended(ending)?,
            Event::Shutdown => return ControlFlow::Break(shutting_down().into()),
            Event::Timer => self.check_time()?,
        }
        if let (Stage::Finishing(ending), true) = (&self.stage, self.keeper.is_finished()) {
            // The slot goes before the close is sent, so a player who returns finds it free.
            self.session.free_slot();
            self.stage = Stage::Closing(ending.clone(), self.now() + millis(self.gate.limits.resume_grace));
        }
        let waiting = self.socket.as_ref().map_or_else(|| self.session.queued_bytes(), Socket::held_bytes);
        self.entry.charge(self.keeper.replay_bytes() + self.keeper.unfinished_bytes() + waiting);
        if self.socket.is_none() && self.entry.is_over_its_share() {
            return ControlFlow::Break(failed("the server has its limit of replay memory").into());
        }
        ControlFlow::Continue(())
    }

    fn resume(&mut self, arrival: Arrival) {
        if self.attach(arrival) {
            self.session.expect_backlog();
            self.gate.metrics.count_resume();
            debug!("resumed");
        }
    }

    /// Drops any socket that the session had. A bad acknowledgement ends the new one instead.
    fn attach(&mut self, Arrival { mut socket, ack }: Arrival) -> bool {
        let now = self.now();
        if let Err(refusal) = self.keeper.attach(now, ack) {
            self.refuse(socket, refusal);
            return false;
        }
        socket.ack = ack;
        (self.socket, self.stalled_since, self.has_sent_close) = (Some(socket), now, false);
        self.entry.stop_waiting();
        true
    }

    fn refuse(&self, socket: Socket, refusal: Error) {
        let gate = self.gate.clone();
        self.gate.tasks.spawn(async move { turn_away(socket, &gate, refusal).await }.in_current_span());
    }

    /// Sends no close frame, which a client that is only slow would take for the session's end.
    fn detach(&mut self) -> Flow {
        self.socket = None;
        self.keeper.detach(self.now());
        debug!("awaiting a resume");
        check(self.entry.start_waiting())
    }

    /// A frame's acknowledgement counts at once, but its message only when the backend takes it. So a
    /// busy backend slows the client through the client's own window, and the socket is still read.
    fn receive(&mut self, frame: Frame) -> Result<(), Error> {
        let now = self.now();
        let Some(socket) = &mut self.socket else { return Ok(()) };
        let (ack, is_news) = (frame.ack, is_news(&frame));
        if matches!(frame.kind, FrameKind::Binary | FrameKind::Text | FrameKind::Piece) {
            self.keeper.handle_frame(now, Frame { kind: FrameKind::Ack, ack, payload: Vec::new() })?;
            if matches!(self.stage, Stage::Playing) {
                // The client's newer acknowledgements wait behind its long message.
                if is_news && frame.kind == FrameKind::Piece {
                    self.stalled_since = now;
                }
                socket.hold(frame);
            }
        } else {
            self.keeper.handle_frame(now, frame)?;
        }
        if std::mem::replace(&mut socket.ack, ack) != ack {
            self.stalled_since = now;
        } else if !is_news {
            socket.controls.spend(1)?;
        }
        Ok(())
    }

    fn deliver(&mut self, permit: OwnedPermit<Message>) -> Result<(), Error> {
        if let Some(message) = self.take_held()? {
            permit.send(message);
        }
        Ok(())
    }

    /// The oldest whole message that waits for the backend. From here on it counts as received.
    fn take_held(&mut self) -> Result<Option<Message>, Error> {
        let now = self.now();
        while let Some(frame) = self.socket.as_mut().and_then(Socket::release) {
            if let Some(message) = self.keeper.handle_frame(now, frame)? {
                self.gate.metrics.received.count(payload(&message).len());
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    /// Gives the backend what came before the client's goodbye.
    async fn deliver_held(&mut self) {
        let held: Vec<_> = std::iter::from_fn(|| self.take_held().ok()?).collect();
        let delivering = async {
            for message in held {
                if !self.session.deliver(message).await {
                    break;
                }
            }
        };
        // A game server that is stuck in a write would never read them.
        let discarding = async { while let Next::Message(_) = self.session.next().await {} };
        tokio::select! {
            () = delivering => {}
            () = discarding => {}
        }
    }

    fn number(&mut self, bytes: Bytes) {
        if self.keeper.replay_bytes() == 0 {
            self.stalled_since = self.now();
        }
        self.gate.metrics.sent.count(bytes.len());
        let is_text = self.session.frames() == Frames::Text && str::from_utf8(&bytes).is_ok();
        self.keeper.push(if is_text { Message::Text(bytes.into()) } else { Message::Binary(bytes.into()) });
    }

    fn backend_ended(&mut self, ending: Ending) -> Flow {
        self.session.end(ending.clone());
        // These stay unacknowledged, so the client counts them as not sent.
        while self.socket.as_mut().and_then(Socket::release).is_some() {}
        if let Ending::Dropped(overflow) = &ending
            && overflow.code() == ErrorCode::TooSlow
        {
            return ControlFlow::Break(failed(overflow.message()).into());
        }
        self.stage = Stage::Draining(ending);
        ControlFlow::Continue(())
    }

    fn check_time(&mut self) -> Flow {
        let (now, limits) = (self.now(), self.gate.limits);
        if self.socket.as_ref().is_some_and(Socket::is_full) {
            self.keeper.excuse_silence(now);
            self.stalled_since = now;
        }
        match self.keeper.handle_timeout(now) {
            Some(Expired::Socket) => return self.detach(),
            Some(Expired::Session) => {
                return ControlFlow::Break(failed(format_args!("no resume within {:?}", limits.resume_grace)).into());
            }
            None => {}
        }
        let patience = match &self.stage {
            Stage::Closing(ending, until) if now >= *until => return ControlFlow::Break(ending.clone()),
            Stage::Playing => limits.idle_timeout,
            _ => limits.close_timeout,
        };
        // A dead socket must be found silent first, since that can be resumed from.
        let patience = patience.max(limits.resume_silence.saturating_mul(2));
        let is_overdue = now >= self.stalled_since + millis(patience) + self.keeper.crossing_time();
        if self.socket.is_some() && self.keeper.replay_bytes() > 0 && is_overdue {
            return ControlFlow::Break(failed(format_args!("nothing was acknowledged for {patience:?}")).into());
        }
        ControlFlow::Continue(())
    }

    async fn end(mut self: Box<Self>, ending: Ending) {
        self.entry.arrivals.close();
        while let Ok(late) = self.entry.arrivals.try_recv() {
            self.refuse(late.socket, unknown_session());
        }
        if let Ending::Normal = ending {
            self.deliver_held().await;
        }
        let Self { gate, entry, keeper, session, socket, stage, .. } = *self;
        drop(keeper);
        session.end(ending.clone());
        // The seat and the slot go before the close is sent or answered.
        let _ = timeout(gate.limits.close_timeout, session.ended()).await;
        drop((session, entry));
        match &stage {
            Stage::Playing => link::record(&gate, &ending),
            Stage::Draining(cause) | Stage::Finishing(cause) | Stage::Closing(cause, _) => link::record(&gate, cause),
        }
        if let Some(socket) = socket {
            socket.close(&ending, &gate).await;
        }
    }
}

/// Whether a frame carries the game's data. Tiny pieces would be a way round the rate limits.
fn is_news(frame: &Frame) -> bool {
    match frame.kind {
        FrameKind::Piece => frame.payload.len() >= 1 << 10,
        kind => matches!(kind, FrameKind::Binary | FrameKind::Text),
    }
}

fn millis(time: Duration) -> Millis {
    time.as_secs_f64() * 1000.0
}
