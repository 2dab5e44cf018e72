//! Checks that the manual agrees with the programs that it prints, and with itself.

mod markdown;
mod pages;
mod side_by_side;
mod tutorial;
