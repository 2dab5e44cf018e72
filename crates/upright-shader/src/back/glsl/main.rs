//! GLSL's `main`: it reads the inputs, calls the entry point and writes the outputs.
//!
//! ES has no `noperspective`. A value that is multiplied by clip w at each vertex, interpolated with
//! perspective and divided by w again is the same thing, so all dialects get that.

use super::statements::WORKGROUP_BARRIER;
use super::{globals, types};
use crate::fault::{Outcome, refuse};
use crate::ir;
use naga::proc::TypeResolution;
use naga::{
    AddressSpace, Binding, BuiltIn, Handle, Interpolation, Module, Sampling, Span, Type, TypeInner,
};
use std::fmt::Write;
use upright_core::shader::{DrawValue, EntryPoint, Measured, Stage, Word};

/// The name of the entry point's function.
pub const ENTRY: &str = "entry";

/// Clip w, interpolated at the centroid and at the sample. At the centre `gl_FragCoord` has it.
const CENTROID_W: &str = "upright_centroid_w";
const SAMPLE_W: &str = "upright_sample_w";

/// NVIDIA (driver 580) leaves `gl_FragCoord` at the pixel's centre when it shades each sample. Where
/// it is at the sample already, this moves it by nothing.
const SAMPLE_POSITION: &str = "vec4 upright_sample_position() {
vec2 by = gl_SamplePosition - fract(gl_FragCoord.xy), zw = gl_FragCoord.zw;
return vec4(gl_FragCoord.xy + by, zw + by.x * dFdx(zw) + by.y * dFdy(zw));
}
";

/// The declarations that go before the functions, and `main`.
pub fn main(module: &Module, entry: &EntryPoint, on_tile: bool) -> Outcome<(String, String)> {
    let function = &module.entry_points[0].function;
    let mut main =
        Main { module, stage: entry.stage, on_tile, head: String::new(), body: String::new() };
    main.head.extend(entry.draw_values.iter().map(|value| value.declaration()));
    if module.entry_points[0].early_depth_test.is_some() {
        main.head += "layout(early_fragment_tests) in;\n";
    }
    if entry.stage == Stage::Compute {
        main.workgroup(entry);
    }
    let arguments = function.arguments.iter().map(|it| main.input(it.ty, it.binding.as_ref()));
    let call = format!("{ENTRY}({})", arguments.collect::<Outcome<Vec<_>>>()?.join(", "));
    match &function.result {
        None => _ = writeln!(main.body, "{call};"),
        Some(result) => {
            let ty = TypeResolution::Handle(result.ty);
            _ = writeln!(main.body, "{} = {call};", types::declare(module, &ty, "result"));
            main.outputs(result, entry.clip_distances)?;
        }
    }
    Ok((main.head, format!("void main() {{\n{}}}\n", main.body)))
}

struct Main<'a> {
    module: &'a Module,
    stage: Stage,
    /// Whether the backend chooses the colours' locations.
    on_tile: bool,
    head: String,
    body: String,
}

