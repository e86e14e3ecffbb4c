//! A spatial index, for a plane of any size.

/// Points, sorted into square cells. Cells share buckets, so its memory follows the points and not their spread.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    reach: f64,
    /// Where each bucket starts in `points`, and the end of the last.
    starts: Vec<u32>,
    points: Vec<([f64; 2], u32)>,
}

impl Grid {
    pub(crate) fn new(reach: f64) -> Self {
        let mut grid = Self { reach, ..Self::default() };
        grid.fill(&[]);
        grid
    }

    /// A counting sort, which costs less than tracking each move.
    pub(crate) fn fill(&mut self, positions: &[[f64; 2]]) {
        self.starts.clear();
        self.starts.resize(positions.len().next_power_of_two() + 1, 0);
        let buckets: Vec<_> = positions.iter().map(|&position| self.bucket(self.cell(position))).collect();
        buckets.iter().for_each(|&bucket| self.starts[bucket] += 1);
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.points.resize(positions.len(), Default::default());
        for (index, (&bucket, &position)) in buckets.iter().zip(positions).enumerate().rev() {
            self.starts[bucket] -= 1;
            self.points[self.starts[bucket] as usize] = (position, index as u32);
        }
    }

    /// The indexes of the points within the grid's reach of `centre`, in rising order.
    pub(crate) fn around(&self, centre: [f64; 2]) -> Vec<u32> {
        let [column, row] = self.cell(centre);
        let cells = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|step| {
            let bucket = self.bucket([column.wrapping_add(step % 3 - 1), row.wrapping_add(step / 3 - 1)]);
            &self.points[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
        });
        let (mut found, mut count) = (vec![0; cells.iter().map(|points| points.len()).sum()], 0);
        // With no branch, since whether a point is near cannot be predicted.
        for &(position, index) in cells.into_iter().flatten() {
            found[count] = index;
            count += usize::from(distance_squared(position, centre) <= self.reach.powi(2));
        }
        found.truncate(count);
        found.sort_unstable();
        found.dedup();
        found
    }

    fn cell(&self, position: [f64; 2]) -> [i64; 2] {
        position.map(|coordinate| (coordinate / self.reach).floor() as i64)
    }

    fn bucket(&self, [column, row]: [i64; 2]) -> usize {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let hash = (column as u64).wrapping_mul(ODD).rotate_left(32).wrapping_add(row as u64).wrapping_mul(ODD);
        (hash >> 32) as usize & (self.starts.len() - 2)
    }
}

pub(crate) fn distance_squared([x, y]: [f64; 2], [other_x, other_y]: [f64; 2]) -> f64 {
    (x - other_x).powi(2) + (y - other_y).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_scan_finds_at_any_scale() {
        let mut rng = fastrand::Rng::with_seed(1);
        for spread in [1.0, 50.0, 1e3, 1e12, 1e300] {
            let mut point = || [(); 2].map(|()| (rng.f64() - 0.5) * spread);
            for count in [0, 1, 2, 500] {
                let (mut grid, positions) = (Grid::new(10.0), (0..count).map(|_| point()).collect::<Vec<_>>());
                grid.fill(&positions);
                for &centre in positions.iter().chain(&[point()]) {
                    let scan = (0..count).filter(|&index| distance_squared(positions[index as usize], centre) <= 100.0);
                    assert_eq!(grid.around(centre), scan.collect::<Vec<_>>());
                }
            }
        }
    }
}
