//! What a front end is given.

use crate::sources::Sources;
use naga::ShaderStage;
use upright_core::{Result, bail};

/// Names and their values.
pub type Defines<'a> = &'a [(String, String)];

pub struct Input<'a> {
    pub language: Language,
    pub bytes: &'a [u8],
    pub sources: Sources<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Wgsl,
    Glsl(ShaderStage),
    Spirv,
}

impl Language {
    pub fn of(file_name: &str) -> Result<Self> {
        let name = file_name.to_ascii_lowercase();
        let extension = name.strip_suffix(".glsl").unwrap_or(&name).rsplit_once('.');
        Ok(match extension.unwrap_or_default().1 {
            "wgsl" | "wesl" => Self::Wgsl,
            "vert" | "vs" | "vsh" => Self::Glsl(ShaderStage::Vertex),
            "frag" | "fs" | "fsh" => Self::Glsl(ShaderStage::Fragment),
            "comp" | "csh" => Self::Glsl(ShaderStage::Compute),
            "spv" | "spirv" => Self::Spirv,
            _ => bail!(
                Shader,
                "{file_name}: the name does not tell the language and stage; \
                 end it in .wgsl, .vert, .frag, .comp or .spv"
            ),
        })
    }

    pub fn is_text(self) -> bool {
        self != Self::Spirv
    }
}
