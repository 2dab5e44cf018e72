//! No compressed format works on every GPU, so a program ships a texture in several and loads the
//! one that the device has. This one shows its mip levels side by side. The build script makes the
//! files, in `sample_textures/`.

mod ktx;

use ktx::Ktx;
use std::process::ExitCode;
use upright::{Device, Frame, Rect, Sampler, Texture};
use upright_examples::{
    Arguments, Example, Flag, Input, Result, Runner, Viewer, clearing_pass, print,
};

const FLAGS: &[Flag] = &[
    ("--format astc|bc1|etc2|rgba8", "Loads this sample; by default the first that the device has"),
    ("--file FILE.ktx2", "Loads this file, in place of a sample"),
];

/// In order of preference. Desktops have BC, phones have ASTC or ETC2, and all have RGBA8.
const SAMPLES: [(&str, &[u8]); 4] = [
    ("astc", include_bytes!(concat!(env!("OUT_DIR"), "/astc.ktx2"))),
    ("bc1", include_bytes!(concat!(env!("OUT_DIR"), "/bc1.ktx2"))),
    ("etc2", include_bytes!(concat!(env!("OUT_DIR"), "/etc2.ktx2"))),
    ("rgba8", include_bytes!(concat!(env!("OUT_DIR"), "/rgba8.ktx2"))),
];

fn main() -> ExitCode {
    Runner::new("A KTX2 texture, in a compressed format that the device has")
        .flags(FLAGS)
        .start(|launch| launch.show(|device| setup(device, &launch.arguments)))
}

fn load(device: &Device, arguments: &Arguments) -> Result<Texture> {
    if let Some(path) = arguments.path("--file") {
        let load = || Ktx::parse(&std::fs::read(path)?)?.upload(device);
        return load().map_err(|why| format!("cannot load {}: {why}", path.display()).into());
    }
    if let Some(bytes) = arguments.choice("--format", &SAMPLES)? {
        return Ktx::parse(bytes)?.upload(device);
    }
    for (_, bytes) in SAMPLES {
        let file = Ktx::parse(bytes)?;
        if device.caps().format(file.format).sampleable {
            return file.upload(device);
        }
    }
    Err("the device has none of the samples' formats".into())
}

fn setup(device: &mut Device, arguments: &Arguments) -> Result<impl Example + use<>> {
    let texture = load(device, arguments)?;
    let (format, levels) = (texture.format(), texture.level_count());
    print(format_args!("{format:?}: {levels} levels in {} bytes", texture.byte_length()));

    let viewer = Viewer::new(device, Sampler::nearest())?;
    let pass = clearing_pass("levels", &device.back_buffer());
    Ok(move |frame: &mut Frame, _: &Input| {
        // The levels' widths add up to almost twice the first.
        let screen = frame.back_buffer();
        let across = screen.width() as f32 / (2 * texture.width()) as f32;
        let zoom = across.min(screen.height() as f32 / texture.height() as f32);
        let size = [texture.width(), texture.height()].map(|side| (side as f32 * zoom) as u32);
        frame.run(&pass, |draw| {
            let mut left = 0;
            for level in (0..levels).take_while(|level| size.iter().all(|side| side >> level > 0)) {
                let [width, height] = size.map(|side| side >> level);
                draw.viewport(Rect::new(left, 0, width, height));
                viewer.show(draw, texture.level(level));
                left += width as i32;
            }
        });
        Ok(())
    })
}
