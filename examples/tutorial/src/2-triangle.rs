mod window;

use upright::*;

const SKY: Color = Color::rgb(0.25, 0.45, 0.8);

struct Renderer {
    triangle: Pipeline,
}

impl Renderer {
    fn new(device: &Device) -> Result<Self> {
        let shader = include_shader!("triangle.wgsl")?;
        Ok(Self { triangle: Pipeline::builder(&shader).build(device)? })
    }

    fn draw(&mut self, frame: &mut Frame, _pointer: f32) -> Result<()> {
        let pass = RenderPass::new(&frame.back_buffer()).clear_color(SKY);
        frame.run(&pass, |draw| {
            draw.pipeline(&self.triangle);
            draw.draw(0..3);
        });
        Ok(())
    }
}

fn main() {
    window::run(Renderer::new, Renderer::draw);
}
