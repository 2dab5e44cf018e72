use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io::Cursor};

pub const BACKENDS: [&str; 2] = ["vulkan", "gl"];

/// An empty folder that one test runs examples in.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("examples").join(name);
        let _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        upright_examples::picture::save(&self.0.join(name), bytes.as_ref()).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    /// `line` is the example's name and its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = Path::new(env!("CARGO_BIN_EXE_shade")).with_file_name(words.next().unwrap());
        let mut command = Command::new(program.with_extension(std::env::consts::EXE_EXTENSION));
        command
            .args(words)
            .current_dir(&self.0)
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    /// What an example that succeeds prints.
    pub fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub fn picture(&self, line: &str) -> Picture {
        self.run(&format!("{line} --out picture.png"));
        Picture::decode(&self.read("picture.png"))
    }

    /// The picture on which both backends agree.
    pub fn agreed_picture(&self, line: &str) -> Picture {
        let [vulkan, gl] = BACKENDS.map(|name| self.picture(&format!("{line} --backend {name}")));
        let share = vulkan.share_unlike(&gl);
        assert!(share < 0.01, "{line}: a share of {share} differs between the backends");
        vulkan
    }

    /// Asserts that an example fails with these words, and leaves no file behind.
    pub fn assert_refuses(&self, line: &str, words: &str) {
        let count = || fs::read_dir(&self.0).unwrap().count();
        let (before, output) = (count(), self.command(line).output().unwrap());
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{line}: {message}");
        assert!(message.contains(words), "{line}: no {words:?} in {message}");
        assert_eq!(count(), before, "{line} left a file");
    }
}

pub struct Picture {
    pub width: usize,
    /// Top row first.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn decode(file: &[u8]) -> Self {
        let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut bytes).unwrap();
        let color = |texel: &[u8]| [0, 1, 2].map(|channel| texel[channel.min(texel.len() - 1)]);
        let pixels = bytes.chunks(info.color_type.samples()).map(color).collect();
        Self { width: info.width as usize, pixels }
    }

    pub fn at(&self, x: usize, y: usize) -> [u8; 3] {
        self.pixels[y * self.width + x]
    }

    /// The places of the pixels that pass a test.
    pub fn find(&self, test: impl Fn([u8; 3]) -> bool) -> Vec<[usize; 2]> {
        let found = (0..self.pixels.len()).filter(|&index| test(self.pixels[index]));
        found.map(|index| [index % self.width, index / self.width]).collect()
    }

    /// The share of pixels that differ by more than 3/255.
    pub fn share_unlike(&self, other: &Self) -> f64 {
        assert_eq!((self.width, self.pixels.len()), (other.width, other.pixels.len()));
        let unlike = self.pixels.iter().zip(&other.pixels).filter(|(a, b)| distance(**a, **b) > 3);
        unlike.count() as f64 / self.pixels.len() as f64
    }
}

pub fn distance(a: [u8; 3], b: [u8; 3]) -> u8 {
    (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap()
}

/// Whether the channels that are 1 in `hue` far outshine those that are 0.
pub fn is_hue(hue: [u8; 3]) -> impl Fn([u8; 3]) -> bool {
    move |pixel| {
        let channels =
            |lit| (0..3).filter(move |&at| hue[at] == lit).map(|at| u32::from(pixel[at]));
        channels(1).min().unwrap() > 30 + channels(0).max().unwrap() * 3 / 2
    }
}