impl Main<'_> {
    fn workgroup(&mut self, entry: &EntryPoint) {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let set = entry.sizes.iter().position(|size| size.of == Measured::Workgroup { axis });
            set.map_or(entry.workgroup_size[axis as usize].to_string(), |at| {
                Word::Size(at as u32).name()
            })
        });
        _ = writeln!(
            self.head,
            "layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;"
        );
        let globals = self.module.global_variables.iter();
        for (handle, global) in globals.filter(|(_, it)| it.space == AddressSpace::WorkGroup) {
            self.clear(&globals::name(self.module, handle, self.stage), global.ty, 0);
        }
        if !self.body.is_empty() {
            _ = writeln!(self.body, "{WORKGROUP_BARRIER}");
        }
    }

    /// Zeroes workgroup memory. The invocations share out each outermost array.
    fn clear(&mut self, place: &str, ty: Handle<Type>, loops: u32) {
        match self.module.types[ty].inner {
            TypeInner::Struct { ref members, .. } => {
                for (index, member) in members.iter().enumerate() {
                    self.clear(&format!("{place}.m{index}"), member.ty, loops);
                }
            }
            TypeInner::Array { base, .. } => {
                const ALL: &str = "gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z";
                let (first, step) =
                    if loops == 0 { ("gl_LocalInvocationIndex", ALL) } else { ("0u", "1u") };
                let (i, length) = (format!("i{loops}"), types::length(self.module, ty));
                _ = writeln!(
                    self.body,
                    "for (uint {i} = {first}; {i} < uint({length}); {i} += {step}) {{"
                );
                let unwrap = if types::is_array(self.module, base) { ".a" } else { "" };
                self.clear(&format!("{place}[{i}]{unwrap}"), base, loops + 1);
                self.body += "}\n";
            }
            _ => {
                let only = if loops == 0 { "if (gl_LocalInvocationIndex == 0u) " } else { "" };
                _ = writeln!(self.body, "{only}{place} = {};", types::zero(self.module, ty));
            }
        }
    }

    /// Declares an attribute, varying or colour, and gives its name.
    fn declare(&mut self, ty: Handle<Type>, binding: &Binding, is_output: bool) -> String {
        let &Binding::Location { location, interpolation, sampling, blend_src, .. } = binding
        else {
            return String::new();
        };
        let (name, qualifiers) = match (self.stage, is_output, blend_src) {
            (Stage::Vertex, false, _) => {
                (format!("attribute{location}"), format!("layout(location = {location})"))
            }
            (Stage::Fragment, true, None) => {
                let macro_start = if self.on_tile { "UPRIGHT_COLOR_" } else { "" };
                (format!("color{location}"), format!("layout(location = {macro_start}{location})"))
            }
            (Stage::Fragment, true, Some(index)) => {
                (format!("color{index}"), format!("layout(location = 0, index = {index})"))
            }
            _ => {
                let qualifiers = match (interpolation, sampling) {
                    (Some(Interpolation::Flat), _) => "flat",
                    (_, Some(Sampling::Centroid)) => "smooth centroid",
                    _ => "smooth",
                };
                // Stored shaders have this name, and link with new ones.
                (format!("_vs2fs_location{location}"), qualifiers.into())
            }
        };
        let variable = types::declare(self.module, &TypeResolution::Handle(ty), &name);
        _ = writeln!(
            self.head,
            "{qualifiers} {} {variable};",
            if is_output { "out" } else { "in" }
        );
        name
    }

    /// Declares something unless that has been done, and tells whether it had not.
    fn declare_once(&mut self, declaration: &str) -> bool {
        let is_new = !self.head.contains(declaration);
        self.head.extend(is_new.then_some(declaration));
        is_new
    }

    fn input(&mut self, ty: Handle<Type>, binding: Option<&Binding>) -> Outcome<String> {
        let module = self.module;
        match (binding, &module.types[ty].inner) {
            (Some(Binding::BuiltIn(BuiltIn::Position { .. })), _) if ir::is_per_sample(module) => {
                self.declare_once(SAMPLE_POSITION);
                Ok("upright_sample_position()".into())
            }
            (Some(&Binding::BuiltIn(built_in)), _) => built_in_input(built_in),
            (Some(binding @ &Binding::Location { sampling, .. }), _) => {
                let name = self.declare(ty, binding, false);
                if self.stage != Stage::Fragment {
                    return Ok(name);
                }
                // Mesa links the `sample` qualifier only if the vertex shader has it too.
                let at = |name: &str| match sampling {
                    Some(Sampling::Sample) => format!("interpolateAtSample({name}, gl_SampleID)"),
                    _ => name.into(),
                };
                let (qualifier, w) = match sampling {
                    _ if !is_linear(binding) => return Ok(at(&name)),
                    Some(Sampling::Centroid) => ("centroid ", CENTROID_W),
                    Some(Sampling::Sample) => ("", SAMPLE_W),
                    _ => return Ok(format!("{name} * gl_FragCoord.w")),
                };
                self.declare_once(&format!("{qualifier}in float {w};\n"));
                Ok(format!("{} / {}", at(&name), at(w)))
            }
            (None, TypeInner::Struct { members, .. }) => {
                let parts = members.iter().map(|it| self.input(it.ty, it.binding.as_ref()));
                Ok(format!("S{}({})", ty.index(), parts.collect::<Outcome<Vec<_>>>()?.join(", ")))
            }
            _ => refuse!(module.types.get_span(ty), "an input has no location"),
        }
    }

    fn outputs(&mut self, result: &naga::FunctionResult, clip_distances: u32) -> Outcome {
        let module = self.module;
        let mut outputs: Vec<_> = match &module.types[result.ty].inner {
            TypeInner::Struct { members, .. } => (members.iter().enumerate())
                .filter_map(|(at, it)| Some((it.binding.as_ref()?, it.ty, format!("result.m{at}"))))
                .collect(),
            _ => result.binding.iter().map(|it| (it, result.ty, "result".into())).collect(),
        };
        // Linear varyings need the position.
        outputs.sort_by_key(|(binding, ..)| binding.to_built_in().is_none());
        if self.stage == Stage::Vertex {
            self.body += "gl_PointSize = 1.0;\n";
        }
        for (binding, ty, value) in outputs {
            let Some(built_in) = binding.to_built_in() else {
                let name = self.declare(ty, binding, true);
                let is_linear = self.stage == Stage::Vertex && is_linear(binding);
                let scale = if is_linear { " * gl_Position.w" } else { "" };
                _ = writeln!(self.body, "{name} = {value}{scale};");
                for (qualifier, w) in [("centroid ", CENTROID_W), ("", SAMPLE_W)] {
                    if is_linear && self.declare_once(&format!("{qualifier}out float {w};\n")) {
                        _ = writeln!(self.body, "{w} = gl_Position.w;");
                    }
                }
                continue;
            };
            self.body += &match built_in {
                BuiltIn::Position { invariant } => {
                    self.head.extend(invariant.then_some("invariant gl_Position;\n"));
                    format!("gl_Position = {value};\nUPRIGHT_POSITION(gl_Position);\n")
                }
                BuiltIn::PointSize => format!("gl_PointSize = {value};\n"),
                BuiltIn::ClipDistances => (0..clip_distances)
                    .map(|at| format!("gl_ClipDistance[{at}] = {value}[{at}];\n"))
                    .collect(),
                BuiltIn::FragDepth => format!("gl_FragDepth = clamp({value}, 0.0, 1.0);\n"),
                // With one sample GL ignores the mask, which Vulkan obeys.
                BuiltIn::SampleMask => format!(
                    "gl_SampleMask[0] = int({value});\n\
                     if (gl_NumSamples <= 1 && ({value} & 1u) == 0u) discard;\n"
                ),
                other => refuse!(
                    ir::span_of(&module.entry_points[0].function),
                    "GL cannot write {other:?}"
                ),
            };
        }
        Ok(())
    }
}

