//! Moving a picture between images: by the driver where it can, else by a built-in shader.

use super::quad::Output;
use super::{Lowering, Surface};
use crate::builtin::{Builtin, File, Writes};
use upright_core::backend::Entry;
use upright_core::command::{ClearColor, Command};
use upright_core::plan::{Attachment, ImageKey, Part, Plane, Slot, Start};
use upright_core::step::{Load, Step};
use upright_core::{Capability, ColorSpace, DepthResolveMode, Format, Result, Scalar, TextureKind};

/// `combine` in samples.wgsl.
const AVERAGE: u32 = 0;
const MIN: u32 = 1;
const MAX: u32 = 2;

impl Lowering<'_> {
    /// Colour is only flipped between equal sample counts. `stencil` resolves that too.
    pub(super) fn transfer(
        &mut self,
        from: Surface,
        to: Surface,
        flip: bool,
        mode: DepthResolveMode,
        stencil: bool,
    ) -> Result<()> {
        if to.samples > 1 {
            self.copy_samples(from, to, flip)
        } else if from.format != to.format {
            self.depth_to_color(from, to, flip, mode)
        } else if from.samples == 1 && self.must_draw_to_spare_stencil(to) {
            self.draw_depth(
                from,
                Output::overwriting(to),
                Builtin::new(File::Texels, "depth_to_depth", Writes::Depth),
                flip,
            )
        } else if from.samples == 1 {
            self.push(Step::Copy { from: from.at, to: to.at, flip });
            Ok(())
        } else if from.format.is_depth() {
            self.resolve_depth(from, to, mode, stencil)
        } else if self.resolves_color_by_shader(from.format) {
            self.resolve_by_shader(from, to, false, mode)
        } else {
            let mut output = Output::color(from, Load::Keep);
            output.color.iter_mut().for_each(|color| color.1.resolve = Some(to.at));
            self.empty_pass(output);
            Ok(())
        }
    }

    /// A single-sampled colour image with the same texels.
    pub(super) fn readable(&mut self, part: Part, mode: DepthResolveMode) -> Result<Surface> {
        let from = self.surface(part)?;
        if from.samples == 1 && !from.format.is_depth() {
            return Ok(from);
        }
        let to = self.scratch(
            if from.format.is_depth() { Format::R32Uint } else { from.format },
            from.size,
        )?;
        self.transfer(from, to, false, mode, false)?;
        Ok(to)
    }

    fn must_draw_to_spare_stencil(&self, to: Surface) -> bool {
        self.state.caps.native.copies_stencil_with_depth && to.format.has_stencil()
    }

    fn loads_samples(&self) -> bool {
        self.state.driver.caps().has(Capability::MultisampledTextures)
    }

    pub(super) fn resolves_color_by_shader(&self, format: Format) -> bool {
        self.state.caps.native.resolves_encoded_srgb
            && format.color_space() == ColorSpace::Srgb
            && self.loads_samples()
    }

    /// The mode to ask the driver for, and whether a shader writes the depth afterwards.
    pub(super) fn depth_resolve_means(
        &self,
        to: Format,
        mode: DepthResolveMode,
        stencil: bool,
    ) -> (Option<DepthResolveMode>, bool) {
        if !to.is_depth() {
            (None, true)
        } else if self.state.caps.native.depth_resolve_modes.contains(&mode) {
            (Some(mode), false)
        } else {
            let by_shader = self.loads_samples();
            ((stencil || !by_shader).then_some(DepthResolveMode::Sample0), by_shader)
        }
    }

    fn resolve_depth(
        &mut self,
        from: Surface,
        to: Surface,
        mode: DepthResolveMode,
        stencil: bool,
    ) -> Result<()> {
        let (native, by_shader) = self.depth_resolve_means(to.format, mode, stencil);
        if let Some(native) = native {
            let mut output = Output::depth(from, Load::Keep, Load::Keep);
            output.depth.iter_mut().for_each(|depth| depth.1.resolve = Some((to.at, native)));
            self.empty_pass(output);
        }
        if by_shader { self.resolve_by_shader(from, to, false, mode) } else { Ok(()) }
    }

    pub(super) fn resolve_by_shader(
        &mut self,
        from: Surface,
        to: Surface,
        flip: bool,
        mode: DepthResolveMode,
    ) -> Result<()> {
        let (samples, combine) = match mode {
            _ if !from.format.is_depth() => (from.samples, AVERAGE),
            DepthResolveMode::Min => (from.samples, MIN),
            DepthResolveMode::Max => (from.samples, MAX),
            DepthResolveMode::Sample0 => (1, MIN),
        };
        let [first_row, row_step] = rows(from, flip);
        let job = [first_row, row_step, 0, samples, combine];
        self.quad_pass(Output::overwriting(to), sample_shader(from, to), &[from.entry()], &job)
    }

    fn copy_samples(&mut self, from: Surface, to: Surface, flip: bool) -> Result<()> {
        let (output, first) = (Output::overwriting(to), self.state.submission.stream.position());
        let [first_row, row_step] = rows(from, flip);
        for sample in 0..from.samples {
            let builtin = Builtin { only_sample: Some(sample), ..sample_shader(from, to) };
            self.quad(&output, builtin, &[from.entry()], &[first_row, row_step, sample, 1, MIN])?;
        }
        self.own_pass(output, first);
        Ok(())
    }

    fn depth_to_color(
        &mut self,
        from: Surface,
        to: Surface,
        flip: bool,
        mode: DepthResolveMode,
    ) -> Result<()> {
        if from.samples > 1 && self.loads_samples() {
            return self.resolve_by_shader(from, to, flip, mode);
        }
        let entry = if to.format.is_integer() { "depth_to_bits" } else { "depth_to_color" };
        self.draw_depth(
            from,
            Output::overwriting(to),
            Builtin::new(File::Texels, entry, Writes::Color),
            flip,
        )
    }

    /// Runs a shader of texels.wgsl, which reads only single-sampled 2D depth.
    fn draw_depth(
        &mut self,
        mut from: Surface,
        output: Output,
        builtin: Builtin,
        flip: bool,
    ) -> Result<()> {
        if from.samples > 1 || from.kind != TextureKind::D2 {
            let plain = self.scratch(from.format, from.size)?;
            if from.samples > 1 {
                self.resolve_depth(from, plain, DepthResolveMode::Sample0, false)?;
            } else {
                self.push(Step::Copy { from: from.at, to: plain.at, flip: false });
            }
            from = plain;
        }
        let [first_row, row_step] = rows(from, flip);
        self.quad_pass(output, builtin, &[from.entry()], &[first_row, row_step, 0])
    }

    /// Fills hidden samples from their texture. `slots` are those of its physical pass.
    pub(super) fn load_from_texture(
        &mut self,
        attachment: &Attachment,
        slots: &[Slot],
    ) -> Result<()> {
        let to = self.surface(attachment.part)?;
        let from = self.surface(attachment.texture.expect("only hidden samples load a texture"))?;
        let loaded = match attachment.plane {
            Plane::Color => self.shrink(from, to),
            Plane::Depth => {
                let keeps_stencil = slots.iter().any(|slot| {
                    slot.attachment.plane == Plane::Stencil && slot.start == Start::Load
                });
                let output = Output::depth(
                    to,
                    Load::DontCare,
                    if keeps_stencil { Load::Keep } else { Load::Clear(0) },
                );
                self.draw_depth(
                    from,
                    output,
                    Builtin::new(File::Texels, "depth_to_depth", Writes::Depth),
                    false,
                )
            }
            Plane::Stencil => self.spread_stencil(from, to),
        };
        self.return_scratch();
        loaded
    }

    /// Into every sample, through a colour image, a bit at a time.
    fn spread_stencil(&mut self, from: Surface, to: Surface) -> Result<()> {
        let bits = self.scratch(Format::R8, from.size)?;
        let zero = Load::Clear(ClearColor::Float([0.0; 4]));
        let gather = Output {
            color: Output::color(bits, zero).color,
            ..Output::depth(from, Load::Keep, Load::Keep)
        };
        let spread = Output::depth(to, Load::Keep, Load::Clear(0));
        let halves = [
            (gather, "stencil_to_color", Writes::ColorWhereStencil as fn(u8) -> Writes),
            (spread, "color_to_stencil", Writes::Stencil),
        ];
        for (output, entry, writes) in halves {
            let first = self.state.submission.stream.position();
            self.state.submission.stream.commands.push(Command::StencilReference(0xFF));
            for bit in (0..8).map(|index| 1 << index) {
                self.quad(
                    &output,
                    Builtin::new(File::Texels, entry, writes(bit)),
                    &[bits.entry()],
                    &[0, 1, bit.into()],
                )?;
            }
            self.own_pass(output, first);
        }
        Ok(())
    }

    pub(super) fn mipmaps(&mut self, image: ImageKey, layers: &[u16]) -> Result<()> {
        let (id, desc) = self.image(image, true)?;
        for level in 1..desc.levels as u16 {
            for layer in layers {
                self.shrink(
                    Surface::new(id, &desc, level - 1, *layer),
                    Surface::new(id, &desc, level, *layer),
                )?;
            }
        }
        Ok(())
    }

    fn shrink(&mut self, from: Surface, to: Surface) -> Result<()> {
        let sampled = [from.entry(), Entry::Sampler(self.state.nearest_sampler()?)];
        let (entry, sources) = match from.kind {
            TextureKind::Cube => ("from_cube", &sampled[..]),
            TextureKind::Array => ("from_array", &sampled[..1]),
            _ => ("from_2d", &sampled[..]),
        };
        let job = [from.size[0], from.size[1], to.size[0], to.size[1], from.at.layer.into()];
        self.quad_pass(
            Output::overwriting(to),
            Builtin::new(File::Shrink, entry, Writes::Color),
            sources,
            &job,
        )
    }
}

/// `first_row` and `row_step` of the shaders.
fn rows(from: Surface, flip: bool) -> [u32; 2] {
    if flip { [from.size[1] - 1, -1i32 as u32] } else { [0, 1] }
}

fn sample_shader(from: Surface, to: Surface) -> Builtin {
    let (entry, writes) = match to.format.scalar() {
        _ if to.format.is_depth() => ("to_depth", Writes::Depth),
        Scalar::Float => ("to_color", Writes::Color),
        Scalar::Uint if from.format.is_depth() => ("to_bits", Writes::Color),
        Scalar::Uint => ("to_uint", Writes::Color),
        Scalar::Sint => ("to_sint", Writes::Color),
    };
    Builtin::new(File::Samples, entry, writes)
}
