//! The committed list of expected skips.

use super::options::find_driver;
use upright::Capability;

/// Cases, each with a capability that it skips without.
pub type Expected = Vec<(&'static str, Capability)>;

pub struct Skips(Vec<Section>);

struct Section {
    capability: Capability,
    drivers: Vec<&'static str>,
    cases: Vec<&'static str>,
}

impl Skips {
    /// Reads the list, which may name only these cases.
    pub fn parse(text: &'static str, cases: &[&str]) -> Result<Self, String> {
        let mut skips = Self(Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            skips.add(line, cases).map_err(|error| format!("skips.txt:{number}: {error}"))?;
        }
        Ok(skips)
    }

    fn add(&mut self, line: &'static str, cases: &[&str]) -> Result<(), String> {
        let words = line.trim();
        if words.is_empty() || words.starts_with('#') {
            return Ok(());
        }
        if line.starts_with(char::is_whitespace) {
            if !cases.contains(&words) {
                return Err(format!("there is no case {words}"));
            }
            self.0.last_mut().ok_or("a case comes before any capability")?.cases.push(words);
        } else {
            let (name, drivers) = words.split_once(':').ok_or("a capability needs a colon")?;
            let capability = capability_named(name).ok_or(format!("{name} is no capability"))?;
            let drivers = drivers.split_whitespace().map(|name| Ok(find_driver(name)?.name));
            let drivers = drivers.collect::<Result<_, String>>()?;
            self.0.push(Section { capability, drivers, cases: Vec::new() });
        }
        Ok(())
    }

    pub fn on(&self, driver: &str) -> Expected {
        let sections = self.0.iter().filter(|section| section.drivers.contains(&driver));
        sections.flat_map(|s| s.cases.iter().map(|&case| (case, s.capability))).collect()
    }
}

pub fn capability_named(name: &str) -> Option<Capability> {
    Capability::ALL.iter().copied().find(|capability| format!("{capability:?}") == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_apply_to_their_drivers() {
        let text = "# note\nCompute: portable chromium\n  a::b\n\nTiming: chromium\n  a::c\n";
        let skips = Skips::parse(text, &["a::b", "a::c"]).unwrap();
        assert_eq!(skips.on("portable"), [("a::b", Capability::Compute)]);
        assert_eq!(skips.on("chromium").len(), 2);
        assert_eq!(skips.on("lavapipe"), []);
    }

    #[test]
    fn unknown_names_are_refused() {
        let error = |text| Skips::parse(text, &["a::b"]).err().unwrap_or_default();
        assert_eq!(error("Compute: portable\n  a::gone"), "skips.txt:2: there is no case a::gone");
        assert_eq!(error("Magic: portable"), "skips.txt:1: Magic is no capability");
        assert!(error("Compute: metal").contains("no driver \"metal\""));
    }
}
