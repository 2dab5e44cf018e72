//! A program's GLSL: which unit each resource gets, and the whole text of each variant.
//!
//! Nothing here calls GL. `upright_core::shader::Glsl` says what the compiler's text expects.

use super::batched_glsl::{self, Form, Method, Scheme};
use super::bind_group::BindGroups;
use crate::device::api::Api;
use crate::device::features::NATIVE;
use crate::device::link::version_line;
use arrayvec::ArrayVec;
use std::fmt::Write;
use upright_core::backend::ProgramDesc;

use upright_core::shader::{BindingKind, DrawValue, EntryPoint, Glsl, Slot, Stage, Word};
use upright_core::step::MAX_TILE_INPUTS;
use upright_core::{Capability, Caps, MAX_COLOR_BUFFERS, MAX_GROUPS, Result, bail, ensure, error};

/// The draw values that an indirect draw takes from its arguments, and from which of the last two.
const FROM_ARGUMENTS: [(DrawValue, char); 3] = [
    (DrawValue::InstanceIndex, 'y'),
    (DrawValue::FirstInstance, 'y'),
    (DrawValue::BaseVertex, 'x'),
];

const INVARIANT: &str = "invariant gl_Position;\n";

/// One of a group's entries, and the unit or binding point that a program reads it from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub entry: u16,
    pub unit: u8,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    UniformBlock,
    StorageBlock,
    /// A texture that a sampler of some group reads.
    Sampled,
    /// A texture with no sampler.
    Loaded,
    Sampler,
    StorageTexture {
        writable: bool,
    },
    /// A texture's number of levels or samples. The unit is an index into `Source::counts`.
    Count,
}

/// How a vertex shader learns an indirect draw's first instance and base vertex, which ES does not
/// tell it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Arguments {
    #[default]
    NotNeeded,
    /// From an attribute at this location, which reads zeros in any other draw.
    Attribute(u8),
    /// No location is left, or the driver is not to be trusted, so the host reads them back.
    ReadBack,
}

/// The faults of multisampling that a shader can correct.
pub(crate) const CORRECTIONS: [Word; 2] = [Word::PointCoordAtCorner, Word::DepthAtFirstSample];

/// Where one step of a chain finds its attachments among the colours of the chain's framebuffer.
#[derive(Clone, PartialEq)]
pub(crate) struct TileLayout {
    /// The location of each of its own colours.
    pub colors: ArrayVec<u8, MAX_COLOR_BUFFERS>,
    /// The location that each binding is fetched from; `None` for the depth.
    pub inputs: ArrayVec<(Slot, Option<u8>), MAX_TILE_INPUTS>,
    /// How many colours the framebuffer has.
    pub all_colors: u8,
}

/// What a pipeline changes in the text.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Variant {
    pub flipped: bool,
    /// A bit for each attribute whose first and third numbers are swapped.
    pub bgra: u32,
    /// Whether the shader is to correct each of `CORRECTIONS`.
    pub corrected: [bool; 2],
    pub tile: Option<TileLayout>,
    pub batch: Option<Form>,
}

pub(crate) struct StageSource {
    pub stage: Stage,
    text: String,
    /// How many `uvec4`s of per-draw uniforms it declares under its own name.
    pub uniforms: usize,
}

#[derive(Default)]
pub(crate) struct Source {
    pub name: String,
    pub stages: Vec<StageSource>,
    version: u32,
    /// The `#define`s of storage bindings and shared uniforms.
    defines: String,
    /// Sampler uniforms with their units, and uniform blocks with their binding points.
    pub samplers: Vec<(String, u8)>,
    pub blocks: Vec<(String, u8)>,
    /// The uniforms that hold numbers of levels or samples.
    pub counts: Vec<String>,
    /// What binding a group does, for each group index.
    pub places: [Vec<Place>; MAX_GROUPS],
    pub draw_values: Vec<DrawValue>,
    pub arguments: Arguments,
    /// Whether a stage other than the fragment shader reads a texture.
    pub reads_textures_early: bool,
    pub needs_first_vertex: bool,
    pub clip_distances: u32,
    pub has_two_sources: bool,
    /// Its batched form, if it has one.
    pub batch: Option<Form>,
    /// The same with what it reads at its own pixel fetched from the framebuffer.
    on_tile: Option<Box<Self>>,
}

