//! The flash, RAM and time that a model may take.

use pocketrec_formats::packed;

use crate::evaluate::tune_index_alone;
use crate::export::{Contents, Profile, export_profiled};
use crate::message::{Result, ensure, error, grouped, mentions, size};
use crate::network::{Link, Network, Scorer};
use crate::serve::{Footprint, Recommender};

mentions!(FLASH, MAX_INSTRUCTIONS, RAM);

const KB: usize = 1024;

/// Limits that a file never exceeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// The most bytes that the file may take.
    pub flash: Option<usize>,
    /// The most bytes of RAM that a query may take, the history apart.
    pub ram: Option<usize>,
    /// The most instructions that a Cortex-M4 may take for a list of ten, on average.
    pub instructions: Option<usize>,
}

/// Reads `4096`, `0x1000`, `256K`, `256 KB` or `1.5MiB`.
pub fn parse_size(text: &str) -> Result<usize> {
    if let Some(bytes) = text.strip_prefix("0x").and_then(|hex| usize::from_str_radix(hex, 16).ok())
    {
        return Ok(bytes);
    }
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kb" | "kib" => Some(KB),
        "m" | "mb" | "mib" => Some(KB * KB),
        "g" | "gb" | "gib" => Some(KB * KB * KB),
        _ => None,
    };
    let bytes =
        number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit as f64);
    bytes
        .filter(|&bytes| bytes >= 1.0)
        .map(|bytes| bytes as usize)
        .ok_or_else(|| error!(Setting, "expected a size such as 4096, 256K or 1.5M"))
}

/// The least whole number of K that allows this many bytes, as [`parse_size`] reads it.
pub fn whole_kilobytes(bytes: usize) -> String {
    format!("{}K", bytes.div_ceil(KB))
}

impl Budget {
    /// Each limit of this budget, or else of the other.
    pub fn or(self, other: Self) -> Self {
        Self {
            flash: self.flash.or(other.flash),
            ram: self.ram.or(other.ram),
            instructions: self.instructions.or(other.instructions),
        }
    }

    pub(super) fn allows_instructions(&self, instructions: f64) -> bool {
        self.instructions.is_none_or(|most| instructions <= most as f64)
    }

    pub(super) fn admit_instructions(&self, instructions: f64) -> Result<()> {
        let enough = (instructions / 1000.0).ceil() as usize * 1000;
        ensure!(
            self.allows_instructions(instructions),
            Budget,
            "a list takes about {} instructions, which is over {}; it would fit {}",
            grouped(enough),
            MAX_INSTRUCTIONS.is(self.instructions.unwrap_or(0)),
            MAX_INSTRUCTIONS.is(enough)
        );
        Ok(())
    }

    /// The same for a file that has no held-out users. Made-up owners take its own suggestions.
    pub(super) fn admit_file(&self, file: &Recommender) -> Result<()> {
        const OWNERS: usize = 64;
        const HISTORY: usize = 20;
        if self.instructions.is_none() {
            return Ok(());
        }
        let (rows, mut session) = (file.ids().len(), file.session());
        let owner = |row: usize| {
            let first = file.fan_of([row]);
            let list = session.recommend(&first, &Default::default(), HISTORY)?.items.iter().rev();
            Ok(file.fan_of(list.map(|own| own.row as usize).chain([row])))
        };
        let owners = (0..rows).step_by(rows.div_ceil(OWNERS)).map(owner);
        self.admit_instructions(file.instructions(&owners.collect::<Result<Vec<_>>>()?, false)?)
    }

    /// Refuses a model that is over either limit, and names the limit that would do.
    pub(super) fn admit(&self, model: &str, footprint: &Footprint) -> Result<()> {
        for (setting, limit, needed) in
            [(FLASH, self.flash, footprint.file_bytes), (RAM, self.ram, footprint.ram_bytes)]
        {
            let limit = limit.unwrap_or(usize::MAX);
            ensure!(
                needed <= limit,
                Budget,
                "{model} needs {}, which is over {setting} {}; it would fit {}",
                size(needed),
                size(limit),
                setting.is(whole_kilobytes(needed))
            );
        }
        Ok(())
    }

    /// Exports a network within the budget. If need be it first loses its weakest links, which are
    /// the only part that can shrink without training again. An index whose reach is not known yet
    /// is set on made-up histories.
    pub(super) fn export(
        &self,
        network: &mut Network,
        profile: &Profile,
        contents: &Contents,
    ) -> Result<Recommender> {
        loop {
            let mut file = Recommender::from_bytes(export_profiled(network, profile, contents)?)?;
            if contents.index && contents.reach.is_none() {
                file = tune_index_alone(file)?;
            }
            let excess = file.bytes().len().saturating_sub(self.flash.unwrap_or(usize::MAX));
            match &mut network.scorer {
                Scorer::Dot { links } if excess > 0 && !links.is_empty() => {
                    links.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
                    links
                        .truncate(links.len().saturating_sub(excess.div_ceil(packed::Link::BYTES)));
                    links.sort_by_key(Link::ends);
                }
                _ => return self.admit("the model", &Footprint::of(&file)).map(|()| file),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        assert_eq!(
            ["0x1000", "4k", "4 KB", "4KiB", "0.5M"].map(|text| parse_size(text).unwrap()),
            [4096, 4096, 4096, 4096, 524_288]
        );
        assert!(
            ["", "0", "-1K", "1,5M", "4 blocks", "NaN"]
                .iter()
                .all(|text| parse_size(text).is_err())
        );
    }
}
