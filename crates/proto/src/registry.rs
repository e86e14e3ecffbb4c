use crate::error::Quoted;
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
    /// A hash table by command; std's would add kilobytes to the download. Entries stay in the order added.
    buckets: [Vec<Entry>; BUCKETS],
    receivers: Vec<(ReceiverId, String)>,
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
    pub(crate) fn new() -> Self {
        Self { buckets: [const { Vec::new() }; BUCKETS], receivers: Vec::new() }
    }

    /// Puts a handler on top of the command's stack. The error is a warning: the handler is in place.
    pub fn handle(&mut self, cmd: Cmd, id: HandlerId, receiver: Option<ReceiverId>) -> Result<()> {
        let replaced = self.entries(&cmd).rev().find_map(|entry| match entry.role {
            Role::Handler(owner) => Some(owner),
            Role::Observer => None,
        });
        let warning = replaced.map(|previous| {
            let (new, old) = (self.describe(receiver), self.describe(previous));
            error!(HandlerReplaced, "a handler of {new} takes over command {cmd} from one of {old}").about(&cmd)
        });
        self.buckets[bucket(&cmd)].push(Entry { cmd, id, role: Role::Handler(receiver) });
        warning.map_or(Ok(()), Err)
    }

    /// Removes the newest of the handlers that `receiver`, or else the client itself, has for `cmd`.
    pub fn unhandle(&mut self, cmd: &Cmd, receiver: Option<ReceiverId>) -> Result<HandlerId> {
        let entries = &mut self.buckets[bucket(cmd)];
        match entries.iter().rposition(|entry| entry.cmd == *cmd && entry.role == Role::Handler(receiver)) {
            Some(index) => Ok(entries.remove(index).id),
            None => {
                let owner = self.describe(receiver);
                Err(error!(NotRegistered, "{owner} has no handler for command {cmd} to remove").about(cmd))
            }
        }
    }

    /// Adds an observer, which gets the command whoever handles it.
    pub fn observe(&mut self, cmd: Cmd, id: HandlerId) {
        self.buckets[bucket(&cmd)].push(Entry { cmd, id, role: Role::Observer });
    }

    /// Removes an observer, if it is still there.
    pub fn unobserve(&mut self, id: HandlerId) {
        self.remove_where(&mut |entry| entry.id == id);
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
    pub fn remove_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        let Some(index) = self.receivers.iter().position(|(added, _)| *added == id) else {
            return Err(error!(NotRegistered, "receiver {} is not added", Quoted(name)));
        };
        self.receivers.remove(index);
        self.remove_where(&mut |entry| entry.role == Role::Handler(Some(id)));
        Ok(())
    }

    /// Names the functions that get `cmd`: the newest handler, then the observers from the oldest.
    #[inline]
    pub(crate) fn resolve(&self, cmd: &Cmd, mut call: impl FnMut(HandlerId)) {
        if let Some(handler) = self.entries(cmd).rfind(|entry| entry.role != Role::Observer) {
            call(handler.id);
        }
        for observer in self.entries(cmd).filter(|entry| entry.role == Role::Observer) {
            call(observer.id);
        }
    }

    /// The warning for a packet that resolves to nothing.
    pub fn unknown(cmd: &Cmd) -> Error {
        error!(UnknownCommand, "nothing handles command {cmd}").about(cmd)
    }

    #[inline]
    fn entries(&self, cmd: &Cmd) -> impl DoubleEndedIterator<Item = &Entry> {
        self.buckets[bucket(cmd)].iter().filter(move |entry| entry.cmd == *cmd)
    }

    fn remove_where(&mut self, matches: &mut dyn FnMut(&Entry) -> bool) {
        for entries in &mut self.buckets {
            entries.retain(|entry| !matches(entry));
        }
    }

    fn describe(&self, owner: Option<ReceiverId>) -> String {
        match self.receivers.iter().find(|(id, _)| Some(*id) == owner) {
            Some((_, name)) => format!("receiver {}", Quoted(name)),
            None => "the client".to_owned(),
        }
    }
}

#[inline]
fn bucket(cmd: &Cmd) -> usize {
    let hash = match cmd.word() {
        Some(word) => word.bytes().fold(0, |hash: usize, byte| hash.wrapping_mul(31).wrapping_add(byte.into())),
        None => cmd.number().unwrap_or(0) as usize,
    };
    hash % BUCKETS
}
