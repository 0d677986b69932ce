//! Rows that are looked up by a dense number, in one block of memory.

pub(super) struct Groups<Row> {
    rows: Vec<Row>,
    /// Where each group starts, and where the last one ends.
    starts: Vec<u32>,
}

impl<Row: Copy> Groups<Row> {
    /// A counting sort, so the rows of a group keep their order. Each number is below `count`.
    pub(super) fn new(count: usize, numbered: Vec<(u32, Row)>) -> Self {
        let mut starts = vec![0; count + 2];
        numbered.iter().for_each(|&(number, _)| starts[number as usize + 2] += 1);
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut rows = numbered.first().map(|&(_, any)| vec![any; numbered.len()]).unwrap_or_default();
        for (number, row) in numbered {
            let next = &mut starts[number as usize + 1];
            rows[*next as usize] = row;
            *next += 1;
        }
        Self { rows, starts }
    }

    pub(super) fn of(&self, number: u32) -> &[Row] {
        &self.rows[self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_has_its_rows_in_the_order_given() {
        let groups = Groups::new(4, vec![(2, 'a'), (0, 'b'), (2, 'c'), (3, 'd')]);
        assert_eq!([0, 1, 2, 3].map(|number| String::from_iter(groups.of(number))), ["b", "", "ac", "d"]);
    }
}
