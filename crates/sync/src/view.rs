use crate::{Error, TapeReader, World, tape::BAD_TAPE, world::Table};

/// Which entries of a table a player may see.
#[derive(Clone, Debug, PartialEq)]
pub enum View {
    /// Every one.
    All,
    /// Those at these indexes, which rise.
    Only(Vec<u32>),
    /// Those within the table's radius of this point.
    Near([f64; 2]),
}

impl View {
    /// Reads one view for each table: 0 for all, 1 with a count and the indexes, or 2 with x and y.
    pub fn read_all(world: &World, tape: &mut TapeReader) -> Result<Vec<Self>, Error> {
        world.tables.iter().map(|table| Self::read(table, tape)).collect()
    }

    fn read(table: &Table, tape: &mut TapeReader) -> Result<Self, Error> {
        match tape.count()? {
            0 => Ok(Self::All),
            1 => {
                let indexes = (0..tape.count()?).map(|_| Ok(tape.count()? as u32)).collect::<Result<Vec<_>, _>>()?;
                let fits = indexes.last().is_none_or(|&last| (last as usize) < table.entries.len());
                if fits && indexes.is_sorted_by(|a, b| a < b) { Ok(Self::Only(indexes)) } else { Err(BAD_TAPE) }
            }
            2 => Ok(Self::Near([tape.number()?, tape.number()?])),
            _ => Err(BAD_TAPE),
        }
    }
}
