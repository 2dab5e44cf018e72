//! Derives the GLSL of a batched pipeline from that of a plain one.
//!
//! The per-draw uniforms become rows of one uniform block, which shows a window of all the frame's.
//! The vertex shader works out its draw's first row, and hands that on in a flat varying.

use crate::device::api::Api;
use upright_core::shader::{Glsl, Stage};
use upright_core::{Caps, MAX_UNIFORM_BYTES};

pub(crate) const BLOCK: &str = "UprightBatch";
/// The uniform with the row of a call's first draw.
pub(crate) const FIRST_ROW: &str = "upright_first_row";

/// How a context makes many draws in one call, and how the vertex shader tells them apart.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    /// By an indirect multi-draw. An attribute at this location reads each draw's row, by its instance.
    Indirect(u8),
    /// By instancing, or by WebGL's multi-draw. A call's uniforms follow each other.
    Listed,
    /// Likewise, by instancing alone.
    Instanced,
}

/// How a context batches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scheme {
    pub method: Method,
    /// The rows that the block shows.
    pub window_rows: u32,
}

impl Scheme {
    pub fn of(api: &Api, caps: &Caps) -> Option<Self> {
        let (extensions, limits) = (&api.extensions, &caps.limits);
        let is_indirect = api.features.es31()
            && extensions.has_first_instance()
            && extensions.has_multi_draw()
            && !api.workarounds.read_back_arguments;
        let method = match () {
            () if is_indirect => Method::Indirect(limits.vertex_attributes as u8 - 1),
            () if extensions.has_draw_lists() => Method::Listed,
            () => Method::Instanced,
        };
        let window =
            limits.uniform_block_bytes.min(64 << 10) / MAX_UNIFORM_BYTES * MAX_UNIFORM_BYTES;
        MAX_UNIFORM_BYTES
            .is_multiple_of(limits.binding_alignment)
            .then_some(Self { method, window_rows: window / 16 })
    }

    /// The rows from one window's start to the next. They overlap, so that each draw's lie in one.
    #[inline]
    pub fn step(self) -> u32 {
        self.window_rows - MAX_UNIFORM_BYTES / 16
    }
}

/// What both stages of a batched program agree on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Form {
    pub scheme: Scheme,
    /// Of one draw's uniforms.
    pub rows: u32,
    /// The block's binding point.
    pub unit: u8,
    /// Whether the fragment shader has per-draw uniforms.
    pub has_varying: bool,
}

/// `None` if the text uses its uniforms otherwise than the compiler's does.
pub(crate) fn derive(text: &str, stage: Stage, form: Form) -> Option<String> {
    let (name, is_vertex) = (Glsl::uniforms_name(stage), stage == Stage::Vertex);
    let mut text = text.to_owned();
    if let Some(start) = text.find(&format!("uniform highp uvec4 {name}[")) {
        text.replace_range(start..=start + text[start..].find(';')?, "");
    } else if !is_vertex {
        return (!text.contains(name)).then_some(text);
    }
    // From the end, since an index may itself be read from the uniforms.
    let mut end = text.len();
    while let Some(start) = text[..end].rfind(name) {
        let (open, mut depth) = (start + name.len(), 0);
        let length = text[open..].strip_prefix('[')?.find(|letter| {
            depth += i32::from(letter == '[') - i32::from(letter == ']');
            depth < 0
        })?;
        text.insert(open + 1 + length, ')');
        text.replace_range(start..=open, "upright_rows[upright_row + int(");
        end = start;
    }
    let Form { scheme: Scheme { method, window_rows }, rows, has_varying, .. } = form;
    let mut head = format!(
        "layout(std140) uniform {BLOCK} {{ highp uvec4 upright_rows[{window_rows}]; }};\nhighp int upright_row;\n"
    );
    let mut row = "upright_flat_row".to_owned();
    if has_varying {
        head += &format!("flat {} highp int {row};\n", if is_vertex { "out" } else { "in" });
    }
    if is_vertex {
        let draw =
            if method == Method::Listed { "gl_DrawID + gl_InstanceID" } else { "gl_InstanceID" };
        let (declaration, value) = match method {
            Method::Indirect(at) => (format!("layout(location = {at}) in"), String::new()),
            _ => ("uniform".into(), format!(" + ({draw}) * {rows}")),
        };
        head += &format!("{declaration} highp uint {FIRST_ROW};\n");
        let varying = if has_varying { "upright_flat_row = " } else { "" };
        row = format!("{varying}int({FIRST_ROW}){value}");
    }
    let main = text.find("void main() {")? + "void main() {".len();
    text.insert_str(main, &format!("\nupright_row = {row};"));
    text.insert_str(declarations(&text)?, &head);
    if is_vertex && method == Method::Listed {
        text.insert_str(0, "#extension GL_ANGLE_multi_draw : require\n");
    }
    Some(text)
}

/// Where a declaration can go that all functions see.
pub(crate) fn declarations(text: &str) -> Option<usize> {
    const PRECISION: &str = "precision highp int;\n";
    Some(text.find(PRECISION)? + PRECISION.len())
}