/// The standard one is inlined, at some kilobytes a use.
#[inline(never)]
fn replace(text: &str, old: &str, new: &str) -> String {
    text.replace(old, new)
}

/// Numbers things in the order that they are first met, so that stages share what they both use.
fn unit<T: PartialEq>(units: &mut Vec<T>, thing: T) -> u8 {
    let known = units.iter().position(|other| *other == thing);
    known.unwrap_or_else(|| {
        units.push(thing);
        units.len() - 1
    }) as u8
}

impl Source {
    pub fn new(
        api: &Api,
        caps: &Caps,
        groups: &BindGroups,
        desc: &ProgramDesc<'_>,
    ) -> Result<Self> {
        let mut source = Self::of(api, caps, groups, desc, false)?;
        let mut codes = desc.stages.iter().filter_map(|entry| entry.glsl.as_ref());
        if caps.has(Capability::TileReads) && codes.any(|glsl| glsl.on_tile.is_some()) {
            source.on_tile = Some(Box::new(Self::of(api, caps, groups, desc, true)?));
        }
        Ok(source)
    }

    /// The form that a variant is made from.
    pub fn form(&self, variant: &Variant) -> &Self {
        let has_inputs = variant.tile.as_ref().is_some_and(|tile| !tile.inputs.is_empty());
        self.on_tile.as_deref().filter(|_| has_inputs).unwrap_or(self)
    }

    fn of(
        api: &Api,
        caps: &Caps,
        groups: &BindGroups,
        desc: &ProgramDesc<'_>,
        on_tile: bool,
    ) -> Result<Self> {
        let mut source = Self { name: desc.name.into(), version: 300, ..Self::default() };
        let mut place = |slot: Slot, element, unit, role| -> Result<bool> {
            let layout = desc.groups.get(slot.group as usize).copied().flatten();
            let first = layout
                .and_then(|layout| groups.first_entry(layout, slot.binding))
                .ok_or_else(|| error!(Shader, "the GLSL uses a binding that is not declared"))?;
            let new = Place { entry: (first + element) as u16, unit, role };
            let all = &mut source.places[slot.group as usize];
            let is_new = !all.contains(&new);
            all.extend(is_new.then_some(new));
            Ok(is_new)
        };
        let (mut textures, [mut blocks, mut storage, mut images]) =
            (Vec::new(), [(); 3].map(|()| Vec::new()));
        for entry in desc.stages {
            let Some(glsl) = &entry.glsl else {
                bail!(Shader, "\"{}\" was compiled without GLSL, which GL needs", entry.name)
            };
            let glsl = glsl.on_tile.as_deref().filter(|_| on_tile).unwrap_or(glsl);
            for it in &glsl.textures {
                let pair = (it.texture, it.texture_element, it.sampler, it.sampler_element);
                let at = unit(&mut textures, pair);
                let role = it.sampler.map_or(Role::Loaded, |_| Role::Sampled);
                place(it.texture, it.texture_element, at, role)?;
                if let Some(sampler) = it.sampler {
                    place(sampler, it.sampler_element, at, Role::Sampler)?;
                }
                if let Some(name) = &it.count {
                    let index = unit(&mut source.counts, name.clone());
                    place(it.texture, it.texture_element, index, Role::Count)?;
                }
                source.samplers.push((it.name.clone(), at));
            }
            for (name, slot) in &glsl.uniform_blocks {
                let at = unit(&mut blocks, *slot);
                place(*slot, 0, at, Role::UniformBlock)?;
                source.blocks.push((name.clone(), at));
            }
            let buffers = glsl.storage_blocks.iter();
            let buffers = buffers.map(|&slot| (slot, unit(&mut storage, slot), Role::StorageBlock));
            let stored = glsl.storage_textures.iter().map(|&slot| {
                (
                    slot,
                    unit(&mut images, slot),
                    Role::StorageTexture { writable: writes(entry, slot) },
                )
            });
            let storage = buffers.chain(stored).filter(|_| Capability::Compute.is_possible());
            for (slot @ Slot { group, binding }, at, role) in storage {
                if place(slot, 0, at, role)? {
                    _ = writeln!(source.defines, "#define UPRIGHT_BINDING_{group}_{binding} {at}");
                }
            }
            let mut text = glsl.source.clone();
            if entry.needs_invariance()
                && !text.contains(INVARIANT)
                && let Some(at) = batched_glsl::declarations(&text)
            {
                text.insert_str(at, INVARIANT);
            }
            if entry.stage == Stage::Vertex && api.features.es31() {
                let most = caps.limits.vertex_attributes;
                let locations = if api.workarounds.read_back_arguments { 0 } else { most };
                source.arguments = add_arguments(&mut text, entry, locations);
            }
            let uniforms = entry.uniforms.as_ref().map_or(0, |block| block.size.div_ceil(16));
            source.stages.push(StageSource {
                stage: entry.stage,
                text,
                uniforms: uniforms as usize,
            });
            source.version = source.version.max(glsl.version);
            source.draw_values.extend(&entry.draw_values);
            source.reads_textures_early |= entry.stage != Stage::Fragment
                && !(glsl.textures.is_empty() && glsl.storage_textures.is_empty());
            source.needs_first_vertex |= entry.needs_first_vertex;
            source.has_two_sources |= entry.needs.contains(&Capability::DualSourceBlending);
            source.clip_distances = source.clip_distances.max(entry.clip_distances);
        }
        source.batch = batched_form(api, caps, desc, blocks.len() as u32);
        // Under one name, one call sets the uniforms of both stages.
        if let [vertex, fragment] = &mut source.stages[..]
            && vertex.uniforms == fragment.uniforms
        {
            let [shared, own] = [Stage::Vertex, Stage::Fragment].map(Glsl::uniforms_name);
            _ = writeln!(source.defines, "#define {own} {shared}");
            fragment.uniforms = 0;
        }
        if api.extensions.has_base_vertex() {
            _ = writeln!(source.defines, "#define {} 0u", macro_name(DrawValue::VertexIndex));
        }
        ensure!(
            source.version == 300 || api.features.es31(),
            Shader,
            "the shader needs OpenGL ES 3.1 or OpenGL 4.3, and this device is {}",
            caps.driver
        );
        Ok(source)
    }

