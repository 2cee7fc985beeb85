//! The registry's settings as options of the command.

use cca_core::Result;
use cca_extras::Settings;
use cca_extras::registry::{Kind, SETTINGS, Setting};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

/// Each setting that was given, with its text.
pub struct SettingArgs(Vec<(&'static str, String)>);

/// The option's name. Flags are on by default, so their options turn them off.
pub fn option_name(setting: &str) -> String {
    let is_flag = Setting::named(setting).is_ok_and(|setting| setting.kind == Kind::Flag);
    format!("{}{setting}", if is_flag { "no-" } else { "" })
}

fn option(setting: &Setting) -> Arg {
    let heading = match setting.name {
        "impute" => "Columns",
        "seed" => "Is it real?",
        _ => "Method (a list has one value, or one for each set)",
    };
    let option = Arg::new(setting.name).long(option_name(setting.name)).help_heading(heading);
    let default = setting.describe_default().map(|default| format!(" [default: {default}]"));
    let help = format!("{}{}", setting.help, default.unwrap_or_default());
    let option = match setting.kind {
        Kind::Flag => {
            let help = format!("Do not {}{}", setting.help[..1].to_lowercase(), &setting.help[1..]);
            return option.action(ArgAction::SetTrue).help(help);
        }
        Kind::Choice(words) => option
            .value_name("NAME")
            .ignore_case(true)
            .value_parser(PossibleValuesParser::new(words)),
        Kind::Whole => option.value_name("N"),
        Kind::Number(_) => option.value_name("NUMBER").allow_negative_numbers(true),
    };
    match setting.is_list {
        true => option.help(help).value_name("LIST").value_delimiter(',').action(ArgAction::Append),
        false => option.help(help),
    }
}

impl Args for SettingArgs {
    fn augment_args(command: Command) -> Command {
        command.args(SETTINGS.iter().map(option))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &Setting| {
            let text = match setting.kind {
                Kind::Flag => matches.get_flag(setting.name).then(|| false.to_string())?,
                _ => {
                    matches.get_many::<String>(setting.name)?.cloned().collect::<Vec<_>>().join(",")
                }
            };
            Some((setting.name, text))
        };
        Ok(Self(SETTINGS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl SettingArgs {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| *own == name)
    }

    pub fn parsed(&self) -> Result<Settings> {
        self.0.iter().try_fold(Settings::new(), |all, (name, text)| all.with(name, text.as_str()))
    }
}
