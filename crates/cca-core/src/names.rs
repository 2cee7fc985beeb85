//! Choices that users make by name.

/// Gives an enum `NAMES`, `name` and `FromStr`.
#[doc(hidden)]
#[macro_export]
macro_rules! names {
    ($type:ident, $option:literal, $($variant:ident = $name:literal),*) => {
        impl $type {
            /// All names, as `parse` reads them.
            pub const NAMES: &[&str] = &[$($name),*];

            /// Its name.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text.to_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)*
                    _ => {
                        let expected = format!("one of {}", Self::NAMES.join(", "));
                        Err($crate::Error::option($option, format!("{text:?}"), expected))
                    }
                }
            }
        }
    };
}
