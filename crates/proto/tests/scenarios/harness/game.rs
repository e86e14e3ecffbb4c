//! A game that writes down what it is told.

use std::cell::RefCell;
use std::mem::take;

use tickwire_proto::internal::{self, Attempt, Direction, Driver, Event, Run, Signal, Ticket};
use tickwire_proto::{Close, Error, ErrorCode, Packet, PacketParts, Result};

use super::world::World;
use super::{BEAT, GOODBYE, Game, Harness, Record};

pub(super) struct Recorder(pub(super) RefCell<Record>);

impl internal::Game for Recorder {
    type Platform = World;

    fn deliver(driver: &Driver<Self>, run: &Run) -> usize {
        let (record, mut last) = (&driver.game.0, run.calls[0][1]);
        record.borrow_mut().is_interrupted = false;
        for &[id, index, start, end] in &run.calls {
            if index != last && record.borrow().is_interrupted {
                break;
            }
            last = index;
            let (range, message) = (start as usize..end as usize, driver.platform.last_message.borrow().clone());
            let body = &run.batch.bytes()[range.clone()];
            assert_eq!(run.batch.reader(index as usize).read_rest(), body, "Rust and JavaScript get one body");
            assert!(!run.in_last_message || message.get(range) == Some(body), "it is not in place");
            record.borrow_mut().seen.push(Game::Called(id, body.to_vec()));

            let reaction = record.borrow_mut().reactions.remove(&id);
            if let Some(reaction) = reaction {
                let hooks = take(&mut record.borrow_mut().hooks);
                let mut inside = Harness { hooks, unsent: 0, driver: driver.weak.upgrade().unwrap() };
                reaction(&mut inside);
                record.borrow_mut().hooks = inside.hooks;
            }
        }
        last as usize
    }

    fn interrupt(&self) {
        self.0.borrow_mut().is_interrupted = true;
    }

    fn emit(driver: &Driver<Self>, event: &Event) {
        let mut record = driver.game.0.borrow_mut();
        let seen = match event {
            Event::Pong(_) => panic!("nothing here asks for the time"),
            Event::Open => Game::Open,
            Event::Reconnecting(next) => Game::Reconnecting(next.attempt, next.delay_millis, code_of(&next.cause)),
            Event::Close(close) => {
                record.unsent += close.unsent;
                record.last_close = Some(Close::clone(close));
                Game::Close(code_of(close))
            }
        };
        record.seen.push(seen);
    }

    fn warn(driver: &Driver<Self>, warning: &Error, _may_listen: bool) {
        let mut record = driver.game.0.borrow_mut();
        match (warning.code(), warning.cmd()) {
            (ErrorCode::UnknownCommand, Some(cmd)) => record.seen.push(Game::Unhandled(cmd.clone())),
            (code, _) => record.warnings.push(code),
        }
    }

    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>) {
        let mut record = self.0.borrow_mut();
        if let Ok(Some(reply)) = &result {
            record.seen.push(Game::Reply(ticket, reply.body().to_vec()));
        }
        assert_eq!(record.outcomes.insert(ticket, result.map(drop)), None, "ticket {ticket} was settled twice");
    }

    fn find_url(driver: &Driver<Self>, attempt: Attempt) {
        driver.game.0.borrow_mut().hooks.attempt = attempt;
        if !driver.game.0.borrow().hooks.slow_url {
            driver.url_found(attempt, Ok("ws://game.invalid/play?token=secret".into()));
        }
    }

    fn start_session(driver: &Driver<Self>, attempt: Attempt) {
        let mut record = driver.game.0.borrow_mut();
        record.hooks.logins += 1;
        let made = record.make_transform.as_ref().map(|make| make()).transpose();
        let outcome = made.map(|transform| record.transform = transform);
        let answers_now = outcome.is_err() || !record.hooks.slow_login;
        drop(record);
        if answers_now {
            driver.logged_in(attempt, outcome);
        }
    }

    fn should_reconnect(&self, cause: &Close, attempt: usize) -> bool {
        let hooks = &mut self.0.borrow_mut().hooks;
        hooks.asked.push((code_of(cause), attempt));
        !hooks.refuses_to_reconnect
    }

    fn compose(_: &Driver<Self>, signal: Signal) -> Option<PacketParts> {
        Some(PacketParts::new(if signal == Signal::Heartbeat { BEAT } else { GOODBYE }, Vec::new()))
    }

    fn transform(&self, direction: Direction, mut packet: PacketParts) -> Result<PacketParts> {
        self.0.borrow_mut().transform.as_mut().expect("a started transform")(direction, &mut packet).map(|()| packet)
    }
}

fn code_of(close: &Close) -> Option<ErrorCode> {
    close.error.as_ref().map(Error::code)
}
