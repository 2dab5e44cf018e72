//! Floats in messages.

use std::fmt;

/// Displays up to eleven digits of a float. The standard formatter would add its tables to every
/// program.
#[derive(Debug)]
pub struct Number(pub f64);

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
