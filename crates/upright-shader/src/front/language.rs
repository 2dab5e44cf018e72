//! Hands each file to the front end of its language.

use super::input::{Defines, Input, Language};
use super::parsed::Parsed;
use super::{glsl, spirv, wgsl};
use crate::fault::Outcome;
use crate::limits::Budget;
use naga::{ShaderStage, Span};
use upright_core::{Result, ensure};

/// Parses one file, or a vertex and a fragment shader that are linked. Each file gives one part or
/// more, which together hold its entry points.
pub fn parse(inputs: &mut [Input], defines: Defines, budget: &Budget) -> Result<Vec<Vec<Parsed>>> {
    let (input, parts) = match inputs {
        [input @ Input { language: Language::Wgsl, .. }] => {
            let parsed = wgsl::parse(&mut input.sources, defines);
            (input, parsed.map(|parsed| vec![parsed]))
        }
        [input @ Input { language: Language::Spirv, .. }] => {
            let parts = parse_spirv(input.bytes, budget);
            (input, parts)
        }
        [vertex, fragment] => {
            let stages = [ShaderStage::Vertex, ShaderStage::Fragment].map(Language::Glsl);
            let names = [&vertex, &fragment].map(|input| input.sources.name());
            ensure!(
                [vertex.language, fragment.language] == stages,
                Shader,
                "{} and {} cannot be linked; give a .vert file, then a .frag file",
                names[0],
                names[1]
            );
            return glsl::parse(inputs, defines, budget);
        }
        _ => return glsl::parse(inputs, defines, budget),
    };
    Ok(vec![parts.map_err(|fault| input.sources.error(fault))?])
}

fn parse_spirv(bytes: &[u8], budget: &Budget) -> Outcome<Vec<Parsed>> {
    let code = spirv::instructions(&spirv::words(bytes)?, &|_| Span::UNDEFINED)?;
    spirv::read_all(&spirv::Declarations::new(code)?, budget)
}
