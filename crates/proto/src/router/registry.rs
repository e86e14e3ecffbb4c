//! Which functions get which command.

use std::ops::Range;

use crate::quote::Quoted;
use crate::{Cmd, Result, error};

/// Stands for one of the game's functions. The driver chooses it, and keeps the function.
pub type HandlerId = u32;
/// Stands for one of the game's receivers.
pub type ReceiverId = u32;

/// Games number their commands in runs, so the low bits alone spread them well.
const CACHE_SLOTS: usize = 64;

#[derive(Debug)]
pub(super) struct Registry {
    /// In the order of their commands' keys, and then oldest first.
    entries: Vec<Entry>,
    receivers: Vec<(ReceiverId, String)>,
    /// Numbered commands that were looked up lately and have one function, as nearly all do.
    cache: [Option<(i64, HandlerId)>; CACHE_SLOTS],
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

impl Registry {
    pub(super) fn new() -> Self {
        Self { entries: Vec::new(), receivers: Vec::new(), cache: [None; CACHE_SLOTS] }
    }

    /// Puts a handler on top of the command's stack. The error is a warning: the handler is in place.
    pub(super) fn handle(&mut self, cmd: Cmd, id: HandlerId, receiver: Option<ReceiverId>) -> Result<()> {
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
    pub(super) fn unhandle(&mut self, cmd: &Cmd, receiver: Option<ReceiverId>) -> Result<HandlerId> {
        let removed = self.remove_newest(&|entry| entry.cmd == *cmd && entry.role == Role::Handler(receiver));
        removed.ok_or_else(|| {
            error!(NotRegistered, "{} has no handler for command {} to remove", self.describe(receiver), cmd).about(cmd)
        })
    }

    /// Adds an observer, which gets the command whoever handles it.
    pub(super) fn observe(&mut self, cmd: Cmd, id: HandlerId) {
        self.add(cmd, id, Role::Observer);
    }

    /// Removes an observer, if it is still there.
    pub(super) fn unobserve(&mut self, id: HandlerId) {
        self.remove_newest(&|entry| entry.id == id);
    }

    /// Adds a receiver, whose handlers follow through [`handle`](Self::handle).
    pub(super) fn add_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        if self.receivers.iter().any(|(added, _)| *added == id) {
            return Err(error!(AlreadyRegistered, "receiver {} is already added", Quoted(name)));
        }
        self.receivers.push((id, name.to_owned()));
        Ok(())
    }

    /// Removes a receiver with all its handlers.
    pub(super) fn remove_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        let Some(index) = self.receivers.iter().position(|(added, _)| *added == id) else {
            return Err(error!(NotRegistered, "receiver {} is not added", Quoted(name)));
        };
        self.receivers.remove(index);
        while self.remove_newest(&|entry| entry.role == Role::Handler(Some(id))).is_some() {}
        Ok(())
    }

    /// The one function of a numbered command, if [`resolve`](Self::resolve) has found it lately.
    #[inline(always)]
    pub(super) fn cached(&self, number: i64) -> Option<HandlerId> {
        match self.cache[number as usize % CACHE_SLOTS] {
            Some((cached, id)) if cached == number => Some(id),
            _ => None,
        }
    }

    /// Calls `found` with the functions that get a command: the newest handler, then the observers from the oldest.
    pub(super) fn resolve(&mut self, cmd: &Cmd, found: &mut dyn FnMut(HandlerId)) {
        let (mut count, mut last) = (0, 0);
        let mut note = |id| {
            (count, last) = (count + 1, id);
            found(id);
        };
        if let Some(handler) = self.newest_handler(cmd) {
            note(handler.id);
        }
        self.observers(cmd, &mut note);
        if let (1, Some(number)) = (count, cmd.number()) {
            self.cache[number as usize % CACHE_SLOTS] = Some((number, last));
        }
    }

    pub(super) fn observers(&self, cmd: &Cmd, found: &mut dyn FnMut(HandlerId)) {
        for entry in &self.entries[self.place(cmd)] {
            if entry.cmd == *cmd && entry.role == Role::Observer {
                found(entry.id);
            }
        }
    }

    fn newest_handler(&self, cmd: &Cmd) -> Option<&Entry> {
        self.entries[self.place(cmd)].iter().rfind(|entry| entry.cmd == *cmd && entry.role != Role::Observer)
    }

    /// Where the entries with the command's key are.
    fn place(&self, cmd: &Cmd) -> Range<usize> {
        let start = self.entries.partition_point(|entry| entry.cmd.key < cmd.key);
        start..start + self.entries[start..].iter().take_while(|entry| entry.cmd.key == cmd.key).count()
    }

    fn add(&mut self, cmd: Cmd, id: HandlerId, role: Role) {
        self.cache[cmd.key as usize % CACHE_SLOTS] = None;
        self.entries.insert(self.place(&cmd).end, Entry { cmd, id, role });
    }

    fn remove_newest(&mut self, matches: &dyn Fn(&Entry) -> bool) -> Option<HandlerId> {
        let Entry { cmd, id, .. } = self.entries.remove(self.entries.iter().rposition(matches)?);
        self.cache[cmd.key as usize % CACHE_SLOTS] = None;
        Some(id)
    }

    fn describe(&self, owner: Option<ReceiverId>) -> String {
        match self.receivers.iter().find(|(id, _)| Some(*id) == owner) {
            Some((_, name)) => format!("receiver {}", Quoted(name)),
            None => "the client".to_owned(),
        }
    }
}
