use std::collections::VecDeque;

/// The latest `N` measurements, ranked by size.
#[derive(Clone, Debug, Default)]
pub(crate) struct Window<const N: usize> {
    by_age: VecDeque<f64>,
    by_size: Vec<f64>,
}

impl<const N: usize> Window<N> {
    pub(crate) fn push(&mut self, value: f64) {
        self.keep_latest(N - 1);
        self.by_age.push_back(value);
        self.by_size.insert(self.rank(value), value);
    }

    pub(crate) fn keep_latest(&mut self, count: usize) {
        while self.by_age.len() > count
            && let Some(oldest) = self.by_age.pop_front()
        {
            self.by_size.remove(self.rank(oldest));
        }
    }

    pub(crate) fn percentile(&self, percent: usize) -> Option<f64> {
        self.by_size.get(self.index(percent)).copied()
    }

    /// The mean of the values from one percentile to another.
    pub(crate) fn mean(&self, from: usize, to: usize) -> Option<f64> {
        let values = self.by_size.get(self.index(from)..=self.index(to))?;
        Some(values.iter().sum::<f64>() / values.len() as f64)
    }

    fn rank(&self, value: f64) -> usize {
        self.by_size.partition_point(|&other| other < value)
    }

    fn index(&self, percent: usize) -> usize {
        (self.by_size.len().saturating_sub(1) * percent + 50) / 100
    }
}
