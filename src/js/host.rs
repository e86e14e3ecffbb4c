//! The driver's calls into TypeScript, which `js/host.ts` answers. None of them throws.

use tickwire_proto::internal::{Attempt, Direction, Event, HandlerId, Run, Signal, Ticket};
use tickwire_proto::{Close, Error, Packet, PacketParts, Result, error};

use super::bridge::{self, pull_packet, pull_text, push_error, push_number, push_packet, push_string};
use crate::driver::{Driver, Game};

/// Stands for the `Host` that TypeScript keeps under this id.
pub(super) struct Host(pub(super) u32);

impl Host {
    fn tell(&self, method: &str) -> bool {
        bridge::tell(self.0, method)
    }

    /// For a method that runs the game's transform, and lines up the cause if that fails.
    fn tell_transform(&self, method: &str) -> Result<()> {
        if self.tell(method) { Ok(()) } else { Err(error!(TransformFailed, "{}", pull_text())) }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.tell("dropped");
    }
}

impl Game for Host {
    fn deliver(driver: &Driver<Self>, run: &Run) -> usize {
        let ([_, first, start, _], [_, last, _, end]) = (run.calls[0], run.calls[run.calls.len() - 1]);
        let mut offset = 0;
        match driver.last_message.take().filter(|_| run.in_last_message) {
            Some(buffer) => bridge::push_value(&buffer),
            None => {
                bridge::push_bytes(&run.batch.bytes()[start as usize..end as usize]);
                offset = start;
            }
        }
        let names = run.batch.field_names();
        push_number(names.len() as f64);
        names.iter().for_each(|name| push_string(name));
        run.batch.fields(first as usize..last as usize + 1).iter().for_each(|value| push_number(*value as f64));
        bridge::deliver(driver.game.0, offset, run.calls.as_ptr(), run.calls.len())
    }

    fn interrupt(&self) {
        self.tell("interrupt");
    }

    fn emit(driver: &Driver<Self>, event: &Event) {
        driver.game.tell(match event {
            Event::Open => "opened",
            Event::Pong(pong) => {
                push_number(pong.sent_at);
                push_number(pong.server_time);
                push_number(pong.received_at);
                "ponged"
            }
            Event::Close(close) => {
                push_close(close, close.unsent);
                "closed"
            }
            Event::Reconnecting(next) => {
                push_close(&next.cause, next.attempt);
                push_number(next.delay_millis);
                "reconnecting"
            }
        });
    }

    fn warn(driver: &Driver<Self>, warning: &Error) -> bool {
        push_error(Some(warning));
        driver.game.tell("warned")
    }

    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>) {
        push_number(ticket.into());
        push_error(result.as_ref().err());
        if let Ok(Some(reply)) = &result {
            push_packet(&reply.to_parts());
        }
        self.tell("settled");
    }

    fn tap(&self, packet: &Packet, handler: Option<HandlerId>) {
        push_number(handler.unwrap_or(0).into());
        push_packet(&packet.to_parts());
        self.tell("tapped");
    }

    fn find_url(driver: &Driver<Self>, attempt: Attempt) {
        push_number(attempt.into());
        driver.game.tell("findUrl");
    }

    fn log_in(driver: &Driver<Self>, attempt: Attempt) {
        push_number(attempt.into());
        driver.game.tell("logIn");
    }

    fn should_reconnect(&self, cause: &Close, attempt: usize) -> bool {
        push_close(cause, attempt);
        self.tell("shouldReconnect")
    }

    fn compose(driver: &Driver<Self>, signal: Signal) -> Option<PacketParts> {
        push_number(f64::from(signal as u8));
        driver.game.tell("compose").then(pull_packet)
    }

    fn start_transform(&self) -> Result<()> {
        self.tell_transform("startTransform")
    }

    fn transform(&self, direction: Direction, packet: PacketParts) -> Result<PacketParts> {
        push_number(f64::from(u8::from(direction == Direction::Outgoing)));
        push_packet(&packet);
        self.tell_transform("transform").map(|()| pull_packet())
    }
}

fn push_close(close: &Close, count: usize) {
    push_number(close.code.into());
    push_string(&close.reason);
    push_error(close.error.as_ref());
    push_number(count as f64);
}
