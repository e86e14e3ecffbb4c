//! A request's life, from the game's call to its reply or its rejection.

use super::{Action, Connection, Ticket};
use crate::config::{Millis, NEVER, earliest};
use crate::quote::Quoted;
use crate::requests::{Expectation, Progress, Request};
use crate::{Error, PacketParts, Result, error};

impl Connection {
    /// Sends a packet that expects a reply. `ticket` is settled exactly once.
    pub fn request(&mut self, ticket: Ticket, packet: PacketParts, expects: Expectation) {
        if let Err(error) = self.start_request(ticket, packet, expects) {
            self.actions.push(Action::Settle(ticket, Err(error)));
        }
    }

    /// Gives up on a request, unless it is settled already.
    pub fn abort_request(&mut self, ticket: Ticket) {
        self.abandon_requests(&|request| request.ticket == ticket, &error!(Aborted, "it was aborted"));
    }

    fn start_request(&mut self, ticket: Ticket, mut packet: PacketParts, mut expects: Expectation) -> Result<()> {
        let cmd = packet.cmd.clone();
        let mut max_number = None;
        if let Some(name) = &expects.seq {
            // A transform may keep the number inside the body.
            let max = self.config.format.max_seq(name).or(self.config.transforms.then_some(i32::MAX.into()));
            max_number = Some(max.ok_or_else(|| error!(BadOption, "seq: both headers need a field {}", Quoted(name)))?);
        } else if expects.replies.is_empty() {
            expects.replies.push(cmd.clone());
        }
        for reply in &mut expects.replies {
            *reply = self.routable(reply.clone())?;
        }
        let number = self.requests.admit(self.config.max_requests, max_number).map_err(|error| error.about(&cmd))?;
        if let Some(name) = &expects.seq {
            packet.set_field(name, number);
        }
        self.enqueue(self.prepare(packet, Some(ticket))?, expects.link)?;
        let deadline = self.parked_since().unwrap_or(self.now) + expects.timeout.unwrap_or(self.config.request_timeout);
        let request = Request { ticket, cmd, expects, number, deadline, progress: Progress::Queued, reply: None };
        self.requests.all.push(request);
        Ok(())
    }

    pub(super) fn request_deadline(&self) -> Millis {
        if self.parked_since().is_some() {
            return NEVER;
        }
        self.requests.all.iter().fold(NEVER, |deadline, request| earliest(deadline, request.deadline))
    }

    pub(super) fn time_out_requests(&mut self) {
        let now = self.now;
        if now < self.request_deadline() {
            return;
        }
        self.abandon_requests(&|request| request.deadline <= now, &error!(RequestTimeout, "no reply came in time"));
        // Without a number, nothing tells a late reply from one that will never come. Waiting on for it would
        // give every later request of the command its predecessor's reply.
        self.requests.forget(&|request| request.deadline <= now);
    }

    /// Rejects the chosen requests with `cause`, and withdraws those that have not left.
    pub(super) fn abandon_requests(&mut self, chosen: &dyn Fn(&Request) -> bool, cause: &Error) {
        for request in &mut self.requests.all {
            if request.progress == Progress::Abandoned || !chosen(request) {
                continue;
            }
            let (ticket, cmd) = (request.ticket, &request.cmd);
            let error = Error::new(cause.code(), format_args!("request {cmd}: {}", cause.message())).about(cmd);
            self.actions.push(Action::Settle(ticket, Err(error)));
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
