//! Declares types that read the API's JSON as Go does: an absent or null field is its zero value.

use serde::{Deserialize, Deserializer};

pub fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::<T>::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Parts of objects.
macro_rules! slim {
    ($($(#[$outer:meta])* pub struct $name:ident {
        $($(#[$inner:meta])* pub $field:ident: $type:ty),* $(,)?
    })*) => {$(
        $(#[$outer])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "a mapping")]
        pub struct $name {$(
            $(#[$inner])*
            #[serde(
                default,
                deserialize_with = "crate::cluster::api::slim::null_as_default",
                skip_serializing_if = "crate::cluster::api::slim::is_default"
            )]
            pub $field: $type,
        )*}
    )*};
}

/// Whole objects: each gains `metadata` and `key()`.
macro_rules! object {
    ($($(#[$outer:meta])* pub struct $name:ident { $($fields:tt)* })*) => {$(
        $crate::cluster::api::slim::slim! {
            $(#[$outer])*
            pub struct $name { pub metadata: $crate::cluster::api::Meta, $($fields)* }
        }

        impl $name {
            pub fn key(&self) -> $crate::cluster::Key {
                self.metadata.key()
            }
        }
    )*};
}

/// An API enum. A value from a newer or laxer server is kept as `Other`.
macro_rules! open_enum {
    ($($(#[$outer:meta])* pub enum $name:ident { $($variant:ident),* $(,)? })*) => {$(
        $(#[$outer])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(from = "crate::cluster::Str", into = "crate::cluster::Str")]
        pub enum $name {
            #[default]
            Unset,
            $($variant,)*
            Other($crate::cluster::Str),
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                match self {
                    Self::Unset => "",
                    $(Self::$variant => stringify!($variant),)*
                    Self::Other(text) => text,
                }
            }
        }

        impl From<$crate::cluster::Str> for $name {
            fn from(text: $crate::cluster::Str) -> Self {
                match text.as_str() {
                    "" => Self::Unset,
                    $(stringify!($variant) => Self::$variant,)*
                    _ => Self::Other(text),
                }
            }
        }

        impl From<$name> for $crate::cluster::Str {
            fn from(value: $name) -> Self {
                value.as_str().into()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(self.as_str())
            }
        }
    )*};
}

pub(crate) use {object, open_enum, slim};
