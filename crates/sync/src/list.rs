//! Several removals or insertions in one pass over a list.

/// `indexes` rise.
pub(crate) fn remove_at<T>(list: &mut Vec<T>, indexes: &[usize]) {
    let Some(&first) = indexes.first() else { return };
    let (mut indexes, mut counter) = (indexes.iter().copied().peekable(), first..);
    list.extract_if(first.., |_| counter.next().and_then(|index| indexes.next_if_eq(&index)).is_some()).for_each(drop);
}

/// `indexes` are the items' final ones. They rise, and leave no gap.
pub(crate) fn insert_at<T>(list: &mut Vec<T>, indexes: &[usize], items: impl IntoIterator<Item = T>) {
    let Some(&first) = indexes.first() else { return };
    let mut rest = list.split_off(first).into_iter();
    for (&index, item) in indexes.iter().zip(items) {
        list.extend(rest.by_ref().take(index - list.len()));
        list.push(item);
    }
    list.extend(rest);
}