    /// Whether any stage's text depends on a word.
    pub fn uses(&self, word: Word) -> bool {
        let name = word.name();
        self.stages.iter().any(|stage| stage.text.contains(&name))
    }

    /// The whole text of each stage, with its kind.
    pub fn texts(&self, api: &Api, variant: &Variant) -> Result<Vec<(u32, String)>> {
        let flip = if variant.flipped { " p.y = -p.y;" } else { "" };
        let depth = if api.extensions.has_clip_control() { "" } else { " p.z = p.z * 2.0 - p.w;" };
        let version = version_line(api, self.version);
        let mut head = format!("{version}#define UPRIGHT_POSITION(p) {{{flip}{depth} }}\n");
        head += &Word::Flipped.definition(variant.flipped.into());
        for (word, _) in CORRECTIONS.into_iter().zip(variant.corrected).filter(|(_, on)| *on) {
            head += &word.definition(1);
        }
        head += &self.defines;
        let mut texts = Vec::new();
        for StageSource { stage, text, .. } in &self.stages {
            let mut text = match variant.batch {
                Some(form) => batched_glsl::derive(text, *stage, form)
                    .ok_or_else(|| error!(Shader, "the GLSL has no batched form"))?,
                None => text.clone(),
            };
            text.insert_str(0, &head);
            let kind = match stage {
                Stage::Vertex => glow::VERTEX_SHADER,
                Stage::Fragment => glow::FRAGMENT_SHADER,
                Stage::Compute => glow::COMPUTE_SHADER,
            };
            for location in
                (0..32).filter(|bit| *stage == Stage::Vertex && variant.bgra >> bit & 1 != 0)
            {
                text = swap_red_and_blue(&text, location).ok_or_else(|| {
                    error!(
                        Shader,
                        "the GLSL does not declare attribute {location}; compile it again"
                    )
                })?;
            }
            if api.workarounds.hide_discards {
                text = replace(&text, "\ndiscard;", "\nif (gl_FragCoord.x > -1.0) { discard; }");
            }
            if NATIVE && let (Stage::Fragment, Some(tile)) = (stage, &variant.tile) {
                text = place_on_tile(&text, tile);
            }
            texts.push((kind, text));
        }
        // ES links no vertex shader alone.
        if let [(glow::VERTEX_SHADER, _)] = texts[..] {
            texts.push((glow::FRAGMENT_SHADER, format!("{version}void main() {{}}\n")));
        }
        Ok(texts)
    }
}

