//! Floats in messages and in data.

use std::any::type_name;
use std::fmt;
use upright_core::{Result, ensure};

/// Refuses `f64` and arrays of it, which literals without a suffix become. Their bytes often fit,
/// and would be read as other numbers. For other data, the alignment decides at compile time.
#[inline(always)]
pub(crate) fn refuse_f64<T>() -> Result<()> {
    if align_of::<T>() == align_of::<f64>() { refuse_named(type_name::<T>()) } else { Ok(()) }
}

fn refuse_named(name: &str) -> Result<()> {
    ensure!(
        name.trim_start_matches('[').split(';').next() != Some("f64"),
        Invalid,
        "the data is {name}, and shaders have no 64-bit numbers; use f32, as in 1.0_f32"
    );
    Ok(())
}

/// Displays up to eleven digits of a float. The standard formatter would add its tables to every
/// program.
pub(crate) struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0.0 { "-" } else { "" };
        if !self.0.is_finite() {
            return write!(f, "{sign}{}", if self.0.is_nan() { "NaN" } else { "inf" });
        }
        let (mut scaled, mut exponent) = (self.0.abs(), 0_i32);
        while scaled >= 1e11 {
            (scaled, exponent) = (scaled / 10.0, exponent + 1);
        }
        while scaled < 1e10 && scaled.fract() != 0.0 {
            (scaled, exponent) = (scaled * 10.0, exponent - 1);
        }
        let mut digits = (scaled + 0.5) as u64;
        while exponent != 0 && digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        match exponent {
            0 => write!(f, "{sign}{digits}"),
            -15..0 => {
                let (places, one) = (-exponent as usize, 10_u64.pow(exponent.unsigned_abs()));
                write!(f, "{sign}{}.{:0places$}", digits / one, digits % one)
            }
            _ => write!(f, "{sign}{digits}e{exponent}"),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_read_as_they_were_written() {
        let plain = ["0", "-1", "250", "0.07", "-1.25", "1.0000001", "4294967295.5"];
        for text in plain.into_iter().chain(["3e30", "-25e-301", "NaN", "inf", "-inf"]) {
            assert_eq!(super::Number(text.parse().unwrap()).to_string(), text);
        }
    }
}
