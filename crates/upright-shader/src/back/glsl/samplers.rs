//! GL has one uniform per texture and sampler, and a depth texture either compares or does not.
//! This hands those uniforms out as the code asks for them, and declares them afterwards.

use super::types;
use crate::ir::{self, Global, Uses};
use crate::reflect::slot;
use naga::{ImageClass, ImageDimension, Module, ScalarKind, TypeInner};
use std::collections::BTreeSet;
use std::fmt::Write;
use upright_core::shader::{GlslTexture, Stage};

/// A texture or sampler, with its index in its array, or 0.
pub type Element = (Global, u32);

pub struct Samplers {
    uses: Uses,
    suffix: &'static str,
    made: Vec<Uniform>,
}

struct Uniform {
    texture: Element,
    sampler: Option<Element>,
    ty: String,
    is_counted: bool,
}

/// Ends the names that must differ between the stages of a program.
pub fn suffix(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vs",
        Stage::Fragment => "fs",
        Stage::Compute => "cs",
    }
}

/// What follows `sampler` or `image` in a type's name.
pub fn shape(dim: ImageDimension, arrayed: bool, class: ImageClass) -> String {
    let dim = match dim {
        ImageDimension::D3 => "3D",
        ImageDimension::Cube => "Cube",
        _ => "2D",
    };
    let samples = if class.is_multisampled() { "MS" } else { "" };
    format!("{dim}{samples}{}", if arrayed { "Array" } else { "" })
}

fn compares(module: &Module, sampler: Global) -> bool {
    *ir::resource_type(module, sampler) == TypeInner::Sampler { comparison: true }
}

impl Samplers {
    pub fn new(module: &Module, stage: Stage) -> Self {
        Self { uses: Uses::of(module), suffix: suffix(stage), made: Vec::new() }
    }

    pub fn uniform(
        &mut self,
        module: &Module,
        texture: Element,
        sampler: Option<Element>,
    ) -> String {
        let index = self.index(module, texture, sampler);
        self.name(index)
    }

    /// The uniform that holds the number of a texture's levels or samples.
    pub fn count(&mut self, module: &Module, texture: Element) -> String {
        let index = self.index(module, texture, None);
        self.made[index].is_counted = true;
        self.name(index) + "_count"
    }

    fn name(&self, index: usize) -> String {
        format!("t{index}_{}", self.suffix)
    }

    /// Without a sampler, a pair that exists anyway saves a texture unit.
    fn index(&mut self, module: &Module, texture: Element, sampler: Option<Element>) -> usize {
        let sampler = sampler.or_else(|| {
            let is_loaded = self.uses.loaded.contains(&texture.0);
            let pairs = self.uses.sampled.iter().filter(|pair| pair.0 == texture.0);
            let mut samplers = pairs.map(|pair| pair.1);
            let found = samplers.find(|&sampler| {
                ir::array_length(module, sampler).is_none()
                    && !(is_loaded && compares(module, sampler))
            });
            found.map(|sampler| (sampler, 0))
        });
        let known = self.made.iter().position(|it| (it.texture, it.sampler) == (texture, sampler));
        known.unwrap_or_else(|| {
            let mut ty = String::new();
            if let TypeInner::Image { dim, arrayed, class } = *ir::resource_type(module, texture.0)
            {
                let kind = match class {
                    ImageClass::Sampled { kind, .. } => kind,
                    _ => ScalarKind::Float,
                };
                ty = format!("{}sampler{}", types::prefix(kind), shape(dim, arrayed, class));
            }
            if sampler.is_some_and(|(sampler, _)| compares(module, sampler)) {
                ty += "Shadow";
            }
            self.made.push(Uniform { texture, sampler, ty, is_counted: false });
            self.made.len() - 1
        })
    }

    pub fn types(&self) -> BTreeSet<&str> {
        self.made.iter().map(|uniform| &*uniform.ty).collect()
    }

    /// The declarations, and what the backend must know of them.
    pub fn declare(&self, module: &Module) -> (String, Vec<GlslTexture>) {
        let (mut text, mut textures) = (String::new(), Vec::new());
        let slot_of = |(global, _): Element| slot(&module.global_variables[global]);
        for (index, Uniform { texture, sampler, ty, is_counted }) in self.made.iter().enumerate() {
            let name = self.name(index);
            let count = is_counted.then(|| format!("{name}_count"));
            _ = writeln!(text, "uniform highp {ty} {name};");
            count.iter().for_each(|count| _ = writeln!(text, "uniform highp uint {count};"));
            textures.push(GlslTexture {
                name,
                texture: slot_of(*texture),
                sampler: sampler.map(slot_of),
                texture_element: texture.1,
                sampler_element: sampler.map_or(0, |sampler| sampler.1),
                count,
            });
        }
        (text, textures)
    }
}
