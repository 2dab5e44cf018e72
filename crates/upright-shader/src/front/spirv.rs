//! SPIR-V.
use super::Parsed;
use crate::fault::{Outcome, fault};
pub fn parse(bytes: &[u8]) -> Outcome<Parsed> {
    let options =
        naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let module = naga::front::spv::parse_u8_slice(bytes, &options)
        .map_err(|why| fault!(naga::Span::UNDEFINED, "{why}"))?;
    Ok(Parsed { module, ..Parsed::default() })
}
