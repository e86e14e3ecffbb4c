//! The room core in virtual time.

mod gathering;
mod schedules;
mod support;
mod test_room;