fn batched_form(api: &Api, caps: &Caps, desc: &ProgramDesc<'_>, blocks: u32) -> Option<Form> {
    let scheme = Scheme::of(api, caps).filter(|_| desc.has_batched_form())?;
    let (vertex, limits) = (desc.stages[0], &caps.limits);
    let has_varying = desc.stages.get(1).is_some_and(|it| it.uniforms.is_some());
    let is_taken = |at: u8| vertex.inputs.iter().any(|it| it.location == at.into());
    let fits = blocks < limits.uniform_buffers
        // Varyings without perspective add two, and clip distances may take two.
        && vertex.outputs.len() as u32 + 5 <= limits.varyings
        && !matches!(scheme.method, Method::Indirect(at) if is_taken(at))
        && !(has_varying && caps.native.tiles);
    fits.then_some(Form { scheme, rows: desc.uniform_bytes / 16, unit: blocks as u8, has_varying })
}

/// Moves a fragment shader's colours to their locations in a chain, and says where its inputs are.
fn place_on_tile(text: &str, tile: &TileLayout) -> String {
    let (version, body) = text.split_once('\n').unwrap_or_default();
    let (mut head, mut body) = (format!("{version}\n"), body.to_owned());
    // The outputs that have no colour go after all that there are.
    let spare = tile.all_colors..;
    for (index, location) in
        tile.colors.iter().copied().chain(spare).take(MAX_COLOR_BUFFERS).enumerate()
    {
        _ = writeln!(head, "#define UPRIGHT_COLOR_{index} {location}");
        // Only the form that fetches has the macros already.
        let [old, new] =
            ["", "UPRIGHT_COLOR_"].map(|it| format!("layout(location = {it}{index}) out"));
        body = replace(&body, &old, &new);
    }
    for (Slot { group, binding }, location) in &tile.inputs {
        _ = match location {
            Some(at) => writeln!(
                head,
                "#extension GL_EXT_shader_framebuffer_fetch : require\n\
                 #define UPRIGHT_TILE_{group}_{binding} {at}"
            ),
            None => {
                writeln!(head, "#extension GL_ARM_shader_framebuffer_fetch_depth_stencil : require")
            }
        };
    }
    head + &body
}

fn writes(entry: &EntryPoint, slot: Slot) -> bool {
    let kind = entry.bindings.iter().find(|binding| binding.slot == slot).map(|it| it.kind);
    matches!(kind, Some(BindingKind::StorageTexture { writable: true, .. }))
}

fn macro_name(value: DrawValue) -> String {
    value.uniform().to_ascii_uppercase()
}

/// Makes a vertex shader add an attribute to each draw value that indirect arguments can set.
fn add_arguments(text: &mut String, entry: &EntryPoint, locations: u32) -> Arguments {
    let read = || FROM_ARGUMENTS.iter().filter(|(value, _)| entry.draw_values.contains(value));
    let Some(first) = read().filter_map(|(value, _)| text.find(&value.declaration())).min() else {
        return Arguments::NotNeeded;
    };
    let is_free = |location: &u32| entry.inputs.iter().all(|input| input.location != *location);
    let Some(location) = (0..locations).find(is_free) else { return Arguments::ReadBack };
    text.insert_str(
        first,
        &format!("layout(location = {location}) in highp uvec2 upright_arguments;\n"),
    );
    for &(value, word) in read() {
        let (old, name, uniform) = (value.declaration(), macro_name(value), value.uniform());
        let new =
            format!("{old}#undef {name}\n#define {name} ({uniform} + upright_arguments.{word})\n");
        *text = replace(text, &old, &new);
    }
    Arguments::Attribute(location as u8)
}

/// Declares an attribute with all four numbers, and makes its name mean those in the other order.
fn swap_red_and_blue(text: &str, location: u32) -> Option<String> {
    let start = format!("layout(location = {location}) in ");
    let (before, rest) = text.split_once(&start)?;
    let (declaration, after) = rest.split_once(';')?;
    let (kind, name) = declaration.rsplit_once(' ')?;
    let components = kind.chars().last()?.to_digit(5).unwrap_or(1) as usize;
    let (raw, order) = (format!("upright_bgra_{location}"), &"zyxw"[..components]);
    Some(format!("{before}{start}highp vec4 {raw};\n#define {name} {raw}.{order}\n{after}"))
}
