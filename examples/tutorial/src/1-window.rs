mod window;

use upright::*;

const SKY: Color = Color::rgb(0.25, 0.45, 0.8);

struct Renderer;

impl Renderer {
    fn new(device: &Device) -> Result<Self> {
        println!("{} through {:?}", device.caps().device_name, device.caps().backend);
        Ok(Self)
    }

    fn draw(&mut self, frame: &mut Frame, _pointer: f32) -> Result<()> {
        let pass = RenderPass::new(&frame.back_buffer()).clear_color(SKY);
        frame.run(&pass, |_draw| {});
        Ok(())
    }
}

fn main() {
    window::run(Renderer::new, Renderer::draw);
}
