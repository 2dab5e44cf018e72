//! The command line.

use crate::contenders::CONTENDERS;
use upright_bench::player::Result;
use upright_bench::workloads::{WORKLOADS, Workload};

pub const USAGE: &str = "\
usage: upright-bench [OPTION VALUE]...
  --workload A,B   only these workloads
  --backend A,B    only these of vulkan and gl
  --library A,B    only these of upright, unbatched, wgpu, blade, raw, wgpu-batched and raw-batched
  --size A,B       only these sizes: numbers from the table, or small, middle and large
  --column A,B     beside the CPU time, only these of gpu and fps; cpu for neither
  --rounds N       how often the libraries take turns (default 5)
  --frames N       frames to time in each cell, instead of a fixed time
  --settle MS      how long upright plays before it is timed on many draws (default 300)
  --seconds N      starts no cell after so long
  --patience N     ends the run if a library is silent for so many seconds (default 30)
  --json FILE      writes the results
  --chart FILE     writes the headline figures as SVG
  --page FILE      replaces the table of results in a Markdown page
  --from FILE      takes the results from JSON instead of measuring";

const SIZE_NAMES: [&str; 3] = ["small", "middle", "large"];

/// The values to run; all of them if it is empty.
#[derive(Default)]
pub struct Filter(Vec<String>);

impl Filter {
    fn parse<T: ToString>(list: &str, known: impl Iterator<Item = T>) -> Result<Self> {
        let mut known: Vec<_> = known.map(|value| value.to_string()).collect();
        known.sort();
        known.dedup();
        match list.split(',').find(|value| !known.iter().any(|known| known == value)) {
            Some(bad) => Err(format!("{bad:?} is not one of {}", known.join(", ")).into()),
            None => Ok(Self(list.split(',').map(String::from).collect())),
        }
    }

    pub fn admits(&self, value: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|admitted| admitted == value)
    }
}

#[derive(Default)]
pub struct Options {
    pub workloads: Filter,
    pub backends: Filter,
    pub libraries: Filter,
    pub sizes: Filter,
    pub columns: Filter,
    /// In milliseconds.
    pub settle: u32,
    /// In seconds.
    pub patience: u32,
    pub seconds: Option<u32>,
    pub rounds: u32,
    pub frames: Option<u32>,
    pub json: Option<String>,
    pub chart: Option<String>,
    pub page: Option<String>,
    pub from: Option<String>,
}

impl Options {
    /// Reads pairs of an option and its value.
    pub fn parse(args: &[&str]) -> Result<Self> {
        let mut options = Self { rounds: 5, settle: 300, patience: 30, ..Self::default() };
        for pair in args.chunks(2) {
            let [option, value] = pair else {
                return Err(format!("{} needs a value\n{USAGE}", pair[0]).into());
            };
            options.set(option, value).map_err(|error| format!("{option} {value}: {error}"))?;
        }
        Ok(options)
    }

    fn set(&mut self, option: &str, value: &str) -> Result<()> {
        let count = || value.parse().map(std::num::NonZeroU32::get);
        let sizes = WORKLOADS.iter().flat_map(|workload| workload.sizes).map(u32::to_string);
        match option {
            "--workload" => {
                self.workloads = Filter::parse(value, WORKLOADS.iter().map(|w| w.name))?
            }
            "--backend" => {
                self.backends = Filter::parse(value, CONTENDERS.iter().map(|c| c.backend))?
            }
            "--library" => {
                self.libraries = Filter::parse(value, CONTENDERS.iter().map(|c| c.library))?
            }
            "--size" => {
                self.sizes = Filter::parse(value, sizes.chain(SIZE_NAMES.map(String::from)))?
            }
            "--column" => self.columns = Filter::parse(value, ["cpu", "gpu", "fps"].into_iter())?,
            "--settle" => self.settle = value.parse()?,
            "--patience" => self.patience = count()?,
            "--seconds" => self.seconds = Some(count()?),
            "--rounds" => self.rounds = count()?,
            "--frames" => self.frames = Some(count()?),
            "--json" => self.json = Some(value.into()),
            "--chart" => self.chart = Some(value.into()),
            "--page" => self.page = Some(value.into()),
            "--from" => self.from = Some(value.into()),
            _ => return Err(format!("no such option\n{USAGE}").into()),
        }
        Ok(())
    }

    pub fn cells(&self) -> impl Iterator<Item = (&'static Workload, u32)> {
        WORKLOADS.iter().filter(|workload| self.workloads.admits(workload.name)).flat_map(|w| {
            (0..w.sizes.len())
                .filter(|&i| self.admits_size(w.sizes, i))
                .map(move |i| (w, w.sizes[i]))
        })
    }

    /// Whether a workload's `index`th size is wanted. A lone size is small, middle and large.
    fn admits_size(&self, sizes: &[u32], index: usize) -> bool {
        let places = [0, sizes.len() / 2, sizes.len() - 1];
        let named = |(name, place): (&&str, usize)| place == index && self.sizes.admits(name);
        self.sizes.admits(&sizes[index].to_string()) || SIZE_NAMES.iter().zip(places).any(named)
    }
}
