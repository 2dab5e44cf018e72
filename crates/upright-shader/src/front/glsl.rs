//! GLSL.
use super::Parsed;
use crate::fault::{Outcome, fault};
pub fn parse(text: &str, stage: naga::ShaderStage) -> Outcome<Parsed> {
    let module = naga::front::glsl::Frontend::default()
        .parse(&stage.into(), text)
        .map_err(|why| fault!(why.errors[0].meta, "{}", why.errors[0].kind))?;
    Ok(Parsed { module, ..Parsed::default() })
}
