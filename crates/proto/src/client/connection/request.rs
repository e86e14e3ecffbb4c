//! A request's life, from the game's call to its reply or its rejection.

use std::sync::Arc;

use super::{Connection, Output};
use crate::batch::Batch;
use crate::client::requests::{Expectation, Progress, Request};
use crate::client::{Marks, Ticket};
use crate::config::{Millis, NEVER};
use crate::quote::Quoted;
use crate::{Cmd, Error, Packet, PacketParts, Result, error};

impl Connection {
    /// Sends a packet that expects a reply. `ticket` is settled exactly once.
    pub(crate) fn request(&mut self, ticket: Ticket, packet: PacketParts, expects: Expectation) {
        if let Err(error) = self.start_request(ticket, packet, expects) {
            self.emit(Output::Settle(ticket, Err(error)));
        }
    }

    /// A number that no request has, for one whose packet is framed beforehand.
    pub(crate) fn take_request_number(&mut self) -> Result<i64> {
        self.requests.admit(self.config.max_requests, Some(i32::MAX.into()))
    }

    /// `cmd` as received packets carry it, or an error if none ever could.
    pub(crate) fn routable(&self, cmd: Cmd) -> Result<Cmd> {
        let cmd = self.format.command(cmd);
        if !self.config.transforms && !self.format.can_receive(&cmd) {
            return Err(error!(OutOfRange, "no packet of this format can have command {cmd}").about(&cmd));
        }
        Ok(cmd)
    }

    fn start_request(&mut self, ticket: Ticket, mut packet: PacketParts, mut expects: Expectation) -> Result<()> {
        let cmd = packet.cmd.clone();
        let mut max_number = None;
        if let Some(name) = &expects.seq {
            // A transform may keep the number inside the body.
            let max = self.format.max_seq(name).or(self.config.transforms.then_some(i32::MAX.into()));
            max_number = Some(max.ok_or_else(|| error!(BadOption, "seq: both headers need a field {}", Quoted(name)))?);
        } else if expects.replies.is_empty() {
            expects.replies.push(cmd.clone());
        }
        for reply in &mut expects.replies {
            *reply = self.routable(reply.clone())?;
        }
        if self.requests.is_in_doubt(&expects) {
            return Err(about_request(&cmd, &reply_overdue()));
        }
        let number = match expects.number {
            Some(number) => number,
            None => self.requests.admit(self.config.max_requests, max_number).map_err(|error| error.about(&cmd))?,
        };
        if let (Some(name), None) = (&expects.seq, expects.number) {
            packet.set_field(name, number);
        }
        let mut queued = self.prepare(packet.borrowed(), expects.link.is_some())?;
        queued.request = Some(ticket);
        self.enqueue(&cmd, queued, Marks { link: expects.link, ..Marks::default() })?;
        let deadline = self.parked_since().unwrap_or(self.now) + expects.timeout.unwrap_or(self.config.request_timeout);
        let request = Request { ticket, cmd, expects, number, deadline, progress: Progress::Queued, reply: None };
        self.requests.all.push(request);
        Ok(())
    }

    /// Counts packets as they arrive, and finds those that answer a request or the heartbeat.
    pub(crate) fn handle_packets(&mut self, batch: &mut Arc<Batch>) {
        self.stats.received.packets += batch.len() as u64;
        self.note_heartbeat_answers(batch);
        if self.requests.all.is_empty() {
            return;
        }
        if let Some(batch) = Arc::get_mut(batch) {
            self.requests.match_replies(&self.format, batch);
        }
        for &(index, ticket) in &batch.replies {
            if let Some(request) = self.requests.find(Some(ticket)) {
                request.reply = Some(Packet::new(batch, index));
            }
        }
    }

    /// Ends the oldest of the chosen requests whose reply is in, and returns its outcome.
    pub(crate) fn take_reply(&mut self, chosen: &dyn Fn(&Request) -> bool) -> Option<(Ticket, Result<Packet>)> {
        let request = self.requests.take(&|request| request.reply.is_some() && chosen(request))?;
        let reply = request.reply?;
        Some((request.ticket, self.format.failure(reply.cmd(), reply.body()).map_or(Ok(reply), Err)))
    }

    pub(super) fn request_deadline(&self) -> Millis {
        if self.requests.all.is_empty() || self.parked_since().is_some() {
            return NEVER;
        }
        self.requests.all.iter().fold(NEVER, |deadline, request| deadline.min(request.deadline))
    }

    pub(super) fn time_out_requests(&mut self) {
        let now = self.now;
        if now < self.request_deadline() {
            return;
        }
        // Without a number, nothing tells a late reply from the next. So each request that could get the one in place
        // of the other fails too, and is overdue in its turn.
        while let Some(ticket) = self.next_overdue() {
            let is_late = self.requests.find(Some(ticket)).is_some_and(|request| request.deadline <= now);
            let cause = if is_late { error!(RequestTimeout, "no reply came in time") } else { reply_overdue() };
            self.abandon_requests(&|request| request.ticket == ticket, &cause);
            if let Some(request) = self.requests.find(Some(ticket)) {
                request.deadline = NEVER;
                if request.expects.seq.is_none() {
                    request.progress = Progress::Overdue;
                }
            }
        }
    }

    fn next_overdue(&self) -> Option<Ticket> {
        let may_be = |request: &&Request| !matches!(request.progress, Progress::Answered | Progress::Overdue);
        let mut requests = self.requests.all.iter().filter(may_be);
        Some(requests.find(|it| it.deadline <= self.now || self.requests.is_in_doubt(&it.expects))?.ticket)
    }

    /// Rejects the chosen requests with `cause`, and withdraws those that have not left.
    pub(crate) fn abandon_requests(&mut self, chosen: &dyn Fn(&Request) -> bool, cause: &Error) {
        for request in &mut self.requests.all {
            if request.is_settled() || !chosen(request) {
                continue;
            }
            let ticket = request.ticket;
            self.outputs.push_back(Output::Settle(ticket, Err(about_request(&request.cmd, cause))));
            if request.progress == Progress::Queued {
                let outbox = if request.expects.link.is_some() { &mut self.express } else { &mut self.outbox };
                outbox.remove(&|queued| queued.request == Some(ticket));
            }
            request.progress = if request.progress == Progress::Sent { Progress::Abandoned } else { Progress::Done };
            if request.number != 0 {
                request.deadline = NEVER;
            }
        }
        self.requests.forget(&|request| request.progress == Progress::Done);
    }
}

fn about_request(cmd: &Cmd, cause: &Error) -> Error {
    Error::new(cause.code(), format_args!("request {cmd}: {}", cause.message())).about(cmd)
}

fn reply_overdue() -> Error {
    error!(
        ReplyOverdue,
        "an overdue reply could pass for its own; wait for that, connect again, or number requests with seq"
    )
}
