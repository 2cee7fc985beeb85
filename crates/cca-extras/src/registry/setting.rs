//! What is known of one setting, and which values it takes.

use super::{METHODS, Method, SETTINGS};
use crate::given::Given;
use cca_core::setting::{SettingList, SettingValue};
use cca_core::{Error, Result};

/// The type of a setting's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// On or off.
    Flag,
    /// A whole number, 0 or more.
    Whole,
    /// A number, or one of these words in place of all numbers.
    Number(&'static [&'static str]),
    /// One of these words.
    Choice(&'static [&'static str]),
}

/// One setting.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Setting {
    /// As on the command line. An underscore may stand for a hyphen.
    pub name: &'static str,
    /// The type of its values.
    pub kind: Kind,
    /// Whether it takes several values; most such take one, or one for each set.
    pub is_list: bool,
    /// What it does.
    pub help: &'static str,
    /// What happens without it, where that is no fixed value.
    otherwise: Option<&'static str>,
    /// Another setting's value, without which it has no effect.
    needs: Option<(&'static str, &'static str)>,
    sklearn_name: Option<&'static str>,
}

impl Setting {
    pub(super) const fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, is_list: false, help, otherwise: None, needs: None, sklearn_name: None }
    }

    pub(super) const fn list(self) -> Self {
        Self { is_list: true, ..self }
    }

    pub(super) const fn otherwise(self, default: &'static str) -> Self {
        Self { otherwise: Some(default), ..self }
    }

    pub(super) const fn needs(self, setting: &'static str, value: &'static str) -> Self {
        Self { needs: Some((setting, value)), ..self }
    }

    pub(super) const fn in_sklearn(self, name: &'static str) -> Self {
        Self { sklearn_name: Some(name), ..self }
    }

    /// The setting with this name, or with this name in scikit-learn.
    ///
    /// # Errors
    /// [`Error::UnknownSetting`].
    pub fn named(name: &str) -> Result<&'static Self> {
        let hyphenated = name.bytes().map(|byte| if byte == b'_' { b'-' } else { byte });
        let is_it =
            |own: &&Self| own.sklearn_name == Some(name) || own.name.bytes().eq(hyphenated.clone());
        SETTINGS.iter().find(is_it).ok_or_else(|| Error::UnknownSetting {
            name: name.into(),
            known: SETTINGS.iter().map(|setting| setting.name).collect(),
        })
    }

    /// Its name as a parameter of a scikit-learn estimator.
    pub fn sklearn_name(&self) -> String {
        self.sklearn_name.map_or_else(|| self.name.replace('-', "_"), Into::into)
    }

    /// The methods that it applies to by default, each with its default there.
    pub fn defaults(&self) -> Vec<(&'static str, SettingValue)> {
        let context = |(name, word)| SettingList::default().with(name, SettingValue::word(word));
        let given = Given(self.needs.map(context).unwrap_or_default());
        let of_method = |method: &Method| {
            let settings = (method.build)(&given).ok()?.settings();
            Some((method.declaration.name, settings.get(self.name)?.clone()))
        };
        METHODS.iter().filter_map(of_method).collect()
    }

    /// Its defaults in words, such as `auto for ridge, cv for kernel, else 0`.
    pub fn describe_default(&self) -> Option<String> {
        if self.otherwise.is_some() {
            return self.otherwise.map(Into::into);
        }
        let defaults = self.defaults();
        let count =
            |value: &&SettingValue| defaults.iter().filter(|(_, own)| own == *value).count();
        let usual = defaults.iter().map(|(_, value)| value).max_by_key(count)?;
        let exceptions = defaults.iter().filter(|(_, value)| value != usual);
        let exceptions: String =
            exceptions.map(|(method, value)| format!("{value} for {method}, ")).collect();
        let rest = if exceptions.is_empty() { "" } else { "else " };
        (*usual != SettingValue::Unset).then(|| format!("{exceptions}{rest}{usual}"))
    }

    /// `value` as one of this setting's kind. Text is read as on the command line.
    pub(super) fn typed(&self, value: &SettingValue) -> Result<SettingValue> {
        let text = value.to_string().to_lowercase();
        let items: Vec<&str> = text.split(',').map(str::trim).collect();
        let word = |words: &[&'static str], item: &str| {
            words.iter().find(|word| **word == item).map(|word| SettingValue::word(word))
        };
        let typed = |item: &&str| match self.kind {
            Kind::Flag => item
                .parse()
                .ok()
                .or(["0", "1"].contains(item).then(|| *item == "1"))
                .map(SettingValue::Flag),
            Kind::Whole => item.parse().ok().map(SettingValue::Whole),
            Kind::Number(words) => item
                .parse()
                .ok()
                .map(SettingValue::Number)
                .or(word(words, item).filter(|_| items.len() == 1)),
            Kind::Choice(words) => word(words, item),
        };
        let typed = items.iter().map(typed).collect::<Option<SettingValue>>();
        typed.filter(|_| self.is_list || items.len() == 1).ok_or_else(|| {
            Error::option(self.name, format!("{:?}", value.to_string()), self.expected())
        })
    }

    fn expected(&self) -> String {
        let list = if self.is_list { ", or a list of such" } else { "" };
        match self.kind {
            Kind::Flag => "true or false".into(),
            Kind::Whole => format!("a whole number, 0 or more{list}"),
            Kind::Number([]) => format!("a number{list}"),
            Kind::Number(words) => format!("a number, one for each set, {}", words.join(" or ")),
            Kind::Choice(words) => format!("one of {}{list}", words.join(", ")),
        }
    }
}
