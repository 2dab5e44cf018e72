//! A multisampled scene in a panel of an eframe window.
//!
//! upright adopts eframe's GL context and draws into a texture that egui owns and shows.

use eframe::egui;
use eframe::glow::{self, HasContext};
use std::{error::Error, sync::Arc};
use upright::{Color, Cull, Device, Origin, Pipeline, RenderPass, RenderTarget, Shader, Texture};

fn main() -> eframe::Result {
    let viewport = egui::ViewportBuilder::default().with_inner_size([640.0, 400.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("upright in egui", options, Box::new(|host| Ok(Box::new(App::new(host)?))))
}

struct App {
    /// `None` once the window is closing: the device must go while the context is current.
    scene: Option<Scene>,
    picture: Option<egui::TextureId>,
    multisample: bool,
    angles: egui::Vec2,
}

struct Scene {
    gl: Arc<glow::Context>,
    device: Device,
    cube: Pipeline,
    /// egui deletes it.
    texture: glow::Texture,
    /// With the size and samples that it was made for.
    target: Option<(RenderTarget, [u32; 3])>,
}

impl App {
    fn new(host: &eframe::CreationContext<'_>) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let (gl, loader) = host.gl.clone().zip(host.get_proc_address.clone()).ok_or("no GL")?;
        // SAFETY: eframe keeps its context current while it calls the app, up to `on_exit`.
        let (device, texture) =
            unsafe { (Device::builder().adopt_gl(gl.clone(), &*loader)?, gl.create_texture()?) };
        let shader = Shader::compile("cube.wgsl", include_str!("cube.wgsl"))?;
        let cube = Pipeline::builder(&shader).cull(Cull::Back).build(&device)?;
        let scene = Some(Scene { gl, device, cube, texture, target: None });
        Ok(Self { scene, picture: None, multisample: true, angles: egui::vec2(0.6, 0.5) })
    }
}

impl Scene {
    /// Gives the texture a new size, and builds a target on it.
    fn make_target(&self, [width, height, samples]: [u32; 3]) -> upright::Result<RenderTarget> {
        let (gl, flat, nothing) = (&self.gl, glow::TEXTURE_2D, glow::PixelUnpackData::Slice(None));
        let (format, size) = (glow::RGBA8 as i32, [width as i32, height as i32]);
        // SAFETY: the context is current. The texture keeps this shape until the target is replaced.
        let texture = unsafe {
            gl.bind_texture(flat, Some(self.texture));
            gl.tex_parameter_i32(flat, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
            gl.tex_image_2d(
                flat,
                0,
                format,
                size[0],
                size[1],
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                nothing,
            );
            Texture::sized(width, height).wrap_gl(&self.device, self.texture)?
        };
        // egui puts row 0 of a texture at the top.
        let target = RenderTarget::builder().color_buffer(&texture).origin(Origin::Top);
        target.samples(samples).build(&self.device)
    }

    fn draw(&mut self, shape: [u32; 3], angles: egui::Vec2) -> upright::Result<()> {
        let target = match self.target.take() {
            Some((target, made_for)) if made_for == shape => target,
            _ => self.make_target(shape)?,
        };
        let mut pass = RenderPass::new(&target);
        self.target = Some((target, shape));
        pass.set_clear_color(Color::rgb(0.16, 0.2, 0.28))?;
        let mut frame = self.device.frame();
        frame.run(&pass, |draw| {
            draw.pipeline(&self.cube);
            draw.uniforms(&[angles.x, angles.y, shape[1] as f32 / shape[0] as f32, 0.0]);
            draw.draw(0..36);
        });
        frame.submit()
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        let Some(scene) = &mut self.scene else { return };
        let picture =
            *self.picture.get_or_insert_with(|| frame.register_native_glow_texture(scene.texture));
        egui::Panel::left("settings").show(ui, |ui| {
            ui.heading("upright in egui");
            ui.checkbox(&mut self.multisample, "4x MSAA");
            ui.label("Drag the cube to turn it.");
        });
        egui::CentralPanel::default().show(ui, |ui| {
            let (rect, drag) = ui.allocate_exact_size(ui.available_size(), egui::Sense::drag());
            self.angles += drag.drag_delta() / 100.0;
            let pixels = (rect.size() * ui.pixels_per_point()).round().max(egui::Vec2::splat(1.0));
            let shape = [pixels.x as u32, pixels.y as u32, if self.multisample { 4 } else { 1 }];
            match scene.draw(shape, self.angles) {
                Ok(()) => egui::Image::new((picture, rect.size())).paint_at(ui, rect),
                Err(error) => _ = ui.put(rect, egui::Label::new(error.to_string())),
            }
        });
    }

    fn on_exit(&mut self, _: Option<&glow::Context>) {
        self.scene = None;
    }
}
