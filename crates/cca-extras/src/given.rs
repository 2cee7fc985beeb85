//! The settings that a user gave, as the methods read them.

use cca_core::setting::{SettingList, SettingValue};
use cca_core::{Error, Result};
use std::str::FromStr;

/// Values that are of their settings' kinds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Given(pub SettingList);

fn parsed<T: FromStr>(name: &'static str, value: &SettingValue) -> Result<T> {
    value
        .to_string()
        .parse()
        .map_err(|_| Error::option(name, value, "within the range of this setting"))
}

impl Given {
    pub fn one<T: FromStr>(&self, name: &'static str) -> Result<Option<T>> {
        self.0.get(name).map(|value| parsed(name, value)).transpose()
    }

    /// Empty if it was not given.
    pub fn list<T: FromStr>(&self, name: &'static str) -> Result<Vec<T>> {
        self.0
            .get(name)
            .into_iter()
            .flat_map(SettingValue::items)
            .map(|item| parsed(name, item))
            .collect()
    }
}
