//! Fixed-size, little-endian encodings for the rows of `graph.bin`.

use crate::ir::{FileId, Position, Run};

pub(crate) trait Encoded: Copy {
    const BYTES: usize;

    fn put(self, bytes: &mut Vec<u8>);

    /// Reads one from the front of `bytes`, or nothing if they hold none.
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! encode_integers {
    ($($integer:ty),*) => {$(
        impl Encoded for $integer {
            const BYTES: usize = size_of::<Self>();

            #[inline]
            fn put(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (first, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*first))
            }
        }
    )*};
}

encode_integers!(u8, u16, u32, u64, u128);

impl Encoded for bool {
    const BYTES: usize = 1;

    #[inline]
    fn put(self, bytes: &mut Vec<u8>) {
        bytes.push(self.into());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(u8::take(bytes)? != 0)
    }
}

/// Encodes a struct as its fields in order.
macro_rules! encode_fields {
    ($name:ident { $($field:tt: $kind:ty),* }) => {
        impl $crate::graph::encoding::Encoded for $name {
            const BYTES: usize = 0 $(+ <$kind as $crate::graph::encoding::Encoded>::BYTES)*;

            #[inline]
            fn put(self, bytes: &mut Vec<u8>) {
                $($crate::graph::encoding::Encoded::put(self.$field, bytes);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: <$kind as $crate::graph::encoding::Encoded>::take(bytes)?),* })
            }
        }
    };
}
pub(super) use encode_fields;

encode_fields!(FileId { 0: u32 });
encode_fields!(Position { line: u32, column: u32 });
encode_fields!(Run { start: u32, end: u32 });

macro_rules! define_rows {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) struct $name {
            $($(#[$field_doc])* pub $field: $kind,)*
        }

        $crate::graph::encoding::encode_fields!($name { $($field: $kind),* });
    )*};
}
pub(super) use define_rows;

/// Defines enums that are one byte in the file and a word in reports.
macro_rules! define_words {
    ($(#[doc = $doc:literal] $visibility:vis enum $name:ident {
        $(#[doc = $variant_doc:literal] $variant:ident = $word:literal,)*
    })*) => {$(
        #[doc = $doc]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[non_exhaustive]
        $visibility enum $name {
            $(#[doc = $variant_doc] #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl $crate::graph::encoding::Encoded for $name {
            const BYTES: usize = 1;

            #[inline]
            fn put(self, bytes: &mut Vec<u8>) {
                bytes.push(self as u8);
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Self::ALL.get(usize::from(<u8 as $crate::graph::encoding::Encoded>::take(bytes)?)).copied()
            }
        }
    )*};
}
pub(super) use define_words;
