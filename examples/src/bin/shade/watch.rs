//! Running the shader again when its file, or one that it includes, is saved.

use crate::job::Job;
use crate::output::{Output, upright_bytes};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io::Read, thread, time::Duration, time::SystemTime};
use upright::{Device, Format, Frame, Rect, RenderPass, Sampler, ShaderCompiler, Texture};
use upright_examples::{Example, Input, Result, Viewer, clearing_pass, print};

const PAUSE: Duration = Duration::from_millis(50);

/// A file's time and length, or `None` while an editor is replacing it.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(file: &Path) -> Stamp {
    fs::metadata(file).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

/// The files that the last run read or missed, each as it was then.
struct Watcher(Arc<Mutex<Vec<(PathBuf, Stamp)>>>);

impl Watcher {
    /// Refuses what saving cannot mend: a file that is not there, and the options.
    fn new(device: &Device, job: &Job) -> Result<Self> {
        fs::metadata(&job.file).map_err(|why| format!("cannot read {:?}: {why}", job.file))?;
        job.target(device).map(|_| Self(Arc::new(Mutex::new(vec![(job.file.clone(), None)]))))
    }

    /// Calls `run` if a file has changed and all have then stayed as they are for a moment.
    fn poll(&mut self, file: &Path, run: impl FnOnce(&ShaderCompiler) -> Result) {
        let last = self.0.lock().unwrap().clone();
        let now = || Vec::from_iter(last.iter().map(|(path, _)| (path.clone(), stamp(path))));
        let seen = now();
        thread::sleep(PAUSE);
        if seen == last || seen != now() || stamp(file).is_none() {
            return;
        }
        *self.0.lock().unwrap() = vec![(file.into(), stamp(file))];
        let files = self.0.clone();
        let compiler = ShaderCompiler::new().resolver(move |path| {
            files.lock().unwrap().push((path.into(), stamp(path)));
            // Enough for the compiler to see that a file is too long.
            let (file, mut bytes) = (fs::File::open(path)?, Vec::new());
            file.take(2 << 20).read_to_end(&mut bytes).map(|_| bytes)
        });
        match run(&compiler) {
            Ok(()) => print(format_args!("Ran {}", file.display())),
            Err(error) => eprintln!("error: {error}\nThe last good result stays."),
        }
    }
}

/// Writes the output after each save, until the program is stopped.
pub fn keep_writing(device: &mut Device, job: &Job, output: &Output) -> Result {
    let mut watcher = Watcher::new(device, job)?;
    loop {
        watcher.poll(&job.file, |compiler| output.write(job.run(device, compiler)?));
    }
}

/// A window that shows what the PNG would hold.
pub struct Preview {
    job: Job,
    watcher: Option<Watcher>,
    picture: Texture,
    viewer: Viewer,
    pass: RenderPass,
}

impl Preview {
    pub fn new(device: &mut Device, job: Job, is_watching: bool) -> Result<Self> {
        let (watcher, picture) = if is_watching {
            (Some(Watcher::new(device, &job)?), Texture::sized(1, 1).build(device)?)
        } else {
            (None, picture(device, &job, &ShaderCompiler::new())?)
        };
        let viewer = Viewer::new(device, Sampler::nearest())?;
        let pass = clearing_pass("preview", &device.back_buffer());
        Ok(Self { job, watcher, picture, viewer, pass })
    }
}

fn picture(device: &mut Device, job: &Job, compiler: &ShaderCompiler) -> Result<Texture> {
    let pixels = job.run(device, compiler)?;
    let texture = Texture::sized(pixels.width(), pixels.height()).format(Format::Rgba8Srgb);
    let is_grey = pixels.format().channels() == 1;
    let mut bytes = upright_bytes(pixels);
    if is_grey {
        bytes = bytes.into_iter().flat_map(|grey| [grey; 4]).collect();
    }
    Ok(texture.data(&bytes).build(device)?)
}

impl Example for Preview {
    fn update(&mut self, device: &mut Device) -> Result {
        match &mut self.watcher {
            Some(watcher) => watcher.poll(&self.job.file, |compiler| {
                picture(device, &self.job, compiler).map(|picture| self.picture = picture)
            }),
            None => thread::sleep(PAUSE),
        }
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, _: &Input) -> Result {
        let screen = frame.back_buffer();
        let room = glam::uvec2(screen.width(), screen.height());
        let size = glam::uvec2(self.picture.width(), self.picture.height()).as_vec2();
        let fitted = (size * (room.as_vec2() / size).min_element()).round().as_uvec2();
        let fitted = fitted.clamp(glam::UVec2::ONE, room);
        let corner = ((room - fitted) / 2).as_ivec2();
        frame.run(&self.pass, |draw| {
            draw.viewport(Rect::new(corner.x, corner.y, fitted.x, fitted.y));
            self.viewer.show(draw, &self.picture);
        });
        Ok(())
    }
}
