//! From a file's bytes to naga's IR.

mod glsl;
mod mend;
mod scan;
mod spirv;
mod wgsl;

use crate::fault::{Fault, Outcome};
use crate::layout::Layouts;
use crate::limits::Budget;
use naga::{ShaderStage, Span};
use upright_core::{Result, bail, ensure, error};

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
            "wgsl" => Self::Wgsl,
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
}

#[derive(Default)]
pub struct Parsed {
    pub module: naga::Module,
    pub layouts: Layouts,
    /// Where naga parsed a rewritten text: each token's start in it, and its span in the file.
    origins: Vec<(u32, Span)>,
}

impl Parsed {
    /// Moves a fault from the text that naga saw to the file.
    pub fn locate(&self, mut fault: Fault) -> Fault {
        if let Some(range) = fault.span.to_range().filter(|_| !self.origins.is_empty()) {
            let origin = |at: usize| {
                let after = self.origins.partition_point(|&(start, _)| start as usize <= at);
                self.origins[after.saturating_sub(1)].1
            };
            fault.span = Span::total_span(
                [range.start, range.end.saturating_sub(1)].into_iter().map(origin),
            );
        }
        fault
    }
}

pub fn parse(language: Language, bytes: &[u8], text: &str, budget: &Budget) -> Outcome<Parsed> {
    match language {
        Language::Wgsl => wgsl::parse(text),
        Language::Glsl(stage) => glsl::parse(text, stage, budget),
        Language::Spirv => spirv::parse(bytes, budget),
    }
}

/// Without a byte-order mark, and with `\n` line ends.
pub fn text(file_name: &str, bytes: &[u8]) -> Result<String> {
    let text = str::from_utf8(bytes).map_err(|why| {
        let line = bytes[..why.valid_up_to()].split(|&byte| byte == b'\n').count();
        error!(Shader, "{file_name}:{line}: the text is not UTF-8; save the file as UTF-8")
    })?;
    ensure!(
        !text.contains('\0'),
        Shader,
        "{file_name}: the text holds NUL bytes, as UTF-16 does; save the file as UTF-8"
    );
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
