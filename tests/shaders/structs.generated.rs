#[doc = "The structs of the shader lit.wgsl."]
#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports, clippy::all, clippy::pedantic)]
pub mod lit {
use super::__upright;

__upright::__plain_struct! {
#[doc = "208 bytes."]
pub struct Scene {
    #[doc = "At byte 0\\."]
    pub time: __upright::data::Padded<f32, 12>,
    #[doc = "At byte 16\\."]
    pub normals: __upright::data::Matrix<3, 3, 4>,
    #[doc = "At byte 64\\."]
    pub turn: __upright::data::Padded<__upright::data::Matrix<3, 2, 2>, 8>,
    #[doc = "At byte 96\\."]
    pub lights: [Light; 2],
    #[doc = "At byte 160\\."]
    pub r#gen: __upright::data::Padded<[u32; 2], 24>,
    #[doc = "At byte 192\\."]
    pub r#box: __upright::data::Padded<[i32; 3], 4>,
}
}

__upright::__plain_struct! {
#[doc = "A lamp. \\*Not\\* \\[a link\\], \\<b\\>nor HTML\\<\\/b\\>, \\\"quoted\\\", \\\\ and \\*\\/ too\\:\n\\`\\`\\`\ncompile\\_error\\!\\(\\\"a comment became a test\\\"\\)\\;\n\\`\\`\\`\n\n32 bytes."]
pub struct Light {
    #[doc = "in linear light\n\nAt byte 0\\."]
    pub color: __upright::data::Padded<[f32; 3], 4>,
    #[doc = "At byte 16\\."]
    pub direction: [f32; 3],
    #[doc = "At byte 28\\."]
    pub range: f32,
}
}

__upright::__plain_struct! {
#[doc = "20 bytes."]
pub struct Corner {
    #[doc = "At byte 0\\."]
    pub tint: [f32; 3],
    #[doc = "At byte 12\\."]
    pub place: [f32; 2],
}
}

impl Corner {
    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each vertex.
    pub fn per_vertex() -> __upright::VertexLayout {
        let attributes = ::std::vec![
            __upright::VertexAttribute { location: 0, format: __upright::VertexFormat::Float2, offset: 12 },
            __upright::VertexAttribute { location: 2, format: __upright::VertexFormat::Float3, offset: 0 },
        ];
        __upright::VertexLayout { stride: 20, per_instance: false, attributes }
    }

    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each instance.
    pub fn per_instance() -> __upright::VertexLayout {
        __upright::VertexLayout { per_instance: true, ..Self::per_vertex() }
    }
}

__upright::__plain_struct! {
#[doc = "4 bytes."]
pub struct Instance {
    #[doc = "At byte 0\\."]
    pub instance_shift: f32,
}
}

impl Instance {
    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each vertex.
    pub fn per_vertex() -> __upright::VertexLayout {
        let attributes = ::std::vec![
            __upright::VertexAttribute { location: 1, format: __upright::VertexFormat::Float, offset: 0 },
        ];
        __upright::VertexLayout { stride: 4, per_instance: false, attributes }
    }

    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each instance.
    pub fn per_instance() -> __upright::VertexLayout {
        __upright::VertexLayout { per_instance: true, ..Self::per_vertex() }
    }
}

#[doc = "12 bytes."]
pub type Gain = [f32; 3];

}

#[doc = "A folder of shaders."]
#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports, clippy::all, clippy::pedantic)]
pub mod post {
use super::__upright;

#[doc = "The structs of the shader post\\/tone\\-map.frag."]
#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports, clippy::all, clippy::pedantic)]
pub mod tone_map {
use super::__upright;

__upright::__plain_struct! {
#[doc = "224 bytes."]
pub struct Settings {
    #[doc = "At byte 0\\."]
    pub weights: [__upright::data::Padded<f32, 12>; 3],
    #[doc = "At byte 48\\."]
    pub mixer: __upright::data::RowMajor<2, 3, 4>,
    #[doc = "At byte 96\\."]
    pub grid: [[__upright::data::Padded<[f32; 2], 8>; 2]; 2],
    #[doc = "At byte 160\\."]
    pub light: Light,
    #[doc = "At byte 192\\."]
    pub band: Band,
    #[doc = "At byte 208\\."]
    pub last: __upright::data::Padded<f32, 12>,
}
}

pub use super::super::lit::Light as Light;

__upright::__plain_struct! {
#[doc = "16 bytes."]
pub struct Band {
    #[doc = "At byte 0\\."]
    pub level: __upright::data::Padded<f32, 12>,
}
}

__upright::__plain_struct! {
#[doc = "24 bytes."]
pub struct Push {
    #[doc = "Bytes that this shader does not declare.\n\nAt byte 0\\."]
    pub _start: [u8; 16],
    #[doc = "At byte 16\\."]
    pub bands: [BandInPush; 2],
}
}

__upright::__plain_struct! {
#[doc = "4 bytes."]
pub struct BandInPush {
    #[doc = "At byte 0\\."]
    pub level: f32,
}
}

}

}

