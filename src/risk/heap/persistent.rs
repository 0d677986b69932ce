//! A map from small numbers whose copies share what they have in common.
//!
//! Every block has its own state, so copying one must be free, and joining two must cost only as
//! much as they differ.

use std::rc::Rc;

const WIDTH: u32 = 8;

#[derive(Clone)]
pub(in crate::risk) struct Persistent<T>(Link<T>);

type Link<T> = Option<Rc<Tree<T>>>;

/// Holds key 0 itself. Key `k` is key `(k - 1) / WIDTH` of child `(k - 1) % WIDTH`.
#[derive(Clone)]
struct Tree<T> {
    value: Option<T>,
    children: [Link<T>; WIDTH as usize],
}

impl<T> Default for Persistent<T> {
    fn default() -> Self {
        Self(None)
    }
}

fn is_same<T>(a: &Link<T>, b: &Link<T>) -> bool {
    a.as_ref().map(Rc::as_ptr) == b.as_ref().map(Rc::as_ptr)
}

fn value<T>(link: &Link<T>) -> Option<&T> {
    link.as_ref()?.value.as_ref()
}

fn child<T>(link: &Link<T>, index: u32) -> &Link<T> {
    link.as_ref().map_or(link, |tree| &tree.children[index as usize])
}

/// The trees hold `key`, and their children's keys lie `stride` apart.
fn visit_differences<'a, T: PartialEq>(
    a: &'a Link<T>,
    b: &'a Link<T>,
    (key, stride): (u32, u32),
    visit: &mut impl FnMut(u32, Option<&'a T>, Option<&'a T>),
) {
    if is_same(a, b) {
        return;
    }
    if value(a) != value(b) {
        visit(key, value(a), value(b));
    }
    for index in (0..WIDTH).rev().filter(|&index| !is_same(child(a, index), child(b, index))) {
        visit_differences(child(a, index), child(b, index), (key + stride * (index + 1), stride * WIDTH), visit);
    }
}

fn intersection<T: Clone + PartialEq>(a: &Link<T>, b: &Link<T>, meet: &impl Fn(&T, &T) -> T) -> Link<T> {
    let (earlier, later) = (a.as_ref()?, b.as_ref()?);
    if Rc::ptr_eq(earlier, later) {
        return b.clone();
    }
    let common = Tree {
        value: earlier.value.as_ref().zip(later.value.as_ref()).map(|(a, b)| meet(a, b)),
        children: std::array::from_fn(|index| intersection(&earlier.children[index], &later.children[index], meet)),
    };
    let is_unchanged =
        common.value == later.value && common.children.iter().zip(&later.children).all(|(a, b)| is_same(a, b));
    let is_empty = common.value.is_none() && common.children.iter().all(Option::is_none);
    if is_unchanged { b.clone() } else { (!is_empty).then(|| Rc::new(common)) }
}

impl<T: Clone + PartialEq> Persistent<T> {
    pub(in crate::risk) fn is_same(&self, other: &Self) -> bool {
        is_same(&self.0, &other.0)
    }

    /// Says no for some maps that have been emptied.
    pub(in crate::risk) fn is_unused(&self) -> bool {
        self.0.is_none()
    }

    pub(in crate::risk) fn get(&self, mut key: u32) -> Option<&T> {
        let mut tree = self.0.as_ref()?;
        while key > 0 {
            tree = tree.children[((key - 1) % WIDTH) as usize].as_ref()?;
            key = (key - 1) / WIDTH;
        }
        tree.value.as_ref()
    }

    pub(in crate::risk) fn slot(&mut self, mut key: u32) -> &mut Option<T> {
        let mut link = &mut self.0;
        loop {
            let tree =
                Rc::make_mut(link.get_or_insert_with(|| Rc::new(Tree { value: None, children: Default::default() })));
            if key == 0 {
                return &mut tree.value;
            }
            link = &mut tree.children[((key - 1) % WIDTH) as usize];
            key = (key - 1) / WIDTH;
        }
    }

    /// Visits each key under which the two maps differ.
    pub(in crate::risk) fn differences<'a>(
        &'a self,
        other: &'a Self,
        mut visit: impl FnMut(u32, Option<&'a T>, Option<&'a T>),
    ) {
        visit_differences(&self.0, &other.0, (0, 1), &mut visit);
    }

    /// The keys that both have. What only one of them has costs nothing.
    pub(in crate::risk) fn intersection(&self, later: &Self, meet: impl Fn(&T, &T) -> T) -> Self {
        Self(intersection(&self.0, &later.0, &meet))
    }

    /// Starts from `later`, so that a run of joins stays close to the states still to come.
    pub(in crate::risk) fn join(
        &self,
        later: &Self,
        mut join: impl FnMut(u32, Option<&T>, Option<&T>) -> Option<T>,
    ) -> Self {
        let mut joined = later.clone();
        self.differences(later, |key, a, b| {
            let value = join(key, a, b);
            if value.as_ref() != b {
                *joined.slot(key) = value;
            }
        });
        joined
    }
}

impl<T: Clone + PartialEq> PartialEq for Persistent<T> {
    fn eq(&self, other: &Self) -> bool {
        let mut is_equal = true;
        self.differences(other, |_, _, _| is_equal = false);
        is_equal
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_values_and_differs_only_where_it_was_changed() {
        let mut first = Persistent::default();
        (0..1000).for_each(|key| *first.slot(key) = Some(key));
        let mut second = first.clone();
        (*second.slot(0), *second.slot(777), *second.slot(5000)) = (None, Some(1), Some(2));
        let mut found = Vec::new();
        first.differences(&second, |key, a, b| found.push((key, a.copied(), b.copied())));
        found.sort_unstable();
        assert_eq!(found, [(0, Some(0), None), (777, Some(777), Some(1)), (5000, None, Some(2))]);
        let joined = first.join(&second, |_, a, b| a.max(b).copied());
        assert_eq!([0, 777, 5000, 5001].map(|key| joined.get(key).copied()), [Some(0), Some(777), Some(2), None]);
        let common = first.intersection(&second, |&a, &b| a.min(b));
        assert_eq!([0, 5, 777, 5000].map(|key| common.get(key).copied()), [None, Some(5), Some(1), None]);
    }
}
