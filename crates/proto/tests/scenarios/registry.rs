//! The registry against a plain model, under seeded random changes.

use std::collections::BTreeSet;

use fastrand::Rng;
use tickwire_proto::ErrorCode::{self, AlreadyRegistered, HandlerReplaced, NotRegistered};

use crate::harness::{Game, Harness, called};
use crate::wire::empty_packets;

/// The first three share their low bits, as commands that collide in a hash table would.
const CMDS: [u16; 5] = [1, 129, 1025, 0, 65_535];

#[derive(Default)]
struct Model {
    /// Command, id and receiver, oldest first.
    handlers: Vec<(u16, u32, Option<u32>)>,
    observers: Vec<(u16, u32)>,
    receivers: BTreeSet<u32>,
    warnings: Vec<ErrorCode>,
}

impl Model {
    fn handle(&mut self, cmd: u16, id: u32, owner: Option<u32>) {
        if self.handlers.iter().any(|handler| handler.0 == cmd) {
            self.warnings.push(HandlerReplaced);
        }
        self.handlers.push((cmd, id, owner));
    }

    fn unhandle(&mut self, cmd: u16, owner: Option<u32>) -> Option<u32> {
        let index = self.handlers.iter().rposition(|handler| (handler.0, handler.2) == (cmd, owner));
        if index.is_none() {
            self.warnings.push(NotRegistered);
        }
        index.map(|index| self.handlers.remove(index).1)
    }

    fn add_receiver(&mut self, receiver: u32, handlers: &[(u16, u32)]) {
        if !self.receivers.insert(receiver) {
            return self.warnings.push(AlreadyRegistered);
        }
        handlers.iter().for_each(|&(cmd, id)| self.handle(cmd, id, Some(receiver)));
    }

    fn remove_receiver(&mut self, receiver: u32) {
        if !self.receivers.remove(&receiver) {
            self.warnings.push(NotRegistered);
        }
        self.handlers.retain(|handler| handler.2 != Some(receiver));
    }

    fn deliver(&self, cmd: u16) -> Vec<Game> {
        let handler = self.handlers.iter().rfind(|handler| handler.0 == cmd).map(|handler| handler.1);
        let observers = self.observers.iter().filter(|observer| observer.0 == cmd).map(|observer| observer.1);
        let calls: Vec<_> = handler.into_iter().chain(observers).map(called).collect();
        if calls.is_empty() { vec![Game::Unhandled(cmd.into())] } else { calls }
    }
}

/// Makes one random change to both. It may use `id` and the number after it.
fn change(rng: &mut Rng, id: u32, client: &mut Harness, model: &mut Model) {
    let (cmd, other_cmd, receiver) = (rng.choice(CMDS).unwrap(), rng.choice(CMDS).unwrap(), rng.u32(..3));
    let owner = model.receivers.get(&receiver).copied().filter(|_| rng.bool());
    match rng.u8(..7) {
        0 => {
            client.handle(cmd, id, owner);
            model.handle(cmd, id, owner);
        }
        1 | 2 => assert_eq!(client.unhandle(cmd, owner), model.unhandle(cmd, owner)),
        3 => {
            client.observe(cmd, id);
            model.observers.push((cmd, id));
        }
        4 => {
            let id = rng.choice(&model.observers).map_or(id, |observer| observer.1);
            client.unobserve(id);
            model.observers.retain(|observer| observer.1 != id);
        }
        5 => {
            let handlers = [(cmd, id), (other_cmd, id + 1)];
            client.add_receiver(receiver, &handlers);
            model.add_receiver(receiver, &handlers);
        }
        _ => {
            client.remove_receiver(receiver);
            model.remove_receiver(receiver);
        }
    }
}

#[test]
fn routing_and_warnings_follow_the_model() {
    for seed in 0..200 {
        let (mut rng, mut client, mut model) = (Rng::with_seed(seed), Harness::new().opened(), Model::default());
        for step in 0..80 {
            change(&mut rng, step * 2, &mut client, &mut model);
            assert_eq!(client.warnings(), std::mem::take(&mut model.warnings), "seed {seed}, step {step}");
            client.receive(&empty_packets(&CMDS));
            let expected: Vec<_> = CMDS.iter().flat_map(|cmd| model.deliver(*cmd)).collect();
            assert_eq!(client.game(), expected, "seed {seed}, step {step}");
        }
    }
}
