//! The textures of the table, and how each language spells their types and arguments.
//!
//! Each is 16 texels a side with three levels. A texel holds its own address as four hex digits:
//! level, layer or z, y and x. Its green is 0x8000 more, and a depth is that over 0x4000.

use crate::kit::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Line,
    Plane,
    Volume,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Float,
    Uint,
    Sint,
    /// Depth that is read as a number.
    Depth,
    /// Depth that is compared.
    Shadow,
}

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub shape: Shape,
    /// An array has two layers or cubes, and the second is read.
    pub arrayed: bool,
    pub class: Class,
}

impl Kind {
    fn is_depth(self) -> bool {
        matches!(self.class, Class::Depth | Class::Shadow)
    }

    /// The address of what is read where a plain 2D texture has this one.
    pub fn address(self, plain: u32) -> u32 {
        let layer = u32::from(self.arrayed);
        match self.shape {
            Shape::Line => plain & 0xf00f | layer << 8,
            Shape::Plane => plain | layer << 8,
            // Its z is as its x, in every argument.
            Shape::Volume => plain | (plain & 0xf) << 8,
            Shape::Cube => plain | (6 * layer + CubeFace::PosZ as u32) << 8,
        }
    }

    pub fn wgsl_type(self) -> String {
        let shape = ["1d", "2d", "3d", "cube"][self.shape as usize];
        let array = if self.arrayed { "_array" } else { "" };
        match self.class {
            Class::Depth | Class::Shadow => format!("texture_depth_{shape}{array}"),
            class => format!("texture_{shape}{array}<{}>", ["f32", "u32", "i32"][class as usize]),
        }
    }

    pub fn glsl_type(self) -> String {
        let prefix = ["", "u", "i", "", ""][self.class as usize];
        let shape = ["1D", "2D", "3D", "Cube"][self.shape as usize];
        let array = if self.arrayed { "Array" } else { "" };
        let shadow = if self.class == Class::Shadow { "Shadow" } else { "" };
        format!("{prefix}sampler{shape}{array}{shadow}")
    }

    /// Fills in a call's arguments. `p` is a place in 2D, and `r` a depth to compare with.
    pub fn spell(self, call: &str, is_glsl: bool) -> String {
        let pick = |all: [&'static str; 4]| all[self.shape as usize];
        let place =
            pick(["p.x", "p", "vec3(p, 0.3)", "vec3(2.0 * p.x - 1.0, 1.0 - 2.0 * p.y, 1.0)"]);
        let texel = pick(["3", "ivec2(3, 2)", "ivec3(3, 2, 3)", ""]);
        let gradients = pick([
            "0.25, 0.0",
            "vec2(0.25, 0.0), vec2(0.0, 0.25)",
            "vec3(0.25, 0.0, 0.0), vec3(0.0, 0.25, 0.0)",
            "vec3(0.5, 0.0, 0.0), vec3(0.0, 0.5, 0.0)",
        ]);
        let layer = if self.arrayed { ", 1" } else { "" };
        let size = [1, 2, 3, 3][self.shape as usize] + usize::from(self.arrayed);
        let (mut at, mut texel) = (format!("{place}{layer}"), format!("{texel}{layer}"));
        let (mut gathered, mut projected) = (at.clone(), String::new());
        if is_glsl {
            let vector =
                |size, parts| if size == 1 { parts } else { format!("vec{size}({parts})") };
            let (whole, parts) = match self.class {
                Class::Shadow if size == 1 => (3, format!("{at}, 0, r")),
                Class::Shadow if size < 4 => (size + 1, format!("{at}, r")),
                _ => (size, at.clone()),
            };
            projected = vector(whole + 1, format!("{parts}, 1")) + " * 2.0";
            gathered = vector(size, at);
            at = vector(whole, parts)
                + if self.class == Class::Shadow && size == 4 { ", r" } else { "" };
            texel = if size == 1 { texel } else { format!("ivec{size}({texel})") };
        }
        let has_one_size = self.shape == Shape::Line && !(is_glsl && self.arrayed);
        [
            ("AT", &*at),
            ("PLACE", &gathered),
            ("PROJECTED", &projected),
            ("TEXEL", &texel),
            ("GRADIENTS", gradients),
            ("BY", pick(["1", "ivec2(1, -1)", "ivec3(1, -1, 1)", ""])),
            (".WIDTH", if has_one_size { "" } else { ".x" }),
            (".LAYERS", if self.shape == Shape::Line { ".y" } else { ".z" }),
        ]
        .iter()
        .fold(call.into(), |call: String, (word, argument)| call.replace(word, argument))
    }

    pub fn texture(self, cx: &mut Context) -> Outcome<Texture> {
        let formats = [Format::Rg32F, Format::Rg32Uint, Format::Rg32Sint];
        let format = formats.get(self.class as usize).copied().unwrap_or(Format::Depth32F);
        let mut options = Texture::sized(16, if self.shape == Shape::Line { 1 } else { 16 })
            .format(format)
            .levels(3);
        options = match self.shape {
            Shape::Volume => options.volume(16),
            Shape::Cube => options.cube(),
            _ => options,
        };
        let texture = match (self.shape, self.arrayed) {
            (Shape::Cube, true) => {
                cx.require(Capability::CubeArrays, options.array(2).build(cx))?
            }
            (_, true) => options.array(2).build(cx)?,
            _ => options.build(cx)?,
        };
        for level in 0..3 {
            if self.is_depth() {
                self.draw(cx, &texture, level)?
            } else {
                self.write(cx, &texture, level)?
            }
        }
        Ok(texture)
    }

    fn write(self, cx: &Context, texture: &Texture, level: u32) -> Result<()> {
        let [width, height] =
            [texture.width(), texture.height()].map(|side| (side >> level).max(1));
        let depth = if self.shape == Shape::Volume { width } else { texture.depth() };
        let texels = tabulate([width, height * depth], |x, row| {
            let address = level << 12 | (row / height) << 8 | (row % height) << 4 | x;
            let both = [address, address + 0x8000];
            if self.class == Class::Float { both.map(|it| (it as f32).to_bits()) } else { both }
        });
        texture.level(level).write(cx, &texels)
    }

    fn draw(self, cx: &mut Context, texture: &Texture, level: u32) -> Result<()> {
        let pipeline = Pipeline::quad(&shader(
            "var<immediate> first: u32;
            @fragment fn f(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
                return f32(first + 16 * u32(at.y) + u32(at.x)) / 0x4000;
            }",
        )?);
        let pipeline = pipeline.depth(Depth::write(Compare::Always)).build(cx)?;
        let faces = if self.shape == Shape::Cube { 6 } else { 1 };
        for layer in 0..texture.depth() {
            let mut target = RenderTarget::builder().depth_buffer(texture).mip_level(level);
            if self.shape == Shape::Cube {
                target = target.face(CubeFace::ALL[layer as usize % 6]);
            }
            if self.arrayed {
                target = target.layer(layer / faces);
            }
            RenderPass::new(&target.build(cx)?).render(cx, |draw| {
                draw.uniforms(&(level << 12 | layer << 8));
                draw.quad(&pipeline);
            })?;
        }
        Ok(())
    }
}
