//! Settings by name: the form in which front ends pass them, and models record them.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// The value of one setting. It displays as the command line takes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SettingValue {
    /// Left to the method, or to the data.
    Unset,
    /// On or off.
    Flag(bool),
    /// A count or a seed.
    Whole(u64),
    /// Any other number.
    Number(f64),
    /// A choice, such as `maxvar`.
    Word(Cow<'static, str>),
    /// Several values, such as one for each set.
    List(Vec<Self>),
}

impl SettingValue {
    /// A choice whose name needs no copy.
    pub const fn word(word: &'static str) -> Self {
        Self::Word(Cow::Borrowed(word))
    }

    /// The values of a list, or else this one alone.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => f.write_str("default"),
            Self::Flag(flag) => flag.fmt(f),
            Self::Whole(whole) => whole.fmt(f),
            Self::Number(number) => f.write_str(format!("{number:?}").trim_end_matches(".0")),
            Self::Word(word) => f.write_str(word),
            Self::List(items) => {
                f.write_str(&items.iter().map(Self::to_string).collect::<Vec<_>>().join(","))
            }
        }
    }
}

macro_rules! conversions {
    ($($type:ty => |$value:ident| $made:expr;)*) => {$(
        impl From<$type> for SettingValue {
            fn from($value: $type) -> Self {
                $made
            }
        }
    )*};
}

conversions! {
    bool => |flag| Self::Flag(flag);
    u64 => |whole| Self::Whole(whole);
    usize => |whole| Self::Whole(whole as u64);
    i32 => |whole| whole.try_into().map_or(Self::Number(whole.into()), Self::Whole);
    f64 => |number| Self::Number(number);
    &str => |word| word.to_owned().into();
    String => |word| Self::Word(word.into());
}

impl<T: Into<Self>> From<Option<T>> for SettingValue {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unset, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for SettingValue {
    /// No value is `Unset`, and one is no list.
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items: Vec<Self> = items.into_iter().map(Into::into).collect();
        if items.len() > 1 { Self::List(items) } else { items.pop().unwrap_or(Self::Unset) }
    }
}

impl<T: Into<Self>> From<Vec<T>> for SettingValue {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for SettingValue {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

/// Named settings, in order.
///
/// ```
/// use cca_core::{Cca, Eigen, Estimator};
///
/// let settings = Cca::new().solver(Eigen).settings();
/// assert_eq!(settings.get("solver").unwrap().to_string(), "eigen");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SettingList(Vec<(Cow<'static, str>, SettingValue)>);

impl SettingList {
    /// Room for the shared settings and a method's own.
    pub(crate) fn with_room() -> Self {
        Self(Vec::with_capacity(12))
    }

    /// The same with this setting, in place of any that has its name.
    #[must_use]
    pub fn with(self, name: &'static str, value: impl Into<SettingValue>) -> Self {
        let mut others = self.without(name);
        others.0.push((name.into(), value.into()));
        others
    }

    /// The same without this setting.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|(own, _)| own != name);
        self
    }

    /// The setting with this name.
    pub fn get(&self, name: &str) -> Option<&SettingValue> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &SettingValue)> + Clone {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    /// Only those that have a value.
    #[must_use]
    pub fn without_unset(mut self) -> Self {
        self.0.retain(|(_, value)| *value != SettingValue::Unset);
        self
    }
}
