//! Draws each prop's number into an integer target and reads back the texel under the pointer. The
//! answer arrives a frame or two later, so no frame waits for it.

use glam::Vec3;
use std::{collections::VecDeque, process::ExitCode};
use upright::{
    Compare, Depth, Device, Format, Frame, Pipeline, Readback, Rect, RenderTarget, include_shader,
};
use upright_examples::shaders::picking::Tagged;
use upright_examples::{Example, Input, Result, Runner, Stage, Vertex, clearing_pass, print};

fn main() -> ExitCode {
    Runner::new("The prop under the pointer lights up").multisampled().warm_up(1).run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let ids = RenderTarget::sized(1, 1).name("ids").format(Format::R32Uint).build(device)?;
    let tag = Pipeline::builder(&include_shader!("picking.wgsl")?).vertices(Vertex::LAYOUT);
    let tag = tag.depth(Depth::write(Compare::Less)).build(device)?;
    let id_pass = clearing_pass("ids", &ids);
    let scene_pass = clearing_pass("scene", &device.back_buffer());
    let stage = Stage::new(device)?;

    let (mut asked, mut picked) = (VecDeque::<Readback>::new(), 0);
    Ok(move |frame: &mut Frame, &Input { time, pointer, .. }: &Input| {
        let before = picked;
        while let Some(answer) = asked.front_mut().and_then(Readback::poll) {
            picked = answer?.to_vec::<u32>()[0];
            asked.pop_front();
        }

        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        let camera = Stage::camera(&frame.back_buffer(), time);
        if let Some([x, y]) = pointer.filter(|&[x, y]| x < width && y < height) {
            ids.resize(frame, width, height)?;
            let texel = Rect::new(x as i32, y as i32, 1, 1);
            frame.run(&id_pass, |draw| {
                draw.scissor(texel);
                draw.pipeline(&tag);
                for (id, prop) in (1..).zip(stage.props(time)) {
                    let model_to_clip = (camera.view_projection() * prop.model).into();
                    draw.uniforms(&Tagged { model_to_clip, id: id.into() });
                    draw.mesh(prop.mesh);
                }
            });
            asked.push_back(frame.read(ids.rect(texel)));
        } else {
            picked = 0;
        }

        frame.run(&scene_pass, |draw| {
            stage.draw_backdrop(draw, &camera);
            for (id, mut prop) in (1..).zip(stage.props(time)) {
                if id == picked {
                    prop.color = Vec3::splat(1.5);
                    if picked != before {
                        print(prop.name);
                    }
                }
                stage.draw_prop(draw, &camera, &prop);
            }
        });
        Ok(())
    })
}
