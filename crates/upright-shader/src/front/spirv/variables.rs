//! Global variables. Each is declared when it is first used, so unused ones cost and refuse nothing.
//!
//! Inputs and outputs become private variables, which the entry point's wrapper fills and reads.

use super::binary::{bad_operands, malformed, unsupported};
use super::declarations::{Declarations, Variable, WHOLE};
use super::types::{Types, with_atomic};
use super::usage::Usage;
use crate::fault::{Fault, Outcome, refuse};
use crate::ir::{Global, add_type};
use crate::layout::Layouts;
use naga::{
    AddressSpace, GlobalVariable, Handle, ImageClass, ImageDimension, MemoryDecorations, Module,
    ResourceBinding, Span, StorageAccess, StorageFormat, Type, TypeInner,
};
use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use upright_core::shader::COMBINED_SAMPLER;

pub struct Variables<'a> {
    declarations: &'a Declarations,
    usage: &'a Usage,
    made: HashMap<u32, Global>,
    /// The samplers that share a texture's binding, by the variable that holds them.
    combined: BTreeMap<u32, Global>,
    /// Each variable that is used, with the member or element, or [`WHOLE`].
    pub used: BTreeSet<(u32, u32)>,
    layouts: Layouts,
}

impl<'a> Variables<'a> {
    pub fn new(declarations: &'a Declarations, usage: &'a Usage) -> Self {
        let (made, combined, used, layouts) = Default::default();
        Self { declarations, usage, made, combined, used, layouts }
    }

    /// For a combined sampler, its texture.
    pub fn get(&mut self, types: &mut Types, module: &mut Module, id: u32) -> Outcome<Global> {
        if let Some(&global) = self.made.get(&id) {
            return Ok(global);
        }
        let variable = self.declarations.variable(id).ok_or_else(bad_operands)?;
        let global = self.declare(types, module, variable).map_err(|fault| {
            let name = self.declarations.name(id, WHOLE).unwrap_or_else(|| format!("%{id}"));
            let message = format!("OpVariable \"{name}\": {}", fault.message);
            Fault { span: variable.span, message, ..fault }
        })?;
        self.made.insert(id, global);
        Ok(global)
    }

    /// The sampler half of a combined sampler, or a sampler that is bound with a texture. An array
    /// of them is one sampler.
    pub fn combined_sampler(&mut self, module: &mut Module, id: u32) -> Option<Global> {
        let declarations = self.declarations;
        let class = |variable: Variable| declarations.parts(declarations.element(variable.ty)).0;
        let is_its_texture = |other: Variable| {
            class(other) == Op::TypeImage && self.binding(other.id) == self.binding(id)
        };
        let variable = declarations.variable(id)?;
        let is_combined = || match class(variable) {
            Op::TypeSampler if self.made.contains_key(&id) => false,
            Op::TypeSampler => declarations.variables().any(is_its_texture),
            other => other == Op::TypeSampledImage,
        };
        if !self.combined.contains_key(&id) && is_combined() {
            let comparison = self.usage.compared.contains(&id);
            let ty = add_type(module, TypeInner::Sampler { comparison });
            let global = self.append(module, variable, AddressSpace::Handle, ty);
            self.combined.insert(id, global);
        }
        self.combined.get(&id).copied()
    }

    /// Moves each combined sampler off its texture's binding.
    pub fn finish(self, module: &mut Module) -> Layouts {
        for &sampler in self.combined.values() {
            let binding = module.global_variables[sampler].binding.iter_mut();
            binding.for_each(|slot| slot.binding += COMBINED_SAMPLER);
        }
        self.layouts
    }

    fn binding(&self, id: u32) -> Option<ResourceBinding> {
        let number = |decoration| self.declarations.decoration(id, WHOLE, decoration);
        let group = number(Decoration::DescriptorSet).unwrap_or(0);
        Some(ResourceBinding { group, binding: number(Decoration::Binding)? })
    }

