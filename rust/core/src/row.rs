//! Names the columns of the tables that pass to and from Python.

/// Defines a struct of floats, which is stored as a row of a table in the order of its fields.
macro_rules! row {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: f64,)+
        }

        impl $name {
            pub const COLUMNS: usize = [$(stringify!($field)),+].len();

            #[inline(always)]
            pub fn from_row(&[$($field),+]: &[f64; Self::COLUMNS]) -> Self {
                Self { $($field),+ }
            }

            #[inline(always)]
            pub fn to_row(self) -> [f64; Self::COLUMNS] {
                [$(self.$field),+]
            }
        }
    };
}

pub(crate) use row;
