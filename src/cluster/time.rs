//! A time that may be unset, in a third of the room that `Option<Timestamp>` takes. Each pod has three.

use jiff::Timestamp;

/// In microseconds. An unset one is earlier than any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

impl Time {
    pub const UNSET: Self = Self(i64::MIN);

    pub fn get(self) -> Option<Timestamp> {
        self.is_set().then(|| Timestamp::from_microsecond(self.0).unwrap_or(Timestamp::MAX))
    }

    pub fn is_set(self) -> bool {
        self != Self::UNSET
    }
}

impl From<Option<Timestamp>> for Time {
    fn from(time: Option<Timestamp>) -> Self {
        time.map_or(Self::UNSET, |time| Self(time.as_microsecond()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_come_back_as_they_were_and_in_their_order() {
        let [first, last] = ["0001-01-01T00:00:00Z", "9999-01-01T00:00:00.5Z"].map(|text| text.parse().ok());
        let times = [None, first, Some(Timestamp::UNIX_EPOCH), last];
        assert_eq!(times.map(|time| Time::from(time).get()), times);
        assert!(times.map(Time::from).is_sorted() && first.is_some() && last.is_some());
    }
}
