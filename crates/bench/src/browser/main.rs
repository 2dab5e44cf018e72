//! Times upright, wgpu's WebGL2 backend and JavaScript in a browser, counts their GL calls, and
//! checks that all draw the same. Its arguments are pairs of a workload and a size.

mod javascript;
mod page;

use javascript::JavaScript;
use upright::{Canvas, Device};
use upright_bench::libraries::upright::Upright;
use upright_bench::libraries::wgpu::{Style, Wgpu};
use upright_bench::player::{Library, Player, Result, checksum};
use upright_bench::scene::{Op, Scene};
use upright_bench::workloads::WORKLOADS;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext as Gl};

const USUAL: [&str; 4] = ["draws", "10000", "town", "1000"];
/// In these upright also links its batched programs.
const WARM_UP_FRAMES: usize = 12;
const TIMED_FRAMES: usize = 15;

type Open = fn(HtmlCanvasElement) -> Result<Box<dyn Library>>;

const CONTENDERS: [(&str, Open); 4] = [
    ("upright", |canvas| Ok(Box::new(Upright(Device::windowed(Canvas::new(canvas), 1, 1)?)))),
    ("wgpu immediates", |canvas| open_wgpu(canvas, Style::Immediates)),
    ("wgpu offsets", |canvas| open_wgpu(canvas, Style::Offsets)),
    ("JavaScript", |canvas| {
        Ok(Box::new(JavaScript::new(page::context(&canvas).ok_or("no WebGL2")?)))
    }),
];

fn open_wgpu(canvas: HtmlCanvasElement, style: Style) -> Result<Box<dyn Library>> {
    let canvas = Some(wgpu::SurfaceTarget::Canvas(canvas));
    Ok(Box::new(Wgpu::open_for(wgpu::Backends::GL, style, canvas)?))
}

/// Returns the figures of a row, and the checksum.
async fn measure(player: &mut dyn Player, gl: &Gl, scene: &Scene) -> Result<(String, String)> {
    let mut times = Vec::new();
    for ops in scene.frames.iter().cycle().take(WARM_UP_FRAMES + TIMED_FRAMES) {
        let began = page::now();
        player.submit(ops)?;
        times.push(page::now() - began);
        page::drain(gl).await;
        player.poll()?;
        page::say("start frame");
    }
    let times = &mut times[WARM_UP_FRAMES..];
    times.sort_by(f64::total_cmp);

    let (mut pictures, mut counts) = (Vec::new(), [0; 2]);
    for ops in &scene.frames {
        let counted = page::count_calls(gl, || player.submit(ops));
        let (submitted, calls) = counted.map_err(|thrown| format!("{thrown:?}"))?;
        (counts, ()) = (calls, submitted?);
        player.submit(&[Op::Read(scene.output.ok_or("it draws nothing")?)])?;
        pictures.push(loop {
            match player.poll()? {
                Some(pixels) => break pixels,
                None => page::pause().await,
            }
        });
    }
    let (median, least, [calls, draws]) = (times[TIMED_FRAMES / 2], times[0], counts);
    Ok((format!("{median:>10.1} {least:>9.1} {calls:>9} {draws:>10}"), checksum(&pictures, &[])?))
}

async fn run() -> Result<()> {
    let arguments = page::arguments().filter(|all| !all.is_empty());
    page::print("workload     size library          median ms  least ms  GL calls draw calls");
    for pair in arguments.unwrap_or(USUAL.map(String::from).into()).chunks(2) {
        let [name, size] = pair else { return Err("give each workload a size".into()) };
        let workload = WORKLOADS.iter().find(|it| it.name == name).ok_or("no such workload")?;
        let size = workload.sizes.iter().find(|known| known.to_string() == *size);
        let size = size.ok_or_else(|| format!("the sizes of {name} are {:?}", workload.sizes))?;
        let (scene, mut checksums) = ((workload.build)(*size), Vec::new());
        for (contender, open) in CONTENDERS {
            let canvas = page::new_canvas().ok_or("no canvas")?;
            let mut library = open(canvas.clone())?;
            let Some(mut player) = library.load(&scene)? else { continue };
            let gl = page::context(&canvas).ok_or("no WebGL2")?;
            let (figures, checksum) = measure(&mut *player, &gl, &scene).await?;
            page::print(&format!("{name:<10} {size:>6} {contender:<15} {figures}"));
            checksums.push((checksum, contender));
        }
        if checksums.iter().any(|(checksum, _)| *checksum != checksums[0].0) {
            return Err(format!("the pictures differ: {checksums:?}").into());
        }
    }
    Ok(())
}

fn main() {
    let fail = |why: &dyn std::fmt::Display| {
        page::print(&format!("error: {why}"));
        page::say("exit 1");
    };
    std::panic::set_hook(Box::new(move |panic| fail(panic)));
    wasm_bindgen_futures::spawn_local(async move {
        run().await.map_or_else(|error| fail(&error), |()| page::say("exit 0"));
    });
}
