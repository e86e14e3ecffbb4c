use crate::cmd::Word;
use crate::quote::Quoted;
use crate::{Cmd, Error, Result, error};

/// Stands for one of the game's functions. The driver chooses it, and keeps the function.
pub type HandlerId = u32;
/// Stands for one of the game's receivers.
pub type ReceiverId = u32;

/// Games number their commands in runs, so the low bits alone spread them well.
const BUCKETS: usize = 128;

/// Which functions get which command.
#[derive(Debug)]
pub struct Registry {
    /// Oldest first.
    entries: Vec<Entry>,
    receivers: Vec<(ReceiverId, String)>,
    /// What `entries` come to, as a hash table by command; std's would add kilobytes to the download.
    routes: [Vec<Route>; BUCKETS],
}

#[derive(Debug)]
struct Entry {
    cmd: Cmd,
    id: HandlerId,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// Of a receiver, or else of the client itself.
    Handler(Option<ReceiverId>),
    Observer,
}

#[derive(Debug)]
struct Route {
    cmd: Cmd,
    calls: Vec<HandlerId>,
}

impl Registry {
    pub(crate) fn new() -> Self {
        Self { entries: Vec::new(), receivers: Vec::new(), routes: [const { Vec::new() }; BUCKETS] }
    }

    /// Puts a handler on top of the command's stack. The error is a warning: the handler is in place.
    pub fn handle(&mut self, cmd: Cmd, id: HandlerId, receiver: Option<ReceiverId>) -> Result<()> {
        let mut outcome = Ok(());
        if let Some(&Entry { role: Role::Handler(previous), .. }) = self.newest_handler(&cmd) {
            let (new, old) = (self.describe(receiver), self.describe(previous));
            let warning =
                error!(HandlerReplaced, "a handler of {} takes over command {} from one of {}", new, cmd, old);
            outcome = Err(warning.about(&cmd));
        }
        self.add(cmd, id, Role::Handler(receiver));
        outcome
    }

    /// Removes the newest of the handlers that `receiver`, or else the client itself, has for `cmd`.
    pub fn unhandle(&mut self, cmd: &Cmd, receiver: Option<ReceiverId>) -> Result<HandlerId> {
        let removed = self.remove_newest(&|entry| entry.cmd == *cmd && entry.role == Role::Handler(receiver));
        removed.ok_or_else(|| {
            error!(NotRegistered, "{} has no handler for command {} to remove", self.describe(receiver), cmd).about(cmd)
        })
    }

    /// Adds an observer, which gets the command whoever handles it.
    pub fn observe(&mut self, cmd: Cmd, id: HandlerId) {
        self.add(cmd, id, Role::Observer);
    }

    /// Removes an observer, if it is still there.
    pub fn unobserve(&mut self, id: HandlerId) {
        self.remove_newest(&|entry| entry.id == id);
    }

    /// Adds a receiver, whose handlers follow through [`handle`](Self::handle).
    pub(crate) fn add_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        if self.receivers.iter().any(|(added, _)| *added == id) {
            return Err(error!(AlreadyRegistered, "receiver {} is already added", Quoted(name)));
        }
        self.receivers.push((id, name.to_owned()));
        Ok(())
    }

    /// Removes a receiver with all its handlers.
    pub(crate) fn remove_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        let Some(index) = self.receivers.iter().position(|(added, _)| *added == id) else {
            return Err(error!(NotRegistered, "receiver {} is not added", Quoted(name)));
        };
        self.receivers.remove(index);
        while self.remove_newest(&|entry| entry.role == Role::Handler(Some(id))).is_some() {}
        Ok(())
    }

    /// The functions that get a command: the newest handler, then the observers from the oldest.
    pub(crate) fn resolve(&self, key: i64, word: Option<&Word>) -> &[HandlerId] {
        let is_it = |route: &&Route| route.cmd.key == key && route.cmd.word.as_ref() == word;
        self.routes[key as usize % BUCKETS].iter().find(is_it).map_or(&[], |route| &route.calls)
    }

    pub(crate) fn observers(&self, cmd: &Cmd) -> Vec<HandlerId> {
        let mut ids = Vec::new();
        for observer in self.entries.iter().filter(|entry| entry.cmd == *cmd && entry.role == Role::Observer) {
            ids.push(observer.id);
        }
        ids
    }

    /// The warning for a packet that resolves to nothing.
    pub fn unknown(cmd: &Cmd) -> Error {
        error!(UnknownCommand, "nothing handles command {}", cmd).about(cmd)
    }

    fn newest_handler(&self, cmd: &Cmd) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.cmd == *cmd && entry.role != Role::Observer)
    }

    fn add(&mut self, cmd: Cmd, id: HandlerId, role: Role) {
        self.entries.push(Entry { cmd: cmd.clone(), id, role });
        self.reroute(cmd);
    }

    fn remove_newest(&mut self, matches: &dyn Fn(&Entry) -> bool) -> Option<HandlerId> {
        let Entry { cmd, id, .. } = self.entries.remove(self.entries.iter().rposition(matches)?);
        self.reroute(cmd);
        Some(id)
    }

    fn reroute(&mut self, cmd: Cmd) {
        let mut calls = self.observers(&cmd);
        if let Some(handler) = self.newest_handler(&cmd) {
            calls.insert(0, handler.id);
        }
        let routes = &mut self.routes[cmd.key as usize % BUCKETS];
        if let Some(index) = routes.iter().position(|route| route.cmd == cmd) {
            routes.swap_remove(index);
        }
        if !calls.is_empty() {
            routes.push(Route { cmd, calls });
        }
    }

    fn describe(&self, owner: Option<ReceiverId>) -> String {
        match self.receivers.iter().find(|(id, _)| Some(*id) == owner) {
            Some((_, name)) => format!("receiver {}", Quoted(name)),
            None => "the client".to_owned(),
        }
    }
}
