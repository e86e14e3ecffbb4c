//! A request's life, from the game's call to its reply or its rejection.

use super::{Action, Connection, Ticket};
use crate::config::Millis;
use crate::error::Quoted;
use crate::requests::{Expectation, Request, Stage};
use crate::{Error, PacketParts, Result, error};

impl Connection {
    /// Sends a packet that expects a reply. `ticket` is settled exactly once.
    pub fn request(&mut self, now: Millis, ticket: Ticket, packet: PacketParts, expects: Expectation) {
        if let Err(error) = self.start_request(now, ticket, packet, expects) {
            self.actions.push(Action::Settle(ticket, Err(error)));
        }
    }

    /// Gives up on a request, unless it is settled already.
    pub fn abort_request(&mut self, ticket: Ticket) {
        self.abandon_requests(&|request| request.ticket == ticket, &error!(Aborted, "it was aborted"));
    }

    fn start_request(
        &mut self,
        now: Millis,
        ticket: Ticket,
        mut packet: PacketParts,
        mut expects: Expectation,
    ) -> Result<()> {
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
        self.enqueue(packet, Some(ticket))??;
        let deadline = now + expects.timeout.unwrap_or(self.config.request_timeout);
        self.requests.all.push(Request { ticket, cmd, expects, number, deadline, stage: Stage::Queued });
        Ok(())
    }

    pub(super) fn request_deadline(&self) -> Millis {
        self.requests.all.iter().fold(Millis::INFINITY, |earliest, request| earliest.min(request.deadline))
    }

    pub(super) fn time_out_requests(&mut self, now: Millis) {
        self.abandon_requests(&|request| request.deadline <= now, &error!(RequestTimeout, "no reply came in time"));
        // Without a number, nothing tells a late reply from one that will never come. Waiting on for it would
        // give every later request of the command its predecessor's reply.
        self.requests.all.retain(|request| request.deadline > now);
    }

    /// Rejects the chosen requests with `cause`, and withdraws those that have not left.
    pub(super) fn abandon_requests(&mut self, chosen: &dyn Fn(&Request) -> bool, cause: &Error) {
        let mut position = 0;
        while let Some(request) = self.requests.all.get_mut(position) {
            position += 1;
            if request.stage == Stage::Abandoned || !chosen(request) {
                continue;
            }
            let (ticket, cmd) = (request.ticket, &request.cmd);
            let error = Error::new(cause.code(), format_args!("request {cmd}: {}", cause.message())).about(cmd);
            self.actions.push(Action::Settle(ticket, Err(error)));
            if request.stage == Stage::Sent {
                request.stage = Stage::Abandoned;
                if request.number != 0 {
                    request.deadline = Millis::INFINITY;
                }
            } else {
                position -= 1;
                self.requests.all.remove(position);
                self.outbox.withdraw(ticket);
            }
        }
    }

    /// The connection ended. Replies that arrived before still reach their requests.
    pub(super) fn reject_unanswered(&mut self, cause: &Error) {
        self.abandon_requests(&|request| request.stage != Stage::Answered, cause);
        self.requests.all.retain(|request| request.stage == Stage::Answered);
    }
}
