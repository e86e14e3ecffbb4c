use std::fmt;

use crate::{Error, ErrorCode, error};

/// What [`Fault::unsupported`] calls them.
pub(super) const DATA_VARIANTS: &str = "enum variants that hold data";

/// An error on its way out of a value, gathering the path to the field that failed.
#[derive(Debug)]
pub(super) struct Fault {
    cause: Error,
    /// The struct that `path` starts from, if it starts from one.
    root: Option<&'static str>,
    path: String,
}

/// One step of a path.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Field(&'static str),
    Index(usize),
}

impl Fault {
    pub(super) fn unsupported(what: &str) -> Self {
        error!(BadArgument, "the wire form has no {}", what).into()
    }

    /// Nothing would bound how many of these a few bytes can claim.
    pub(super) fn empty_element() -> Self {
        Self::unsupported("elements of zero size")
    }

    #[cold]
    pub(super) fn at(mut self, step: Step) -> Self {
        self.path = match step {
            Step::Field(name) => format!(".{name}{}", self.path),
            Step::Index(index) => format!("[{index}]{}", self.path),
        };
        self.root = None;
        self
    }

    pub(super) fn within(self, root: Option<&'static str>) -> Self {
        Self { root, ..self }
    }

    pub(super) fn into_error(self) -> Error {
        Error::new(self.cause.code(), self)
    }
}

impl From<Error> for Fault {
    fn from(cause: Error) -> Self {
        Self { cause, root: None, path: String::new() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}: {}", self.root.unwrap_or("value"), self.path, self.cause.message())
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::new(ErrorCode::BadArgument, message).into()
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::new(ErrorCode::BadMessage, message).into()
    }
}
