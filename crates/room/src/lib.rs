//! The core of a room. It does no I/O, and is told the time and its random seed.
