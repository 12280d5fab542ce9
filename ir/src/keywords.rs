//! Enums whose cases are spelt as words in the text.

/// Declares the enum with `ALL`, `name`, `from_name` and `Display`.
macro_rules! keywords {
    ($(#[$meta:meta])* $enum:ident { $($(#[$doc:meta])* $case:ident = $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $enum {
            $($(#[$doc])* $case,)*
        }

        impl $enum {
            pub const ALL: &'static [Self] = &[$(Self::$case,)*];

            /// The spelling in MLIR text.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$case),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

pub(crate) use keywords;
