//! A forward renderer's frame, in which each mesh has buffers of its own.
//!
//! Three shadow cascades, a main view sorted by pipeline, material and depth, blended props from
//! far to near, and then effects. Some props are skinned, with bones that each frame uploads.

use super::pieces::{Matrix, stage};
use super::world::*;
use crate::scene::Attribute::{Float2, Float3, Uint8x4, Unorm8x4};
use crate::scene::*;
use bytemuck::{Zeroable, cast_slice};

/// Each vertex shader and its layout.
const LAYOUTS: [(&str, Streams); 3] = [
    ("rigid", &[&[Float3, Float3, Float2]]),
    ("painted", &[&[Float3, Float3, Float2, Unorm8x4]]),
    ("skinned", &[&[Float3, Float3, Float2, Uint8x4, Unorm8x4]]),
];
const SKINNED: usize = 2;
const SURFACES: &[(Surface, usize)] = &[
    (Surface::Lit, 68),
    (Surface::TwoSided, 8),
    (Surface::Unlit, 6),
    (Surface::Cutout, 12),
    (Surface::Glowing, 6),
];

/// The clip matrix, the cascades' and the sun.
type ViewBlock = [[f32; 4]; 17];
type Bones = [Matrix; 16];
/// The model matrix and the tint.
type Uniforms = [[f32; 4]; 5];

#[derive(Clone, Copy)]
struct View {
    target: usize,
    buffer: usize,
    group: usize,
}

struct Town {
    scene: Scene,
    /// By mesh.
    layouts: Vec<usize>,
    /// By prop: a buffer and its group.
    skeletons: Vec<Option<(usize, usize)>>,
    /// Groups like every material's and every skeleton's.
    examples: [usize; 2],
}

/// Adds a mesh, and returns its layout.
fn add_mesh(scene: &mut Scene, dice: &mut Dice) -> usize {
    let layout = if dice.percent(1) { SKINNED } else { dice.percent(25).into() };
    let (model, mut words) = (Model::new(dice), Vec::<u32>::new());
    for Vertex { point, normal, uv, extra } in &model.vertices {
        words.extend([&point[..], normal, uv].into_iter().flat_map(cast_slice::<_, u32>));
        words.extend([&[][..], &[*extra], &[extra & 0x0f0f_0f0f, 255]][layout]);
    }
    let indices: Vec<_> = model.indices.iter().map(|&index| index as u16).collect();
    let vertices = scene.buffer(Role::Vertices { stride: stride(LAYOUTS[layout].1[0]) }, &words);
    let indices = scene.buffer(Role::Indices { width: 2 }, &indices);
    scene.mesh(vertices, indices);
    layout
}

fn add_view(scene: &mut Scene, side: u32, depth: Depth, more: &[Resource]) -> View {
    let buffer = scene.buffer(Role::Uniform, &ViewBlock::zeroed());
    let group = scene.group(0, &[&[Resource::Buffer(buffer)], more].concat());
    View { target: scene.image(Image { depth, ..Image::target(side) }), buffer, group }
}

fn add_skeleton(scene: &mut Scene) -> (usize, usize) {
    let buffer = scene.buffer(Role::Uniform, &Bones::zeroed());
    (buffer, scene.group(2, &[Resource::Buffer(buffer)]))
}

impl Town {
    /// A view's pass, with the pipelines of a view that is like it.
    fn pass(&mut self, view: View, like: View, props: &[Prop]) -> Op {
        let (mut encoder, scene) = (Encoder::default(), &mut self.scene);
        let is_shadow = scene.images[view.target].depth == Depth::Only;
        for prop in props {
            let (surface, (vertex, streams)) =
                (prop.material.surface, LAYOUTS[self.layouts[prop.model]]);
            let fragment = match (surface, is_shadow) {
                (Surface::Cutout, true) => Some("cutout_depth"),
                (_, true) => None,
                (Surface::Cutout, _) => Some("cutout"),
                (Surface::Lit | Surface::TwoSided, _) => Some("lit"),
                (Surface::Unlit | Surface::Glowing, _) => Some("unlit"),
            };
            let skeleton = self.skeletons[prop.number].map(|(_, group)| group);
            let own = [fragment.and(Some(prop.material.group)), skeleton];
            let examples = own.iter().zip(self.examples).filter_map(|(own, it)| own.and(Some(it)));
            let groups: Vec<_> = [like.group].into_iter().chain(examples).collect();
            let glows = surface == Surface::Glowing;
            encoder.pipeline(scene.pipeline(Pipeline {
                vertex,
                fragment,
                target: like.target,
                culls: surface != Surface::Cutout && (is_shadow || surface != Surface::TwoSided),
                depth: if glows { DepthTest::Less } else { DepthTest::Write },
                blend: glows.then_some(Blend::Add),
                ..Pipeline::new(Shader::TOWN, streams, &groups, size_of::<Uniforms>())
            }));
            for group in [view.group].into_iter().chain(own.into_iter().flatten()) {
                encoder.bind(scene, group);
            }
            let ([x, y, z, w], call) = (prop.matrix(), encoder.mesh(scene, prop.model));
            encoder.calls.draw::<Uniforms>(call, &[x, y, z, w, prop.tint]);
        }
        Op::pass(view.target, encoder.calls)
    }