#[doc = "The structs of the shader sprite.vert."]
#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports, clippy::all, clippy::pedantic)]
pub mod sprite {
use super::__upright;

__upright::__plain_struct! {
#[doc = "20 bytes."]
pub struct Uniforms {
    #[doc = "At byte 0\\."]
    pub gain: [f32; 3],
    #[doc = "At byte 12\\."]
    pub r#type: f32,
    #[doc = "At byte 16\\."]
    pub self_: u32,
}
}

__upright::__plain_struct! {
#[doc = "24 bytes."]
pub struct Vertex {
    #[doc = "At byte 0\\."]
    pub place: [f32; 2],
    #[doc = "At byte 8\\."]
    pub unused: [f32; 4],
}
}

impl Vertex {
    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each vertex.
    pub fn per_vertex() -> __upright::VertexLayout {
        let attributes = ::std::vec![
            __upright::VertexAttribute { location: 0, format: __upright::VertexFormat::Float2, offset: 0 },
            __upright::VertexAttribute { location: 1, format: __upright::VertexFormat::Float4, offset: 8 },
        ];
        __upright::VertexLayout { stride: 24, per_instance: false, attributes }
    }

    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each instance.
    pub fn per_instance() -> __upright::VertexLayout {
        __upright::VertexLayout { per_instance: true, ..Self::per_vertex() }
    }
}

__upright::__plain_struct! {
#[doc = "16 bytes."]
pub struct Instance {
    #[doc = "At byte 0\\."]
    pub instanceTurn: __upright::data::Matrix<2, 2, 2>,
}
}

impl Instance {
    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each vertex.
    pub fn per_vertex() -> __upright::VertexLayout {
        let attributes = ::std::vec![
            __upright::VertexAttribute { location: 2, format: __upright::VertexFormat::Float2, offset: 0 },
            __upright::VertexAttribute { location: 3, format: __upright::VertexFormat::Float2, offset: 8 },
        ];
        __upright::VertexLayout { stride: 16, per_instance: false, attributes }
    }

    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each instance.
    pub fn per_instance() -> __upright::VertexLayout {
        __upright::VertexLayout { per_instance: true, ..Self::per_vertex() }
    }
}

}

#[doc = "The structs of the shader swarm.wgsl."]
#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports, clippy::all, clippy::pedantic)]
pub mod swarm {
use super::__upright;

__upright::__plain_struct! {
#[doc = "16 bytes."]
pub struct Swarm {
    #[doc = "At byte 0\\."]
    pub count: __upright::data::Padded<u32, 12>,
}
}

pub use super::swarm_draw::Particle as Particle;

#[doc = "16 bytes."]
pub type WindsItem = __upright::data::Padded<[f32; 3], 4>;

}

#[doc = "The structs of the shader swarm\\-draw.wgsl."]
#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports, clippy::all, clippy::pedantic)]
pub mod swarm_draw {
use super::__upright;

__upright::__plain_struct! {
#[doc = "32 bytes."]
pub struct Particle {
    #[doc = "At byte 0\\."]
    pub size: __upright::data::Padded<f32, 12>,
    #[doc = "At byte 16\\."]
    pub place: __upright::data::Padded<[f32; 3], 4>,
}
}

impl Particle {
    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each vertex.
    pub fn per_vertex() -> __upright::VertexLayout {
        let attributes = ::std::vec![
            __upright::VertexAttribute { location: 0, format: __upright::VertexFormat::Float, offset: 0 },
            __upright::VertexAttribute { location: 1, format: __upright::VertexFormat::Float3, offset: 16 },
        ];
        __upright::VertexLayout { stride: 32, per_instance: false, attributes }
    }

    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each instance.
    pub fn per_instance() -> __upright::VertexLayout {
        __upright::VertexLayout { per_instance: true, ..Self::per_vertex() }
    }
}

}

