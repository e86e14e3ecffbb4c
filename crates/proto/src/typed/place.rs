use super::count::Count;
use super::mark::Mark;
use crate::{Result, error};

/// How deep values may nest, so that a recursive type cannot overflow the stack.
const MAX_DEPTH: u8 = 128;

/// What a value inherits from those around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    depth: u8,
    mark: Option<Mark>,
    /// Whether it is within a sequence or a map, where no body may end early.
    pub(super) in_collection: bool,
}

impl Place {
    /// Inside an option or a newtype, which hand a mark on.
    pub(super) fn wrapped(self) -> Result<Self> {
        if self.depth == MAX_DEPTH {
            return Err(error!(OutOfRange, "values nest more than {MAX_DEPTH} deep"));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Inside the newtype `name`, which may be a mark.
    pub(super) fn newtype(self, name: &str) -> Result<Self> {
        Self { mark: Mark::named(name).or(self.mark), ..self }.wrapped()
    }

    /// The form of a collection's count, and the place of its elements.
    pub(super) fn counted(self) -> Result<(Count, Self)> {
        let count = match self.mark {
            None => Count::U16,
            Some(Mark::Count(count)) => count,
            Some(other) => return Err(other.misplaced()),
        };
        Ok((count, Self { mark: None, in_collection: true, ..self }.wrapped()?))
    }

    /// Whether an integer here is a varint.
    pub(super) fn is_varint(self) -> Result<bool> {
        match self.mark {
            None => Ok(false),
            Some(Mark::Varint) => Ok(true),
            Some(other) => Err(other.misplaced()),
        }
    }

    /// The place of a value that takes no mark.
    pub(super) fn unmarked(self) -> Result<Self> {
        self.mark.map_or(Ok(self), |mark| Err(mark.misplaced()))
    }
}