fn is_linear(binding: &Binding) -> bool {
    matches!(binding, Binding::Location { interpolation: Some(Interpolation::Linear), .. })
}

fn built_in_input(built_in: BuiltIn) -> Outcome<String> {
    if let Some(value) = ir::draw_value(built_in) {
        let native = match value {
            DrawValue::VertexIndex => "uint(gl_VertexID) + ",
            DrawValue::InstanceIndex => "uint(gl_InstanceID) + ",
            _ => "",
        };
        return Ok(native.to_owned() + &value.uniform().to_ascii_uppercase());
    }
    Ok(String::from(match built_in {
        BuiltIn::Position { .. } => "gl_FragCoord",
        BuiltIn::FrontFacing => "gl_FrontFacing",
        BuiltIn::PointCoord => "gl_PointCoord",
        BuiltIn::PrimitiveIndex => "uint(gl_PrimitiveID)",
        BuiltIn::SampleIndex => "uint(gl_SampleID)",
        BuiltIn::SampleMask => "gl_NumSamples <= 1 ? 1u : uint(gl_SampleMaskIn[0])",
        BuiltIn::GlobalInvocationId => "gl_GlobalInvocationID",
        BuiltIn::LocalInvocationId => "gl_LocalInvocationID",
        BuiltIn::LocalInvocationIndex => "gl_LocalInvocationIndex",
        BuiltIn::WorkGroupId => "gl_WorkGroupID",
        BuiltIn::NumWorkGroups => "gl_NumWorkGroups",
        other => refuse!(Span::UNDEFINED, "GL cannot read {other:?}"),
    }))
}
