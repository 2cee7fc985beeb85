//! A method and its settings as chosen at run time.

use super::{METHODS, Method, SETTINGS, Setting, apply_shared, implied_method};
use crate::given::Given;
use cca_core::method::Declaration;
use cca_core::setting::SettingValue;
use cca_core::{Error, Estimator, Model, Result};

/// Settings by the names that the command has for them. What is not given keeps its default.
///
/// ```
/// use cca_extras::Settings;
/// use cca_extras::cca_core::Sets;
///
/// let settings = Settings::new().with("method", "multiset")?.with("criterion", "maxvar")?;
/// let estimator = settings.with("ridge", [0.5, 2.0])?.estimator(2)?;
///
/// let model = estimator.fit(&Sets::pair(&[[1.0], [2.0], [4.0]], &[[1.0], [3.0], [2.0]])?)?;
/// assert_eq!(model.settings().get("criterion").unwrap().to_string(), "maxvar");
/// # Ok::<(), cca_extras::cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Settings(Given);

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        SETTINGS.iter().all(|setting| self.get(setting.name) == other.get(setting.name))
    }
}

impl Settings {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The settings that a model was fitted with.
    ///
    /// # Errors
    /// A method, solver or kernel of the caller's own, which has no name here.
    pub fn of(model: &Model) -> Result<Self> {
        let method = Self::new().with("method", model.method())?;
        model.settings().iter().try_fold(method, |all, (name, value)| all.with(name, value.clone()))
    }

    /// The same with one more setting. Text is read as on the command line, so `"0.5,2"` is a list.
    /// `None` takes the setting back.
    ///
    /// # Errors
    /// An unknown name, or a value of the wrong kind.
    pub fn with(self, name: &str, value: impl Into<SettingValue>) -> Result<Self> {
        let (setting, list) = (Setting::named(name)?, self.0.0);
        Ok(Self(Given(match value.into() {
            SettingValue::Unset => list.without(setting.name),
            value => list.with(setting.name, setting.typed(&value)?),
        })))
    }

    /// The value that was given for a setting.
    pub fn get(&self, name: &str) -> Option<&SettingValue> {
        self.0.0.get(Setting::named(name).ok()?.name)
    }

    /// Each setting that was given, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &SettingValue)> {
        self.0.0.iter()
    }

    fn chosen(&self, sets: usize) -> &'static Method {
        let implied = SettingValue::word(implied_method(&self.0, sets).name);
        let name = self.get("method").unwrap_or(&implied);
        let is_it = |method: &&Method| SettingValue::word(method.declaration.name) == *name;
        METHODS.iter().find(is_it).unwrap_or(&METHODS[0])
    }

    /// The method for this many sets.
    pub fn method(&self, sets: usize) -> Declaration {
        self.chosen(sets).declaration
    }

    /// The estimator for this many sets.
    ///
    /// # Errors
    /// [`Error::Unused`] for a setting that the method would ignore.
    pub fn estimator(&self, sets: usize) -> Result<Box<dyn Estimator>> {
        let method = self.chosen(sets);
        let mut estimator = (method.build)(&self.0)?;
        apply_shared(&self.0, estimator.options_mut())?;
        let used = estimator.settings().with("method", SettingValue::Unset);
        // A flag that is on asks for nothing, since all are on by default.
        let asks =
            |name| self.0.0.get(name).is_some_and(|value| *value != SettingValue::Flag(true));
        match SETTINGS.iter().find(|setting| asks(setting.name) && used.get(setting.name).is_none())
        {
            Some(setting) => {
                Err(Error::Unused { setting: setting.name, method: method.declaration.name })
            }
            None => Ok(estimator),
        }
    }
}

/// A map from names to values, such as `{"method": "ridge", "ridge": [0.5, 2]}`.
#[cfg(feature = "serde")]
impl serde::Serialize for Settings {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().collect::<Vec<_>>())
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Settings {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = std::collections::BTreeMap::<String, SettingValue>::deserialize(deserializer)?;
        let with = |all: Self, (name, value): (String, _)| all.with(&name, value);
        given.into_iter().try_fold(Self::new(), with).map_err(serde::de::Error::custom)
    }
}