    fn append(
        &self,
        module: &mut Module,
        variable: Variable,
        space: AddressSpace,
        ty: Handle<Type>,
    ) -> Global {
        let (declarations, id) = (self.declarations, variable.id);
        let members = 0..declarations.members(variable.ty).len() as u32;
        let is_coherent =
            members.map(|at| (variable.ty, at)).chain([(id, WHOLE)]).any(|(id, at)| {
                [Decoration::Coherent, Decoration::Volatile]
                    .into_iter()
                    .any(|decoration| declarations.decoration(id, at, decoration).is_some())
            });
        let is_storage = matches!(space, AddressSpace::Storage { .. });
        let is_bound = is_storage || matches!(space, AddressSpace::Uniform | AddressSpace::Handle);
        let mut memory_decorations = MemoryDecorations::empty();
        memory_decorations.set(MemoryDecorations::COHERENT, is_storage && is_coherent);
        let (name, binding) = (declarations.name(id, WHOLE), self.binding(id).filter(|_| is_bound));
        let global = GlobalVariable { name, space, binding, ty, init: None, memory_decorations };
        module.global_variables.append(global, variable.span)
    }

    fn declare(&mut self, types: &mut Types, to: &mut Module, it: Variable) -> Outcome<Global> {
        let declarations = self.declarations;
        let element = declarations.element(it.ty);
        let is_buffer = declarations.decoration(element, WHOLE, Decoration::BufferBlock).is_some();
        let storage = AddressSpace::Storage { access: StorageAccess::LOAD | StorageAccess::STORE };
        let space = match it.class {
            StorageClass::UniformConstant => AddressSpace::Handle,
            StorageClass::Uniform if !is_buffer => AddressSpace::Uniform,
            StorageClass::Uniform | StorageClass::StorageBuffer => storage,
            StorageClass::PushConstant => AddressSpace::Immediate,
            StorageClass::Workgroup => AddressSpace::WorkGroup,
            StorageClass::Input | StorageClass::Output | StorageClass::Private => {
                AddressSpace::Private
            }
            class => return Err(unsupported(format_args!("variables of the class {class:?}"))),
        };
        if space == AddressSpace::Handle {
            let mut ty = self.handle_type(types, to, it.id, element)?;
            if element != it.ty {
                let inner = TypeInner::BindingArray { base: ty, size: types.length(it.ty)? };
                ty = to.types.insert(Type { name: types.name(it.ty), inner }, Span::UNDEFINED);
            }
            return Ok(self.append(to, it, space, ty));
        }
        let is_block = !matches!(space, AddressSpace::Private | AddressSpace::WorkGroup);
        if is_block && element != it.ty {
            refuse!(
                Span::UNDEFINED,
                "arrays of blocks are not supported; put the array in the block"
            );
        }
        let mut ty = types.get(to, it.ty)?;
        for path in self.usage.atomics.get(&it.id).into_iter().flatten() {
            ty = with_atomic(to, ty, path)?;
        }
        let global = self.append(to, it, space, ty);
        if is_block {
            let is_padded = space == AddressSpace::Uniform && declarations.pads_uniforms;
            let layout = types.layout(to, it.ty, if is_padded { 16 } else { 4 })?;
            self.layouts.0.insert(to.global_variables[global].binding, layout);
        }
        Ok(global)
    }

