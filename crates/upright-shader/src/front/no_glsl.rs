//! Stands in for the GLSL front end where glslang is not built.

use super::input::{Defines, Input};
use super::parsed::Parsed;
use crate::limits::Budget;
use upright_core::{Result, error};

pub fn parse(inputs: &mut [Input], _: Defines, _: &Budget) -> Result<Vec<Vec<Parsed>>> {
    let way_out = match cfg!(target_family = "wasm") {
        true => "cannot be compiled in a browser; compile it from a build script",
        false => "needs upright's feature shader-compiler, or upright-shader's feature glsl",
    };
    Err(error!(Shader, "{}: GLSL {way_out}", inputs[0].sources.name()))
}
