//! Declares the types that [`codec`](crate::cluster::codec) reads and writes.

/// Lets a [`Slim`](crate::cluster::codec::Slim) type stand wherever serde is asked for.
macro_rules! serde_as_slim {
    ($($type:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                $crate::cluster::codec::read(from).map_err(|misread| misread.error)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&$crate::cluster::codec::Slim::write(self), to)
            }
        }
    )*};
}

/// Parts of objects. A field is named in camelCase, or by `#[serde(rename = "…")]` after its comment.
macro_rules! slim {
    ($($(#[$outer:meta])* pub struct $name:ident {
        $($(#[doc = $doc:literal])* $(#[serde(rename = $rename:literal)])? pub $field:ident: $type:ty),* $(,)?
    })*) => {$(
        $(#[$outer])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name {$(
            $(#[doc = $doc])*
            pub $field: $type,
        )*}

        const _: () = {
            use $crate::cluster::codec;

            const NAMES: &[&str] =
                &[$(const { &codec::FieldName::of(&[stringify!($field) $(, $rename)?]) }.as_str()),*];
            const FIELDS: &[codec::Expects] = &[$(<$type as codec::Slim>::EXPECTS),*];

            impl codec::Slim for $name {
                const EXPECTS: codec::Expects = codec::Expects::Record(stringify!($name), NAMES, || FIELDS);

                #[allow(unused_mut, reason = "a struct may have no fields")]
                fn read(input: codec::Input<'_>) -> Result<Self, codec::Problem> {
                    let mut record = Self::default();
                    codec::read_record(input, NAMES, &mut [$(&mut record.$field),*])?;
                    Ok(record)
                }

                fn write(&self) -> serde_json::Value {
                    codec::write_record(NAMES, &[$(&self.$field),*])
                }
            }
        };

        $crate::cluster::api::slim::serde_as_slim!($name);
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

            #[allow(dead_code, reason = "an outside system's object keeps its key beside it")]
            pub fn names(&self) -> (&$crate::cluster::Str, &$crate::cluster::Str) {
                (&self.metadata.namespace, &self.metadata.name)
            }
        }
    )*};
}

/// An API enum. A value from a newer or laxer server is kept as `Other`.
macro_rules! open_enum {
    ($($(#[$outer:meta])* pub enum $name:ident { $($variant:ident),* $(,)? })*) => {$(
        $(#[$outer])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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

        impl $crate::cluster::codec::Slim for $name {
            const EXPECTS: $crate::cluster::codec::Expects = $crate::cluster::codec::Expects::Text;

            fn read(input: $crate::cluster::codec::Input<'_>) -> Result<Self, $crate::cluster::codec::Problem> {
                <$crate::cluster::Str as $crate::cluster::codec::Slim>::read(input).map(Self::from)
            }

            fn write(&self) -> serde_json::Value {
                self.as_str().into()
            }
        }

        $crate::cluster::api::slim::serde_as_slim!($name);

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(self.as_str())
            }
        }
    )*};
}

pub(crate) use {object, open_enum, serde_as_slim, slim};