    fn handle_type(
        &self,
        types: &mut Types,
        module: &mut Module,
        id: u32,
        ty: u32,
    ) -> Outcome<Handle<Type>> {
        let (declarations, compares) = (self.declarations, self.usage.compared.contains(&id));
        let image = match declarations.parts(ty) {
            (Op::TypeSampler, _) => {
                return Ok(add_type(module, TypeInner::Sampler { comparison: compares }));
            }
            (Op::TypeSampledImage, &[_, image]) => image,
            _ => ty,
        };
        let (Op::TypeImage, &[_, texel, dim, _, arrayed, multi, sampled, format, ..]) =
            declarations.parts(image)
        else {
            types.get(module, ty)?;
            return Err(unsupported("uniforms outside a block"));
        };
        let [is_cube, is_subpass] = [Dim::DimCube, Dim::DimSubpassData].map(|it| dim == it as u32);
        // A subpass input is declared like a storage texture, and bound as a plain one.
        let sampled = if is_subpass { 1 } else { sampled };
        let dim = match Dim::from_u32(dim).ok_or_else(bad_operands)? {
            Dim::Dim1D => ImageDimension::D1,
            Dim::Dim2D | Dim::DimSubpassData => ImageDimension::D2,
            Dim::Dim3D => ImageDimension::D3,
            // Its faces are addressed as layers.
            Dim::DimCube if sampled == 2 && arrayed == 0 => ImageDimension::D2,
            Dim::DimCube => ImageDimension::Cube,
            Dim::DimBuffer => return Err(unsupported("texel buffers")),
            other => return Err(unsupported(format_args!("textures of {other:?}"))),
        };
        let (texel, multi) = (types.get(module, texel)?, multi != 0);
        let class = match sampled {
            2 if multi => return Err(unsupported("multisampled storage textures")),
            2 => {
                let mut access = StorageAccess::LOAD | StorageAccess::STORE;
                access.set(StorageAccess::ATOMIC, self.usage.atomics.contains_key(&id));
                ImageClass::Storage { format: storage_format(format)?, access }
            }
            _ if compares => ImageClass::Depth { multi },
            _ => {
                let kind = module.types[texel].inner.scalar_kind().ok_or_else(bad_operands)?;
                ImageClass::Sampled { kind, multi }
            }
        };
        let arrayed = arrayed != 0 || is_cube && sampled == 2;
        Ok(add_type(module, TypeInner::Image { dim, arrayed, class }))
    }
}

fn storage_format(format: u32) -> Outcome<StorageFormat> {
    use {ImageFormat as From, StorageFormat::*};
    Ok(match From::from_u32(format).ok_or_else(|| malformed("its format is unknown"))? {
        From::Rgba32f => Rgba32Float,
        From::Rgba16f => Rgba16Float,
        From::R32f => R32Float,
        From::Rgba8 => Rgba8Unorm,
        From::Rgba8Snorm => Rgba8Snorm,
        From::Rg32f => Rg32Float,
        From::Rg16f => Rg16Float,
        From::R11fG11fB10f => Rg11b10Ufloat,
        From::R16f => R16Float,
        From::Rgba16 => Rgba16Unorm,
        From::Rgb10A2 => Rgb10a2Unorm,
        From::Rg16 => Rg16Unorm,
        From::Rg8 => Rg8Unorm,
        From::R16 => R16Unorm,
        From::R8 => R8Unorm,
        From::Rgba16Snorm => Rgba16Snorm,
        From::Rg16Snorm => Rg16Snorm,
        From::Rg8Snorm => Rg8Snorm,
        From::R16Snorm => R16Snorm,
        From::R8Snorm => R8Snorm,
        From::Rgba32i => Rgba32Sint,
        From::Rgba16i => Rgba16Sint,
        From::Rgba8i => Rgba8Sint,
        From::R32i => R32Sint,
        From::Rg32i => Rg32Sint,
        From::Rg16i => Rg16Sint,
        From::Rg8i => Rg8Sint,
        From::R16i => R16Sint,
        From::R8i => R8Sint,
        From::Rgba32ui => Rgba32Uint,
        From::Rgba16ui => Rgba16Uint,
        From::Rgba8ui => Rgba8Uint,
        From::R32ui => R32Uint,
        From::Rgb10a2ui => Rgb10a2Uint,
        From::Rg32ui => Rg32Uint,
        From::Rg16ui => Rg16Uint,
        From::Rg8ui => Rg8Uint,
        From::R16ui => R16Uint,
        From::R8ui => R8Uint,
        From::R64ui | From::R64i => return Err(unsupported("64-bit textures")),
        From::Unknown => refuse!(Span::UNDEFINED, "a storage texture must declare its format"),
    })
}
