//! Takes GLSL through each step in turn.

use super::dialect::Version;
use super::expanded::{Expanded, SourceLines};
use super::placement::{self, Unit};
use super::{glslang, includes};
use crate::fault::Outcome;
use crate::front::input::{Defines, Input, Language};
use crate::front::parsed::Parsed;
use crate::front::spirv;
use crate::limits::Budget;
use crate::sources::Sources;
use naga::ShaderStage;
use upright_core::Result;

/// Parses one shader, or a vertex and a fragment shader that share their names.
pub fn parse(inputs: &mut [Input], defines: Defines, budget: &Budget) -> Result<Vec<Vec<Parsed>>> {
    let mut units = Vec::new();
    for Input { language, sources, .. } in inputs.iter_mut() {
        let Language::Glsl(stage) = *language else { continue };
        units.push(compile(sources, stage, defines).map_err(|fault| sources.error(fault))?);
    }
    placement::place(&mut units).map_err(|(index, fault)| inputs[index].sources.error(fault))?;
    let read = |(unit, input): (Unit, &Input)| {
        let parts = spirv::read_all(&unit.module, budget);
        let mut parts = parts.map_err(|fault| input.sources.error(fault))?;
        parts.iter_mut().for_each(|part| part.varying_names.clone_from(&unit.varying_names));
        Ok(parts)
    };
    units.into_iter().zip(&*inputs).map(read).collect()
}

fn compile(sources: &mut Sources, stage: ShaderStage, defines: Defines) -> Outcome<Unit> {
    let version = Version::of(&sources.files[0].text);
    let output = includes::preprocess(sources, version, stage, defines)?;
    let lines = SourceLines::new(sources);
    let output = output.map_err(|log| lines.explain(&log))?;
    let expanded = Expanded::new(&output, &lines, version, stage)?;
    let words = glslang::compile(&expanded.text, stage).map_err(|log| expanded.explain(&log))?;

    let spans = expanded.line_spans();
    let span = |line: u32| spans.get((line as usize).wrapping_sub(1)).copied().unwrap_or_default();
    let mut module = spirv::Declarations::new(spirv::instructions(&words, &span)?)?;
    module.pads_uniforms = true;
    Ok(Unit::new(stage, module, &expanded.declarations()))
}
