//! Matches replies to the requests that wait for them.

use super::{Attempt, Ticket};
use crate::batch::Batch;
use crate::config::{Millis, NEVER};
use crate::router::ReceiverId;
use crate::{Cmd, Format, Packet, Result, error};

/// How a request knows its reply, and how long it waits.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// The commands that answer it. If empty: its own, or with `seq` any.
    pub replies: Vec<Cmd>,
    /// The header field that numbers it.
    pub seq: Option<String>,
    /// Its number, if it was taken beforehand and is in the packet already.
    pub number: Option<i64>,
    /// In place of the client's own.
    pub timeout: Option<Millis>,
    /// The receiver whose removal cancels it.
    pub owner: Option<ReceiverId>,
    /// It comes from this attempt's login hook: it passes the queue, and its reply waits for no pump or hold.
    pub link: Option<Attempt>,
}

#[derive(Debug)]
pub(crate) struct Request {
    pub(crate) ticket: Ticket,
    pub(crate) cmd: Cmd,
    pub(crate) expects: Expectation,
    /// Its number in the field `expects.seq`.
    pub(crate) number: i64,
    pub(crate) deadline: Millis,
    pub(crate) progress: Progress,
    pub(crate) reply: Option<Packet>,
}

impl Request {
    /// Whether the game has been told how it went.
    pub(crate) fn is_settled(&self) -> bool {
        matches!(self.progress, Progress::Abandoned | Progress::Overdue | Progress::Done)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// In the outbox.
    Queued,
    Sent,
    /// Its reply is in the inbox.
    Answered,
    /// The game has its rejection, but the reply may still come and must not answer another.
    Abandoned,
    /// The same, but with no number and past hope: the reply may never come, and nothing tells it from the next.
    Overdue,
    /// About to be forgotten.
    Done,
}

#[derive(Debug, Default)]
pub(crate) struct Requests {
    /// Oldest first.
    pub(crate) all: Vec<Request>,
    last_number: i64,
}

impl Requests {
    pub(crate) fn find(&mut self, ticket: Option<Ticket>) -> Option<&mut Request> {
        let ticket = ticket?;
        self.all.iter_mut().find(|request| request.ticket == ticket)
    }

    /// Removes the oldest of the chosen.
    pub(crate) fn take(&mut self, chosen: &dyn Fn(&Request) -> bool) -> Option<Request> {
        Some(self.all.remove(self.all.iter().position(chosen)?))
    }

    pub(crate) fn forget(&mut self, chosen: &dyn Fn(&Request) -> bool) {
        self.all.retain(|request| !chosen(request));
    }

    /// Whether the reply to such a request could be taken for an overdue one.
    pub(crate) fn is_in_doubt(&self, expects: &Expectation) -> bool {
        let shares_a_reply =
            |overdue: &Request| overdue.expects.replies.iter().any(|cmd| expects.replies.contains(cmd));
        expects.seq.is_none()
            && self.all.iter().any(|request| request.progress == Progress::Overdue && shares_a_reply(request))
    }

    /// Makes room for one more among at most `limit`, and returns its number, from 1 to `max_number`.
    /// 0 is left out, since servers give it to what is no reply.
    pub(crate) fn admit(&mut self, limit: usize, max_number: Option<i64>) -> Result<i64> {
        let numbered = self.all.iter().filter(|request| request.number != 0).count();
        if self.all.len() >= limit || max_number.is_some_and(|max| numbered as i64 >= max) {
            let spare = self.take(&|request| request.progress == Progress::Abandoned && request.number != 0);
            spare.ok_or_else(|| error!(TooManyRequests, "{} requests already wait for replies", self.all.len()))?;
        }
        let Some(max) = max_number else { return Ok(0) };
        for _ in 0..=self.all.len() {
            self.last_number = self.last_number % max + 1;
            if self.all.iter().all(|request| request.number != self.last_number) {
                return Ok(self.last_number);
            }
        }
        Err(error!(TooManyRequests, "every number of the field is taken"))
    }

    /// Marks the packets of `batch` that are replies. This happens on arrival, so that a timeout stops then.
    pub(crate) fn match_replies(&mut self, format: &Format, batch: &mut Batch) {
        for index in 0..batch.len() {
            let Some(position) = self.answered_by(format, batch, index) else { continue };
            let request = &mut self.all[position];
            batch.replies.push((index, request.ticket));
            if request.is_settled() {
                self.all.remove(position);
            } else {
                (request.progress, request.deadline) = (Progress::Answered, NEVER);
            }
        }
    }

    /// The request whose number the packet has, or else the oldest that waits for its command.
    fn answered_by(&self, format: &Format, batch: &Batch, index: usize) -> Option<usize> {
        let cmd = batch.cmd(index);
        let mut oldest = None;
        // Finding a number can mean reading a whole JSON object, so it is done once for a field.
        let (mut field, mut number) = (None, None);
        for (position, request) in self.all.iter().enumerate() {
            let Expectation { replies, seq, .. } = &request.expects;
            if !matches!(request.progress, Progress::Sent | Progress::Abandoned | Progress::Overdue)
                || !(replies.is_empty() || replies.contains(&cmd))
            {
                continue;
            }
            let Some(seq) = seq else {
                oldest.get_or_insert(position);
                continue;
            };
            if field.replace(seq) != Some(seq) {
                number = format.seq(batch, index, seq);
            }
            if number == Some(request.number) {
                return Some(position);
            }
        }
        oldest
    }
}
