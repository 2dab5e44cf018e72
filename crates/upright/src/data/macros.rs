//! Brings the build script's structs into a program, and makes them plain data.

/// Declares the structs of every shader that `upright_shader::build` compiled in this package's
/// build script, in a module for each shader. Give it a module of its own.
///
/// ```wgsl
/// // shaders/lit.wgsl
/// struct Object { model: mat4x4f, tint: vec3f }
/// struct Vertex { @location(0) position: vec3f, @location(1) uv: vec2f }
/// var<immediate> object: Object;
/// @vertex fn place(vertex: Vertex) -> @builtin(position) vec4f { .. }
/// ```
///
/// ```
/// # #[cfg(any())]
/// mod shaders {
///     upright::include_structs!();
/// }
/// # mod shaders { pub mod lit {
/// #     use upright::data::*;
/// #     upright::__plain_struct! { pub struct Object {
/// #         pub model: Matrix<4, 4>, pub tint: Padded<[f32; 3], 4>,
/// #     } }
/// #     pub struct Vertex;
/// #     impl Vertex { pub fn per_vertex() -> upright::VertexLayout { unreachable!() } }
/// # } }
/// use shaders::lit::{Object, Vertex};
/// use upright::*;
///
/// fn pipeline(device: &Device, lit: &Shader) -> Result<Pipeline> {
///     Pipeline::builder(lit).vertex_layout(Vertex::per_vertex()).build(device)
/// }
///
/// fn place(draw: &mut Draw<'_>, model: [[f32; 4]; 4]) {
///     draw.uniforms(&Object { model: model.into(), tint: [1.0, 0.5, 0.0].into() });
/// }
/// ```
///
/// A struct has the shader's fields and no others, at the shader's offsets; [`data`](crate::data)
/// has their types. It is `Pod`, `Default`, `PartialEq` and `Debug`. Equal structs of several
/// shaders are one type. Comments above a struct or beside a field become its documentation.
///
/// | In the shader | In Rust |
/// |---|---|
/// | `lit.wgsl`, `post/tone-map.frag` | `mod lit`, `mod post::tone_map` |
/// | `sprite.vert` with `sprite.frag` | one `mod sprite` |
/// | `blur.frag` beside `blur.comp` | `mod blur_frag`, `mod blur_comp` |
/// | a uniform, storage or per-draw block, and each struct in it | a struct of that name |
/// | GLSL's loose uniforms | `Uniforms` |
/// | `var<uniform> tint: vec3f` | `type Tint` |
/// | a struct that ends in an array without a length | a struct of what comes before the array |
/// | `points: array<vec3f>` | `type PointsItem`; an array of structs needs none |
/// | a struct that a vertex shader takes | a struct with `per_vertex()` and `per_instance()` |
/// | other vertex inputs | likewise `Vertex`, or `Instance` if their names start with `instance` |
/// | a field `type`; a field `self` | `r#type`; `self_` |
/// | `Light` in a second layout, in a block `Scene` | `LightInScene` |
/// | other inputs, of a second entry point `shadow` | `VertexInShadow` |
///
/// A vertex struct is tightly packed, unless a block holds it too. It then has the block's layout,
/// so that one buffer serves both.
#[macro_export]
macro_rules! include_structs {
    () => {
        #[allow(unused_imports)]
        use $crate as __upright;
        include!(concat!(env!("OUT_DIR"), "/upright/structs.rs"));
    };
}

/// Declares a struct that is plain data, or fails to compile if it is not.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_struct {
    ($(#[$outer:meta])* pub struct $name:ident {
        $($(#[$inner:meta])* pub $field:ident: $type:ty,)+
    }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        $(#[$outer])*
        pub struct $name {
            $($(#[$inner])* pub $field: $type,)+
        }

        const _: () = {
            ::core::assert!(
                $crate::__private::size::<$name>() == 0 $(+ $crate::__private::size::<$type>())+
            );
            // SAFETY: `size` takes only plain data, and the fields' sizes add up to the struct's.
            unsafe impl $crate::__private::Pod for $name {}
            // SAFETY: plain data may be zero.
            unsafe impl $crate::__private::Zeroable for $name {}

            impl ::core::default::Default for $name {
                fn default() -> Self {
                    <Self as $crate::__private::Zeroable>::zeroed()
                }
            }
        };
    };
}