    fn frame(&mut self, frame: u32, props: &[Prop], shadows: [View; 3], main: View) -> Vec<Op> {
        let cascades = [1, 2, 4].map(|by| {
            let span = by * SHADOW_SIDE;
            Camera::shadow([(VIEW_SIDE - span) / 2 + 4 * frame, (VIEW_SIDE - span) / 2], span)
        });
        let write = |view: View, camera: Camera| {
            let lookups = cascades.map(|cascade| cascade.lookup([0.0; 2], 1.0));
            let sun = [[8.0, 16.0, 24.0, 20.0]];
            Op::write(view.buffer, &[&camera.clip()[..], lookups.as_flattened(), &sun].concat())
        };
        let mut ops = vec![write(main, Camera::main(frame))];
        ops.extend(shadows.into_iter().zip(cascades).map(|(view, camera)| write(view, camera)));
        let mut dice = Dice(frame << 24);
        for &(buffer, _) in self.skeletons.iter().flatten() {
            let bone = |()| affine([1.0; 2], [dice.below(3) as f32, dice.below(3) as f32, 0.0]);
            ops.push(Op::write(buffer, &[(); 16].map(bone)));
        }

        for (view, camera) in shadows.into_iter().zip(cascades) {
            let mut casters: Vec<_> = props.to_vec();
            casters.retain(|prop| prop.casts && camera.sees(prop));
            casters.sort_by_key(|&Prop { material, model, .. }| {
                let cutout = (material.surface == Surface::Cutout).then_some(material.group);
                (cutout.is_some(), self.layouts[model], cutout, model)
            });
            ops.push(self.pass(view, shadows[0], &casters));
        }
        let mut seen = props.to_vec();
        seen.sort_by_key(|&Prop { material, model, depth, .. }| match material.surface {
            Surface::Glowing => (material.surface, 0, 0, !depth),
            _ => (material.surface, self.layouts[model], material.group, depth),
        });
        ops.push(self.pass(main, main, &seen));
        ops
    }
}

/// So many props, of so many meshes.
pub fn town(count: u32, meshes: u32) -> Scene {
    let (mut scene, mut dice) = (stage(Image::target(VIEW_SIDE), 0), Dice(1 << 28));
    let shadows = [(); 3].map(|()| add_view(&mut scene, SHADOW_SIDE, Depth::Only, &[]));
    let [near, middle, far] = shadows.map(|view| Resource::Image(view.target));
    let main =
        add_view(&mut scene, VIEW_SIDE, Depth::Own, &[near, middle, far, Resource::Comparison]);
    let effects = Effects::new(&mut scene, main.target);
    let materials = materials(&mut scene, 300, SURFACES);
    let layouts: Vec<_> = (0..meshes).map(|_| add_mesh(&mut scene, &mut dice)).collect();
    let props = [0, 1].map(|frame| props(count, meshes, &materials, frame));
    let examples = [materials[0].group, add_skeleton(&mut scene).1];
    let mut skeletons = vec![None; count as usize];
    for prop in props.iter().flatten().filter(|prop| layouts[prop.model] == SKINNED) {
        skeletons[prop.number].get_or_insert_with(|| add_skeleton(&mut scene));
    }
    let mut town = Town { scene, layouts, skeletons, examples };
    let frames = [0, 1].map(|frame| {
        let ops = town.frame(frame, &props[frame as usize], shadows, main);
        ops.into_iter().chain(effects.passes()).collect()
    });
    Scene { frames, ..town.scene }
}
