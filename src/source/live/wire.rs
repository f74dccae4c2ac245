//! Protobuf's framing: a message is a run of numbered fields.

use prost::encoding::{WireType, decode_key, decode_varint};

/// What a Kubernetes reply in protobuf starts with.
pub(super) const MAGIC: &[u8] = b"k8s\0";

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl From<prost::DecodeError> for Error {
    fn from(error: prost::DecodeError) -> Self {
        Self(error.to_string())
    }
}

/// A field's number, and the length of what follows its head.
pub(super) fn head(bytes: &mut &[u8]) -> Result<(u32, usize), Error> {
    let (number, wire_type) = decode_key(bytes)?;
    let length = match wire_type {
        WireType::LengthDelimited => usize::try_from(decode_varint(bytes)?).unwrap_or(usize::MAX),
        WireType::Varint => bytes.iter().position(|byte| *byte < 0x80).map_or(usize::MAX, |last| last + 1),
        WireType::SixtyFourBit => 8,
        WireType::ThirtyTwoBit => 4,
        WireType::StartGroup | WireType::EndGroup => return Err(Error("a protobuf group".to_owned())),
    };
    Ok((number, length))
}

pub(super) fn integer(mut bytes: &[u8]) -> Result<i64, Error> {
    Ok(decode_varint(&mut bytes)?.cast_signed())
}

/// Each field's number and undecoded value.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u32, &'a [u8]), Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = Some(std::mem::take(&mut self.0)).filter(|bytes| !bytes.is_empty())?;
        Some(head(&mut bytes).and_then(|(number, length)| {
            let (value, rest) =
                bytes.split_at_checked(length).ok_or_else(|| Error("cut short".to_owned()))?;
            self.0 = rest;
            Ok((number, value))
        }))
    }
}

/// The first field of that number; empty, as is its zero value, when there is none.
pub(super) fn field(message: &[u8], number: u32) -> &[u8] {
    let found = Fields(message).map_while(Result::ok).find(|(found, _)| *found == number);
    found.map_or(&[], |(_, value)| value)
}
