//! A file's interned strings.

use std::ops::Index;

use rkyv::{Archive, Deserialize, Serialize};

use super::{Id, Name};

#[derive(Debug, Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Names {
    text: String,
    ends: Vec<u32>,
}

impl Names {
    pub(super) fn push(&mut self, name: &str) -> Name {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        Name::from_index(self.ends.len() - 1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|index| &self[Name::from_index(index)])
    }
}

impl Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        let start = name.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[name.index()] as usize]
    }
}
