//! What the game can ask of a client.

use super::{Driver, Game};
use crate::client::connection::Connection;
use crate::client::{Attempt, Expectation, HeartbeatConfig, Marks, Ticket};
use crate::config::Millis;
use crate::parts::PacketRef;
use crate::router::{HandlerId, ReceiverId, Router};
use crate::{Cmd, Error, Format, PacketParts, Result, State, Stats, error};

/// The connection.
impl<G: Game> Driver<G> {
    /// Where the connection stands.
    pub fn state(&self) -> State {
        self.connection().state()
    }

    /// The counters, and the queues' depths.
    pub fn stats(&self) -> Stats {
        Stats { inbox: self.router().depth(), ..self.connection().stats() }
    }

    /// The wire format.
    pub fn format(&self) -> Format {
        self.connection().format().clone()
    }

    /// Whether sessions outlive their sockets.
    pub fn resumes(&self) -> bool {
        self.connection().config().resume
    }

    /// Starts connecting, or joins the attempts under way and cuts a wait between them short.
    /// `ticket` is settled exactly once.
    pub fn connect(&self, ticket: Ticket) {
        self.update(|connection| {
            connection.finish_closing();
            // Or else they, and the "close" behind them, would reach the game over the new connection.
            if connection.state() == State::Closed && self.router().depth().packets > 0 {
                let dropped = error!(Aborted, "connecting again dropped the last connection's waiting packets");
                connection.give_up(&dropped);
                self.router().discard_packets();
                self.queue_warning(dropped);
            }
            connection.connect(ticket);
        });
    }

    /// Answers [`Game::find_url`].
    pub fn url_found(&self, attempt: Attempt, url: Result<String>) {
        self.update(|connection| connection.handle_url(attempt, url));
    }

    /// Answers [`Game::start_session`].
    pub fn logged_in(&self, attempt: Attempt, outcome: Result<()>) {
        self.update(|connection| connection.handle_login(attempt, outcome));
    }

    /// The game's own close. What it sent leaves first; packets that it has not seen yet are dropped.
    pub fn close(&self, code: Option<u16>, reason: &str) -> Result<()> {
        self.update(|connection| connection.close(code, reason).map(|()| self.router().discard_packets()))
    }

    /// Closes for good, and tells the game nothing more.
    pub fn destroy(&self) {
        self.router().discard_packets();
        self.update(Connection::destroy);
    }

    /// Whether [`destroy`](Self::destroy) has been called.
    pub fn is_destroyed(&self) -> bool {
        self.connection().is_destroyed()
    }

    /// Starts, changes or stops the heartbeat. Its interval and the silence count from now.
    pub fn set_heartbeat(&self, heartbeat: Option<HeartbeatConfig>) -> Result<()> {
        self.update(|connection| connection.set_heartbeat(heartbeat))
    }

    /// Refuses a heartbeat or a goodbye now, in place of each time that it is due.
    pub fn check_signal(&self, packet: PacketRef<'_>) -> Result<()> {
        self.connection().check_signal(packet)
    }

    /// Asks the server for its time. Returns whether there is one to ask.
    pub fn ping(&self) -> bool {
        self.update(Connection::ping)
    }

    /// Has a session that cannot be resumed be followed by one that asks this of the lobby.
    pub fn set_rejoin(&self, request: Vec<u8>) {
        self.connection().set_rejoin(request);
    }

    /// Tells the game of something amiss.
    pub fn warn(&self, warning: Error) {
        self.queue_warning(warning);
        self.drive();
    }
}

/// Sending.
impl<G: Game> Driver<G> {
    /// Queues a packet. A mistake in it is an error; a connection that cannot take it is `false` and a warning.
    pub fn send(&self, packet: PacketRef<'_>, marks: Marks) -> Result<bool> {
        // Only the first of a batch needs the work that follows a change.
        let only_joins = marks.link.is_none() && self.connection().is_gathering();
        self.look_at_clock();
        let is_accepted = self.connection().send(packet, marks)?;
        if !(only_joins && is_accepted) {
            self.drive();
        }
        Ok(is_accepted)
    }

    /// For how many bytes, as the outbox counts them, further sends would only join a batch. That holds until the
    /// next call or wakeup, so the game may put them off until then.
    pub fn gathering_room(&self) -> usize {
        if self.is_busy.get() { 0 } else { self.connection().gathering_room() }
    }

    /// Queues a packet that was put off so. It is dropped if it still waits at the time `expires`.
    pub fn gather(&self, packet: PacketRef<'_>, latest: Option<Cmd>, expires: Millis) -> Result<()> {
        self.connection().gather(packet, latest, expires)
    }

    /// Lets all that waits leave, as soon as the socket takes it.
    pub fn flush(&self) {
        self.update(Connection::flush);
    }

    /// Sends a packet that expects a reply. `ticket` is settled exactly once.
    pub fn request(&self, ticket: Ticket, packet: PacketParts, expects: Expectation) {
        self.update(|connection| connection.request(ticket, packet, expects));
    }

    /// A number that no request has, for [`Expectation::number`].
    pub fn take_request_number(&self) -> Result<i64> {
        self.connection().take_request_number()
    }

    /// Gives up on a request, unless it is settled already.
    pub fn abort_request(&self, ticket: Ticket) {
        let cause = error!(Aborted, "it was aborted");
        self.update(|connection| connection.abandon_requests(&|request| request.ticket == ticket, &cause));
    }
}

/// Routing.
impl<G: Game> Driver<G> {
    /// `cmd` as received packets carry it, or an error if none ever could.
    pub fn routable(&self, cmd: Cmd) -> Result<Cmd> {
        self.connection().routable(cmd)
    }

    /// Changes the router, then does all that follows. An error of the change is only a warning.
    pub fn route<T>(&self, change: impl FnOnce(&mut Router) -> Result<T>) -> Option<T> {
        let changed = change(&mut self.router());
        let changed = changed.map_err(|warning| self.queue_warning(warning)).ok();
        self.update(|_| ());
        changed
    }

    /// The same for a change that cannot go amiss.
    pub fn change_router(&self, change: &dyn Fn(&mut Router)) {
        change(&mut self.router());
        self.update(|_| ());
    }

    /// Adds a receiver and all its handlers in one step.
    pub fn add_receiver(&self, id: ReceiverId, name: &str, handlers: Vec<(Cmd, HandlerId)>) {
        self.route(|router| {
            router.add_receiver(id, name)?;
            for (cmd, handler) in handlers {
                if let Err(warning) = router.handle(cmd, handler, Some(id)) {
                    self.queue_warning(warning);
                }
            }
            Ok(())
        });
    }

    /// Removes a receiver with its handlers, and cancels the requests made through it.
    pub fn remove_receiver(&self, id: ReceiverId, name: &str) {
        let cause = error!(Aborted, "its receiver was removed");
        self.connection().abandon_requests(&|request| request.expects.owner == Some(id), &cause);
        self.route(|router| router.remove_receiver(id, name));
    }
}
